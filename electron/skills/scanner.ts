import type { Locations } from '../platform/locations.ts';
import { buildLibraryUpdate } from './library-builder.ts';
import { findNearestIds } from './nearest-ids.ts';
import type { ScanContext } from './roots.ts';
import { saveLibrary } from './saved-library.ts';
import { createScanCache, getBuildTime } from './scan-cache.ts';
import { createSkillFileCache } from './skill-files.ts';
import { listNestedSkills, readSkillTree } from './skill-tree.ts';
import { findSpecialDirectories } from './special-directories.ts';
import { continueWalk, scanScope } from './workspace-walk.ts';

type Asynchronous<Operation extends (...args: never[]) => unknown> = (
  ...args: Parameters<Operation>
) => Promise<ReturnType<Operation>>;

/**
 * The operations whose duration grows with the size of a workspace or a skill. The app implements them in a worker
 * thread. An unchanged skill is an identical object in consecutive scans, and so is the list of an unchanged root.
 */
export interface Scanner {
  scanScope: Asynchronous<typeof scanScope>;
  continueWalk: Asynchronous<typeof continueWalk>;
  buildLibraryUpdate: Asynchronous<typeof buildLibraryUpdate>;
  saveLibrary: Asynchronous<typeof saveLibrary>;
  readSkillTree: Asynchronous<typeof readSkillTree>;
  listNestedSkills: Asynchronous<typeof listNestedSkills>;
  findNearestIds: Asynchronous<typeof findNearestIds>;
}

/** Runs on the calling thread. */
export const directScanner: Scanner = {
  scanScope: async (...args) => scanScope(...args),
  continueWalk: async (...args) => continueWalk(...args),
  buildLibraryUpdate: async (...args) => buildLibraryUpdate(...args),
  saveLibrary: async (...args) => saveLibrary(...args),
  readSkillTree: async (...args) => readSkillTree(...args),
  listNestedSkills: async (...args) => listNestedSkills(...args),
  findNearestIds: async (...args) => findNearestIds(...args),
};

export type ScanState = Pick<ScanContext, 'specialDirectories' | 'files' | 'cache'>;

/** Creates the part of a workspace's `ScanContext` that outlives a call. Each thread has its own. */
export function createScanState(locations: Locations, buildTime = getBuildTime()): ScanState {
  const specialDirectories = findSpecialDirectories(locations);
  return {
    specialDirectories,
    files: createSkillFileCache((path) => specialDirectories.isPersonal(path)),
    cache: createScanCache(locations.data, buildTime),
  };
}
