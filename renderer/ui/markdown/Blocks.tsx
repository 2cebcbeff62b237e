import type { Env, Token } from 'markdown-it';
import { createElement, Fragment, memo, use, useMemo, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import remend from 'remend';
import { sendRequest } from '../../ipc/client.ts';
import { reportRejection } from '../toasts.ts';
import { CodeBlock } from './CodeBlock.tsx';
import { ImagePlaceholder } from './ImagePlaceholder.tsx';
import { parseBlock, splitBlocks, type SourceBlock } from './parser.ts';
import { isLocalUrl, LocalFileContext, RelativeLinkContext } from './relative-links.ts';

export { findReferences } from './parser.ts';

/** `remend` takes quadratic time on some input. */
const MAX_REMEND_LENGTH = 5000;

export function Blocks({ text, isStreaming }: { text: string; isStreaming: boolean }) {
  const { blocks, definitions } = useMemo(() => splitBlocks(text), [text]);
  return blocks.map((block, index) => (
    <Block
      key={index}
      {...block}
      definitions={definitions}
      isStreaming={isStreaming && index === blocks.length - 1}
    />
  ));
}

const Block = memo(function Block({
  text,
  isPlainText,
  definitions,
  isStreaming,
}: SourceBlock & { definitions?: Env; isStreaming: boolean }) {
  const closesSyntax = isStreaming && !isPlainText && text.length <= MAX_REMEND_LENGTH;
  const tokens =
    !isPlainText && parseBlock(closesSyntax ? remend(text, { linkMode: 'text-only' }) : text, definitions);
  return tokens ? renderTokens(tokens) : <p className="markdown-source">{text.trimEnd()}</p>;
});

function renderTokens(tokens: Token[]): ReactNode {
  const openElements: { token: Token; siblings: ReactNode[] }[] = [];
  let nodes: ReactNode[] = [];
  for (const [index, token] of tokens.entries()) {
    if (token.nesting === 1) {
      openElements.push({ token, siblings: nodes });
      nodes = [];
    } else if (token.nesting === 0) {
      const isInTable = openElements.some((parent) => parent.token.tag === 'table');
      const startsListItem = tokens[index - 1]?.tag === 'p' && tokens[index - 2]?.type === 'list_item_open';
      nodes.push(
        ...(token.type === 'text'
          ? renderText(token.content, isInTable, startsListItem)
          : [renderLeaf(token)]),
      );
    } else {
      const parent = openElements.pop();
      if (!parent) continue;
      parent.siblings.push(renderElement(parent.token, nodes));
      nodes = parent.siblings;
    }
  }
  return createElement(Fragment, null, ...nodes);
}

function renderElement(token: Token, nodes: ReactNode[]): ReactNode {
  const children = createElement(Fragment, null, ...nodes);
  // The paragraphs of a tight list are hidden.
  if (token.hidden) return children;
  switch (token.type) {
    case 'link_open':
      return <Link href={String(token.attrGet('href'))}>{children}</Link>;
    case 'ordered_list_open':
      return <ol start={Number(token.attrGet('start') ?? 1)}>{children}</ol>;
    case 'table_open':
      // A wide table scrolls, so it must be focusable for keyboard scrolling.
      return <table tabIndex={0}>{children}</table>;
    case 'th_open':
    case 'td_open':
      return createElement(
        token.tag,
        { style: { textAlign: token.attrGet('style')?.toString().split(':')[1] } },
        children,
      );
    case 'footnote_reference_open':
      return (
        <div className="markdown-footnote">
          <span>{String(token.meta?.label)}.</span>
          <div>{children}</div>
        </div>
      );
    default:
      return createElement(token.tag, null, children);
  }
}

function renderLeaf(token: Token): ReactNode {
  switch (token.type) {
    case 'fence':
    case 'code_block':
      return (
        <CodeBlock code={token.content.replace(/\n$/, '')} language={token.info.trim().split(/[\s,]/)[0]} />
      );
    case 'code_inline':
      return <code>{token.content}</code>;
    case 'image':
      return <Image src={String(token.attrGet('src'))} alt={token.content} />;
    case 'footnote_ref':
      return <sup>{String(token.meta?.label)}</sup>;
    case 'hr':
      return <hr />;
    case 'softbreak':
      return '\n';
    case 'hardbreak':
      return (
        <>
          <br />
          {'\n'}
        </>
      );
    default:
      return token.content;
  }
}

/** Adds the two GitHub extensions that the parser lacks: `<br>` in a table cell, and a task's checkbox. */
function renderText(text: string, isInTable: boolean, startsListItem: boolean): ReactNode[] {
  if (isInTable) {
    return [
      text.split(/<br ?\/?>/i).map((line, index) => (
        <Fragment key={index}>
          {index > 0 && <br />}
          {line}
        </Fragment>
      )),
    ];
  }
  const marker = startsListItem && /^\[([ x])\](?= )/i.exec(text);
  return marker
    ? [<TaskCheckbox key="task" checked={marker[1] !== ' '} />, text.slice(marker[0].length)]
    : [text];
}

function Link({ href = '', children }: { href?: string; children?: ReactNode }) {
  const openRelativeLink = use(RelativeLinkContext);
  const localFiles = use(LocalFileContext);
  if (localFiles && isLocalUrl(href)) return <localFiles.Link href={href}>{children}</localFiles.Link>;
  const openExternalLink = (url: string) => reportRejection(sendRequest('app.openLink', { url }));
  const isRelative = /^(?!#|\/\/|[a-z][a-z\d+.-]*:)./i.test(href);
  const openLink = /^(https?|mailto):/i.test(href) ? openExternalLink : isRelative && openRelativeLink;
  if (!openLink) return <span>{children}</span>;
  return (
    <a
      href={href}
      title={href}
      onClick={(event) => {
        event.preventDefault();
        openLink(href);
      }}
    >
      {children}
    </a>
  );
}

function Image({ src, alt }: { src: string; alt: string }) {
  const localFiles = use(LocalFileContext);
  if (localFiles && isLocalUrl(src)) return <localFiles.Image src={src} alt={alt} />;
  return <ImagePlaceholder src={src} alt={alt} />;
}

function TaskCheckbox({ checked }: { checked?: boolean }) {
  const { t } = useTranslation();
  return <input type="checkbox" checked={checked ?? false} disabled aria-label={t('app.done')} />;
}
