import type { Nodes } from 'hast';
import { toJsxRuntime } from 'hast-util-to-jsx-runtime';
import { common, createLowlight } from 'lowlight';
import type { ReactNode } from 'react';
import { Fragment, jsx, jsxs } from 'react/jsx-runtime';

/** Longer code is not highlighted, because that would block the renderer. */
const MAX_HIGHLIGHT_LENGTH = 30_000;
/** Some grammars take quadratic time in the length of a line. */
const MAX_LINE_LENGTH = 3000;
/** Rendering recurses once for each level. */
const MAX_DEPTH = 40;

const lowlight = createLowlight(common);

export function highlightCode(code: string, language: string): ReactNode {
  if (code.length > MAX_HIGHLIGHT_LENGTH || !lowlight.registered(language)) return code;
  if (code.split('\n').some((line) => line.length > MAX_LINE_LENGTH)) return code;
  const tree = lowlight.highlight(language, code);
  return exceedsDepth(tree, MAX_DEPTH) ? code : toJsxRuntime(tree, { Fragment, jsx, jsxs });
}

function exceedsDepth(node: Nodes, maxDepth: number): boolean {
  return (
    'children' in node && (maxDepth === 0 || node.children.some((child) => exceedsDepth(child, maxDepth - 1)))
  );
}
