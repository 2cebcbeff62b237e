import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createSkillFile, type Tree } from '../../tests/support/files/tree.ts';
import { createTempDirectory } from '../../tests/support/services/temp-workspace.ts';
import { getPathTargets } from '../lint/targets.ts';
import { removeSkill } from '../library/remove.ts';
import { openWorkbench } from '../services/workbench.ts';

const SKILL_TEXT = createSkillFile('quilt');

/** Opens `workspacePath`, relative to a new home directory that contains `tree` and the data directory. */
function openInHome(tree: Tree, workspacePath = '.') {
  const home = createTempDirectory(tree);
  const data = join(home, '.config/Skillwright');
  const workbench = openWorkbench({
    home,
    data,
    agentSkills: join(home, 'none'),
    resources: createTempDirectory(),
  });
  onTestFinished(workbench.close);
  const workspace = workbench.workspaces.findOrCreate(join(home, workspacePath));
  return {
    home,
    workspace,
    workbench,
    store: workbench.store,
    skills: workbench.getSkillCatalog(workspace.id),
  };
}

test.each([
  'Downloads',
  'Desktop',
  'Documents',
  '下载',
  'Téléchargements',
  'OneDrive/Desktop',
  'Hämtningar',
  '.',
])('a SKILL.md in ~/%s is a problem that offers to import the file', async (directory) => {
  const tree = {
    '.config/user-dirs.dirs': 'XDG_DOWNLOAD_DIR="$HOME/Hämtningar"\n',
    [`${directory}/SKILL.md`]: SKILL_TEXT,
    [`${directory}/tax.txt`]: 'Private',
    [`${directory}/unzipped/SKILL.md`]: createSkillFile('unzipped'),
  };
  for (const workspacePath of ['.', directory]) {
    const { home, skills } = openInHome(tree, workspacePath);
    const library = await skills.getLibrary();
    expect(library.skills.map(({ name }) => name)).toEqual(['unzipped']);
    const importSource = join(home, directory, 'SKILL.md');
    expect(library.problems).toMatchObject([
      { message: { code: 'skill-file-in-personal-directory' }, importSource },
    ]);

    await skills.setEnablement(
      'root',
      library.roots.map(({ id }) => id),
      true,
    );
    await expect(skills.load(`${library.problems[0].id}/tax.txt`, { caller: 'model' })).rejects.toThrow(
      'No enabled skill',
    );
    const targets = getPathTargets([join(home, workspacePath)], skills.getContext().specialDirectories);
    expect(targets.skills).toEqual([{ directory: join(home, directory, 'unzipped') }]);
  }
});

test('Downloads cannot be removed as a skill that failed to load', async () => {
  const { home, workbench, workspace } = openInHome({ 'Downloads/SKILL.md': SKILL_TEXT });
  await expect(removeSkill(workbench.getAuthoring(workspace.id), 'workspace/Downloads')).rejects.toThrow(
    'no such skill',
  );
  expect(existsSync(join(home, 'Downloads/SKILL.md'))).toBe(true);
});

test('skills that are only named like such directories load', async () => {
  const names = ['cache', 'desktop', 'documents', 'kept', 'trash'];
  const { skills } = openInHome(
    Object.fromEntries(names.map((name) => [`.agent/skills/${name}/SKILL.md`, createSkillFile(name)])),
  );
  expect((await skills.getLibrary()).skills.map(({ name }) => name)).toEqual(names);
});

test.each([
  '.config/Skillwright/kept/1234',
  '.config/Skillwright/Sample/skills',
  'other-data/kept/1234',
  '.local/share/Trash/files',
  '.Trash',
  'disk/.Trash-1000/files',
  '$RECYCLE.BIN/S-1-5',
  '.cache/tool/skills',
  'Library/Caches/tool',
  '.claude/plugins/cache/kit/skills',
  'go/pkg/mod/kit',
  'project/target/skills',
])('~/%s is never a root, even if it was enabled earlier', async (directory) => {
  const { home, workspace, store, skills } = openInHome({
    [`${directory}/quilt/SKILL.md`]: SKILL_TEXT,
    'other-data/skillwright.db': '',
    'project/target/CACHEDIR.TAG': 'Signature: 8a477f597d28d172789f06886806bc55',
    'skills/live/SKILL.md': createSkillFile('live'),
  });
  store.enablement.set(workspace.id, 'root', [`workspace/${directory}`], true);
  expect((await skills.getLibrary()).skills.map(({ id }) => id)).toEqual(['workspace/skills/live']);
  await expect(skills.load(`workspace/${directory}/quilt`, { caller: 'model' })).rejects.toThrow(
    'No enabled skill',
  );
  const targets = getPathTargets([home], skills.getContext().specialDirectories);
  expect(targets.skills).toEqual([{ directory: join(home, 'skills/live') }]);
});

test.each([
  ['.config/Skillwright/Sample', 1, []],
  ['.cache/checkout', 1, []],
  ['.config/Skillwright/kept', 0, ['directory-discarded']],
])('the workspace ~/%s has %i skills', async (directory, skillCount, problemCodes) => {
  const { skills } = openInHome({ [`${directory}/skills/quilt/SKILL.md`]: SKILL_TEXT }, directory);
  const library = await skills.getLibrary();
  expect(library.skills).toHaveLength(skillCount);
  expect(library.problems.map(({ message }) => message.code)).toEqual(problemCodes);
});
