import './markdown.css';
import { useEffect, useMemo } from 'react';
import { create } from 'zustand';
import { findBlock } from '../../../shared/domain/frontmatter-block.ts';
import { reportRejection } from '../toasts.ts';
import type * as BlocksModule from './Blocks.tsx';
import { CodeBlock } from './CodeBlock.tsx';
import type { MarkdownReferences } from './parser.ts';

// `lazy` is not used because React delays the content after a Suspense fallback by 300 ms.
const useParser = create<Partial<typeof BlocksModule>>(() => ({}));

/** Loads the parser. The initial view has no Markdown, so the parser is not in the start-up bundle. */
export function loadMarkdown(): void {
  if (!useParser.getState().Blocks)
    reportRejection(
      import('./Blocks.tsx').then(({ Blocks, findReferences }) =>
        useParser.setState({ Blocks, findReferences }),
      ),
    );
}

/** Renders raw HTML in `text` as plain text. While `isStreaming`, unclosed syntax is rendered as if closed. */
export function Markdown({ text, isStreaming = false }: { text: string; isStreaming?: boolean }) {
  const { Blocks } = useParser();
  useEffect(loadMarkdown, []);
  return <div className="markdown">{Blocks && <Blocks text={text} isStreaming={isStreaming} />}</div>;
}

/** Returns the URLs of the links and images in `text`, or undefined until the parser has loaded. */
export function useMarkdownReferences(text: string): MarkdownReferences | undefined {
  const { findReferences } = useParser();
  useEffect(loadMarkdown, []);
  return useMemo(() => findReferences?.(text), [findReferences, text]);
}

export function MarkdownFile({ text }: { text: string }) {
  // Parsed as Markdown, the frontmatter would collapse into one heading.
  const block = findBlock(text);
  if (!block?.isClosed) return <Markdown text={text} />;
  const frontmatter = text.slice(block.yaml.from, block.yaml.to).trimEnd();
  return (
    <>
      {block.opening.from > 0 && <Markdown text={text.slice(0, block.opening.from)} />}
      {frontmatter && <CodeBlock code={frontmatter} language="yaml" wrap />}
      <Markdown text={text.slice(block.bodyStart)} />
    </>
  );
}
