import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { computeChanges, mergeDocs, toDoc } from './text-merge.ts';

const textArbitrary = fc.string({
  unit: fc.constantFrom('a', 'word', ' ', '\n', '\r', '菜', '🍜'),
  maxLength: 40,
});

test('applying computeChanges(from, to) to from yields to', async () => {
  await fc.assert(
    fc.property(textArbitrary, textArbitrary, (from, to) => {
      expect(computeChanges(toDoc(from), toDoc(to)).apply(toDoc(from)).toString()).toBe(to);
    }),
    { seed: 4, numRuns: 2000 },
  );
});

const mergeTexts = (base: string, ours: string, theirs: string) =>
  mergeDocs(toDoc(base), toDoc(ours), toDoc(theirs))?.toString();

test('edits to different lines merge, and edits to the same line conflict', () => {
  const base = 'one\ntwo\nthree\nfour\n';
  expect(mergeTexts(base, `zero\n${base}`, 'one\ntwo\n3\nfour\nfive\n')).toBe(
    'zero\none\ntwo\n3\nfour\nfive\n',
  );
  expect(mergeTexts(base, base.replace('two', 'two a'), base.replace('two', 'b two'))).toBeUndefined();
  expect(mergeTexts(base, base.replace('two', '2'), base.replace('three', '3'))).toBe('one\n2\n3\nfour\n');
  expect(mergeTexts('limit: 1\n', 'limit: 10\n', 'limit: 15\n')).toBeUndefined();
  expect(mergeTexts(base, base.replace('two\n', ''), base.replace('two', 'two a'))).toBeUndefined();
});

test.each([
  ['a\n', 'a\nmine\n', 'a\ntheirs\n', 'a\nmine\ntheirs\n'],
  ['a\n', 'a\nMine.', 'a\nTheirs.', 'a\nMine.\nTheirs.'],
  ['a', 'a\nmine', 'a\ntheirs', 'a\nmine\ntheirs'],
  ['', 'mine', 'theirs', 'mine\ntheirs'],
  ['a\n', 'mine\na\n', 'theirs\na\n', 'mine\ntheirs\na\n'],
  ['- a\n- b\n', '- a\n- mine\n- b\n', '- a\n- x\n- y\n- b\n', '- a\n- mine\n- x\n- y\n- b\n'],
  ['a\n\nb\n', 'a\n\nmine\n\nb\n', 'a\n\ntheirs\n\nb\n', 'a\n\nmine\n\ntheirs\n\nb\n'],
  ['Shop.', 'Shop. Mine.', 'Shop. Theirs.', 'Shop. Mine. Theirs.'],
  ['f()', 'f(mine)', 'f(theirs)', 'f(mine theirs)'],
  ['买菜。', '买菜。做饭。', '买菜。洗碗。', '买菜。做饭。洗碗。'],
  ['a\n', 'a\nsame\n', 'a\nsame\n', 'a\nsame\n'],
])('insertions at one offset of %j are both kept: %j and %j', (base, ours, theirs, expected) => {
  expect(mergeTexts(base, ours, theirs)).toBe(expected);
});

test('a change on one side, or the same change on both, is the result of the merge', async () => {
  await fc.assert(
    fc.property(textArbitrary, textArbitrary, (base, text) => {
      expect(mergeTexts(base, base, text)).toBe(text);
      expect(mergeTexts(base, text, base)).toBe(text);
      expect(mergeTexts(base, text, text)).toBe(text);
    }),
    { seed: 4, numRuns: 1000 },
  );
});

test('lines that both sides insert between the same two lines are all kept', async () => {
  const createLinesArbitrary = (...lines: string[]) =>
    fc.array(fc.constantFrom(...lines), { minLength: 1, maxLength: 4 });
  const baseLines = createLinesArbitrary('', '- buy milk', '- buy the bread', '# Meals', 'Pick one.');
  const toText = (...parts: string[][]) => `${parts.flat().join('\n')}\n`;
  await fc.assert(
    fc.property(
      baseLines,
      baseLines,
      createLinesArbitrary('- buy eggs', 'Pick two.', '# Mine'),
      createLinesArbitrary('- buy tea', 'Pick three.', '# Theirs'),
      (precedingLines, followingLines, ours, theirs) => {
        expect(
          mergeTexts(
            toText(precedingLines, followingLines),
            toText(precedingLines, ours, followingLines),
            toText(precedingLines, theirs, followingLines),
          ),
        ).toBe(toText(precedingLines, ours, theirs, followingLines));
      },
    ),
    { seed: 4, numRuns: 1000 },
  );
});
