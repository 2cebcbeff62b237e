import { chmodSync, lstatSync, readdirSync, statSync } from 'node:fs';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createSkillFile } from '../../../tests/support/files/tree.ts';
import { createTempFileTools } from '../../../tests/support/services/file-tools.ts';
import { matchLineEndings, normalizeLineEndings } from '../../platform/save-file.ts';
import { replaceText } from '../tools/edit.ts';

test.each([
  ['CRLF', 'a\r\nb\r\nc', 'a\nb', 'a\nx\nb', 'a\r\nx\r\nb\r\nc'],
  ['a line split in CRLF', 'a\r\nb', 'b', 'b\nc', 'a\r\nb\r\nc'],
  ['mixed line endings', 'a\nb\r\nc\nd\r\n', 'a\nb\nc\n', 'new\na\nb\nC\n', 'new\na\nb\r\nC\nd\r\n'],
  ['Chinese punctuation', '“你好”，世界！　ａ\n', '世界', '朋友', '“你好”，朋友！　ａ\n'],
  ['dollar signs', 'a', 'a', '$& $1', '$& $1'],
])('an edit preserves %s', (_name, originalText, oldText, replacement, expected) => {
  expect(replaceText(originalText, { old: oldText, new: replacement })).toBe(expected);
});

test('line endings do not affect matching, and are preserved', async () => {
  const createTextArbitrary = (minLength) =>
    fc.string({ unit: fc.constantFrom('a', '中', '\n', '\r\n', '\r\r\n'), minLength });
  const property = fc.property(
    createTextArbitrary(0),
    createTextArbitrary(1),
    createTextArbitrary(0),
    createTextArbitrary(0),
    (head, oldText, tail, replacement) => {
      const originalText = head + oldText + tail;
      const [normalizedText, normalizedOldText, normalizedNewText] = [originalText, oldText, replacement].map(
        normalizeLineEndings,
      );
      const editedText = replaceText(originalText, { old: oldText, new: replacement, all: true });
      expect(normalizeLineEndings(editedText)).toBe(
        normalizedText.replaceAll(normalizedOldText, normalizedNewText),
      );
      expect(replaceText(originalText, { old: normalizedOldText, new: normalizedOldText, all: true })).toBe(
        originalText,
      );
      expect(matchLineEndings(originalText, normalizedText)).toBe(originalText);
    },
  );
  await fc.assert(property, { seed: 3, numRuns: 300 });
});

test('an edit matches exactly and once', async () => {
  const { edit, approvalRequests } = createTempFileTools({ a: '好，\nxxx\n' });
  expect(await edit({ path: 'a', old: '好,', new: '' })).toContain('not in the file');
  expect(await edit({ path: 'a', old: 'xx', new: '' })).toContain('2 times (lines 2)');
  expect(await edit({ path: 'b', old: 'x', new: '' })).toContain('does not exist');
  expect(await edit({ path: 'a', old: '好', new: '\uD800' })).toContain('can’t be saved');
  expect(approvalRequests).toEqual([]);
});

test.each([
  ['UTF-8', (text) => Buffer.from(text)],
  ['UTF-8 with a BOM', (text) => Buffer.from(`\uFEFF${text}`)],
  ['UTF-16LE', (text) => Buffer.from(`\uFEFF${text}`, 'utf16le')],
  ['UTF-16BE', (text) => Buffer.from(`\uFEFF${text}`, 'utf16le').swap16()],
])('%s, the file mode and a link are preserved by a change and by its revert', async (_name, encode) => {
  const tools = createTempFileTools({ a: encode('一\r\n二\r\n'), link: { link: 'a' } });
  chmodSync(tools.getPath('a'), 0o751);
  const { mode } = statSync(tools.getPath('a'));
  await tools.read({ path: 'a' });
  await tools.edit({ path: 'link', old: '二', new: '😀' });
  expect(tools.readBytes('a')).toEqual(encode('一\r\n😀\r\n'));
  expect(tools.approvalRequests).toMatchObject([
    { path: 'a', diff: { text: '@@ -1,2 +1,2 @@\n 一\n-二\n+😀' } },
  ]);
  await tools.write({ path: 'link', content: '三\n' });
  expect(tools.readBytes('a')).toEqual(encode('三\r\n'));
  expect((await tools.revertTurn()).restored).toEqual(['a']);
  expect(tools.readBytes('a')).toEqual(encode('一\r\n二\r\n'));
  expect(statSync(tools.getPath('a')).mode).toBe(mode);
  expect(lstatSync(tools.getPath('link')).isSymbolicLink()).toBe(true);
});

test('saving does not change the signal listeners', async () => {
  const listeners = process.listeners('SIGINT');
  expect(await createTempFileTools().write({ path: 'a', content: 'x' })).toContain('Created');
  expect(process.listeners('SIGINT')).toEqual(listeners);
  expect(process.listeners('SIGVTALRM')).toEqual([]);
});

test('overwriting needs a read, and a stale read is refused', async () => {
  const { read, write, edit, add, readText } = createTempFileTools({ a: 'one' });
  await edit({ path: 'a', old: 'one', new: 'two' });
  expect(await write({ path: 'a', content: 'x' })).toContain('Read it before');
  expect(await write({ path: 'a/b', content: 'x' })).toContain('is a file');
  await read({ path: 'a' });
  add({ a: 'two, mine' });
  expect(await write({ path: 'a', content: 'x' })).toContain('has changed');
  expect(await edit({ path: 'a', old: 'two', new: 'x' })).toContain('has changed');
  expect(readText('a')).toBe('two, mine');
});

