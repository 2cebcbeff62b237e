import { execFile } from 'node:child_process';
import { chmodSync, existsSync, lchownSync, mkdtempSync, readdirSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { buildWorker } from '../../tests/support/process/build-worker.ts';
import { createDirectory, removeDirectory, createSkillFile } from '../../tests/support/files/tree.ts';
import { prefixTree, readTreeWithLinks } from '../../tests/support/services/history.ts';
import type { Job } from '../../tests/support/process/unprivileged-worker.ts';
import { makeTreeDeletable, removeRecursively } from '../platform/file-operations.ts';

const NOBODY_USER_ID = 65_534;
const OTHER_FILE_SYSTEM = '/dev/shm';
const isRootUser = process.getuid?.() === 0;
const hasOtherFileSystem =
  existsSync(OTHER_FILE_SYSTEM) && statSync(OTHER_FILE_SYSTEM).dev !== statSync(tmpdir()).dev;
const ORIGINAL_TREE = {
  'SKILL.md': createSkillFile('meals'),
  'notes.md': 'Mine.',
  'vendor/lib/tool.py': 'print(1)',
};

let workerDirectory: string;
beforeAll(async () => {
  workerDirectory = createDirectory();
  await buildWorker('unprivileged-worker.ts', workerDirectory);
  return () => removeDirectory(workerDirectory);
}, 120_000);

function createFixture(dataParent: string) {
  const workspacePath = createDirectory(prefixTree('skills/meals', ORIGINAL_TREE));
  const home = mkdtempSync(join(dataParent, 'skillwright-'));
  for (const directory of [workspacePath, home]) {
    onTestFinished(() => removeRecursively(directory));
    if (!isRootUser) continue;
    for (const path of ['', ...readdirSync(directory, { recursive: true, encoding: 'utf8' })])
      lchownSync(join(directory, path), NOBODY_USER_ID, NOBODY_USER_ID);
  }
  const locations = {
    home,
    data: join(home, 'data'),
    resources: join(home, 'resources'),
    agentSkills: join(home, 'skills'),
  };
  function runSteps(...steps: Job['steps']) {
    const job: Job = { userId: NOBODY_USER_ID, locations, workspacePath, steps };
    return promisify(execFile)(process.execPath, [join(workerDirectory, 'worker.mjs'), JSON.stringify(job)]);
  }
  const root = join(workspacePath, 'skills');
  return { runSteps, root, skillDirectory: join(root, 'meals'), dataDirectory: locations.data };
}

describe.skipIf(process.platform === 'win32').for([
  ['the same file system', tmpdir()],
  ['another file system', OTHER_FILE_SYSTEM],
])('as an unprivileged user, with the data directory on %s', ([, dataParent]) => {
  const isUnavailable = dataParent === OTHER_FILE_SYSTEM && !hasOtherFileSystem;

  test.skipIf(isUnavailable).for([
    ['a read-only subdirectory', { 'vendor/lib': 0o555, vendor: 0o555 }],
    ['a read-only skill directory', { 'vendor/lib/tool.py': 0o444, '.': 0o555 }],
    ['unreadable entries', { 'notes.md': 0o000, 'vendor/lib': 0o000 }],
  ] as const)('a skill with %s is replaced, removed and restored intact', async ([, modes]) => {
    const { runSteps, root, skillDirectory, dataDirectory } = createFixture(dataParent);
    for (const [path, mode] of Object.entries(modes)) chmodSync(join(skillDirectory, path), mode);

    await runSteps('replace', 'restore', 'restore');
    expect(readTreeWithLinks(root)).toEqual({ 'meals/SKILL.md': 'Imported.' });

    await runSteps('restore', 'remove', 'restore');
    for (const [path, mode] of Object.entries(modes))
      expect(statSync(join(skillDirectory, path)).mode & 0o777, path).toBe(mode);
    await makeTreeDeletable(skillDirectory);
    chmodSync(join(skillDirectory, 'notes.md'), 0o644);
    expect(readTreeWithLinks(skillDirectory)).toEqual(ORIGINAL_TREE);
    expect(readdirSync(root)).toEqual(['meals']);
    expect(readdirSync(join(dataDirectory, 'journals'))).toEqual([]);
    expect(readdirSync(join(dataDirectory, 'kept'))).toHaveLength(1);
  });

  // Only root can create a directory that belongs to another user.
  test.skipIf(isUnavailable || !isRootUser)(
    'a partly deleted directory is never used as a backup',
    async () => {
      const { runSteps, skillDirectory } = createFixture(dataParent);
      lchownSync(join(skillDirectory, 'vendor/lib'), 0, 0);

      await runSteps('replace', 'restore', 'restore');
      expect(readTreeWithLinks(skillDirectory)).toEqual({ 'SKILL.md': 'Imported.' });
      await runSteps('restore');
      expect(readTreeWithLinks(skillDirectory)).toEqual(ORIGINAL_TREE);
    },
  );
});
