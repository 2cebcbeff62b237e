import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import type { Locations } from '../../../electron/platform/locations.ts';
import { DATABASE_FILE, openStore } from '../../../electron/store/store.ts';
import { createWorkspaces } from '../../../electron/services/workspaces.ts';
import { createDirectory, removeDirectory, type Tree } from '../files/tree.ts';

/** Creates a directory with the contents of `tree`, which is removed when the test ends. */
export function createTempDirectory(tree: Tree = {}): string {
  const directory = createDirectory(tree);
  onTestFinished(() => removeDirectory(directory));
  return directory;
}

let emptyDatabase: Buffer | undefined;

/** Returns the bytes of a migrated, empty database. Copying them is faster than running the migrations. */
function getEmptyDatabase(): Buffer {
  if (emptyDatabase) return emptyDatabase;
  const directory = createTempDirectory();
  openStore(directory).close();
  emptyDatabase = readFileSync(join(directory, DATABASE_FILE));
  return emptyDatabase;
}

/** Creates a workspace, a home directory and a real database, which are removed when the test ends. */
export function createTempWorkspace(tree: Tree = {}, homeTree: Tree = {}) {
  const home = createTempDirectory(homeTree);
  const locations: Locations = {
    home,
    data: createTempDirectory({ [DATABASE_FILE]: getEmptyDatabase() }),
    agentSkills: join(home, '.agents', 'skills'),
    resources: join(import.meta.dirname, '../../../resources'),
  };
  const store = openStore(locations.data);
  onTestFinished(() => store.close());
  const workspaces = createWorkspaces(store);
  return { locations, store, workspaces, workspace: workspaces.findOrCreate(createTempDirectory(tree)) };
}
