import './diff.css';
import { memo } from 'react';
import { useTranslation } from 'react-i18next';
import type { Diff } from '../../shared/domain/approvals.ts';
import { EscapedText } from './EscapedText.tsx';

interface DiffLine {
  /**
   * `separator` represents the unchanged lines between two hunks. `marker` is diff's no-newline annotation.
   */
  kind: 'added' | 'removed' | 'context' | 'separator' | 'marker';
  text: string;
  /** The line number in the old file for a removed line, otherwise in the new file. */
  lineNumber?: number;
}

/** Parses unified diff `hunks`. */
export function parseDiffLines(hunks: string): DiffLine[] {
  const lines: DiffLine[] = [];
  let [oldLineNumber, newLineNumber] = [0, 0];
  for (const line of hunks.split(/\r?\n/)) {
    const text = line.slice(1);
    const header = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    if (header) {
      [oldLineNumber, newLineNumber] = [Number(header[1]), Number(header[2])];
      if (lines.length > 0) lines.push({ kind: 'separator', text: '' });
    } else if (line.startsWith('+')) lines.push({ kind: 'added', text, lineNumber: newLineNumber++ });
    else if (line.startsWith('-')) lines.push({ kind: 'removed', text, lineNumber: oldLineNumber++ });
    else if (line.startsWith(' ')) {
      oldLineNumber++;
      lines.push({ kind: 'context', text, lineNumber: newLineNumber++ });
    } else if (line) lines.push({ kind: 'marker', text: line });
  }
  return lines;
}

/** The browser lays out only visible blocks. diff.css estimates the height of the others. */
const LINES_PER_BLOCK = 100;

const LINE_TAGS = {
  added: 'ins',
  removed: 'del',
  context: 'span',
  separator: 'span',
  marker: 'span',
} as const;

/**
 * Renders unified diff hunks at full height. Long lines wrap, so no text is hidden by horizontal overflow.
 */
export const DiffView = memo(function DiffView({ text }: { text: string }) {
  const lines = parseDiffLines(text);
  const blocks = Array.from({ length: Math.ceil(lines.length / LINES_PER_BLOCK) }, (_, index) =>
    lines.slice(index * LINES_PER_BLOCK, (index + 1) * LINES_PER_BLOCK),
  );
  return (
    <div className="diff selectable">
      {blocks.map((block, index) => (
        <div key={index}>{block.map(renderLine)}</div>
      ))}
    </div>
  );
});

function renderLine({ kind, text, lineNumber }: DiffLine, index: number) {
  const Tag = LINE_TAGS[kind];
  return (
    <Tag key={index} className={`diff-line ${kind}`} data-number={lineNumber}>
      {kind === 'marker' && text.startsWith('\\') ? <NoNewlineLabel /> : <EscapedText text={text} />}
    </Tag>
  );
}

function NoNewlineLabel() {
  return useTranslation().t('common.noNewline');
}

export function DiffCounts({ added, removed }: Pick<Diff, 'added' | 'removed'>) {
  return (
    <span className="metric diff-counts">
      <span>+{added.toLocaleString()}</span> <span>−{removed.toLocaleString()}</span>
    </span>
  );
}
