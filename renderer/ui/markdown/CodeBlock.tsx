import './code.css';
import { lazy, memo, Suspense } from 'react';
import { CopyButton } from '../Button.tsx';

const HighlightedCode = lazy(async () => {
  const { highlightCode } = await import('./highlight.ts');
  return {
    default: ({ code, language }: { code: string; language: string }) => highlightCode(code, language),
  };
});

interface CodeBlockProps {
  code: string;
  /** A language's name or a file extension. */
  language?: string;
  wrap?: boolean;
}

export const CodeBlock = memo(function CodeBlock({ code, language, wrap = false }: CodeBlockProps) {
  return (
    <div className={wrap ? 'code-block wrap' : 'code-block'}>
      <pre tabIndex={0}>
        <code>
          <Suspense fallback={code}>
            {language ? <HighlightedCode code={code} language={language} /> : code}
          </Suspense>
        </code>
      </pre>
      <CopyButton text={code} />
    </div>
  );
});