test.each(['a', 'new'])('an external change to %s during a pending approval is kept', async (path) => {
  const { read, write, add, readText, user } = createTempFileTools({ a: 'one' });
  await read({ path });
  user.answer = () => add({ [path]: 'mine' });
  expect(await write({ path, content: 'x' })).toContain('has changed');
  expect(readText(path)).toBe('mine');
});

test('concurrent edits either apply or fail with a conflict', async () => {
  const { read, edit, createAgent, readText } = createTempFileTools({ a: 'a b c d' });
  const uppercaseWord = (tool, oldText) => tool({ path: 'a', old: oldText, new: oldText.toUpperCase() });
  await read({ path: 'a' });
  await Promise.all([uppercaseWord(edit, 'a'), uppercaseWord(edit, 'b')]);
  expect(readText('a')).toBe('A B c d');
  const outputs = await Promise.all([
    uppercaseWord(createAgent().edit, 'c'),
    uppercaseWord(createAgent().edit, 'd'),
  ]);
  expect(outputs).toEqual([expect.stringContaining('Changed'), expect.stringContaining('has changed')]);
  expect(readText('a')).toBe('A B C d');
});

test('a revert removes only the files and directories that the turn created', async () => {
  const tools = createTempFileTools({ 'old/': '', empty: '' });
  for (const path of ['old/x/y/a', 'old/x/b', 'shared/c', 'empty']) await tools.write({ path, content: 'x' });
  tools.add({ 'shared/mine': '' });
  expect((await tools.revertTurn()).restored).toEqual(['empty', 'old/x/b', 'old/x/y/a', 'shared/c']);
  expect(readdirSync(tools.getPath('old'))).toEqual([]);
  expect(readdirSync(tools.getPath('shared'))).toEqual(['mine']);
  expect(tools.readText('empty')).toBe('');
});

test('a revert keeps the user’s changes, including those between two edits', async () => {
  const { read, edit, write, add, readText, revertTurn } = createTempFileTools({ after: '1', between: '1' });
  for (const path of ['after', 'between']) await edit({ path, old: '1', new: '2' });
  await write({ path: 'made', content: '2' });
  add({ after: '2 mine', between: '2 mine', made: 'mine' });
  await read({ path: 'between' });
  await edit({ path: 'between', old: '2', new: '3' });
  await edit({ path: 'between', old: '3', new: '4' });
  expect(await revertTurn()).toEqual({ restored: [], skipped: ['after', 'between', 'made'], failed: [] });
  expect(['after', 'between', 'made'].map(readText)).toEqual(['2 mine', '4 mine', 'mine']);
});

test('turns are reverted in reverse order', async () => {
  const { edit, turn, revertTurn, readText } = createTempFileTools({ a: '1' });
  await edit({ path: 'a', old: '1', new: '2' });
  turn.turn = 9;
  await edit({ path: 'a', old: '2', new: '3' });
  expect([
    (await revertTurn(0)).skipped,
    (await revertTurn(9)).restored,
    (await revertTurn(0)).restored,
  ]).toEqual([['a'], ['a'], ['a']]);
  expect(readText('a')).toBe('1');
});

const mealsSkillFile = createSkillFile(
  'meals',
  'Plans meals. Use when asked what to cook.',
  'Read [this](notes.md).\n',
);

test('a change in a skill returns its lint findings, and records a version', async () => {
  const { write, history, getPath } = createTempFileTools();
  expect(await write({ path: 'skills/meals/SKILL.md', content: mealsSkillFile })).toMatch(
    /\nSKILL\.md:5 .*notes\.md/,
  );
  expect(await write({ path: 'skills/meals/notes.md', content: 'Salt.' })).toContain('finds nothing');
  expect(history.listVersions(getPath('skills/meals')).map(({ reason }) => reason)).toEqual([
    'agent',
    'agent',
  ]);
  expect(await write({ path: 'readme.md', content: 'Hello' })).toBe('Created readme.md (+1 -0).');
});

test('the text from before the agent’s edit can be restored', async () => {
  const { edit, history, getPath, readText } = createTempFileTools({
    'skills/meals/SKILL.md': mealsSkillFile,
  });
  await edit({ path: 'skills/meals/SKILL.md', old: 'Read', new: 'Skip' });
  const previousVersion = history
    .listVersions(getPath('skills/meals'))
    .find(({ reason }) => reason === 'outside');
  history.restoreVersion(getPath('skills/meals'), previousVersion.id);
  expect(readText('skills/meals/SKILL.md')).toBe(mealsSkillFile);
});

test('in a workspace that is a skill, a change to a project file is neither versioned nor linted', async () => {
  const { write, history, getPath } = createTempFileTools({
    'SKILL.md': mealsSkillFile,
    'docs/a.md': '[Gone](gone.md)',
  });
  expect(await write({ path: 'src/app.ts', content: 'run();' })).toBe('Created src/app.ts (+1 -0).');
  expect(history.listVersions(getPath(''))).toEqual([]);
  const output = await write({ path: 'references/b.md', content: '[Lost](lost.md)' });
  expect(output).toContain('lost.md');
  expect(output).not.toContain('gone.md');
  expect(history.listVersions(getPath(''))).toHaveLength(2);
});
