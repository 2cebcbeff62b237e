// Distinguishes a command's changes from those that this process's editor, tools and other runs make meanwhile.
import { listParentPaths } from '../../../shared/domain/turn-changes.ts';
import { getRelativeSegments, isSameStamp, type FileStamp } from '../../platform/file-system.ts';
import { subscribeToWrites, type FileWrite } from '../../platform/save-file.ts';
import type { EntryChange } from './directory-snapshot.ts';

/** File timestamps come from a coarse clock, which lags `Date.now()` by up to this much. */
const CLOCK_TOLERANCE_MS = 20;

/** A period in which the commands of one run may write to `root`. */
interface WritePeriod {
  root: string;
  startedAt: number;
  endedAt: number;
  overlappingPeriods: Pick<WritePeriod, 'startedAt' | 'endedAt'>[];
}

const openPeriods = new Set<WritePeriod>();

export type WriteMonitor = ReturnType<typeof monitorConcurrentWrites>;

export function monitorConcurrentWrites(root: string) {
  const period: WritePeriod = { root, startedAt: Date.now(), endedAt: Infinity, overlappingPeriods: [] };
  for (const other of openPeriods) {
    if (!getRelativeSegments(root, other.root) && !getRelativeSegments(other.root, root)) continue;
    other.overlappingPeriods.push(period);
    period.overlappingPeriods.push(other);
  }
  openPeriods.add(period);

  const writesByPath = new Map<string, (FileWrite & { at: number })[]>();
  const parentPaths = new Set<string>();
  const unsubscribe = subscribeToWrites((write) => {
    const path = getRelativeSegments(root, write.realPath)?.join('/');
    if (path === undefined) return;
    writesByPath.set(path, [...(writesByPath.get(path) ?? []), { ...write, at: Date.now() }]);
    for (const parentPath of listParentPaths(path)) parentPaths.add(parentPath);
  });

  return {
    /** Whether this process's own writes account for the whole change. */
    isWrittenByApp({ path, before, after }: EntryChange): boolean {
      if (after?.kind === 'directory') return parentPaths.has(path);
      let stamp: FileStamp | undefined = before;
      for (const write of writesByPath.get(path) ?? [])
        if (isSameState(stamp, write.before)) stamp = write.after;
      return stamp !== before && isSameState(stamp, after);
    },

    /** Whether this process, or a command of another run, may have made a part of the change since `since`. */
    isAmbiguous({ path, after }: EntryChange, since: number): boolean {
      if (writesByPath.get(path)?.some(({ at }) => at > since)) return true;
      return period.overlappingPeriods.some(
        ({ startedAt, endedAt }) =>
          after !== undefined && after.ctimeMs >= startedAt - CLOCK_TOLERANCE_MS && after.ctimeMs <= endedAt,
      );
    },

    dispose(): void {
      unsubscribe();
      period.endedAt = Date.now();
      period.overlappingPeriods = [];
      openPeriods.delete(period);
    },
  };
}

function isSameState(a: FileStamp | undefined, b: FileStamp | undefined): boolean {
  return a && b ? isSameStamp(a, b) : a === b;
}
