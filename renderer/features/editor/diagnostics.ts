import { isolateHistory } from '@codemirror/commands';
import { setDiagnostics, type Diagnostic } from '@codemirror/lint';
import {
  Facet,
  StateEffect,
  StateField,
  type EditorState,
  type Extension,
  type Text,
} from '@codemirror/state';
import { EditorView, ViewPlugin } from '@codemirror/view';
import { t } from 'i18next';
import PQueue from 'p-queue';
import type { Finding, TextReport } from '../../../shared/domain/skills.ts';
import { localizeMessage } from '../../i18n/i18n.ts';
import { sendRequest } from '../../ipc/client.ts';
import type { DocumentModel } from '../../state/document-model.ts';

const LINT_DEBOUNCE_MS = 25;

/** The offsets and line numbers in `findings` refer to `doc`. */
type LintResult = TextReport & { doc: Text };

const modelFacet = Facet.define<DocumentModel>();
const setLintResult = StateEffect.define<LintResult | undefined>();
const lintResultField = StateField.define<LintResult | undefined>({
  create: () => undefined,
  update: (result, { effects }) =>
    effects.reduce(
      (currentResult, effect) => (effect.is(setLintResult) ? effect.value : currentResult),
      result,
    ),
});

export const getLintResult = (state: EditorState): LintResult | undefined =>
  state.field(lintResultField, false);

const getClampedLine = (doc: Text, line: number) => doc.line(Math.min(Math.max(line, 1), doc.lines));

export function goToLine(view: EditorView, line: number): void {
  const { from } = getClampedLine(view.state.doc, line);
  view.dispatch({ selection: { anchor: from }, effects: EditorView.scrollIntoView(from, { y: 'center' }) });
  view.focus();
}

/** Applies `finding.fix`, unless the text has changed since it was linted, which invalidates the offsets. */
export function applyFix(view: EditorView, finding: Finding): void {
  const lintResult = getLintResult(view.state);
  if (!finding.fix || lintResult?.doc !== view.state.doc || !lintResult.findings.includes(finding)) return;
  view.dispatch({
    changes: finding.fix,
    selection: { anchor: finding.fix.from },
    scrollIntoView: true,
    annotations: isolateHistory.of('full'),
  });
  view.focus();
}

function toDiagnostic(state: EditorState, finding: Finding): Diagnostic {
  const { from, to, text } = getClampedLine(state.doc, finding.line);
  const isFixable = finding.fix && !state.readOnly;
  return {
    from: from + Math.max(text.search(/\S/), 0),
    to,
    severity: finding.severity,
    message: localizeMessage(finding.message),
    actions: isFixable ? [{ name: t('editor.fix'), apply: (view) => applyFix(view, finding) }] : [],
  };
}

async function lintDocument(model: DocumentModel): Promise<void> {
  const { doc } = model.state.editorState;
  const input = { workspaceId: model.state.workspaceId, id: model.state.id, text: doc.toString() };
  // If linting fails, reloading fails too, and that error is shown.
  const result = await sendRequest('lint.text', input).catch(() => undefined);
  const { editorState } = model.state;
  if (editorState.doc !== doc) return;
  const diagnostics = result?.findings.map((finding) => toDiagnostic(editorState, finding)) ?? [];
  model.dispatch(setDiagnostics(editorState, diagnostics), {
    effects: setLintResult.of(result && { ...result, doc }),
  });
}

/** Lints after a debounce interval, with at most one request in flight and one waiting. */
const lintPlugin = ViewPlugin.define((view) => {
  const lintQueue = new PQueue({ concurrency: 1 });
  let timer: number | undefined;

  function enqueueLint(): void {
    const [model] = view.state.facet(modelFacet);
    if (model && lintQueue.size === 0) void lintQueue.add(() => lintDocument(model));
  }

  function scheduleRun(): void {
    clearTimeout(timer);
    timer = window.setTimeout(enqueueLint, LINT_DEBOUNCE_MS);
  }

  return {
    scheduleRun,
    update: ({ docChanged }) => docChanged && scheduleRun(),
    destroy: () => clearTimeout(timer),
  };
});

export const createLintExtension = (model: DocumentModel): Extension => [
  modelFacet.of(model),
  lintResultField,
  lintPlugin,
];

/** Call this when the skill's other files or the UI language may have changed. */
export const scheduleLint = (view: EditorView): void => view.plugin(lintPlugin)?.scheduleRun();
