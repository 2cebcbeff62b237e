// Runs removals, restores and imports as an unprivileged user, since root bypasses file permissions.
// Its one argument is a `Job` as JSON.
import { join } from 'node:path';
import { getLatestBackup, removeSkill, restoreSkill } from '../../../electron/library/remove.ts';
import type { Locations } from '../../../electron/platform/locations.ts';
import { writeFileAtomically } from '../../../electron/platform/save-file.ts';
import { openStore } from '../../../electron/store/store.ts';
import { openWorkbench } from '../../../electron/services/workbench.ts';
import { createDirectory, removeDirectory } from '../files/tree.ts';

export interface Job {
  userId: number;
  locations: Locations;
  workspacePath: string;
  /** Each acts on `workspace/skills/meals`. `replace` installs a skill whose `SKILL.md` is "Imported.". */
  steps: ('remove' | 'replace' | 'restore')[];
}

const SKILL_ID = 'workspace/skills/meals';
const { userId, locations, workspacePath, steps }: Job = JSON.parse(process.argv[2]);

if (process.getuid() === 0) {
  // Loads the lazily required modules first: the checkout may be unreadable to that user.
  const directory = createDirectory();
  openStore(directory).close();
  writeFileAtomically(join(directory, 'file'), Buffer.alloc(0));
  removeDirectory(directory);
  process.setgroups([]);
  process.setgid(userId);
  process.setuid(userId);
}

for (const step of steps) {
  // Each step opens a new workbench, as each CLI invocation does.
  const workbench = openWorkbench(locations);
  await workbench.recoverTransactions();
  const authoring = workbench.getAuthoring(workbench.workspaces.findOrCreate(workspacePath).id);
  if (step === 'remove') {
    await removeSkill(authoring, SKILL_ID);
  } else if (step === 'restore') {
    await restoreSkill(authoring, getLatestBackup(authoring, SKILL_ID).id, { replace: true });
  } else {
    const files = [{ path: 'SKILL.md', mode: 0o644, bytes: Buffer.from('Imported.') }];
    await authoring.installSkills(join(workspacePath, 'skills'), [{ directoryName: 'meals', files }], {
      replace: true,
    });
  }
  workbench.close();
}
