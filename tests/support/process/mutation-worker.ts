import fs from 'node:fs';
import { flushCompileCache, syncBuiltinESMExports } from 'node:module';
import { moveSkill } from '../../../electron/library/move.ts';
import { getLatestBackup, removeSkill, restoreSkill } from '../../../electron/library/remove.ts';
import { openWorkbench } from '../../../electron/services/workbench.ts';

// Applies one mutation to the skill `id`, and kills itself at checkpoint number `killAt`. There is a checkpoint after
// every rename of an entry, and before every update of a journal.
const { locations, workspaceId, id, operation, killAt } = JSON.parse(process.argv[2] ?? '');
const authoring = openWorkbench(locations).getAuthoring(workspaceId);
const { directory } = operation === 'restore' ? { directory: '' } : authoring.locateId(id);
flushCompileCache();

let checkpointCount = 0;
function passCheckpoint(): void {
  if (++checkpointCount === killAt) process.kill(process.pid, 'SIGKILL');
}

const { renameSync, writeFileSync } = fs;
fs.renameSync = (from, to) => {
  const isToOtherRoot = from === directory && String(to).startsWith(locations.home);
  if (operation === 'move between file systems' && isToOtherRoot)
    throw Object.assign(new Error('EXDEV'), { code: 'EXDEV' });
  renameSync(from, to);
  passCheckpoint();
};
fs.writeFileSync = (path, ...args) => {
  if (String(path).includes('journals')) passCheckpoint();
  writeFileSync(path, ...args);
};
syncBuiltinESMExports();

const operations = {
  rename: () => moveSkill(authoring, id, { name: 'menus' }),
  'move between file systems': () => moveSkill(authoring, id, { rootId: 'user/agents', name: 'menus' }),
  remove: () => removeSkill(authoring, id),
  restore: () => restoreSkill(authoring, getLatestBackup(authoring, id).id),
};
await operations[operation as keyof typeof operations]();
