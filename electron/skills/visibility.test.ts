import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createSkillFile } from '../../tests/support/files/tree.ts';
import { matchAppError } from '../../tests/support/services/app-error.ts';
import { createEnabledTempSkills } from '../../tests/support/services/skills.ts';
import { parseSkillFile } from './frontmatter/parse.ts';

const SKILL_ID = 'workspace/skills/deploy';
const USER_ONLY_SKILL =
  '---\nname: deploy\ndescription: Deploys.\ndisable-model-invocation: true\n---\nBody\n';

test.each([
  ['policy:\n  allow_implicit_invocation: false\n', false],
  ['\uFEFF---\r\npolicy: { allow_implicit_invocation: False } # note\r\n', false],
  ['interface:\n  short_description: a: b\npolicy:\n  allow_implicit_invocation: false\n', false],
  ['policy:\n  allow_implicit_invocation: true\n', true],
  ['policy:\n  # allow_implicit_invocation: false\n', true],
  ['interface:\n  default_prompt: "allow_implicit_invocation: false"\n', true],
])(
  'agents/openai.yaml with %j sets modelInvocable to %s until it is deleted',
  async (policy, isModelInvocable) => {
    const { skills, write, getPath } = await createEnabledTempSkills({
      'skills/deploy/SKILL.md': createSkillFile('deploy'),
    });
    const isListed = async () => (await skills.getPromptSection()).text.includes(SKILL_ID);
    expect(await isListed()).toBe(true);
    write({ 'skills/deploy/agents/openai.yaml': policy });
    expect(await isListed()).toBe(isModelInvocable);
    expect(await skills.load('deploy', { caller: 'model' }).then(Boolean, () => false)).toBe(
      isModelInvocable,
    );
    expect(await skills.load(SKILL_ID, { caller: 'user' })).toMatchObject({ content: '# deploy\n' });
    rmSync(getPath('skills/deploy/agents'), { recursive: true });
    expect(await isListed()).toBe(true);
  },
);

test.each([
  ['<!-- banner -->\n', ''],
  ['\uFEFF<!--\r\nLicence\r\n---\r\n```\r\n-->\r\n\r\n<!-- generated -->\r\n', ''],
  ['# Generated. Do not edit.\n\n', '# Generated. Do not edit.\n\n'],
  ['- Draft\n', '- Draft\n'],
])('frontmatter below %j is parsed, and its fix keeps the banner', async (banner, preamble) => {
  const text = banner + USER_ONLY_SKILL;
  const { skills, load } = await createEnabledTempSkills({ 'skills/deploy/SKILL.md': text });
  expect((await skills.getLibrary()).skills).toMatchObject([
    { description: 'Deploys.', modelInvocable: false },
  ]);
  await expect(load(SKILL_ID)).rejects.toEqual(matchAppError('skill-person-only'));
  expect(await skills.load(SKILL_ID, { caller: 'user' })).toMatchObject({ content: `${preamble}Body\n` });

  const [{ fix }] = parseSkillFile(text, 'deploy').findings;
  const fixedFile = parseSkillFile(fix.insert + text.slice(fix.to), 'deploy');
  expect(fixedFile.findings).toEqual([]);
  expect(fixedFile.body).toContain(banner.trim());
});

test.each([
  `# Guide\n\`\`\`yaml\n${USER_ONLY_SKILL}\`\`\`\n`,
  '# Guide\n---\nSome prose.\nname: other\n---\nMore\n',
])('%j has no frontmatter', (text) =>
  expect(parseSkillFile(text, 'guide')).toMatchObject({ name: 'guide', body: text }),
);

test('no path in a user-only skill is served or named to a model', async () => {
  const { load } = await createEnabledTempSkills({
    'skills/deploy/SKILL.md': USER_ONLY_SKILL,
    'skills/deploy/references/hosts.md': 'Hosts',
    'skills/deploy/nested/SKILL.md': createSkillFile('nested'),
    'skills/open/SKILL.md': createSkillFile('open'),
    'skills/open/private/SKILL.md': USER_ONLY_SKILL,
    'skills/open/private/hosts.md': 'Hosts',
    'skills/open/alias.md': { link: 'private/hosts.md' },
  });
  const paths = [
    'references/hosts.md',
    'references',
    'missing.md',
    'nested',
    '../open/private/hosts.md',
    '../open/alias.md',
  ];
  for (const path of paths)
    await expect(load(`${SKILL_ID}/${path}`)).rejects.toEqual(matchAppError('skill-person-only'));
  expect(await load('open')).toMatchObject({ children: [] });
});

test('the skill tool neither lists nor serves evals/, and the user can still browse it', async () => {
  const { load, skills } = await createEnabledTempSkills({
    'skills/deploy/SKILL.md': createSkillFile('deploy'),
    'skills/deploy/evals/evals.json': '[]',
    'skills/deploy/evals/files/fixture/SKILL.md': createSkillFile('fixture'),
    'skills/deploy/alias.json': { link: 'evals/evals.json' },
    'skills/deploy/nested/SKILL.md': createSkillFile('nested'),
    'skills/deploy/nested/evals/evals.json': '[]',
    'skills/deploy/references/evals/guide.md': 'Guide',
    'skills/evals/SKILL.md': createSkillFile('evals'),
  });
  expect(await load(SKILL_ID)).toMatchObject({
    children: [{ id: `${SKILL_ID}/nested` }, { id: `${SKILL_ID}/references/evals/guide.md` }],
  });
  for (const path of ['evals', 'evals/evals.json', 'evals/missing', 'alias.json', 'nested/evals/evals.json'])
    await expect(load(`${SKILL_ID}/${path}`)).rejects.toEqual(matchAppError('skill-evals-withheld'));
  await expect(load('fixture')).rejects.toThrow('No enabled skill');
  expect(await load('evals')).toMatchObject({ id: 'workspace/skills/evals' });
  expect(await skills.openDocument(`${SKILL_ID}/evals/evals.json`)).toMatchObject({ content: '[]' });
});
