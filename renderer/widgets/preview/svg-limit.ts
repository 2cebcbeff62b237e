import { AppError } from '../../../shared/domain/errors.ts';

const MAX_ELEMENT_COUNT = 200_000;
const MAX_DEPTH = 1000;

interface SvgNode {
  children: SvgNode[];
  referencedIds: string[];
  /** The number of elements that drawing this one draws. */
  drawnCount?: number;
}

/**
 * Chromium lays out an SVG image on the page's thread, and each reference draws its target again, so 1 KB of nested
 * `<use>` can be a billion elements. Tags are matched by a pattern, because `DOMParser` would do that work too.
 */
export function assertSvgWithinLimit(text: string): void {
  const root: SvgNode = { children: [], referencedIds: [] };
  const openNodes = [root];
  const nodesById = new Map<string, SvgNode>();
  for (const [tag] of text.matchAll(/<[^<>!?][^<>]*>/g)) {
    if (tag.startsWith('</')) {
      if (openNodes.length > 1) openNodes.pop();
      continue;
    }
    const references = tag.matchAll(/(?:href\s*=\s*["']|url\(["']?)#([^"')]+)/g);
    const node = { children: [], referencedIds: Array.from(references, ([, id = '']) => id) };
    const id = /\sid\s*=\s*["']([^"']+)/.exec(tag)?.[1];
    if (id && !nodesById.has(id)) nodesById.set(id, node);
    openNodes.at(-1)?.children.push(node);
    if (!tag.endsWith('/>')) openNodes.push(node);
  }

  function countDrawnElements(node: SvgNode | undefined, depth: number): number {
    if (!node || node.drawnCount !== undefined) return node?.drawnCount ?? 0;
    if (depth > MAX_DEPTH) return Infinity;
    // A circular reference draws nothing.
    node.drawnCount = 0;
    const targets = [...node.children, ...node.referencedIds.map((id) => nodesById.get(id))];
    node.drawnCount = targets.reduce((sum, target) => sum + countDrawnElements(target, depth + 1), 1);
    return node.drawnCount;
  }

  if (countDrawnElements(root, 0) > MAX_ELEMENT_COUNT)
    throw new AppError('preview-too-many-elements', { limit: MAX_ELEMENT_COUNT.toLocaleString('en') });
}
