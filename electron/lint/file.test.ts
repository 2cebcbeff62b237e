import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { formatMessage } from '../../shared/i18n/messages.ts';
import { createSkillFile } from '../../tests/support/files/tree.ts';
import { parseSkillFile } from '../skills/frontmatter/parse.ts';
import { applyFixes, fixText } from './fix.ts';
import { lintText } from './file.ts';
import { lintFilesInMemory } from './in-memory.ts';

const EXISTING_PATHS = new Set(['references', 'references/a b.md', 'references/菜单.md']);
const lintContext = {
  path: 'SKILL.md',
  directoryName: 'meals',
  pathExists: (path) => EXISTING_PATHS.has(path),
};
const getFindings = (text, overrides = {}) =>
  lintText(text, { ...lintContext, ...overrides }).map(({ line, message }) => `${line} ${message.code}`);
const createFileWithFields = (keys) => createSkillFile('meals', `Plans meals.\n${keys}`);
const createFileWithBody = (body) => createSkillFile('meals', 'Plans meals.', body);
// Split so that secret scanners don't flag this file.
const RANDOM_TOKEN = ['q7Rw2Zk9', 'Lm4Tb8Vc', '1Hn6Jd3F', 'p5Gs0YuE', 'w8Ko'].join('');

describe('frontmatter', () => {
  test.each([
    ['version: 1.0\ntags: [a]\nlicense: MIT\nallowed-tools: Read', []],
    ['metadata:\n  version: "1.0"\n  build: 1.2.3\n  note: |\n    n: 1', []],
    ['metadata:\n  by: me\n  version: 1.10 # new\n  tags: [a]', ['6 metadata-not-text', '7 metadata-nested']],
    ['metadata: plain', ['4 metadata-not-map']],
    ['compatibility:\n  - linux', ['4 value-not-text']],
    [`compatibility: ${'a'.repeat(501)}`, ['4 value-too-long']],
    ['user_invocable: false', ['4 key-misspelled']],
    ['context: fork', ['4 key-not-portable']],
    ['license:\u00a0MIT', ['4 colon-without-space']],
  ])('%j', (keys, expected) => expect(getFindings(createFileWithFields(keys))).toEqual(expected));

  test.each([
    ['name: Meals\n', 'name: meals\n'],
    ['', 'name: meals\n'],
    ['Name: meals\n', 'name: meals\n'],
    ['name：meals\n', 'name: meals\n'],
    ['name: dinners\n', 'name: dinners\n'],
    ['name: Meals / Snacks\n', 'name: Meals / Snacks\n'],
  ])('%j is fixed to %j', (originalLine, fixedLine) => {
    const createFile = (name) => `---\n${name}description: Plans meals.\n---\nCook.\n`;
    expect(fixText(createFile(originalLine), lintContext)).toBe(createFile(fixedLine));
  });

  test('no fix grants tools', () => {
    const text = createFileWithFields('allowed_tools: Bash');
    expect([getFindings(text), fixText(text, lintContext)]).toEqual([['4 key-misspelled'], text]);
  });

  test('a nested skill’s name is checked against its own directory', () => {
    expect(getFindings(createSkillFile('pies'), { path: 'desserts/pies/SKILL.md' })).toEqual([]);
  });

  test.each([
    'Formats C# files.',
    'Recipes. Use when cooking.',
    '菜'.repeat(600),
    '用户询问吃什么时使用。',
    '审查代码改动。',
    '献立を考える。',
    '식단 계획',
    'Planification des repas',
  ])('the description %s has no finding', (description) =>
    expect(getFindings(createSkillFile('meals', description))).toEqual([]),
  );

  test.each(['Meal helper', 'Helps with stuff.', 'TODO', '菜谱助手', '料理の基礎知識'])(
    'the description %s is reported for lacking a trigger condition',
    (description) => {
      expect(getFindings(createSkillFile('meals', description))).toEqual(['3 description-without-when']);
    },
  );
});

