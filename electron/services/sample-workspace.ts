import { existsSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { copyTree } from '../library/copy-tree.ts';
import type { Locations } from '../platform/locations.ts';
import { tryRealPath } from '../platform/file-system.ts';
import type { Workbench } from './workbench.ts';

export type SampleWorkspace = ReturnType<typeof createSampleWorkspace>;

/** The sample workspace. Once it is copied into the data directory, the user owns its files and enablement. */
export function createSampleWorkspace({ workspaces, store }: Workbench, locations: Locations) {
  const directory = join(locations.data, 'Sample');
  let pendingCopy: Promise<void> | undefined;

  /** Copies to a staging path first, so that an interrupted copy is never mistaken for the sample. */
  async function copySample(): Promise<void> {
    const stagingPath = `${directory}.partial`;
    await rm(stagingPath, { recursive: true, force: true });
    await copyTree(join(locations.resources, 'sample'), stagingPath, { writable: true });
    await rename(stagingPath, directory);
    store.enablement.set(workspaces.findOrCreate(directory).id, 'root', ['workspace/skills'], true);
  }

  return {
    async open(): Promise<void> {
      if (!existsSync(directory)) pendingCopy ??= copySample().finally(() => (pendingCopy = undefined));
      await pendingCopy;
      workspaces.open(directory);
    },

    /** Undefined unless the sample is in the workspace list. */
    getWorkspaceId(): number | undefined {
      const realPath = tryRealPath(directory);
      return store.workspaces.listOpened().find(({ path }) => path === realPath)?.id;
    },
  };
}
