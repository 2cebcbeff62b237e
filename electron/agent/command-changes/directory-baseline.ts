// The work of tracking that grows with the size of a directory. The app runs it in a worker thread for a workspace.
import { addAbortListener } from 'node:events';
import { listParentPaths } from '../../../shared/domain/turn-changes.ts';
import { SKILL_FILE } from '../../skills/skill-files.ts';
import {
  compareSnapshots,
  takeSnapshot,
  type DirectorySnapshot,
  type EntryChange,
  type ScanOptions,
  type SnapshotEntry,
} from './directory-snapshot.ts';
import { createOriginalsCache, type CacheLimits } from './originals-cache.ts';

export interface BaselineOptions extends ScanOptions, CacheLimits {
  root: string;
}

export interface BaselineChange extends EntryChange {
  /** An ancestor directory contains a `SKILL.md`. */
  mayBeInSkill: boolean;
}

/** Its only element becomes 1 on abort. Unlike an `AbortSignal`, it reaches a thread that is busy. */
type AbortFlag = Int32Array;

export type DirectoryBaseline = ReturnType<typeof createDirectoryBaseline>;

/** Holds the last snapshot of `options.root`, and the original contents of its files. */
export function createDirectoryBaseline(options: BaselineOptions) {
  const { root } = options;
  const cache = createOriginalsCache(root, options);
  let snapshot: DirectorySnapshot | undefined;

  function getSnapshot(): DirectorySnapshot {
    if (!snapshot) throw new Error(`The baseline of ${root} has no snapshot. Call resetSnapshot first.`);
    return snapshot;
  }

  return {
    resetSnapshot: async (abortFlag: AbortFlag): Promise<void> =>
      void (snapshot = takeSnapshot(root, options, () => isAborted(abortFlag))),

    /** Replaces the snapshot, and returns the changes since the previous one. */
    async detectChanges() {
      const oldSnapshot = getSnapshot();
      const newSnapshot = (snapshot = takeSnapshot(root, options));
      const changes = compareSnapshots(oldSnapshot, newSnapshot).map((change): BaselineChange =>
        Object.assign(change, { mayBeInSkill: hasSkillAncestor(newSnapshot, change.path) }),
      );
      const isComplete = oldSnapshot.isComplete && newSnapshot.isComplete;
      return { changes, isComplete, previousScanAt: oldSnapshot.startedAt };
    },

    /** Call it before `command` may change the files of the snapshot. */
    cacheOriginals: async (command: string, abortFlag: AbortFlag): Promise<void> =>
      cache.update(getSnapshot(), command, () => isAborted(abortFlag)),
    readOriginal: (path: string, entry: SnapshotEntry): Promise<Uint8Array | undefined> =>
      cache.read(path, entry),
    close: cache.close,
  };
}

function hasSkillAncestor({ entries }: DirectorySnapshot, path: string): boolean {
  return ['', ...listParentPaths(path)].some((parentPath) =>
    [SKILL_FILE, SKILL_FILE.toLowerCase()].some((name) => entries.has(parentPath + name)),
  );
}

const isAborted = (abortFlag: AbortFlag): boolean => Atomics.load(abortFlag, 0) === 1;

export async function withAbortFlag(
  signal: AbortSignal,
  operation: (abortFlag: AbortFlag) => Promise<void>,
): Promise<void> {
  const abortFlag = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
  const listener = addAbortListener(signal, () => Atomics.store(abortFlag, 0, 1));
  await operation(abortFlag).finally(() => listener[Symbol.dispose]());
}
