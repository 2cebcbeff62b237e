import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { matchAppError } from '../../tests/support/services/app-error.ts';
import { createTempDirectory } from '../../tests/support/services/temp-workspace.ts';
import { readCaseInputs, readCases } from './cases.ts';

test.each([
  'evals/config.txt',
  'evals/vcs',
  'evals/vcs/config',
  '.git/config',
  'node_modules',
  'python/lib.py',
])('rejects the input %s, which resolves into a VCS or dependency directory', (path) => {
  const skillDirectory = createTempDirectory({
    'evals/evals.json': '[]',
    '.git/config': '[remote "origin"]',
    'node_modules/package/index.js': '',
    'python/pyvenv.cfg': '',
    'python/lib.py': '',
    'evals/config.txt': { link: '../.git/config' },
    'evals/vcs': { link: '../.git' },
  });
  expect(() => readCaseInputs(skillDirectory, { id: '1', files: [path] })).toThrow(
    matchAppError('case-file-withheld'),
  );
});

const createSkillWithCases = (json, tree = {}) =>
  createTempDirectory({
    'evals/evals.json': typeof json === 'string' ? json : JSON.stringify(json),
    ...tree,
  });

test.each([
  [{ evals: [{ id: 1, prompt: 'Go', expectations: ['Fast'] }] }],
  [[{ prompt: 'Go', assertions: ['Fast'], files: null }]],
  [[{ id: '1', prompt: 'Go', assertions: [{ text: 'Fast', type: 'llm' }] }]],
  ['\uFEFF\r\n[{"prompt": "Go", "expectations": ["Fast"]}]\r\n'],
])('reads %j', (json) => {
  expect(readCases(createSkillWithCases(json))).toEqual([
    { id: '1', prompt: 'Go', expectedOutput: '', files: [], expectations: ['Fast'] },
  ]);
});

test('expected_output substitutes for missing expectations, and a missing file yields no cases', () => {
  expect(
    readCases(createSkillWithCases([{ prompt: 'Go', expected_output: 'Gone' }]))[0].expectations,
  ).toEqual(['Gone']);
  expect(readCases(createTempDirectory())).toEqual([]);
});

test.each([
  ['{"evals": [\n{"prompt": "a"}\n{"prompt": "b"}]}', 3],
  ['{"evals": [\n{"prompt": "a"},\n{"id": 2}]}', 3],
  ['[\n{"prompt": "a",\n"assertions": [\n"b",\n5]}]', 5],
])('reports the line of the error in %j', (json, line) => {
  expect(() => readCases(createSkillWithCases(json))).toThrow(new RegExp(`line ${line}\\b`, 'i'));
});

test('an encoding error names the file', () => {
  const skillDirectory = createSkillWithCases('');
  writeFileSync(join(skillDirectory, 'evals/evals.json'), '[{"prompt": "Café"}]', 'latin1');
  expect(() => readCases(skillDirectory)).toThrow(/^evals\/evals\.json is not UTF-8/);
});

test.each([
  ['../other.txt', 'outside'],
  ['/notes.txt', 'outside'],
  ['C:\\notes.txt', 'outside'],
  ['link/notes.txt', 'outside'],
  ['gone.txt', 'missing'],
  ['.env', 'withheld'],
  ['evals', 'withheld'],
  ['evals/evals.json', 'withheld'],
])('rejects the file %s as %s', (path, reason) => {
  const skillDirectory = createSkillWithCases([{ prompt: 'Go', files: [path] }], { '.env': 'KEY=1' });
  symlinkSync(createTempDirectory({ 'notes.txt': 'Private' }), join(skillDirectory, 'link'), 'junction');
  expect(() => readCases(skillDirectory)).toThrow(matchAppError(`case-file-${reason}`));
});

test('input paths are relative to the skill or to evals/, and may be directories', () => {
  const files = ['.\\evals\\a.txt', 'data/', 'data/b.txt'];
  const skillDirectory = createSkillWithCases([{ prompt: 'Go', files }], {
    'evals/a.txt': 'A',
    'evals/data/b.txt': 'B',
  });
  const inputs = readCaseInputs(skillDirectory, readCases(skillDirectory)[0]);
  expect(inputs.map(({ path, bytes }) => `${path} ${String(bytes)}`)).toEqual([
    'evals/a.txt A',
    'data/b.txt B',
  ]);
});
