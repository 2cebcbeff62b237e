import { describe, expect, test } from 'vitest';
import { decodeText } from '../../platform/text.ts';
import { parseSkillFile } from './parse.ts';

const body = '# Meals\n\nPlan them.\n';
const formatFile = (...lines) => `---\n${lines.join('\n')}\n---\n${body}`;
const formatMealsFile = (...lines) => formatFile('name: meals', ...lines);
const validFile = formatMealsFile('description: Plans meals.');
const parseMealsFile = (text) => parseSkillFile(text, 'meals');
const listFindings = (text) =>
  parseMealsFile(text).findings.map(({ line, message }) => `${line} ${message.code}`);
const validResult = { name: 'meals', description: 'Plans meals.', body };

function applyFirstFix(text) {
  const { from, to, insert } = parseMealsFile(text).findings.find((finding) => finding.fix).fix;
  return text.slice(0, from) + insert + text.slice(to);
}

describe('a description keeps its literal text, and has a quoting fix', () => {
  test.each([
    ['Plans meals in two steps: pick, then shop.', 'yaml-invalid'],
    ['Prints the #1 recipe.', 'value-has-comment'],
    ['#1 recipe', 'value-has-comment'],
    ['[beta] Plans meals.', 'yaml-invalid'],
    ['`meals` plans meals.', 'yaml-invalid'],
    ['**Plans** meals.', 'yaml-invalid'],
    ['&more meals', 'value-has-marker'],
    ['"Meals" or "snacks"', 'yaml-invalid'],
    ['[meals, snacks]', 'value-not-text'],
    ['1.10', 'value-not-text'],
    ['2024-01-01', 'value-not-text'],
  ])('%s', (description, rule) => {
    const text = formatMealsFile(`description: ${description}`);
    expect(parseMealsFile(text)).toMatchObject({ name: 'meals', description, body });
    expect(listFindings(text)).toEqual([`3 ${rule}`]);
    expect(parseMealsFile(applyFirstFix(text))).toMatchObject({ description, body, findings: [] });
  });
});

test('an invalid file parses identically three times', () => {
  const text = formatMealsFile('description: Plans meals in two steps: pick, then shop.');
  const firstResult = parseMealsFile(text);
  expect([parseMealsFile(text), parseMealsFile(text)]).toEqual([firstResult, firstResult]);
});

test.each([
  ['Formats C# files.', 'Formats C# files.'],
  ['"Plans: \\"meals\\"" # a real comment', 'Plans: "meals"'],
  ["'It''s dinner'", "It's dinner"],
  ['|\n  One.\n\n  ---\n  # Two.', 'One.\n\n---\n# Two.'],
  ['\n  Plans\n  meals.', 'Plans meals.'],
  ['菜'.repeat(600), '菜'.repeat(600)],
  ['🍜'.repeat(1024), '🍜'.repeat(1024)],
])('valid description %# has no findings', (rawValue, description) => {
  expect(parseMealsFile(formatMealsFile(`description: ${rawValue}`))).toMatchObject({
    description,
    body,
    findings: [],
  });
});

test.each([
  ['[people] [days]', '[people] [days]'],
  ['"try "two" first"', 'try "two" first'],
  ['[people]', '[people]'],
])('argument-hint: %s does not affect other fields', (rawValue, argumentHint) => {
  const text = formatFile(`argument-hint: ${rawValue}`, 'name: meals', 'description: Plans meals.');
  expect(parseMealsFile(text)).toMatchObject({ ...validResult, argumentHint });
});

test('a nested description does not replace a folded one', () => {
  const text = formatMealsFile(
    'description: >-',
    '  Plans',
    '  meals.',
    'inputs:',
    '  budget:',
    '    description: In euros.',
  );
  expect(parseMealsFile(text)).toMatchObject({ ...validResult, findings: [] });
  expect(
    parseMealsFile(text).fields.map(({ key, line, value }) => [key, line, text.slice(value.from, value.to)]),
  ).toEqual([
    ['name', 2, 'meals'],
    ['description', 3, '>-\n  Plans\n  meals.'],
    ['inputs', 6, '\n  budget:\n    description: In euros.'],
  ]);
});

test.each(['utf8', 'utf16le'])('a BOM in %s changes nothing', (encoding) => {
  expect(parseMealsFile(decodeText(Buffer.from(`\uFEFF${validFile}`, encoding)))).toEqual(
    parseMealsFile(validFile),
  );
});

test('CRLF parses like LF, and the body keeps its line endings', () => {
  const toCrlf = (text) => text.replaceAll('\n', '\r\n');
  const text = toCrlf(formatMealsFile('description: >-', '  Plans', '  meals.'));
  expect(parseMealsFile(text)).toMatchObject({ ...validResult, body: toCrlf(body), findings: [] });
});

test.each([
  ['a blank line above ---', `\n${validFile}`, '1 frontmatter-not-first'],
  ['no closing ---', validFile.replace('.\n---\n', '.\n'), '1 frontmatter-unclosed'],
  ['a full-width colon', validFile.replace('name: ', 'name：'), '2 colon-full-width'],
  ['no space after a colon', validFile.replace('description: ', 'description:'), '3 colon-without-space'],
])('%s parses like the valid file, and its fix produces that file', (_, text, rule) => {
  expect(parseMealsFile(text)).toMatchObject(validResult);
  expect(listFindings(text)).toEqual([rule]);
  expect(applyFirstFix(text)).toBe(validFile);
});

