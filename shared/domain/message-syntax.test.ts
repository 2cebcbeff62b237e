import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  findMentions,
  findPartialMention,
  formatMention,
  findSkillCalls,
  findSkillCallProblems,
  formatSkillCall,
} from './message-syntax.ts';
import type { Skill } from './skills.ts';

test.each([
  ['@README.md', ['README.md']],
  ['see @src/a.py, @b.test.ts. And (@c.md) or @Makefile?', ['src/a.py', 'b.test.ts', 'c.md', 'Makefile']],
  ['@"my notes/to do.md" and @“会议 记录.md”', ['my notes/to do.md', '会议 记录.md']],
  ['请看@src/a.py和@文档/说明.md的内容，还有@Makefile里的。', ['src/a.py', '文档/说明.md', 'Makefile']],
  ['（@v2说明.md）', ['v2说明.md']],
  ["@a.py:12 and @b.py's tests", ['a.py', 'b.py']],
  [
    '@app/[id]/page.tsx @types/@scope/x.ts @.gitignore',
    ['app/[id]/page.tsx', 'types/@scope/x.ts', '.gitignore'],
  ],
  ['ann@example.com 张三@example.cn，写给li@example.org', []],
  ['`@a.py` and\n```py\n@cache\n```\n@b.py', ['b.py']],
  ['https://example.com/中文@a.py', []],
  ['@a.py,@b.py;"@c.py" 「@d.py」、《@e.py》', ['a.py', 'b.py', 'c.py', 'd.py', 'e.py']],
  ['@issue#12.md @c#/a.cs @src/ 和@src目录', ['issue#12.md', 'c#/a.cs', 'src/', 'src']],
  ['3 @ 5, @, @... @""', []],
])('%j mentions %j', (text, expectedPaths) => {
  expect(findMentions(text).map(({ path }) => path)).toEqual(expectedPaths);
});

test.each([
  ['@src/a.py#L2', '@src/a.py#L2', 'src/a.py', 2, 2],
  ['see (@a.py#L2-L15).', '@a.py#L2-L15', 'a.py', 2, 15],
  ['@a.py#5-2.', '@a.py#5-2', 'a.py', 2, 5],
  ['@a.py#L0-3', '@a.py#L0-3', 'a.py', 1, 3],
  ['@a.py#L2C1-L3C9', '@a.py#L2C1-L3C9', 'a.py', 2, 3],
  ['请看@"a b.md"#L12这一行', '@"a b.md"#L12', 'a b.md', 12, 12],
  ['（@说明.md#L3-4）的内容', '@说明.md#L3-4', '说明.md', 3, 4],
])('%j has the line range mention %s', (text, mentionText, path, first, last) => {
  const from = text.indexOf('@');
  expect(findMentions(text)).toEqual([{ path, lines: { first, last }, from, to: from + mentionText.length }]);
});

test.each([
  ['look at @', { from: 8, query: '' }],
  ['请看@src/说', { from: 2, query: 'src/说' }],
  ['@a.py @"my no', { from: 6, query: 'my no' }],
  ['@a.py ', undefined],
  ['@"a b"', undefined],
  ['ann@exa', undefined],
])('the partial mention of %j is %j', (text, expected) => {
  expect(findPartialMention(text)).toEqual(expected);
});

