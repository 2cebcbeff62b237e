import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createSkillFile } from '../../tests/support/files/tree.ts';
import { createTempDirectory } from '../../tests/support/services/temp-workspace.ts';
import { createEnabledTempSkills, createTempSkills } from '../../tests/support/services/skills.ts';
import { createWorkspaces } from '../services/workspaces.ts';
import { createSkillCatalog } from '../library/skill-catalog.ts';
import { WALK_LIMITS } from './roots.ts';
import { scanWorkspace } from './workspace-scan.ts';

const mealsSkill = createSkillFile('meals');

describe('roots', () => {
  test('are found by the three rules, in the workspace and then in each repo', async () => {
    const { getRootCounts, listProblems } = createTempSkills({
      'My-SKILLS/': '',
      'skills/notes.md': 'A file, not a skill.',
      'skills/a/SKILL.md': createSkillFile('a'),
      'skills/.curated/b/SKILL.md': createSkillFile('b'),
      'skill-c/SKILL.md': createSkillFile('c'),
      'docs/skills/': '',
      'linked-skills': { link: 'skills' },
      'node_modules/p/skills/d/SKILL.md': createSkillFile('d'),
      'py/pyvenv.cfg': '',
      'py/lib/e/SKILL.md': createSkillFile('e'),
      'api/.git': 'gitdir: elsewhere',
      'api/plugins/p/skills/f/SKILL.md': createSkillFile('f'),
      'skill-repo/.git/': '',
      'skill-repo/skills/': '',
    });
    expect(await getRootCounts()).toEqual([
      'workspace 1',
      'workspace/My-SKILLS 0',
      'workspace/skills 1',
      'workspace/skills/.curated 1',
      'repo/api/plugins/p/skills 1',
      'repo/skill-repo/skills 0',
    ]);
    expect(await listProblems()).toEqual([]);
  });

  test('only the built-in root and user/agents are enabled by default', async () => {
    const { skills, store } = createTempSkills(
      { 'skills/': '' },
      { '.claude/skills/meals/SKILL.md': mealsSkill },
    );
    store.settings.update({
      userFolders: [{ name: '团队', path: createTempDirectory({ 'a/SKILL.md': mealsSkill }) }],
    });
    const { roots } = await skills.getLibrary();
    expect(roots.map(({ id, enabled, topLevelSkillCount }) => [id, enabled, topLevelSkillCount])).toEqual([
      ['builtin', true, 0],
      ['user/agents', true, 0],
      ['user/claude', false, 1],
      ['user/团队', false, 1],
      ['workspace/skills', false, 0],
    ]);
  });

  test("a whole-directory skill has its root's id, and neither hides nor serves the skills below it", async () => {
    const { skills, getRootCounts, load } = createTempSkills({
      'SKILL.md': createSkillFile('whole'),
      'docs/guide.md': 'Guide',
      'direct/SKILL.md': createSkillFile('direct'),
      'deep/group/a/SKILL.md': createSkillFile('a'),
      'deep/group/notes.md': 'Notes',
      'api/.git/': '',
      'api/SKILL.md': createSkillFile('api'),
      'api/code.txt': 'Code',
    });
    expect(await getRootCounts()).toEqual(['workspace 2', 'workspace/deep/group 1', 'repo/api 1']);
    await skills.setEnablement('root', ['workspace'], true);
    await skills.setEnablement('skill', ['workspace/direct'], false);
    expect((await load('workspace')).children).toEqual([{ id: 'workspace/docs/guide.md', type: 'file' }]);
    for (const id of ['api', 'api/code.txt', 'direct', 'deep/group/a', 'deep/group/notes.md']) {
      await expect(load(`workspace/${id}`)).rejects.toThrow('No enabled skill');
    }
  });

  test('discovery reports reaching its depth limit', async () => {
    const deepPath = 'd/'.repeat(WALK_LIMITS.depth);
    const { listSkillIds, listProblems } = createTempSkills({
      [`${deepPath}a/SKILL.md`]: mealsSkill,
      [`${deepPath}d/b/SKILL.md`]: mealsSkill,
    });
    expect(await listSkillIds()).toEqual([`workspace/${deepPath}a`]);
    expect(await listProblems()).toEqual([`workspace/${deepPath}d walk-cut-short`]);
  });

  test('an enabled root stays listed when discovery stops before it', async () => {
    const { skills } = createTempSkills({ 'a/x/one/SKILL.md': mealsSkill, 'b/x/two/SKILL.md': mealsSkill });
    const enablement = { root: new Map([['workspace/b/x', true]]), skill: new Map() };
    const context = { ...skills.getContext(), enablement };
    const { roots, problems } = await scanWorkspace(context, { limits: { depth: 9, folders: 2 } });
    expect(roots.flatMap((root) => root.skills.map(({ id }) => id))).toEqual(['workspace/b/x/two']);
    expect(problems.map(({ message }) => message.code)).toEqual(['walk-cut-short']);
  });

  test('the enabled scan agrees with the library as the disk changes', async () => {
    const { skills, write, getPath } = await createEnabledTempSkills({
      'a/x/one/SKILL.md': mealsSkill,
      'a-b/two/SKILL.md': mealsSkill,
      'c/three/SKILL.md': createSkillFile('three'),
      'skills/four/SKILL.md': createSkillFile('four'),
    });
    const changes = [
      () => {},
      () => write({ 'a/SKILL.md': createSkillFile('a') }),
      () => write({ 'c/.git/': '' }),
      () => rmSync(getPath('a-b/two'), { recursive: true }),
      () => rmSync(getPath('.'), { recursive: true }),
    ];
    for (const change of changes) {
      change();
      const [library, enabledLibrary] = [await skills.getLibrary(), await skills.getEnabledLibrary()];
      expect(enabledLibrary.roots).toEqual(library.roots.filter(({ enabled }) => enabled));
      expect(enabledLibrary.skills).toEqual(library.skills.filter(({ enabled }) => enabled));
    }
  });

  test('enablement is stored per workspace', async () => {
    const tree = { 'skills/meals/SKILL.md': mealsSkill };
    const { store, locations, workspace } = await createEnabledTempSkills(tree);
    const otherWorkspace = createWorkspaces(store).findOrCreate(createTempDirectory(tree));
    const listWorkspaceSkills = async (target) =>
      (await createSkillCatalog({ workspace: target, store, locations }).getEnabledLibrary()).skills;
    expect(await listWorkspaceSkills(workspace)).toHaveLength(1);
    expect(await listWorkspaceSkills(otherWorkspace)).toEqual([]);
  });

  test('unknown ids are named in the error, and no enablement changes', async () => {
    const { skills } = createTempSkills({ 'skills/meals/SKILL.md': mealsSkill });
    await expect(skills.setEnablement('root', ['workspace/skills', 'repo/x'], true)).rejects.toThrow(
      'repo/x',
    );
    await expect(skills.setEnablement('skill', ['workspace/skills'], true)).rejects.toThrow(
      'workspace/skills',
    );
    expect((await skills.getEnabledLibrary()).skills).toEqual([]);
  });
});