describe('text', () => {
  test.each([
    ['nothing', ' \n', ['4 body-empty']],
    ['499 lines', 'a\n'.repeat(499), []],
    ['500 lines', 'a\n'.repeat(500), ['5 body-too-many-lines']],
    ['4,999 tokens', ' cook'.repeat(4999), []],
    ['5,000 tokens', ' cook'.repeat(5000), ['5 body-too-many-tokens']],
    ['a short Chinese text of many tokens', '鳕鱼，'.repeat(2000), ['5 body-too-many-tokens']],
    ['one 300,000-character word', 'a'.repeat(300_000), ['5 body-too-many-tokens']],
  ])('a body of %s', (_, body, expected) => expect(getFindings(createFileWithBody(body))).toEqual(expected));

  test.each([
    '[a](references/a%20b.md#top) [b](<references/a b.md>) [c](./references/) `references/菜单.md`',
    '[a](https://x.org/a.md) [b](#top) [c](url) [d]({dir}/a.md) `scripts/build.sh` `[e](gone.md)`',
    '````md\n```\n[a](gone.md)\n```\n````\n<!-- [b](gone.md) -->',
    '/home/user/a /Users/yourname/a https://x.org/home/maria/a src/Users/Maria/a /usr/bin/env',
    '👩‍🍳 ❤️ 1️⃣ 葛\u{e0100} می\u200cخواهم שלום\u200f 🏴\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}',
    `ghp_${'x'.repeat(36)} AKIAIOSFODNN7EXAMPLE api_key = "your-api-key-goes-right-here" token: $GITHUB_TOKEN`,
  ])('%j has no finding', (body) => expect(getFindings(createFileWithBody(body))).toEqual([]));

  test.each([
    ['![a](gone.png "Title")', 'link-missing'],
    ['[a]: references/gone.md', 'link-missing'],
    ['Read `references/gone.md`.', 'link-missing'],
    ['Open /Users/maria/menu.txt', 'path-absolute'],
    ['打开C:\\Users\\李明\\menu.txt', 'path-absolute'],
    ['co\u200bok', 'invisible-character'],
    ['cook\u202e', 'invisible-character'],
    ['cook\u{e0068}\u{e0069}', 'invisible-character'],
    [`token: ghp_${RANDOM_TOKEN}`, 'secret-key'],
    [`API_KEY="${RANDOM_TOKEN}"`, 'secret-value'],
    [`postgres://app:${RANDOM_TOKEN}@db/meals`, 'secret-value'],
  ])('%j is reported on its line with any line ending', (body, rule) => {
    const text = createFileWithBody(`\`\`\`\nls\n\`\`\`\n${body}\n`);
    for (const lineEnd of ['\n', '\r\n', '\r'])
      expect(getFindings(text.replaceAll('\n', lineEnd))).toEqual([`8 ${rule}`]);
  });

  test.each([
    ['- a\n  ```\n  [a](gone.md)\n- [b](lost.md)', ['8 link-missing']],
    ['Use ``a ` [a](gone.md)`` or `b\n[b](gone.md)`.\n\n    [c](gone.md)', []],
    ['<steps>\nFirst,\nread [a](gone.md).\n</steps>', ['7 link-missing']],
    ['[gone.md](gone.md) and\n[b\nc](gone.md)', ['5 link-missing', '7 link-missing']],
    ['[a][guide] and [guide]\n\n[guide]: gone.md "Title"\n[^1]: note.md', ['7 link-missing']],
  ])('links in %j are found as CommonMark defines them', (body, expected) =>
    expect(getFindings(createFileWithBody(body))).toEqual(expected),
  );

  // A quadratic parser would take hours on each of these.
  test.each([
    ['backticks', `${'`'.repeat(2_000_000)}text\``],
    ['list markers', `${'- '.repeat(1_000_000)}x`],
    ['unclosed links', '[a]('.repeat(250_000)],
    ['unclosed comments', 'a<!--'.repeat(200_000)],
    ['definition markers', ']:'.repeat(500_000)],
  ])('a link before a megabyte of %s is found', (_, text) => {
    const findings = getFindings(`[a](gone.md) co\u200bok\n\n${text}`, { path: 'notes.md' });
    expect(findings).toEqual(['1 link-missing', '1 invisible-character']);
  });

  test('no message repeats a secret', () => {
    const key = `ghp_${RANDOM_TOKEN}`.toLowerCase();
    const text = createSkillFile(
      `sk-${RANDOM_TOKEN}`.toLowerCase(),
      `Plans meals.\n${key}: "a" b`,
      `[a](${key}.md)`,
    );
    const messages = lintText(text, lintContext).map(({ message }) => formatMessage(message));
    expect(messages.length).toBeGreaterThan(4);
    expect(messages.join()).not.toContain(RANDOM_TOKEN.toLowerCase());
  });

  test('files in memory are checked against one another', () => {
    const files = Object.entries({
      'SKILL.md': Buffer.from(
        createFileWithBody('[a](docs/a.md) [b](docs) [c](../trips/SKILL.md)\n[d](Docs/a.md)'),
      ),
      'docs/a.md': Buffer.from('[up](../SKILL.md)\n[b](b.md)'),
      'assets/page.md': Buffer.from('[b](b.md)'),
      'logo.png': Buffer.from([0x89, 0, 0xff]),
      'old/SKILL.md': Buffer.from('b2cbb5a5', 'hex'),
    }).map(([path, bytes]) => ({ path, bytes }));
    expect(
      lintFilesInMemory('meals', files).map(
        (finding) => `${finding.file}:${finding.line} ${finding.severity} ${finding.message.code}`,
      ),
    ).toEqual([
      'SKILL.md:6 warning link-missing',
      'docs/a.md:2 warning link-missing',
      'old/SKILL.md:1 error text-encoding',
    ]);
  });
});

describe('fixes', () => {
  const PRESERVED_LINES = [
    '# a comment',
    'x-team:  [a,  b]   # why',
    'inputs:\n  budget:\n    description: Money',
  ];
  const createOptionalArbitrary = (...lines) =>
    fc.option(fc.constantFrom(...lines), { nil: undefined, freq: 3 });
  const invalidFileArbitrary = fc.record({
    prefix: fc.constantFrom('', '\n', ' \n\n'),
    keys: fc
      .tuple(
        createOptionalArbitrary(
          'name: meals',
          'name: Meals',
          'name：meals',
          'name:meals',
          'name:\u3000meals',
          'Name: meals',
        ),
        fc.constantFrom(
          'description: Plans meals: pick, then shop.',
          'description: Prints the #1 recipe.',
          'description：Plans "meals": 菜单',
          'description: Plans me\u200bals:\n  pick: shop',
          'description: >-\n  Plans\n  meals.',
        ),
        createOptionalArbitrary('argument-hint: [people] [days]', 'argument-hint: "try "two" first"'),
        createOptionalArbitrary(
          'metadata:\n  version: 1.10 # new\n  since: 2024-01-01',
          'compatibility: 3.12',
        ),
        createOptionalArbitrary('user_invocable: false'),
      )
      .map((keys) => [...keys.filter(Boolean), ...PRESERVED_LINES])
      .chain((keys) => fc.shuffledSubarray(keys, { minLength: keys.length })),
    body: fc
      .array(fc.constantFrom('# 菜单', 'a: b', '---', '', '  👩‍🍳 '))
      .map((lines) => `Cook.\n${lines.join('\n')}`),
    lineEnd: fc.constantFrom('\n', '\r\n'),
  });

  test('each fix removes its finding, and preserves unknown keys, comments, line endings and the body', async () => {
    const checkFixes = ({ prefix, keys, body, lineEnd }) => {
      const convertLineEnds = (text) => text.replaceAll('\n', lineEnd);
      const text = convertLineEnds(`${prefix}---\n${keys.join('\n')}\n---\n${body}`);
      const findings = lintText(text, lintContext);
      for (const finding of findings.filter(({ fix }) => fix)) {
        const hasSameMessage = ({ message }) => JSON.stringify(message) === JSON.stringify(finding.message);
        const remainingFindings = lintText(applyFixes(text, [finding]), lintContext);
        expect(remainingFindings.filter(hasSameMessage).length).toBeLessThan(
          findings.filter(hasSameMessage).length,
        );
      }
      const fixedText = fixText(text, lintContext);
      expect(getFindings(fixedText).filter((finding) => !finding.endsWith('key-not-portable'))).toEqual([]);
      for (const preservedLine of PRESERVED_LINES)
        expect(fixedText).toContain(convertLineEnds(`\n${preservedLine}\n`));
      expect(new Set(fixedText.match(/\r\n?|\n/g))).toEqual(new Set([lineEnd]));
      const [originalFile, fixedFile] = [text, fixedText].map((content) => parseSkillFile(content, 'meals'));
      expect(fixedFile.body).toBe(convertLineEnds(body));
      expect(fixedFile.description).toBe(originalFile.description.replace('\u200b', ''));
    };
    await fc.assert(fc.property(invalidFileArbitrary, checkFixes), { seed: 4, numRuns: 300 });
  });
});

describe('fixes that would change meaning', () => {
  // `¤` stands for a zero-width space.
  const insertZeroWidthSpaces = (text) => text.replaceAll('¤', '\u200b');

  test.each([
    '```js\nsplit("a a¤b b")\n```',
    '~~~\na¤b\n~~~',
    '```md\n    ```\na¤b\n```',
    '- - ```\n    a¤b\n    ```',
    '> ```\n> a¤b',
    'Run:\n\n    echo a¤b',
    'Run `echo a¤b\nnow`.',
    'Run <code>echo a¤b now</code>.',
    '<pre>\n\necho a¤b\n</pre>',
    'Write !¤`date` or $¤ARGUMENTS.',
    'Strip "¤" from the input.',
    'See https://example.org/a¤b now.',
    '¤# Not a heading',
    '¤ - not an item',
    `${'- '.repeat(20_000)}a¤b`,
  ])('an invisible character in body %# is reported and left in place', (body) => {
    for (const lineEnd of ['\n', '\r\n']) {
      const text = createFileWithBody(insertZeroWidthSpaces(body)).replaceAll('\n', lineEnd);
      expect(getFindings(text).join()).toContain('invisible-character');
      expect(fixText(text, lintContext)).toBe(text);
    }
  });

  test('prose beside code is still fixed', () => {
    const body = 'Co¤ok `a¤b` and sh¤op.\n```\nc¤d\n```\n- 做¤饭。\n';
    const expectedBody = 'Cook `a¤b` and shop.\n```\nc¤d\n```\n- 做饭。\n';
    expect(fixText(createFileWithBody(insertZeroWidthSpaces(body)), lintContext)).toBe(
      createFileWithBody(insertZeroWidthSpaces(expectedBody)),
    );
  });

  test.each([
    'hooks:\n  Stop: echo a¤b',
    'allowed-tools: Ba¤sh',
    'Context: fork',
    '\nExample:\n```yaml\nlicense:MIT',
    'when_to_use: At dinner. # shorten this',
    'when_to_use:\n  - lunch\n  - dinner',
    'metadata:\n  internal: false',
  ])('the frontmatter %j is reported and left unchanged', (keys) => {
    const text = createFileWithFields(insertZeroWidthSpaces(keys));
    expect(getFindings(text)).not.toEqual([]);
    expect(fixText(text, lintContext)).toBe(text);
  });

  test.each(['evals/files/input.md', 'evals/files/bad/SKILL.md', 'assets/letter.md'])(
    '%s is treated as data and not fixed',
    (path) => {
      const text = insertZeroWidthSpaces('\n---\nname:bad\n---\nCo¤ok.');
      expect(fixText(text, { ...lintContext, path })).toBe(text);
    },
  );
});

describe('files that other tools reject', () => {
  const VALID_FILE = createFileWithBody('Cook.\n');
  const lintFile = (path, bytes) =>
    lintFilesInMemory('meals', [{ path, bytes: Buffer.from(bytes) }]).map(
      ({ line, message }) => `${line} ${message.code}`,
    );

  test.each([
    ['SKILL.md', `\uFEFF${VALID_FILE}`, ['1 text-bom']],
    ['SKILL.md', Buffer.from(`\uFEFF${VALID_FILE}`, 'utf16le'), ['1 text-utf16']],
    ['SKILL.md', Buffer.from(`\uFEFF${VALID_FILE}`, 'utf16le').swap16(), ['1 text-utf16']],
    ['run.ps1', '\uFEFFecho 1', []],
    ['evals/evals.json', '{"evals": [\nbroken', ['2 json-syntax']],
    ['evals/evals.json', '[\n{"id": 1}]', ['2 json-key-missing']],
    ['evals/evals.json', '[{"prompt": "a", "files": ["gone.csv"]}]', ['1 case-file-missing']],
    ['evals/evals.json', '[{"query": "a", "should_trigger": true}]', []],
    ['evals/evals.json', Buffer.from('["Café"]', 'latin1'), ['1 text-encoding']],
    ['evals/eval_queries.json', '[{"query": "a", "should_trigger": "yes"}]', ['1 json-type']],
    ['evals/other.json', '['.repeat(100_000), ['1 json-syntax']],
    ['evals/other.json', '{"cases": 1}', []],
    ['evals/files/input.json', '{', []],
  ])('%s, case %#', (path, bytes, expected) => expect(lintFile(path, bytes)).toEqual(expected));

  test.each([
    ['[{"question": "a", "ground_truth": "b"}]', 'info json-other-format'],
    ['{"cases": [{"input": "a"}]}', 'info json-other-format'],
    ['[{"prompt": "a"}, {"question": "b"}]', 'warning json-key-missing'],
    ['[{"promt": "question"}]', 'warning json-key-missing'],
    ['[{"question": "a", "should_trigger": "yes"}]', 'warning json-type'],
  ])('evals.json with %s is reported as %s', (json, expected) => {
    const findings = lintFilesInMemory('meals', [{ path: 'evals/evals.json', bytes: Buffer.from(json) }]);
    expect(findings.map(({ severity, message }) => `${severity} ${message.code}`)).toEqual([expected]);
  });

  test.each([
    [VALID_FILE.replace('---', '---yaml'), 1],
    [VALID_FILE.replace('---', '--- YML'), 1],
    [VALID_FILE.replace('\n---', '\n-----'), 4],
  ])('the delimiter in %j is fixed', (text, line) => {
    expect([getFindings(text), fixText(text, lintContext)]).toEqual([
      [`${line} frontmatter-delimiter`],
      VALID_FILE,
    ]);
  });
});

test('a check that never finishes is interrupted, and reported as lint-timeout', () => {
  const context = {
    path: 'evals/evals.json',
    directoryName: 'meals',
    pathExists: () => true,
    // This regular expression takes exponential time.
    checkTestFile: ({ text }) => (/^(a+)+$/.test(text) ? [] : []),
  };
  const findings = lintText(`${'a'.repeat(40_000)}!`, context, 20);
  expect(findings.map(({ message }) => message)).toEqual([
    { code: 'lint-timeout', params: { seconds: 0.02 } },
  ]);
  expect(lintText('b'.repeat(40_000), context)).toEqual([]);
});
