import { expect, test } from 'vitest';
import { endsInLoop } from './runaway-guard.ts';

const createRows = (rowCount) =>
  Array.from({ length: rowCount }, (_, index) => `| ${index} | 0 | 0 |\n`).join('');

test.each([
  ['one character', `Start ${'!'.repeat(400)}`],
  ['a phrase', `Start. ${'and so on, '.repeat(40)}and s`],
  ['Chinese', '好的，我明白了。'.repeat(60)],
  ['a paragraph', createRows(30).repeat(4)],
])('a loop of %s is detected', (_name, text) => {
  expect(endsInLoop(text)).toBe(true);
});

test.each([
  ['a table with similar rows', createRows(200)],
  ['a long rule', '-'.repeat(120)],
  ['a block that is quoted twice', createRows(30).repeat(2)],
  ['a loop that has ended', `${'la '.repeat(300)}Done.`],
])('%s is not a loop', (_name, text) => {
  expect(endsInLoop(text)).toBe(false);
});
