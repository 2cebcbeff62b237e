import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createSkillFile, writeTree } from '../../tests/support/files/tree.ts';
import { createEnabledTempSkills, createTempSkills } from '../../tests/support/services/skills.ts';

const mealsSkill = createSkillFile('meals');
const gbkBytes = Buffer.from([0xb2, 0xcb, 0xb5, 0xa5]);

describe('problems', () => {
  test('skill.md offers a rename; inside a skill it is an ordinary file', async () => {
    const { skills, listSkillIds, load, getPath } = await createEnabledTempSkills({
      'skills/meals/skill.md': mealsSkill,
      'skills/trips/SKILL.md': createSkillFile('trips'),
      'skills/trips/references/skill.md': 'Notes',
    });
    expect((await skills.getLibrary()).problems).toMatchObject([
      { id: 'workspace/skills/meals', fix: 'rename-to-skill-md' },
    ]);
    expect(await load('workspace/skills/trips/references/skill.md')).toMatchObject({ type: 'file' });
    await skills.fixProblem('workspace/skills/meals');
    expect(readdirSync(getPath('skills/meals'))).toEqual(['SKILL.md']);
    expect(await listSkillIds()).toEqual(['workspace/skills/meals', 'workspace/skills/trips']);
    await expect(skills.fixProblem('workspace/skills/meals')).rejects.toThrow('nothing to fix');
    expect(existsSync(getPath('skills/meals/SKILL.md'))).toBe(true);
  });

  test('a SKILL.md that is not readable text is reported with its cause, and not counted', async () => {
    const { listProblems, getRootCounts } = createTempSkills({
      'skills/binary/SKILL.md': Buffer.from([0x89, 0, 1, 2]),
      'skills/folder/SKILL.md/': '',
      'skills/gbk/SKILL.md': Buffer.concat([Buffer.from(mealsSkill), gbkBytes]),
      'skills/huge/SKILL.md': mealsSkill + 'x'.repeat(3 * 1024 * 1024),
      'skills/link/SKILL.md': { link: '../meals/SKILL.md' },
      'skills/meals/SKILL.md': mealsSkill,
      'skills/venv/SKILL.md': mealsSkill,
    });
    expect(await listProblems()).toEqual([
      'workspace/skills/binary text-binary',
      'workspace/skills/folder file-not-regular',
      'workspace/skills/gbk text-encoding',
      'workspace/skills/huge file-too-large',
      'workspace/skills/link skill-file-is-link',
      'workspace/skills/venv skill-folder-reserved',
    ]);
    expect(await getRootCounts()).toEqual(['workspace/skills 1']);
  });

  // Windows has no named pipes in its file system.
  test.skipIf(process.platform === 'win32')('a named pipe never blocks a read', async () => {
    const { listProblems, getPath, load } = await createEnabledTempSkills({
      'skills/pipe/': '',
      'skills/meals/SKILL.md': mealsSkill,
    });
    execFileSync('mkfifo', [getPath('skills/pipe/SKILL.md'), getPath('skills/meals/pipe')]);
    expect(await listProblems()).toEqual(['workspace/skills/pipe file-not-regular']);
    await expect(load('workspace/skills/pipe')).rejects.toThrow('pipe');
    expect((await load('meals')).children).toEqual([]);
    await expect(load('workspace/skills/meals/pipe')).rejects.toThrow('pipe');
  });

  test('skills at the wrong level of a user root, or a root that is a file, are reported', async () => {
    const { listProblems, locations, store } = createTempSkills({}, { 'a-file': '' });
    writeTree(locations.agentSkills, { 'SKILL.md': mealsSkill, 'food/meals/SKILL.md': mealsSkill });
    store.settings.update({ userFolders: [{ name: 'mine', path: join(locations.home, 'a-file') }] });
    expect(await listProblems()).toEqual([
      'user/agents skill-file-in-root',
      'user/agents/food skills-too-deep',
      'user/mine folder-unreadable',
    ]);
  });

  test('two skills with the same name both load by id, and the name conflict is reported', async () => {
    const { listProblems, load } = await createEnabledTempSkills({
      'skills/winter/SKILL.md': createSkillFile('meals', 'Cold days.'),
      'skills/summer/SKILL.md': createSkillFile('meals', 'Hot days.'),
    });
    expect(await listProblems()).toEqual(['workspace/skills/summer name-clash']);
    expect((await load('workspace/skills/winter')).description).toBe('Cold days.');
    expect((await load('workspace/skills/summer')).description).toBe('Hot days.');
    await expect(load('Meals')).rejects.toThrow('"workspace/skills/summer", "workspace/skills/winter"');
  });

  test('a name conflict is one problem, which lists every id', async () => {
    const { skills } = await createEnabledTempSkills({
      'skills/a/SKILL.md': mealsSkill,
      'skills/b/SKILL.md': createSkillFile('MEALS'),
      'skills/trips/SKILL.md': createSkillFile('trips'),
      'tools/c/SKILL.md': mealsSkill,
    });
    expect((await skills.getLibrary()).problems).toMatchObject([
      {
        message: { params: { name: 'meals', count: 3 } },
        conflictingIds: ['workspace/skills/a', 'workspace/skills/b', 'workspace/tools/c'],
      },
    ]);
  });

  test('an invalid nested skill is reported with its cause at any depth', async () => {
    const { skills } = createTempSkills({
      'skills/meals/SKILL.md': mealsSkill,
      'skills/meals/fine/SKILL.md': createSkillFile('fine'),
      'skills/meals/more/old/SKILL.md': gbkBytes,
      'skills/meals/picture/SKILL.md': Buffer.from([0x89, 0, 1]),
    });
    expect((await skills.openDocument('workspace/skills/meals/fine')).problems).toMatchObject([
      { id: 'workspace/skills/meals/more/old', message: { code: 'text-encoding' } },
      { id: 'workspace/skills/meals/picture', message: { code: 'text-binary' } },
    ]);
  });

  test('a skill with invalid UTF-8 late in its body is not listed', async () => {
    const lateGbkContent = Buffer.concat([Buffer.from(mealsSkill + 'Plain.\n'.repeat(5000)), gbkBytes]);
    const { listProblems, listSkillIds } = createTempSkills({ 'skills/meals/SKILL.md': lateGbkContent });
    expect(await listProblems()).toEqual(['workspace/skills/meals text-encoding']);
    expect(await listSkillIds()).toEqual([]);
  });

  test('loading an invalid skill, top-level or nested, throws its cause', async () => {
    const { load, getPath } = await createEnabledTempSkills({
      'skills/huge/SKILL.md': mealsSkill,
      'skills/meals/SKILL.md': mealsSkill,
      'skills/meals/old/SKILL.md': gbkBytes,
    });
    truncateSync(getPath('skills/huge/SKILL.md'), 300 * 1024 * 1024);
    await expect(load('workspace/skills/huge')).rejects.toThrow('limit of 2 MB');
    await expect(load('workspace/skills/meals/old')).rejects.toMatchObject({
      reason: { code: 'text-encoding' },
    });
  });

  // Other systems reject a path this long.
  test.runIf(process.platform === 'linux')(
    '1,000 nested directories are truncated and reported',
    async () => {
      const deepPath = 'd/'.repeat(1000);
      const { listProblems, load } = await createEnabledTempSkills({
        [`${deepPath}SKILL.md`]: mealsSkill,
        'skills/meals/SKILL.md': mealsSkill,
        [`skills/meals/${deepPath}last.md`]: 'Last',
      });
      expect(await listProblems()).toEqual([`workspace${'/d'.repeat(17)} walk-cut-short`]);
      expect(await load('meals')).toMatchObject({
        children: [],
        note: expect.stringContaining('more files'),
      });
      await expect(load(`workspace/skills/meals/${deepPath}last.md`)).rejects.toThrow('100 levels');
      await expect(load(`workspace/${deepPath}`)).rejects.toThrow('100 levels');
    },
  );
});
