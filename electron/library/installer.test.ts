import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createSkillFile } from '../../tests/support/files/tree.ts';
import {
  prefixTree,
  failCalls,
  createSkillFiles,
  createTempHistory,
  readTreeWithLinks,
} from '../../tests/support/services/history.ts';
import { matchAppError } from '../../tests/support/services/app-error.ts';
import { getLatestBackup, listRemovedSkills, restoreSkill } from './remove.ts';

const OLD_FILES = {
  'SKILL.md': createSkillFile('meals', 'Old.'),
  'mine.md': 'Local.',
  '.env': 'KEY=1',
  '.git/HEAD': 'main',
};
const NEW_FILES = { 'SKILL.md': createSkillFile('meals', 'New.'), 'list.sh': 'ls' };
const TRIPS_FILES = { 'SKILL.md': createSkillFile('trips') };
const INITIAL_TREE = prefixTree('meals', OLD_FILES);
const INSTALLED_TREE = { ...prefixTree('meals', NEW_FILES), ...prefixTree('trips', TRIPS_FILES) };
const NEW_SKILLS = [
  { directoryName: 'trips', files: createSkillFiles(TRIPS_FILES) },
  { directoryName: 'meals', files: createSkillFiles(NEW_FILES) },
];
const SKILL_ID = 'workspace/skills/meals';

const createFixture = () => createTempHistory(prefixTree('skills', INITIAL_TREE));

test('an update preserves executable bits, records versions, and the replaced skill is restored intact', async () => {
  const { installSkills, root, meals, history, authoring } = createFixture();
  await installSkills(root, NEW_SKILLS, { replace: true });
  expect(readTreeWithLinks(root)).toEqual(INSTALLED_TREE);
  expect(readdirSync(root)).toEqual(['meals', 'trips']);
  if (process.platform !== 'win32') expect(statSync(join(meals, 'list.sh')).mode & 0o100).toBe(0o100);
  expect(history.listVersions(meals).map(({ reason }) => reason)).toEqual(['import', 'outside']);

  await restoreSkill(authoring, getLatestBackup(authoring, SKILL_ID).id, { replace: true });
  expect(readTreeWithLinks(meals)).toEqual(OLD_FILES);
  expect(listRemovedSkills(authoring)).toMatchObject([
    { id: SKILL_ID, reason: 'replaced', isPathOccupied: true },
  ]);
});

test.for([
  ['install-name-taken', NEW_SKILLS],
  [
    'install-name-twice',
    ['trips', 'Trips'].map((directoryName) => ({ directoryName, files: createSkillFiles(TRIPS_FILES) })),
  ],
  ['install-path-invalid', [{ directoryName: '../trips', files: createSkillFiles(TRIPS_FILES) }]],
  ['install-path-invalid', [{ directoryName: 'trips', files: createSkillFiles({ '../../meals/x.md': '' }) }]],
  ['install-failed', [{ directoryName: 'trips', files: createSkillFiles({ a: '', 'a/b': '' }) }]],
] as const)('%s changes nothing', async ([code, skills]) => {
  const { installSkills, root } = createFixture();
  await expect(installSkills(root, [...skills])).rejects.toMatchObject(matchAppError(code));
  expect(readTreeWithLinks(root)).toEqual(INITIAL_TREE);
  expect(readdirSync(root)).toEqual(['meals']);
});

test.for([
  [
    'the last rename',
    'renameSync',
    'EPERM',
    (from, to) => basename(from) === 'new' && basename(to) === 'meals',
  ],
  ['moving the old skill to staging', 'renameSync', 'EBUSY', (from) => basename(from) === 'meals'],
  ['a write, on a full disk,', 'writeFileSync', 'ENOSPC', (path) => basename(path) === 'list.sh'],
] as const)(
  'when %s fails, the old version still loads and no other skill is installed',
  async ([, functionName, cause, shouldFail]) => {
    const { installSkills, root, listSkillIds, authoring } = createFixture();
    failCalls(functionName, cause, shouldFail);
    await expect(installSkills(root, NEW_SKILLS, { replace: true })).rejects.toMatchObject({
      reason: { code: 'install-failed', params: { name: 'meals', cause } },
    });
    expect(readTreeWithLinks(root)).toEqual(INITIAL_TREE);
    expect(await listSkillIds()).toEqual([SKILL_ID]);
    expect(listRemovedSkills(authoring)).toEqual([]);
  },
);

test('a failed rollback is completed at the next start', async () => {
  const { installSkills, root, workbench } = createFixture();
  const restoreCalls = failCalls('renameSync', 'EPERM', (_from, to) => basename(to) === 'meals');
  await expect(installSkills(root, NEW_SKILLS, { replace: true })).rejects.toMatchObject(
    matchAppError('install-failed'),
  );
  restoreCalls();
  await workbench.recoverTransactions();
  expect(readTreeWithLinks(root)).toEqual(INITIAL_TREE);
});

