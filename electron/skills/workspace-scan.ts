import { renameSync, unlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { AppError } from '../../shared/domain/errors.ts';
import { getParentId } from '../../shared/domain/ids.ts';
import { getErrorCode } from '../platform/file-system.ts';
import { WALK_LIMITS, type ScanContext } from './roots.ts';
import { SKILL_FILE } from './skill-files.ts';
import type { WalkLimits, WorkspaceScan } from './workspace-walk.ts';

export type { WorkspaceScan };

interface WalkOptions {
  limits?: WalkLimits;
  /** Called after each step but the last. */
  onLongWalk?: () => void;
}

let lastWalkId = 0;

/** Scans every root, enabled or not. */
export async function scanWorkspace(
  context: ScanContext,
  { limits = WALK_LIMITS, onLongWalk }: WalkOptions = {},
): Promise<WorkspaceScan> {
  const walkId = ++lastWalkId;
  for (;;) {
    const scan = await context.scanner.continueWalk(context, walkId, limits);
    if (scan) return scan;
    onLongWalk?.();
  }
}

/** Scans the roots among `ids`, without a walk. */
export function scanRoots(context: ScanContext, ids: string[]): Promise<WorkspaceScan> {
  return context.scanner.scanScope(context, { kind: 'roots', ids });
}

/** Scans the enabled roots, without a walk. */
export function scanEnabledRoots(context: ScanContext): Promise<WorkspaceScan> {
  return context.scanner.scanScope(context, { kind: 'enabled' });
}

/** The window sends its request within milliseconds of a change notification. A later request has a different cause. */
const SCAN_REUSE_MS = 500;

export interface ProgressiveScan {
  scan: WorkspaceScan;
  /** No full scan has completed yet, so deeper roots are unknown. */
  isSearching?: boolean;
  /** The pending full scan, if `scan` is partial. */
  fullScan?: Promise<WorkspaceScan>;
}

/** Shares one workspace's full scans between the watcher and the window. */
export function createScanCoordinator(getContext: () => ScanContext) {
  let startedCount = 0;
  let newestResult: { sequence: number; scan: WorkspaceScan } | undefined;
  let reuseDeadline = 0;
  let latestScan: Promise<WorkspaceScan> | undefined;
  let longWalk: Promise<WorkspaceScan> | undefined;

  async function runScan(onLongWalk?: () => void): Promise<WorkspaceScan> {
    const sequence = ++startedCount;
    const scan = await scanWorkspace(getContext(), { onLongWalk });
    if (!newestResult || sequence > newestResult.sequence) newestResult = { sequence, scan };
    return scan;
  }

  const rescan = (onLongWalk?: () => void) => (latestScan = runScan(onLongWalk));

  /**
   * Rescans without waiting for a long walk, in which case it covers the first level and the previously found
   * roots.
   */
  async function scanProgressively(): Promise<ProgressiveScan> {
    const isReusable = performance.now() < reuseDeadline;
    reuseDeadline = 0;
    if (isReusable && newestResult) return { scan: newestResult.scan };

    const isSearching = !newestResult;
    if (!longWalk) {
      const longWalkStart = Promise.withResolvers<void>();
      const pendingScan = rescan(longWalkStart.resolve);
      const quickScan = await Promise.race([pendingScan, longWalkStart.promise]);
      if (quickScan) return { scan: quickScan };
      longWalk = pendingScan;
      const clearLongWalk = () => (longWalk = undefined);
      pendingScan.then(clearLongWalk, clearLongWalk);
    }
    const fullScan = longWalk;
    const { roots = [], problems = [] } = newestResult?.scan ?? {};
    const knownIds = [
      ...roots.map(({ candidate }) => candidate.id),
      ...problems.map(({ id }) => getParentId(id)),
    ];
    const context = getContext();
    const scan = await context.scanner.scanScope(context, { kind: 'shallow', ids: knownIds });
    return { scan, isSearching, fullScan };
  }

  return {
    rescan: () => rescan(),
    /** Returns the most recently started scan, regardless of its age. */
    getLatestScan: () => latestScan ?? rescan(),
    scanProgressively,
    /** Lets the next `scanProgressively` reuse the newest scan. Call it just before notifying the window. */
    allowReuse: (): void => void (reuseDeadline = performance.now() + SCAN_REUSE_MS),
  };
}

/** Requires a fresh scan, so that it fixes only a problem that still exists. */
export function applyProblemFix({ problems }: WorkspaceScan, id: string): void {
  const problem = problems.find((candidate) => candidate.id === id && candidate.fix);
  if (!problem) throw new AppError('problem-has-no-fix', { id });
  try {
    if (problem.fix === 'remove-link') unlinkSync(problem.path);
    else renameSync(problem.path, join(dirname(problem.path), SKILL_FILE));
  } catch (error) {
    throw new AppError('problem-fix-failed', { id, cause: getErrorCode(error) });
  }
}
