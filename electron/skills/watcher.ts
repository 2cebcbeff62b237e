import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import PQueue from 'p-queue';
import { isDirectory } from '../platform/file-system.ts';
import type { DiscoveredSkill } from './directory-scan.ts';
import { createDirectoryWatches } from './directory-watches.ts';
import type { SkillTree } from './skill-tree.ts';
import type { WorkspaceScan } from './workspace-scan.ts';

// A file-system event schedules a rescan; comparing snapshots detects the change. Rescans also run
// periodically, so a change in an unwatched directory is detected later but never missed.

const DEBOUNCE_MS = 40;
/** Longer than a large checkout takes on a slow disk. Continuous writes are reported at this interval. */
const MAX_BURST_MS = 10_000;
const MIN_POLL_INTERVAL_MS = 2000;
/** The poll interval as a multiple of the scan's duration, which limits polling to about 2% of one core. */
const POLL_INTERVAL_FACTOR = 50;
/** A change to more items suggests a bulk operation, which may be continuing in unwatched directories. */
const BULK_CHANGE_THRESHOLD = 20;

export interface WatchSnapshot {
  /** Deeply equal while nothing has changed. */
  items: unknown[];
  /** The directories to watch. */
  directories: string[];
  /** The subset of `directories` that have very many children. */
  largeDirectories?: string[];
}

export interface WatchTarget {
  takeSnapshot(): Promise<WatchSnapshot>;
  isRelevantFile(name: string): boolean;
  /** The snapshot that the window last received, if any. */
  displayedSnapshot?: WatchSnapshot;
}

/**
 * Calls `onChange` once per burst of changes, with the targets that were scanned during the burst. Returns a function
 * to call when a `displayedSnapshot` changes.
 */
export function watchTargets(
  targets: WatchTarget[],
  onChange: (scannedTargets: WatchTarget[]) => void,
  signal: AbortSignal,
) {
  const states = targets.map((target) => {
    const state = {
      target,
      baseline: target.displayedSnapshot,
      isStale: true,
      watchUpdates: new PQueue({ concurrency: 1 }),
    };
    const onEvent = () => scheduleRescan(state);
    const setWatchedDirectories = createDirectoryWatches(
      (name) => target.isRelevantFile(name),
      onEvent,
      signal,
    );
    return Object.assign(state, { setWatchedDirectories });
  });
  let debounceTimer: NodeJS.Timeout | undefined;
  let pollTimer: NodeJS.Timeout | undefined;
  let burstStart: number | undefined;
  let isScanning = false;
  let hasChanged = false;
  const scannedTargets = new Set<WatchTarget>();

  function scheduleRescan(state: { isStale: boolean }): void {
    state.isStale = true;
    if (signal.aborted) return;
    burstStart ??= performance.now();
    if (isScanning || (debounceTimer && hasBurstTimedOut())) return;
    clearTimeout(debounceTimer);
    debounceTimer = setTimeout(() => void rescanStaleTargets(), DEBOUNCE_MS);
  }

  function hasBurstTimedOut(): boolean {
    return burstStart !== undefined && performance.now() - burstStart > MAX_BURST_MS;
  }

  async function rescanStaleTargets(): Promise<void> {
    debounceTimer = undefined;
    isScanning = true;
    for (const state of states) if (state.isStale) await rescanTarget(state);
    isScanning = false;
    if (signal.aborted) return;

    const staleState = states.find((state) => state.isStale);
    const isBurstOver = !staleState || hasBurstTimedOut();
    if (isBurstOver) burstStart = undefined;
    if (staleState) scheduleRescan(staleState);
    if (!isBurstOver) return;
    if (hasChanged) onChange([...scannedTargets]);
    hasChanged = false;
    scannedTargets.clear();
  }

  async function rescanTarget(state: (typeof states)[number]): Promise<void> {
    state.isStale = false;
    const startTime = performance.now();
    const { baseline } = state;
    // A failure counts as a change, so that the reload that follows reports the error to the user.
    const snapshot = await state.target
      .takeSnapshot()
      .catch((): WatchSnapshot => ({ directories: [], ...baseline, items: [] }));
    if (signal.aborted) return;
    if (state === states[0]) schedulePoll((performance.now() - startTime) * POLL_INTERVAL_FACTOR);
    // The baseline was reset during the scan, so this snapshot is stale and a rescan is already scheduled.
    if (state.baseline !== baseline) return;
    state.baseline = snapshot;
    const previousSnapshot = baseline ?? state.target.displayedSnapshot;
    const changeSize = previousSnapshot ? measureChange(previousSnapshot.items, snapshot.items) : 1;
    scannedTargets.add(state.target);
    hasChanged ||= changeSize > 0;
    if (changeSize > BULK_CHANGE_THRESHOLD) state.isStale = true;
    void state.watchUpdates.add(async () => {
      if (
        state.baseline === snapshot &&
        (await state.setWatchedDirectories(snapshot.directories, snapshot.largeDirectories))
      )
        scheduleRescan(state);
    });
  }

  function schedulePoll(delayMs: number): void {
    clearTimeout(pollTimer);
    pollTimer = setTimeout(() => states.forEach(scheduleRescan), Math.max(delayMs, MIN_POLL_INTERVAL_MS));
  }

  signal.addEventListener('abort', () => [debounceTimer, pollTimer].forEach(clearTimeout), { once: true });
  states.forEach(scheduleRescan);

  return function resetBaseline(target: WatchTarget): void {
    const state = states.find((candidate) => candidate.target === target);
    if (!state) return;
    state.baseline = target.displayedSnapshot;
    scheduleRescan(state);
  };
}

