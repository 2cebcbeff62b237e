import { acceptCompletion, autocompletion } from '@codemirror/autocomplete';
import { defaultKeymap, historyKeymap, indentWithTab } from '@codemirror/commands';
import { bracketMatching, indentOnInput, indentUnit } from '@codemirror/language';
import { nextDiagnostic, previousDiagnostic } from '@codemirror/lint';
import { search, searchKeymap } from '@codemirror/search';
import { Compartment, EditorState, StateEffect, type Extension } from '@codemirror/state';
import {
  drawSelection,
  EditorView,
  highlightActiveLine,
  highlightActiveLineGutter,
  highlightSpecialChars,
  keymap,
  lineNumbers,
} from '@codemirror/view';
import i18next, { t } from 'i18next';
import { getLastSegment } from '../../../shared/domain/ids.ts';
import { getFileExtension } from '../../../shared/domain/previews.ts';
import type { SkillEntry } from '../../../shared/domain/skills.ts';
import { chinesePhrases, englishPhrases } from '../../../shared/i18n/ui/editor.ts';
import type { DocumentModel } from '../../state/document-model.ts';
import { getLanguageSupport, highlightExtension, isMarkdown } from '../../widgets/code/languages.ts';
import { createThemeExtension } from '../../widgets/code/theme.ts';
import { completeFrontmatterKey, createLinkCompletionSource } from './completions.ts';
import { createLintExtension } from './diagnostics.ts';
import { mergeCompartment } from './merge-view.ts';

const fileCompartment = new Compartment();

/** Creates the extensions that depend on the file's `id`, the skill's `entries` and the UI language. */
function createFileExtensions(id: string, entries: SkillEntry[]): Extension {
  const name = getLastSegment(id);
  const sources = [
    createLinkCompletionSource(id, entries),
    ...(name === 'SKILL.md' ? [completeFrontmatterKey] : []),
  ];
  return [
    getLanguageSupport(id) ?? [],
    indentUnit.of(getFileExtension(id) === 'py' ? '    ' : '  '),
    autocompletion({ icons: false, override: isMarkdown(id) ? sources : undefined }),
    EditorState.phrases.of(i18next.language === 'zh' ? chinesePhrases : englishPhrases),
    EditorView.contentAttributes.of({ 'aria-label': t('editor.textLabel', { name }) }),
  ];
}

export function reconfigureFileExtensions(model: DocumentModel, entries: SkillEntry[]): void {
  model.dispatch({ effects: fileCompartment.reconfigure(createFileExtensions(model.state.id, entries)) });
}

/** By default, Chromium adds inline styles to text typed over a selection, which the Content Security Policy blocks. */
const replaceSelectionHandler = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    const { state } = view;
    if (inputType !== 'insertText' || !data || state.selection.main.empty || state.readOnly) return false;
    view.dispatch(state.replaceSelection(data), { userEvent: 'input.type', scrollIntoView: true });
    return true;
  },
});

/** Adds the extensions that a view needs to the state of `model`, unless an earlier view added them. */
export function installEditorExtensions(model: DocumentModel): void {
  if (fileCompartment.get(model.state.editorState)) return;
  model.dispatch({ effects: StateEffect.appendConfig.of(createEditorExtensions(model)) });
}

function createEditorExtensions(model: DocumentModel): Extension {
  return [
    EditorState.allowMultipleSelections.of(true),
    EditorView.lineWrapping,
    createThemeExtension(),
    highlightExtension,
    lineNumbers(),
    highlightActiveLine(),
    highlightActiveLineGutter(),
    highlightSpecialChars(),
    drawSelection(),
    replaceSelectionHandler,
    indentOnInput(),
    bracketMatching(),
    search({ top: true }),
    createLintExtension(model),
    fileCompartment.of(createFileExtensions(model.state.id, [])),
    mergeCompartment.of([]),
    keymap.of([
      { key: 'Tab', run: acceptCompletion },
      { key: 'F8', run: nextDiagnostic, shift: previousDiagnostic },
      ...searchKeymap,
      ...defaultKeymap,
      ...historyKeymap,
      indentWithTab,
    ]),
  ];
}
