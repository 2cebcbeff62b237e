import * as fc from 'fast-check';
import { load } from 'js-yaml';
import { expect, test } from 'vitest';
import { parseSkillFile } from '../skills/frontmatter/parse.ts';
import { validateDirectoryName } from './create.ts';
import { toSafeDirectoryName } from '../../shared/domain/file-names.ts';
import { validateEntryName } from './names.ts';
import { setFrontmatterField } from '../../shared/domain/frontmatter-edit.ts';

const NAME_FRAGMENTS = [
  'con',
  'NUL',
  'com1',
  'venv',
  '..',
  '/',
  '\\',
  ' ',
  '.',
  '-',
  'İ',
  'e\u0301',
  '𠮷'.repeat(70),
];
const YAML_FRAGMENTS = [
  'no',
  'true',
  '1.10',
  ': ',
  ' #',
  '"',
  "'",
  '\n---\n',
  '\u2028',
  '\u0085',
  '$&',
  '[',
  '*',
  '\r',
];
const createStringArbitrary = (parts: string[]) =>
  fc
    .array(fc.oneof(fc.constantFrom(...parts), fc.string({ unit: 'binary', maxLength: 6 })), { maxLength: 5 })
    .map((fragments) => fragments.join(''));

test.each([
  ['Meals / Snacks', 'meals-snacks'],
  ['每周 菜单', '每周-菜单'],
  ['हिन्दी', 'हिन्दी'],
  ['../../etc', 'etc'],
  ['CON', 'con-skill'],
  ['venv', 'venv-skill'],
  ['???', 'skill'],
])('%s is converted to the directory name %s', (name, expected) =>
  expect(toSafeDirectoryName(name)).toBe(expected),
);

test('toSafeDirectoryName is idempotent, and its result is valid on every platform', () => {
  void fc.assert(
    fc.property(createStringArbitrary(NAME_FRAGMENTS), (name) => {
      const directoryName = toSafeDirectoryName(name);
      validateEntryName(directoryName);
      expect(Array.from(directoryName).length).toBeLessThanOrEqual(64);
      expect(toSafeDirectoryName(directoryName)).toBe(directoryName);
    }),
    { seed: 4, numRuns: 1000 },
  );
});

test('any frontmatter value round-trips as a string through a strict YAML parser', () => {
  void fc.assert(
    fc.property(createStringArbitrary(YAML_FRAGMENTS), (value) => {
      const text = setFrontmatterField('---\ndescription: old\nname: a\n---\nBody', 'description', value);
      expect(load(text.slice(4, -9))).toEqual({ description: value, name: 'a' });
      expect(parseSkillFile(text, 'a')).toMatchObject({ name: 'a', body: 'Body' });
    }),
    { seed: 4, numRuns: 1000 },
  );
});

test('a name that would be truncated is rejected', () => {
  expect(validateDirectoryName('a'.repeat(64))).toHaveLength(64);
  expect(() => validateDirectoryName('a'.repeat(65))).toThrow('65 characters');
  expect(() => validateDirectoryName('菜'.repeat(65))).toThrow('65 characters');
  expect(() => validateDirectoryName('𠮷'.repeat(64))).toThrow('255 bytes');
});
