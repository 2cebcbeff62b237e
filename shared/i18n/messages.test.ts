import { expect, test } from 'vitest';
import { isLintRule } from './lint-rules.ts';
import { catalog, formatMessage } from './messages.ts';

const getPlaceholders = (template: string) => new Set(template.match(/\{\w+\}/g));

test('both languages of each message have the same placeholders', () => {
  for (const [code, { en, zh }] of Object.entries(catalog))
    expect([code, getPlaceholders(zh)]).toEqual([code, getPlaceholders(en)]);
});

test('an optional segment is omitted when its parameter is absent', () => {
  const code = 'local-unsupported';
  expect(formatMessage({ code })).toMatch(/instead\.$/);
  expect(formatMessage({ code, params: { detail: 'ENOEXEC' } })).toMatch(/instead\. Cause: ENOEXEC$/);
});

test.each([
  ['link-dangling', { path: 'a', target: '../b' }, 'Symbolic link a points to ../b, which does not exist.'],
  ['link-dangling', undefined, 'The target of this symbolic link does not exist.'],
  ['path-invalid', { path: 'a:b', codePoint: 'U+003A' }, 'Path a:b contains the invalid character U+003A.'],
  ['path-invalid', undefined, 'The path contains a character that is invalid in file names.'],
] as const)('%s with the parameters %j is a complete sentence', (code, params, expected) => {
  expect(formatMessage({ code, params })).toBe(expected);
  expect(formatMessage({ code, params }, 'zh')).not.toMatch(/[{|[]/);
});

test('a parameter value is inserted literally', () => {
  expect(formatMessage({ code: 'not-a-folder', params: { path: '{path}$&' } })).toBe(
    '{path}$& is not a directory.',
  );
});

test.each([
  ['name-format', true],
  ['link-dangling', true],
  ['json-syntax', true],
  ['lint-path-missing', false],
  ['skill-evals-withheld', false],
  ['toString', false],
])('isLintRule(%j) is %s', (code, expected) => {
  expect(isLintRule(code)).toBe(expected);
});