describe('links', () => {
  test('a user root follows links, and reports a dangling one', async () => {
    const { listSkillIds, listProblems, skills, load, locations } = createTempSkills(
      {},
      {
        '.agents/skills/meals': { link: createTempDirectory({ 'SKILL.md': mealsSkill }) },
        '.agents/skills/gone': { link: 'nowhere' },
      },
    );
    expect(await listSkillIds()).toEqual(['user/agents/meals']);
    expect((await load('user/agents/meals')).content).toBe('# meals\n');
    expect(await listProblems()).toEqual(['user/agents/gone link-dangling']);
    await skills.fixProblem('user/agents/gone');
    expect(readdirSync(locations.agentSkills)).toEqual(['meals']);
  });

  test('.claude linked to .agents is one skill and no name conflict', async () => {
    const { listSkillIds, listProblems } = await createEnabledTempSkills({
      '.agents/skills/meals/SKILL.md': mealsSkill,
      '.claude': { link: '.agents' },
    });
    expect(await listSkillIds()).toEqual(['workspace/.agents/skills/meals']);
    expect(await listProblems()).toEqual([]);
  });

  test('a link out of the workspace is a problem, and is not served', async () => {
    const outsideDirectory = createTempDirectory({ 'meals/SKILL.md': mealsSkill });
    const { listProblems, load } = await createEnabledTempSkills({
      'skills/meals': { link: join(outsideDirectory, 'meals') },
      'team-skills': { link: outsideDirectory },
      data: { link: createTempDirectory() },
    });
    expect(await listProblems()).toEqual([
      'workspace/team-skills link-outside',
      'workspace/skills/meals link-outside',
    ]);
    await expect(load('workspace/skills/meals')).rejects.toThrow('outside the workspace');
  });

  test('a directory with two paths is listed once, and has one enablement value', async () => {
    const { skills, listSkillIds, load, write } = createTempSkills({
      'skills/meals/SKILL.md': mealsSkill,
      '.claude/skills/meals': { link: '../../skills/meals' },
    });
    await skills.setEnablement('root', ['workspace/.claude/skills'], true);
    expect(await listSkillIds()).toEqual(['workspace/.claude/skills/meals']);
    await skills.setEnablement('root', ['workspace/skills'], true);
    expect(await listSkillIds()).toEqual(['workspace/skills/meals']);

    await skills.setEnablement('skill', ['workspace/skills/meals'], false);
    write({ 'skills/later': { link: 'meals' } });
    for (const id of ['skills/meals', '.claude/skills/meals', 'skills/later']) {
      await expect(load(`workspace/${id}`)).rejects.toThrow('No enabled skill');
    }
    await skills.setEnablement('root', ['workspace/skills'], false);
    expect((await skills.getPromptSection()).text).not.toContain('meals');
  });
});

