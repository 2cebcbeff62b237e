import { standardKeymap } from '@codemirror/commands';
import { StreamLanguage, type StreamParser } from '@codemirror/language';
import { c, cpp, csharp, java, kotlin } from '@codemirror/legacy-modes/mode/clike';
import { css } from '@codemirror/legacy-modes/mode/css';
import { go } from '@codemirror/legacy-modes/mode/go';
import { r } from '@codemirror/legacy-modes/mode/r';
import { ruby } from '@codemirror/legacy-modes/mode/ruby';
import { rust } from '@codemirror/legacy-modes/mode/rust';
import { standardSQL } from '@codemirror/legacy-modes/mode/sql';
import { stex } from '@codemirror/legacy-modes/mode/stex';
import { toml } from '@codemirror/legacy-modes/mode/toml';
import { xml } from '@codemirror/legacy-modes/mode/xml';
import { search, searchKeymap } from '@codemirror/search';
import { EditorState, Text } from '@codemirror/state';
import { drawSelection, EditorView, highlightSpecialChars, keymap, lineNumbers } from '@codemirror/view';
import { useEffect, useMemo, useRef } from 'react';
import { useTranslation } from 'react-i18next';
import { getFileExtension } from '../../../shared/domain/previews.ts';
import type { Message } from '../../../shared/i18n/messages.ts';
import { chinesePhrases, englishPhrases } from '../../../shared/i18n/ui/editor.ts';
import { getLanguageSupport, highlightExtension } from '../code/languages.ts';
import { createThemeExtension } from '../code/theme.ts';
import { decodePreviewText } from './parsers/text.ts';
import { PreviewNotices } from './PreviewStatus.tsx';
import type { LoadView } from './source.ts';
import styles from './preview.module.css';

/** Building a document of millions of lines blocks the window for seconds. */
const MAX_LINE_COUNT = 200_000;
const LINE_LIMIT_NOTICE: Message = {
  code: 'preview-lines-omitted',
  params: { limit: MAX_LINE_COUNT.toLocaleString('en') },
};

/** The languages that the editor lacks, by file extension. */
const STREAM_PARSERS = new Map<string, StreamParser<unknown>>(
  Object.entries({
    c,
    h: c,
    cpp,
    cs: csharp,
    java,
    kt: kotlin,
    css,
    go,
    r,
    rb: ruby,
    rs: rust,
    sql: standardSQL,
    tex: stex,
    toml,
    xml,
  }),
);

export const loadView: LoadView = async ({ name, readBytes }) => (
  <TextView name={name} {...decodePreviewText(await readBytes())} />
);

/** CodeMirror renders and highlights only the visible lines. */
export function TextView({ name, text, notices }: { name: string; text: string; notices: Message[] }) {
  const { t, i18n } = useTranslation();
  const parentRef = useRef<HTMLDivElement>(null);
  const lines = useMemo(() => text.split(/\r\n?|\n/, MAX_LINE_COUNT + 1), [text]);
  const label = t('preview.content', { name });

  useEffect(() => {
    const streamParser = STREAM_PARSERS.get(getFileExtension(name));
    const view = new EditorView({
      parent: parentRef.current ?? undefined,
      doc: Text.of(lines.slice(0, MAX_LINE_COUNT)),
      extensions: [
        EditorState.readOnly.of(true),
        EditorState.phrases.of(i18n.language === 'zh' ? chinesePhrases : englishPhrases),
        EditorView.contentAttributes.of({ 'aria-label': label, tabindex: '0' }),
        EditorView.lineWrapping,
        createThemeExtension(),
        highlightExtension,
        streamParser ? StreamLanguage.define(streamParser) : (getLanguageSupport(name) ?? []),
        lineNumbers(),
        highlightSpecialChars(),
        drawSelection(),
        search({ top: true }),
        keymap.of([
          ...searchKeymap.map((binding) => ({ ...binding, stopPropagation: true })),
          ...standardKeymap,
        ]),
      ],
    });
    return () => view.destroy();
  }, [name, lines, label, i18n.language]);

  return (
    <>
      <PreviewNotices notices={lines.length > MAX_LINE_COUNT ? [...notices, LINE_LIMIT_NOTICE] : notices} />
      <div ref={parentRef} className={styles.code} />
    </>
  );
}
