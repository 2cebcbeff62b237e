import { unlinkSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { createSkillFile } from '../../tests/support/files/tree.ts';
import { createEnabledTempSkills } from '../../tests/support/services/skills.ts';
import { PAGE_SIZE } from './reader.ts';

const id = 'workspace/skills/meals';
const body = '\nRead data/prices.txt  \r\n\n---\n!`date` $ARGUMENTS';
const workspaceTree = {
  'data/prices.txt': 'The workspace’s copy',
  'skills/meals/SKILL.md': `---\nname: meals\ndescription: Plans meals.\n---\n${body}`,
  'skills/meals/data/prices.txt': 'The skill’s copy',
  'skills/meals/node_modules/dep/SKILL.md': createSkillFile('dep'),
  'skills/meals/desserts/SKILL.md': createSkillFile('desserts', 'Sweet.'),
  'skills/meals/desserts/list.md': 'List',
  'skills/meals/desserts/more/deep.md': 'Deep',
  'skills/meals/desserts/cakes/SKILL.md': createSkillFile('cakes', 'Baked.'),
  'skills/trips/SKILL.md': createSkillFile('trips'),
  'skills/trips/x.md': 'Trip',
};
const createFileChild = (path) => ({ id: `${id}/${path}`, type: 'file' });
const cakesChild = { id: `${id}/desserts/cakes`, type: 'skill', name: 'cakes', description: 'Baked.' };

describe('results', () => {
  test('a top-level skill has its verbatim body and its entire subtree, without node_modules', async () => {
    const { load, listSkillIds } = await createEnabledTempSkills(workspaceTree);
    expect(await listSkillIds()).toEqual([id, 'workspace/skills/trips']);
    expect(await load(id)).toEqual({
      id,
      type: 'skill',
      name: 'meals',
      description: 'Plans meals.',
      content: body,
      children: [
        createFileChild('data/prices.txt'),
        { id: `${id}/desserts`, type: 'skill', name: 'desserts', description: 'Sweet.' },
        cakesChild,
        createFileChild('desserts/list.md'),
        createFileChild('desserts/more/deep.md'),
      ],
    });
  });

  test('a nested skill has only its direct files and skills', async () => {
    const { load } = await createEnabledTempSkills(workspaceTree);
    expect((await load(`${id}/desserts`)).children).toEqual([
      cakesChild,
      createFileChild('desserts/list.md'),
    ]);
  });

  test('a file is read from the skill directory on each load', async () => {
    const { load, write } = await createEnabledTempSkills(workspaceTree);
    const pricesChild = createFileChild('data/prices.txt');
    expect(await load(pricesChild.id)).toEqual({ ...pricesChild, content: 'The skill’s copy' });
    write({ 'skills/meals/data/prices.txt': 'Dearer' });
    expect((await load(pricesChild.id)).content).toBe('Dearer');
  });

  test('a link to one of its own ancestors is not a child', async () => {
    const { load } = await createEnabledTempSkills({
      'skills/meals/SKILL.md': createSkillFile('meals'),
      'skills/meals/again': { link: '.' },
      'skills/meals/data/up': { link: '..' },
      'skills/meals/soup/SKILL.md': createSkillFile('soup'),
      'skills/meals/soup/again': { link: '../soup' },
      'skills/meals/soup/parent': { link: '..' },
    });
    expect((await load(id)).children.map((child) => child.id)).toEqual([`${id}/soup`]);
    expect((await load(`${id}/soup`)).children).toEqual([]);
  });

  test('a link to SKILL.md under another name is a file', async () => {
    const { load } = await createEnabledTempSkills({
      ...workspaceTree,
      'skills/meals/AGENTS.md': { link: 'SKILL.md' },
    });
    expect(await load(`${id}/AGENTS.md`)).toEqual({
      ...createFileChild('AGENTS.md'),
      content: workspaceTree['skills/meals/SKILL.md'],
    });
  });

  test.each([
    ['scripts/list.sh', 'echo'],
    ['logo.png', Buffer.from([0x89, 0, 1])],
  ])('%s adds the note on $SKILL_DIR', async (path, content) => {
    const { load } = await createEnabledTempSkills({ ...workspaceTree, [`skills/meals/${path}`]: content });
    expect((await load(id)).note).toContain('$SKILL_DIR');
  });

  test('long text and long child lists are paginated without loss', async () => {
    const longText = `x${'🍜'.repeat(PAGE_SIZE.characters)}`;
    const names = Array.from({ length: 2 * PAGE_SIZE.children + 1 }, (_, index) => `${1000 + index}.md`);
    const { load } = await createEnabledTempSkills({
      'skills/meals/SKILL.md': createSkillFile('meals', 'Long.', longText),
      ...Object.fromEntries(
        names.map((name, index) => [`skills/meals/${name}`, index === 0 ? longText : '']),
      ),
    });
    async function loadAllPages(target) {
      const pages = [await load(target)];
      while (pages.at(-1).truncated) pages.push(await load(target, pages.at(-1).nextOffset));
      expect(
        pages.every(({ content }) => content.isWellFormed() && content.length <= PAGE_SIZE.characters),
      ).toBe(true);
      expect(pages.map(({ content }) => content).join('')).toBe(longText);
      return pages;
    }
    expect(await loadAllPages(`${id}/1000.md`)).toHaveLength(3);
    expect((await loadAllPages(id)).flatMap(({ children }) => children)).toEqual(names.map(createFileChild));
    await expect(load(id, 1e9)).rejects.toThrow('offset');
  });
});

describe('names', () => {
  test('a bare name loads in any letter case, a top-level skill before a nested one', async () => {
    const { load, write } = await createEnabledTempSkills(workspaceTree);
    expect((await load('MEALS')).id).toBe(id);
    expect((await load('Cakes')).id).toBe(cakesChild.id);
    write({ 'skills/cakes/SKILL.md': createSkillFile('cakes') });
    expect((await load('Cakes')).id).toBe('workspace/skills/cakes');
  });

  test('a name is never a path', async () => {
    const { load } = await createEnabledTempSkills({
      'skills/kitchen-v2/SKILL.md': createSkillFile('Meals / Snacks'),
    });
    expect((await load('workspace/skills/kitchen-v2')).name).toBe('Meals / Snacks');
    await expect(load('workspace/skills/Meals / Snacks')).rejects.toThrow('No enabled skill');
  });

  test('an unknown id suggests the nearest ids, and a directory id lists its contents', async () => {
    const { load } = await createEnabledTempSkills(workspaceTree);
    await expect(load('repo/api/maels')).rejects.toThrow(`Nearest ids: "${id}"`);
    await expect(load(`${id}/prices.txt`)).rejects.toThrow(`Nearest ids: "${id}/data/prices.txt"`);
    await expect(load(`${id}/data`)).rejects.toThrow(`It contains: "${id}/data/prices.txt"`);
  });
});

describe('errors', () => {
  test('.. is resolved first, and the result must be in an enabled skill', async () => {
    const { load, skills } = await createEnabledTempSkills(workspaceTree);
    expect((await load(`${id}/../trips/x.md`)).id).toBe('workspace/skills/trips/x.md');
    expect((await load(`${id}/../trips/SKILL.md`)).id).toBe('workspace/skills/trips');
    await expect(load(`${id}/../../data/prices.txt`)).rejects.toThrow('No enabled skill');
    await skills.setEnablement('skill', ['workspace/skills/trips'], false);
    await expect(load(`${id}/../trips/x.md`)).rejects.toThrow('No enabled skill');
  });

  test.each([
    ['skill', id],
    ['root', 'workspace/skills'],
  ])(
    'with its %s disabled, a skill is not served or suggested, but can be browsed',
    async (kind, disabledId) => {
      const { load, skills } = await createEnabledTempSkills(workspaceTree);
      await skills.setEnablement(kind, [disabledId], false);
      for (const requestedId of [id, 'meals', 'cakes', cakesChild.id, `${id}/data/prices.txt`]) {
        await expect(load(requestedId)).rejects.toThrow(/^No enabled skill(?!.*meals)/);
      }
      expect((await skills.openDocument(id)).content).toBe(body);
    },
  );

  test.each([
    ['.env', 'KEY=1', 'secrets'],
    ['.env_local', 'KEY=1', 'secrets'],
    ['.env~', 'KEY=1', 'secrets'],
    ['.secrets/api.txt', 'key', 'secrets'],
    ['keys/id_ed25519', 'key', 'secrets'],
    ['.git/config', 'url', 'tool directory'],
    ['.venv/lib.py', 'code', 'dependency'],
    ['logo.png', Buffer.from([0x89, 0, 1]), 'binary'],
    ['out.txt', { link: '../../data/prices.txt' }, 'outside the skill directory'],
  ])('%s is neither listed nor served', async (path, content, reason) => {
    const { load } = await createEnabledTempSkills({ ...workspaceTree, [`skills/meals/${path}`]: content });
    expect((await load(id)).children).not.toContainEqual(createFileChild(path));
    await expect(load(`${id}/${path}`)).rejects.toThrow(reason);
  });
});

test('a disabled skill is not served through a link that was absent when it was disabled', async () => {
  const link = { 'tools/food': { link: '../skills/meals' } };
  const { skills, load, getPath, write } = await createEnabledTempSkills({ ...workspaceTree, ...link });
  await skills.setEnablement('skill', [id], true);
  unlinkSync(getPath('tools/food'));
  await skills.setEnablement('skill', [id], false);
  write(link);
  await expect(load('workspace/tools/food')).rejects.toThrow('No enabled skill');
});

describe('callers', () => {
  test('a link to SKILL.md does not expose a user-only skill to the model', async () => {
    const { load } = await createEnabledTempSkills({
      'skills/deploy/SKILL.md': '---\ndisable-model-invocation: true\n---\nDeploy',
      'skills/deploy/AGENTS.md': { link: 'SKILL.md' },
    });
    await expect(load('workspace/skills/deploy/AGENTS.md')).rejects.toThrow('Only the user');
  });

  test('frontmatter can exclude either caller', async () => {
    const { skills, load } = await createEnabledTempSkills({
      'skills/deploy/SKILL.md': '---\ndisable-model-invocation: true\n---\nDeploy',
      'skills/style/SKILL.md': '---\nuser-invocable: false\n---\nStyle',
    });
    for (const prefix of ['', 'workspace/skills/']) {
      await expect(load(`${prefix}deploy`)).rejects.toThrow('Only the user');
      await expect(skills.load(`${prefix}style`, { caller: 'user' })).rejects.toThrow('Only the model');
    }
    expect((await skills.load('deploy', { caller: 'user' })).content).toBe('Deploy');
    expect((await load('style')).content).toBe('Style');
  });

  test('$ARGUMENTS is substituted verbatim, and only for the user', async () => {
    const { skills } = await createEnabledTempSkills(workspaceTree);
    expect((await skills.load(id, { caller: 'user', argumentText: '$& 4' })).content).toMatch(/` \$& 4$/);
    expect((await skills.load(id, { caller: 'model', argumentText: '4' })).content).toBe(body);
  });
});
