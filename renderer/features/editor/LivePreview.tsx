import type { EditorView } from '@codemirror/view';
import { memo, useCallback, useDeferredValue, useEffect, useRef } from 'react';
import { useTranslation } from 'react-i18next';
import type { DocumentState } from '../../state/document-model.ts';
import { openInEditor } from '../../state/editor.ts';
import { Notice } from '../../ui/Feedback.tsx';
import { MarkdownFile } from '../../ui/markdown/Markdown.tsx';
import { RelativeLinkContext, resolveLinkId } from '../../ui/markdown/relative-links.ts';
import styles from './editor.module.css';

/** Rendering more characters on every keystroke would cause input lag. */
const MAX_PREVIEW_CHARACTERS = 50_000;

const MemoizedMarkdownFile = memo(MarkdownFile);

export function LivePreview({ file: { id, editorState }, view }: { file: DocumentState; view: EditorView }) {
  const { t } = useTranslation();
  const previewRef = useRef<HTMLElement>(null);
  const { doc } = editorState;
  const text = useDeferredValue(doc.sliceString(0, MAX_PREVIEW_CHARACTERS));
  const openLink = useCallback(
    (href: string) => openInEditor(resolveLinkId({ id, type: 'file' }, href)),
    [id],
  );

  useEffect(() => {
    const source = view.scrollDOM;
    function syncScroll(): void {
      const preview = previewRef.current;
      const scrollRatio = source.scrollTop / Math.max(source.scrollHeight - source.clientHeight, 1);
      const lengthRatio = Math.max(view.state.doc.length / MAX_PREVIEW_CHARACTERS, 1);
      preview?.scrollTo({ top: scrollRatio * lengthRatio * (preview.scrollHeight - preview.clientHeight) });
    }
    syncScroll();
    source.addEventListener('scroll', syncScroll);
    return () => source.removeEventListener('scroll', syncScroll);
  }, [view]);

  return (
    <section
      ref={previewRef}
      className={styles.livePreview}
      aria-label={t('editor.livePreview')}
      tabIndex={0}
    >
      <div className="stack">
        <RelativeLinkContext value={openLink}>
          <MemoizedMarkdownFile text={text} />
        </RelativeLinkContext>
        {doc.length > MAX_PREVIEW_CHARACTERS && (
          <Notice>{t('skills.truncated', { fraction: MAX_PREVIEW_CHARACTERS / doc.length })}</Notice>
        )}
      </div>
    </section>
  );
}