test('every path can be mentioned, and the range covers its text', async () => {
  const unit = fc.constantFrom('a', '1', ' ', '.', '/', '文', '，', ')', '@', "'", '#', 'L', '.com', '.md');
  const property = fc.property(fc.string({ unit, minLength: 1 }), (path) => {
    const text = formatMention(path);
    expect(findMentions(`请看${text} 好吗`)).toEqual([{ path, from: 2, to: 2 + text.length }]);
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

const createSkill = (id: string, name: string, overrides = {}): Skill => ({
  id,
  name,
  rootId: 'workspace/skills',
  description: '',
  switchedOn: true,
  enabled: true,
  modelInvocable: true,
  userInvocable: true,
  ...overrides,
});

const skills = [
  createSkill('workspace/skills/pdf', 'PDF Tools'),
  createSkill('workspace/skills/usr', 'usr'),
  createSkill('workspace/skills/翻译', '翻译'),
  createSkill('workspace/my skills/release', 'release'),
  createSkill('repo/api/skills/release', 'release'),
  createSkill('workspace/skills/off', 'off', { enabled: false }),
  createSkill('workspace/skills/hidden', 'hidden', { userInvocable: false }),
];

test.each([
  ['/pdf', ['/pdf']],
  ['use /PDF, then /usr.', ['/PDF', '/usr']],
  ['/pdf tools please', ['/pdf tools']],
  ['请用/pdf处理，/翻译这段话', ['/pdf', '/翻译']],
  ['/workspace/my skills/release now', ['/workspace/my skills/release']],
  ['/release', []],
  ['(/pdf) [/usr] "/pdf"', ['/pdf', '/usr', '/pdf']],
  ['/pdf,/usr;/翻译', ['/pdf', '/usr', '/翻译']],
  ['（/pdf）、「/usr」，“/翻译”。', ['/pdf', '/usr', '/翻译']],
  ['[text](/pdf) get("/pdf") C:/pdf **/pdf', []],
  ['/usr/bin /pdf.md /pdf-x a/pdf', []],
  ['https://example.com/中文/pdf', []],
  ['`run /pdf now` and\n```\n/pdf\n```\n/usr', ['/usr']],
  ['/off /hidden', []],
])('%j calls %j', (text, expectedCalls) => {
  expect(findSkillCalls(text, skills).map(({ from, to }) => text.slice(from, to))).toEqual(expectedCalls);
});

test.each([
  [
    '(/Release)',
    'call-ambiguous',
    { call: '/Release', calls: '/workspace/my skills/release, /repo/api/skills/release' },
  ],
  ['/rel it', 'call-unknown', { call: '/rel' }],
  ['then /relaese.', 'call-unknown', { call: '/relaese' }],
  ['/pfd，谢谢', 'call-unknown', { call: '/pfd', calls: '/PDF Tools' }],
  ['/workspace/skills/pdff', 'call-unknown', { calls: expect.stringContaining('/PDF Tools') }],
  ['请用/off处理', 'call-disabled', { call: '/off' }],
  ['/hidden', 'call-model-only', { call: '/hidden' }],
])('%j has the problem %s', (text, code, params) => {
  expect(findSkillCallProblems(text, skills)).toMatchObject([{ code, params }]);
});

test.each([
  '/pdf',
  '/usr/bin is full',
  '/tmp',
  'in /rel',
  'a / b, and/or',
  '// note',
  'https://a.example/release',
  '`/off`',
])('%j has no problem', (text) => {
  expect(findSkillCallProblems(text, skills)).toEqual([]);
});

test('formatSkillCall uses the name, else the directory name, else the id', () => {
  expect(formatSkillCall(skills[0], skills)).toBe('/PDF Tools');
  const sameNameSkills = [
    createSkill('workspace/skills/v1', 'deploy'),
    createSkill('workspace/skills/v2', 'deploy'),
  ];
  expect(formatSkillCall(sameNameSkills[0], sameNameSkills)).toBe('/v1');
  expect(formatSkillCall(skills[4], skills)).toBe('/repo/api/skills/release');
});

test('the formatted call of every skill resolves to that skill', async () => {
  const name = fc.string({
    unit: fc.constantFrom('a', 'A', 'b', ' ', '.', '-', '文'),
    minLength: 1,
    maxLength: 4,
  });
  const pairs = fc.uniqueArray(fc.tuple(name, name), {
    selector: ([directoryName]) => directoryName,
    minLength: 1,
  });
  const property = fc.property(pairs, (names) => {
    const generatedSkills = names.map(([directoryName, label]) =>
      createSkill(`workspace/skills/${directoryName}`, label),
    );
    for (const target of generatedSkills)
      expect(findSkillCalls(formatSkillCall(target, generatedSkills), generatedSkills)[0].id).toBe(target.id);
  });
  await fc.assert(property, { seed: 1 });
});