test('staging directories and temporary files are never listed', async () => {
  const { write, listSkillIds, skills } = createFixture();
  write({
    ...prefixTree('.skillwright-1', TRIPS_FILES),
    ...prefixTree('.skillwright-2/new', TRIPS_FILES),
    'meals/.skillwright-1234': '',
  });
  expect(await listSkillIds()).toEqual([SKILL_ID]);
  expect(JSON.stringify((await skills.openDocument(SKILL_ID)).entries)).not.toContain('.skillwright-');
});

/**
 * Installs skills. Before file-system call number `step`, it kills itself, or blocks until the file `resumeFile`
 * exists.
 */
const INSTALL_SCRIPT = `
  import fs from 'node:fs';
  import { syncBuiltinESMExports } from 'node:module';
  import { openStore } from ${JSON.stringify(new URL('../store/store.ts', import.meta.url).href)};
  import { createInstaller } from ${JSON.stringify(new URL('./installer.ts', import.meta.url).href)};
  const { data, root, skills, step, resumeFile } = JSON.parse(process.argv[1]);
  const { installSkills } = createInstaller(openStore(data), data);
  let count = 0;
  for (const [owner, name] of [[fs, 'renameSync'], [fs, 'writeFileSync'], [fs, 'rmSync'], [fs.promises, 'rm']]) {
    const original = owner[name];
    owner[name] = (...args) => {
      if (step === ++count || String(args[1]).endsWith(step)) {
        if (!resumeFile) process.kill(process.pid, 'SIGKILL');
        fs.writeSync(1, 'waiting');
        while (!fs.existsSync(resumeFile)) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
      }
      return original(...args);
    };
  }
  syncBuiltinESMExports();
  for (const file of skills.flatMap(({ files }) => files)) file.bytes = Buffer.from(file.bytes);
  await installSkills(root, skills, { replace: true });`;

const LAST_RENAME_TARGET = join('skills', 'meals');

function installInChildProcess({ locations, root }, step: number | string, resumeFile?: string) {
  const input = JSON.stringify({ data: locations.data, root, skills: NEW_SKILLS, step, resumeFile });
  const child = spawn(process.execPath, ['--input-type=module', '-e', INSTALL_SCRIPT, input], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  onTestFinished(() => void child.kill());
  return { child, exitedSuccessfully: once(child, 'exit').then(([status]) => status === 0) };
}

test(
  'a crash at any step leaves either all old or all new skills, with no data loss',
  { timeout: 600_000 },
  async () => {
    const outcomes: string[] = [];
    for (let step = 1, isFinished = false; !isFinished && step < 40; step++) {
      const fixture = createFixture();
      const { root, authoring, meals } = fixture;
      isFinished = await installInChildProcess(fixture, step).exitedSuccessfully;
      expect((await fixture.listSkillIds()).join()).not.toContain('.skillwright');
      await fixture.workbench.recoverTransactions();

      const isNew = existsSync(join(root, 'trips'));
      outcomes.push(isFinished ? 'finished' : isNew ? 'new' : 'old');
      expect(readTreeWithLinks(root), `step ${step}`).toEqual(isNew ? INSTALLED_TREE : INITIAL_TREE);
      expect(readdirSync(root)).toEqual(isNew ? ['meals', 'trips'] : ['meals']);
      expect(listRemovedSkills(authoring)).toHaveLength(isNew ? 1 : 0);
      if (isNew) await restoreSkill(authoring, getLatestBackup(authoring, SKILL_ID).id, { replace: true });
      expect(readTreeWithLinks(meals)).toEqual(OLD_FILES);
    }
    expect(outcomes.join(' ')).toMatch(/^(old ){8,}(new ){4,}finished$/);
  },
);

test('a skill created at the same path after a crash is preserved, and the old skill is backed up', async () => {
  const fixture = createFixture();
  await installInChildProcess(fixture, LAST_RENAME_TARGET).exitedSuccessfully;
  fixture.write({ 'meals/SKILL.md': 'Typed again.' });
  await fixture.workbench.recoverTransactions();
  expect(readTreeWithLinks(fixture.root)).toEqual({ 'meals/SKILL.md': 'Typed again.' });
  await restoreSkill(fixture.authoring, getLatestBackup(fixture.authoring, SKILL_ID).id, { replace: true });
  expect(readTreeWithLinks(fixture.meals)).toEqual(OLD_FILES);
});

test('recovery skips another process’s active journal, and an install waits for the lock', async () => {
  const fixture = createFixture();
  const resumeFile = join(fixture.locations.home, 'go');
  const { child, exitedSuccessfully } = installInChildProcess(fixture, LAST_RENAME_TARGET, resumeFile);
  await once(child.stdout, 'data');
  const intermediateTree = readTreeWithLinks(fixture.root);

  await fixture.workbench.recoverTransactions();
  const secondInstall = fixture.installSkills(fixture.root, NEW_SKILLS.slice(1)).catch((error) => error);
  expect(readTreeWithLinks(fixture.root)).toEqual(intermediateTree);
  writeFileSync(resumeFile, '');

  expect(await exitedSuccessfully).toBe(true);
  expect(await secondInstall).toMatchObject(matchAppError('install-name-taken'));
  expect(readTreeWithLinks(fixture.root)).toEqual(INSTALLED_TREE);
});
