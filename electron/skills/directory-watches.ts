import { watch as watchNatively, type Stats } from 'node:fs';
import { basename, dirname } from 'node:path';
import type { FSWatcher } from 'chokidar';
import { isDependencyName } from './dependency-directories.ts';
import { joinChildPath, tryLstat } from '../platform/file-system.ts';

/** Watches a changing set of directories, each for its direct children only. */
export function createDirectoryWatches(
  isRelevantFile: (name: string) => boolean,
  onEvent: () => void,
  signal: AbortSignal,
  platform = process.platform,
) {
  // Windows cannot rename a directory that has a watched descendant, so there the outermost are watched
  // recursively.
  const isRecursive = platform === 'win32';
  let requestedPaths = new Set<string>();
  const watchers = new Map<string, { close(): unknown }>();

  function closeWatcher(key: string): void {
    Promise.resolve(watchers.get(key)?.close()).catch(ignoreError);
    watchers.delete(key);
  }
  signal.addEventListener('abort', () => [...watchers.keys()].forEach(closeWatcher), { once: true });

  function isIgnored(path: string, stats?: Stats): boolean {
    const name = basename(path);
    return isDependencyName(name) || (stats?.isFile() === true && !isRelevantFile(name));
  }

  function isRelevantPath(path: string): boolean {
    return requestedPaths.has(dirname(path)) && !isIgnored(path, tryLstat(path));
  }

  /** chokidar would `stat` every child of a large directory at the start, and again on each event. */
  function watchWithoutChokidar(key: string, path: string): boolean {
    try {
      const watcher = watchNatively(path, { recursive: isRecursive }, (_event, name) => {
        if (!name || isRelevantPath(joinChildPath(path, name))) onEvent();
      });
      watchers.set(key, watcher.on('error', ignoreError));
      return true;
    } catch {
      return false;
    }
  }

  /** Resolves when all `directories` are watched. True if any watch is new, since it may have missed a change. */
  return async function setWatchedDirectories(
    directories: string[],
    largeDirectories: string[] = [],
  ): Promise<boolean> {
    const { watch } = await import('chokidar');
    let hasNewWatch = isRecursive && directories.some((path) => !requestedPaths.has(path));
    requestedPaths = new Set(directories);
    const watchedPaths = isRecursive
      ? directories.filter((path) => !hasAncestorIn(requestedPaths, path))
      : directories;
    // The key includes the creation time, because a replaced directory needs a new watch.
    const pathsByKey = new Map(
      watchedPaths.map((path) => [
        `${tryLstat(path)?.birthtimeMs} ${largeDirectories.includes(path)} ${path}`,
        path,
      ]),
    );
    for (const key of watchers.keys()) if (!pathsByKey.has(key)) closeWatcher(key);

    for (const [key, path] of pathsByKey) {
      if (watchers.has(key)) continue;
      if (signal.aborted) break;
      if (isRecursive || largeDirectories.includes(path)) {
        if (watchWithoutChokidar(key, path)) hasNewWatch = true;
        continue;
      }
      const watcher = watch(path, {
        depth: 0,
        ignoreInitial: true,
        followSymlinks: false,
        atomic: false,
        ignored: isIgnored,
      });
      // If a watch fails, for example at the system's limit, polling covers its directory.
      watchers.set(key, watcher.on('all', onEvent).on('error', ignoreError));
      hasNewWatch = true;
      await waitUntilReady(watcher, signal);
    }
    return hasNewWatch;
  };
}

function hasAncestorIn(directories: Set<string>, path: string): boolean {
  const parent = dirname(path);
  return parent !== path && (directories.has(parent) || hasAncestorIn(directories, parent));
}

function waitUntilReady(watcher: FSWatcher, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const stopWaiting = () => {
      signal.removeEventListener('abort', stopWaiting);
      resolve();
    };
    signal.addEventListener('abort', stopWaiting);
    watcher.once('ready', stopWaiting).once('error', stopWaiting);
  });
}

function ignoreError(): void {}
