import { expect, test } from 'vitest';
import { parseDiffLines } from './DiffView.tsx';

test('parseDiffLines numbers lines across hunks and treats header-like content as text', () => {
  const hunks = '@@ -1,2 +1,3 @@\n a\r\n--- b\n+++ c\n+@@ -7 +7 @@\n@@ -9 +10 @@\n-x\n+y\rz\n\\ No newline\n';
  expect(parseDiffLines(hunks)).toEqual([
    { kind: 'context', text: 'a', lineNumber: 1 },
    { kind: 'removed', text: '-- b', lineNumber: 2 },
    { kind: 'added', text: '++ c', lineNumber: 2 },
    { kind: 'added', text: '@@ -7 +7 @@', lineNumber: 3 },
    { kind: 'separator', text: '' },
    { kind: 'removed', text: 'x', lineNumber: 9 },
    { kind: 'added', text: 'y\rz', lineNumber: 10 },
    { kind: 'marker', text: '\\ No newline' },
  ]);
});
