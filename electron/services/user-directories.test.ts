import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createSkillFile } from '../../tests/support/files/tree.ts';
import { createTempWorkspace } from '../../tests/support/services/temp-workspace.ts';
import { createSkillCatalog } from '../library/skill-catalog.ts';
import { createUserDirectories } from './user-directories.ts';

function setUp() {
  const fixture = createTempWorkspace(
    {},
    {
      'a/team/review/SKILL.md': createSkillFile('review'),
      'b/team/deploy/SKILL.md': createSkillFile('deploy'),
      'c/Team/': '',
      'codex/': '',
      '.claude/skills/': '',
      shortcut: { link: 'a/team' },
    },
  );
  const { store, locations } = fixture;
  const userDirectories = createUserDirectories(store, locations);
  return {
    home: locations.home,
    skills: createSkillCatalog(fixture),
    addDirectory: (name: string) => userDirectories.add(join(locations.home, name)),
    removeDirectory: (name: string) => userDirectories.remove(name),
    listNames: () => store.settings.get().userFolders.map(({ name }) => name),
  };
}

test('an added directory is a root that is disabled by default', async () => {
  const { addDirectory, skills } = setUp();
  addDirectory('a/team');
  expect((await skills.getPromptSection()).text).not.toContain('user/team/review');
  await skills.setEnablement('root', ['user/team'], true);
  expect((await skills.getPromptSection()).text).toContain('user/team/review');
});

test('a name that is in use, in any letter case or by another agent, gets a numeric suffix', () => {
  const { addDirectory, listNames } = setUp();
  for (const directory of ['a/team', 'b/team', 'c/Team', 'codex']) addDirectory(directory);
  expect(listNames()).toEqual(['team', 'team-2', 'Team-3', 'codex-2']);
});

test.each([
  ['a/team', { code: 'user-folder-known', params: { id: 'user/team' } }],
  ['shortcut', { code: 'user-folder-known', params: { id: 'user/team' } }],
  ['.claude/skills', { code: 'user-folder-known', params: { id: 'user/claude' } }],
  ['absent', { code: 'not-a-folder', params: {} }],
])('%s is refused', (directory, { code, params }) => {
  const { addDirectory, listNames } = setUp();
  addDirectory('a/team');
  const reason = { code, params: expect.objectContaining(params) };
  expect(() => addDirectory(directory)).toThrow(expect.objectContaining({ reason }));
  expect(listNames()).toEqual(['team']);
});

test('removing deletes no file, and the next directory with that name inherits no enablement', async () => {
  const { addDirectory, removeDirectory, listNames, skills, home } = setUp();
  addDirectory('a/team');
  addDirectory('b/team');
  await skills.setEnablement('root', ['user/team', 'user/team-2'], true);
  removeDirectory('team');
  expect(listNames()).toEqual(['team-2']);
  expect(existsSync(join(home, 'a/team/review/SKILL.md'))).toBe(true);

  addDirectory('a/team');
  const prompt = (await skills.getPromptSection()).text;
  expect(prompt).not.toContain('user/team/review');
  expect(prompt).toContain('user/team-2/deploy');
});