describe('reading', () => {
  test('three scans are identical, and the next scan detects an edit of the same size', async () => {
    const description = 'Plans meals in two steps: pick, then shop.';
    const { skills, write } = createTempSkills({
      'skills/meals/SKILL.md': createSkillFile('meals', description),
    });
    const firstLibrary = await skills.getLibrary();
    expect(firstLibrary.skills[0].description).toBe(description);
    expect([await skills.getLibrary(), await skills.getLibrary()]).toEqual([firstLibrary, firstLibrary]);
    for (const digit of '12345') {
      write({ 'skills/meals/SKILL.md': createSkillFile('meals', `Take ${digit}.`) });
      expect((await skills.getLibrary()).skills[0].description).toBe(`Take ${digit}.`);
    }
  });

  const body = '一周菜单 🍜\n'.repeat(2000);
  const text = createSkillFile('meals', '安排三餐。', body);
  test.each([
    ['a UTF-8 BOM', `\uFEFF${text}`],
    ['CRLF', text.replaceAll('\n', '\r\n')],
    ['UTF-16LE', Buffer.from(`\uFEFF${text}`, 'utf16le')],
    ['UTF-16BE', Buffer.from(`\uFEFF${text}`, 'utf16le').swap16()],
  ])('a skill saved with %s parses identically', async (_, content) => {
    const { skills, load } = await createEnabledTempSkills({ 'skills/x/SKILL.md': content });
    expect((await skills.getLibrary()).skills).toMatchObject([{ name: 'meals', description: '安排三餐。' }]);
    expect((await load('meals')).content.replaceAll('\r\n', '\n')).toBe(body);
  });

  test('20 KB of frontmatter is read to its end', async () => {
    const longSkill = `---\nlicense: ${'x'.repeat(20_000)}\nname: late\ndescription: Last.\n---\nBody`;
    const { skills } = createTempSkills({ 'skills/x/SKILL.md': longSkill });
    expect((await skills.getLibrary()).skills).toMatchObject([{ name: 'late', description: 'Last.' }]);
  });
});