test.each([
  '\n# Meals\n\nPlan them.\n\n---\n\nThen shop.\n',
  '# Meals\n- pick\n- shop\n---\n',
  'Plan them.\n\n---\n\nThen shop.\n',
  'Note: plan first.\n',
  '\n    indented code\n',
])('with no closing ---, the body %j is kept', (bodyText) => {
  const text = `---\nname: meals\ndescription: Plans meals.\n${bodyText}`;
  expect(parseMealsFile(text)).toMatchObject({ ...validResult, body: bodyText });
  expect(listFindings(text)).toEqual(['1 frontmatter-unclosed']);
});

test('a description of 1,025 letters loads with a finding', () => {
  const text = formatMealsFile(`description: ${'a'.repeat(1025)}`);
  expect(parseMealsFile(text).description).toHaveLength(1025);
  expect(listFindings(text)).toEqual(['3 value-too-long']);
});

test.each(['---js', '--- JavaScript', '---\tJS'])('%s executes no code', (openingDelimiter) => {
  const text = `${openingDelimiter}\n{ name: (globalThis.ran = 'yes') }\n---\n${body}`;
  expect(parseMealsFile(text).body).toBe(body);
  expect(globalThis.ran).toBeUndefined();
  expect(listFindings(text)).toContain('1 frontmatter-language');
});

test('aliases resolve, and are never expanded', () => {
  const levels = Array.from(
    { length: 40 },
    (_, index) => `l${index + 1}: &l${index + 1} [*l${index}, *l${index}]`,
  );
  expect(
    parseMealsFile(formatMealsFile('l0: &l0 Plans meals.', ...levels, 'description: *l0')),
  ).toMatchObject(validResult);
});

test.each([
  ['indented', formatFile('  name: meals', '  description: Plans meals.')],
  ['in braces', formatFile('{', '  "name": "meals",', '  "description": "Plans meals."', '}')],
  [
    'with comments, blank lines and lists',
    formatFile('# note', 'name: meals', '', 'description: Plans meals.', 'tags:', '', '- a'),
  ],
])('a mapping %s has no findings', (_, text) => {
  expect(parseMealsFile(text)).toMatchObject({ ...validResult, findings: [] });
});

test('missing fields have defaults and findings', () => {
  expect(parseMealsFile(body)).toMatchObject({ ...validResult, description: '' });
  expect(listFindings(body)).toEqual(['1 frontmatter-missing']);
  expect(parseMealsFile(`---\n---\n${body}`)).toMatchObject({ ...validResult, description: '' });
  expect(listFindings(`---\n---\n${body}`)).toEqual(['1 name-missing', '1 description-missing']);
});

test.each([
  ['Meals / Snacks', ['2 name-format']],
  ['a--b', ['2 name-format']],
  ['菜单', ['2 name-not-folder']],
  ['a'.repeat(65), ['2 name-not-folder', '2 value-too-long']],
])('the name %s loads with a finding', (name, expectedFindings) => {
  const text = formatFile(`name: ${name}`, 'description: Plans meals.');
  expect(parseMealsFile(text).name).toBe(name);
  expect(listFindings(text)).toEqual(expectedFindings);
});

test('the last duplicate key wins', () => {
  const text = formatMealsFile('description: Old.', 'description: Plans meals.');
  expect(parseMealsFile(text)).toMatchObject(validResult);
  expect(listFindings(text)).toEqual(['4 key-duplicate']);
});

test('extension keys are applied', () => {
  expect(parseMealsFile(validFile)).toMatchObject({ modelInvocable: true, userInvocable: true });
  expect(
    parseMealsFile(
      formatMealsFile(
        'disable-model-invocation: True # risky',
        'user-invocable: "no"',
        'when_to_use: At six.',
      ),
    ),
  ).toMatchObject({ modelInvocable: false, userInvocable: false, whenToUse: 'At six.' });
  expect(listFindings(formatMealsFile('description: d', 'user-invocable: maybe'))).toEqual([
    '4 value-not-boolean',
  ]);
});

// In quadratic time, each input needs more than 10^11 steps, which no machine completes within the test's timeout.
describe('parses in linear time', () => {
  const longText = 'a'.repeat(8_000_000);
  const formatAnchorFields = (count) => `key: &anchor b\n`.repeat(count);
  test.each([
    [
      'an unclosed quote in unclosed frontmatter',
      () => `description: "${longText}\n${'b\n'.repeat(100_000)}`,
    ],
    [
      'an unclosed bracket before a blank line',
      () => `description: [${longText}\n\n${'b\n'.repeat(100_000)}---\n`,
    ],
    ['a long block scalar header', () => `description: ${longText}: |\n${'\n b\n'.repeat(100_000)}`],
    ['line separators in a value', () => `description: "a${'\u2028'.repeat(1_000_000)}b"\n---\n`],
    ['many anchors', () => `description: ${'*a'.repeat(4_000_000)}\n${formatAnchorFields(20_000)}---\n`],
  ])('%s', (_title, formatFields) => {
    expect(parseMealsFile(`---\nname: meals\n${formatFields()}`).name).toBe('meals');
  });

  test('combining marks in the name', () => {
    const text = formatFile(`name: a${'\u0301\u0316'.repeat(500_000)}`, 'description: Plans meals.');
    expect(listFindings(text)).toEqual(['2 name-not-folder', '2 value-too-long']);
  });
});
