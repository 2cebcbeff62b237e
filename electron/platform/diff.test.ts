import { expect, test } from 'vitest';
import { computeDiff, elideUnchangedText } from './diff.ts';

const PADDING = 'x'.repeat(5000);
const CONTEXT = 'x'.repeat(200);

test('unchanged text in long lines is elided', () => {
  const createText = (word: string) => `${PADDING}\nshort ${word}\n${PADDING}${word}${PADDING}`;
  const { text } = elideUnchangedText(computeDiff(createText('old'), createText('new')));
  expect(text.split('\n').filter((line) => /^[ +-]/.test(line))).toEqual([
    ` ${CONTEXT}…`,
    '-short old',
    `-…${CONTEXT}old${CONTEXT}…`,
    '+short new',
    `+…${CONTEXT}new${CONTEXT}…`,
  ]);
});

test.each([
  ['an added line', 'a\n', `a\n${PADDING}\n`],
  ['a removed line', `a\n${PADDING}\n`, 'a\n'],
  ['a long insertion', 'a\n', `a${PADDING}\n`],
  ['changes at both ends of a line', `a${PADDING}a\n`, `b${PADDING}b\n`],
])('%s is not elided', (_, oldText, newText) => {
  const diff = computeDiff(oldText, newText);
  expect(elideUnchangedText(diff)).toEqual(diff);
});