/** Returns the number of items from the first difference to the last. */
function measureChange(oldItems: unknown[], newItems: unknown[]): number {
  const minLength = Math.min(oldItems.length, newItems.length);
  function countEqualItems(limit: number, getIndex: (count: number) => number): number {
    for (let count = 0; count < limit; count++) {
      const [oldItem, newItem] = [oldItems.at(getIndex(count)), newItems.at(getIndex(count))];
      if (oldItem !== newItem && !isDeepStrictEqual(oldItem, newItem)) return count;
    }
    return limit;
  }
  const prefixLength = countEqualItems(minLength, (count) => count);
  const suffixLength = countEqualItems(minLength - prefixLength, (count) => -1 - count);
  return Math.max(oldItems.length, newItems.length) - prefixLength - suffixLength;
}

/** Watches use memory and the system limits their number. Polling covers the remaining directories. */
const MAX_WATCHES = { roots: 300, skills: 200, otherDirectories: 100 };
const LARGE_ROOT_SKILL_COUNT = 200;

export function createLibrarySnapshot(
  workspacePath: string,
  { roots, problems, plainDirectories }: WorkspaceScan,
): WatchSnapshot {
  const items: unknown[] = [isDirectory(workspacePath), ...problems];
  const skillDirectories: string[] = [];
  for (const { candidate, skills } of roots) {
    items.push(candidate.id);
    for (const skill of skills) {
      items.push(skill);
      if (skillDirectories.length < MAX_WATCHES.skills) skillDirectories.push(skill.directory);
    }
  }
  const rootPaths = roots.slice(0, MAX_WATCHES.roots).map(({ candidate }) => candidate.path);
  // A new directory in a root is likely to receive a SKILL.md next.
  const rootPathSet = new Set(rootPaths);
  const plainPaths = plainDirectories.map(({ path }) => path);
  const otherPaths = new Set([...plainPaths.filter((path) => rootPathSet.has(dirname(path))), ...plainPaths]);
  return {
    items,
    largeDirectories: roots.flatMap(({ candidate, skills }) =>
      skills.length > LARGE_ROOT_SKILL_COUNT ? [candidate.path] : [],
    ),
    directories: [
      workspacePath,
      ...rootPaths,
      ...[...otherPaths].slice(0, MAX_WATCHES.otherDirectories),
      ...skillDirectories,
    ],
  };
}

export function createSkillSnapshot(topLevelSkill: DiscoveredSkill, { entries }: SkillTree): WatchSnapshot {
  const subdirectories = entries.filter(({ kind }) => kind === 'directory' || kind === 'skill');
  return {
    items: entries,
    directories: [
      topLevelSkill.directory,
      ...subdirectories.slice(0, MAX_WATCHES.otherDirectories).map(({ path }) => path),
    ],
  };
}
