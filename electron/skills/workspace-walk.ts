// The synchronous scans of a workspace. Other modules reach them through `Scanner`.
import {
  listCandidate,
  scanDirectory,
  type DirectoryScan,
  type DiscoveredProblem,
  type ListedCandidate,
} from './directory-scan.ts';
import {
  listFixedRoots,
  compareRoots,
  resolveCandidates,
  isRootEnabled,
  type WALK_LIMITS,
  getWorkspaceCandidate,
  type ScanContext,
  type RootCandidate,
} from './roots.ts';

export type RootScan = Pick<DirectoryScan, 'candidate' | 'skills'>;

/** The state on disk, before enablement and deduplication. */
export interface WorkspaceScan {
  /** In list order. */
  roots: RootScan[];
  problems: DiscoveredProblem[];
  /** The shallowest visited directories that are neither roots nor skills, for the watcher. */
  plainDirectories: RootCandidate[];
}

export type WalkLimits = typeof WALK_LIMITS;

/** The directories that a scan without a walk covers. */
export type ScanScope =
  | { kind: 'enabled' }
  | { kind: 'roots'; ids: string[] }
  | { kind: 'shallow'; ids: string[] };

const MAX_PLAIN_DIRECTORIES = 2000;
/** Bounds one call of `continueWalk`, so that a search or a message's rescan never waits for a whole walk. */
const DIRECTORIES_PER_STEP = 1000;

export function scanScope(context: ScanContext, scope: ScanScope): WorkspaceScan {
  if (scope.kind === 'enabled') return scanEnabledRoots(context);
  return scope.kind === 'roots' ? scanRoots(context, scope.ids) : scanShallow(context, scope.ids);
}

/**
 * Runs one step of the walk `walkId`, and returns its result after the last. An unknown `walkId` starts a walk, so
 * a walk survives the restart of its thread.
 */
export function continueWalk(
  context: ScanContext,
  walkId: number,
  limits: WalkLimits,
): WorkspaceScan | undefined {
  const { walks } = context.cache;
  const walk = walks.get(walkId) ?? walkWorkspace(context, limits);
  walks.delete(walkId);
  for (let directoryCount = 0; directoryCount < DIRECTORIES_PER_STEP;) {
    const result = walk.next();
    if (result.done) return result.value;
    directoryCount += Math.max(result.value, 1);
  }
  walks.set(walkId, walk);
  return undefined;
}

/** Scans every root, enabled or not. After each directory, yields the number of subdirectories that it listed. */
function* walkWorkspace(context: ScanContext, limits: WalkLimits): Generator<number, WorkspaceScan> {
  const fixedRoots = scanCandidates(context, listFixedRoots(context));
  const walkedScans = yield* walkDirectories(context, listCandidate(getWorkspaceCandidate(context)), limits);
  // An enabled root stays listed, even if `limits` now stops the walk before it.
  const unreachedRoots = omitScanned(walkedScans, listEnabledDetectedRoots(context));
  return mergeScans([...fixedRoots, ...walkedScans, ...scanCandidates(context, unreachedRoots)]);
}

/** Scans the first level of the workspace and its repos, the enabled roots, and the directories `ids`. */
function scanShallow(context: ScanContext, ids: string[]): WorkspaceScan {
  const scans = scanCandidates(context, [...listFixedRoots(context), getWorkspaceCandidate(context)]);
  for (const { candidate, subdirectories } of scans) {
    for (const child of subdirectories) {
      // Includes second-level roots such as `.claude/skills`.
      const isShallow =
        candidate.depth === 0 || (candidate.depth === 1 && child.candidate.id.endsWith('/skills'));
      if (isShallow) scans.push(scanDirectory(context, child));
    }
  }
  const deeperCandidates = resolveCandidates(context, [...new Set([...ids, ...listEnabledRootIds(context)])]);
  return mergeScans([...scans, ...scanCandidates(context, omitScanned(scans, deeperCandidates))]);
}

/** Scans the roots among `ids`, without a walk. */
function scanRoots(context: ScanContext, ids: string[]): WorkspaceScan {
  const fixedRoots = listFixedRoots(context).filter(({ id }) => ids.includes(id));
  return mergeScans(scanCandidates(context, [...fixedRoots, ...resolveCandidates(context, ids)]));
}

function omitScanned(scans: DirectoryScan[], candidates: RootCandidate[]): RootCandidate[] {
  const scannedIds = new Set(scans.map(({ candidate }) => candidate.id));
  return candidates.filter(({ id }) => !scannedIds.has(id));
}

/** Scans the enabled roots, without a walk. */
function scanEnabledRoots(context: ScanContext): WorkspaceScan {
  const fixedRoots = listFixedRoots(context).filter(({ id }) => isRootEnabled(context, id));
  return mergeScans(scanCandidates(context, [...fixedRoots, ...listEnabledDetectedRoots(context)]));
}

function listEnabledRootIds({ enablement }: ScanContext): string[] {
  return [...enablement.root].filter(([, isEnabled]) => isEnabled).map(([id]) => id);
}

function listEnabledDetectedRoots(context: ScanContext): RootCandidate[] {
  return resolveCandidates(context, listEnabledRootIds(context));
}

function scanCandidates(context: ScanContext, candidates: RootCandidate[]): DirectoryScan[] {
  return candidates.map((candidate) => scanDirectory(context, listCandidate(candidate)));
}

/** Breadth-first, so that `limits` excludes the deepest directories and not the alphabetically last. */
function* walkDirectories(
  context: ScanContext,
  start: ListedCandidate,
  limits: WalkLimits,
): Generator<number, DirectoryScan[]> {
  const scans: DirectoryScan[] = [];
  const repos: ListedCandidate[] = [];
  let level = [start];
  let firstUnsearchedDirectory: ListedCandidate | undefined;
  for (let depth = 0; level.length > 0; depth++) {
    const remainingCount = depth > limits.depth ? 0 : limits.folders - scans.length;
    firstUnsearchedDirectory ??= level
      .slice(remainingCount)
      .find(({ listing }) => listing.entries.some((entry) => !entry.isFile()));
    const nextLevel: ListedCandidate[] = [];
    for (const directory of level.slice(0, remainingCount)) {
      const scan = scanDirectory(context, directory);
      for (const child of scan.subdirectories) (child.candidate.depth === 0 ? repos : nextLevel).push(child);
      scans.push({ ...scan, subdirectories: [] });
      yield scan.subdirectories.length;
    }
    level = nextLevel;
  }
  if (firstUnsearchedDirectory) {
    const { id, path } = firstUnsearchedDirectory.candidate;
    scans[0]?.problems.push({ id, path, message: { code: 'walk-cut-short', params: limits } });
  }
  const scanGroups = [scans];
  for (const repo of repos) scanGroups.push(yield* walkDirectories(context, repo, limits));
  return scanGroups.flat();
}

function mergeScans(scans: DirectoryScan[]): WorkspaceScan {
  const plainDirectories = scans.flatMap(({ isRoot, candidate, subdirectories }) => [
    ...(isRoot ? [] : [candidate]),
    ...subdirectories.map((child) => child.candidate),
  ]);
  return {
    roots: scans
      .flatMap(({ isRoot, candidate, skills }) => (isRoot ? [{ candidate, skills }] : []))
      .sort((a, b) => compareRoots(a.candidate, b.candidate)),
    problems: scans.flatMap(({ problems }) => problems),
    plainDirectories: plainDirectories
      .sort((a, b) => (a.depth ?? 0) - (b.depth ?? 0))
      .slice(0, MAX_PLAIN_DIRECTORIES),
  };
}
