import { readFileSync, statfsSync, watch, type Dirent, type FSWatcher } from 'node:fs';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { AppError } from '../../shared/domain/errors.ts';
import { joinChildPath, listDirectory, tryLstat } from '../platform/file-system.ts';

const MAX_DIRECTORY_COUNT = 200_000;
/** A directory that changed this recently may change again without a new timestamp. FAT's resolution is 2 s. */
const TIMESTAMP_RESOLUTION_MS = 2100;
const TIME_SLICE_MS = 10;
/** A prefetch alternates between working and pausing for this long. */
const PREFETCH_SLICE_MS = 2;
const UNUSED_TREE_TIMEOUT_MS = 30 * 60_000;
/** The first directories of a tree are cheap enough to check on each search. */
const UNWATCHED_DIRECTORY_COUNT = 500;
/** Node does not report an overflow of inotify's queue of 16,384 events, so a burst invalidates the watchers. */
const MAX_TRUSTED_EVENT_COUNT = 1000;
/** ext2 to ext4, Btrfs, XFS, F2FS, ZFS, tmpfs and OverlayFS. */
const LOCAL_FILE_SYSTEM_TYPES = new Set([
  0xef53, 0x9123683e, 0x58465342, 0xf2f52010, 0x2fc12fc1, 0x01021994, 0x794c7630,
]);

/**
 * Decides whether `entry`, at the `/`-separated `relativePath`, is a result or is searched. The decision is cached
 * until the entry's directory changes.
 */
export type EntryClassifier = (
  entry: Dirent,
  relativePath: string,
  siblings: Dirent[],
) => 'match' | 'search' | undefined;

interface DirectoryNode {
  path: string;
  /** Empty, or ending in `/`. */
  prefix: string;
  /** The directory's inode and change time when it was listed. */
  inode?: number;
  changeTime?: number;
  watcher?: FSWatcher;
  /** The watcher has reported nothing since the last `lstat`. */
  isCurrent: boolean;
  matches: string[];
  children: DirectoryNode[];
}

interface DirectoryTree {
  root: DirectoryNode;
  /** The device whose directories can be watched. */
  localDevice?: number;
  evictionTimer?: NodeJS.Timeout;
  /** The value of `eventCount` when the last search started. */
  checkedEventCount: number;
}

const trees = new Map<string, DirectoryTree>();
let [eventCount, watcherCount] = [0, 0];
let maxWatcherCount: number | undefined;

/**
 * Returns the absolute paths below `directory` that `classifyEntry` matches, and the directories that can't be
 * listed. It follows no links. A later call with the same `cacheKey` lists only the directories that have changed,
 * which it detects by their change times or, in a large tree on Linux, by inotify.
 */
export async function findPaths(
  directory: string,
  cacheKey: string,
  classifyEntry: EntryClassifier,
): Promise<string[]> {
  const tree = getTree(getTreeKey(directory, cacheKey), directory);
  if (watcherCount > 0) {
    // The kernel queues an event during the change, and a poll phase between these two delivers the whole queue.
    await setImmediate();
    await setImmediate();
  }
  if (eventCount - tree.checkedEventCount > MAX_TRUSTED_EVENT_COUNT)
    for (const node of listNodes(tree.root)) node.isCurrent = false;
  tree.checkedEventCount = eventCount;
  return searchTree(tree, classifyEntry, TIME_SLICE_MS, setImmediate);
}

/**
 * Runs the first search of `findPaths` in short time slices, which don't keep the process alive. It returns no paths
 * if a search has already started.
 */
export async function prefetchPaths(
  directory: string,
  cacheKey: string,
  classifyEntry: EntryClassifier,
): Promise<string[]> {
  const key = getTreeKey(directory, cacheKey);
  if (trees.has(key)) return [];
  const pause = () => sleep(PREFETCH_SLICE_MS, undefined, { ref: false });
  return searchTree(getTree(key, directory), classifyEntry, PREFETCH_SLICE_MS, pause);
}

const getTreeKey = (directory: string, cacheKey: string) => `${cacheKey}\0${directory}`;

async function searchTree(
  tree: DirectoryTree,
  classifyEntry: EntryClassifier,
  sliceMs: number,
  pause: () => Promise<unknown>,
): Promise<string[]> {
  const matches: string[] = [];
  const queue = [tree.root];
  let sliceStart = performance.now();
  for (const [index, node] of queue.entries()) {
    if (index === MAX_DIRECTORY_COUNT)
      throw new AppError('sandbox-too-many-directories', { limit: MAX_DIRECTORY_COUNT });
    if (index % 8 === 0 && performance.now() - sliceStart > sliceMs) {
      await pause();
      sliceStart = performance.now();
    }
    if (!node.isCurrent)
      refreshNode(node, classifyEntry, index < UNWATCHED_DIRECTORY_COUNT ? undefined : tree.localDevice);
    for (const path of node.matches) matches.push(path);
    for (const child of node.children) queue.push(child);
  }
  return matches;
}

function getTree(key: string, path: string): DirectoryTree {
  const tree = trees.get(key) ?? {
    root: createNode(path, ''),
    localDevice: getLocalDevice(path),
    checkedEventCount: eventCount,
  };
  trees.set(key, tree);
  clearTimeout(tree.evictionTimer);
  tree.evictionTimer = setTimeout(() => {
    trees.delete(key);
    listNodes(tree.root).forEach(stopWatching);
  }, UNUSED_TREE_TIMEOUT_MS).unref();
  return tree;
}

function createNode(path: string, prefix: string): DirectoryNode {
  return { path, prefix, isCurrent: false, matches: [], children: [] };
}

function listNodes(root: DirectoryNode): DirectoryNode[] {
  const nodes = [root];
  for (const node of nodes) for (const child of node.children) nodes.push(child);
  return nodes;
}

function refreshNode(node: DirectoryNode, classifyEntry: EntryClassifier, localDevice?: number): void {
  const stats = tryLstat(node.path);
  const isSameDirectory = stats !== undefined && stats.ino === node.inode;
  if (isSameDirectory && stats.ctimeMs === node.changeTime) {
    node.isCurrent = node.watcher !== undefined;
    return;
  }
  // A watcher follows the inode, whose number a new directory may reuse. The new one starts before the listing.
  stopWatching(node);
  if (stats && stats.dev === localDevice) startWatching(node);
  const { entries, errorCode } = listDirectory(node.path);
  if (errorCode) stopWatching(node);
  const isStable = stats && !errorCode && Date.now() - stats.ctimeMs > TIMESTAMP_RESOLUTION_MS;
  node.inode = stats?.ino;
  node.changeTime = isStable ? stats.ctimeMs : undefined;
  node.matches = errorCode ? [node.path] : [];

  const previousChildren = new Map(node.children.map((child) => [child.prefix, child]));
  node.children = [];
  for (const entry of entries) {
    const relativePath = node.prefix + entry.name;
    const decision = classifyEntry(entry, relativePath, entries);
    if (decision === 'match') node.matches.push(joinChildPath(node.path, entry.name));
    if (decision !== 'search' || !entry.isDirectory()) continue;
    const prefix = `${relativePath}/`;
    const child = isSameDirectory ? previousChildren.get(prefix) : undefined;
    if (child) previousChildren.delete(prefix);
    node.children.push(child ?? createNode(joinChildPath(node.path, entry.name), prefix));
  }
  for (const child of previousChildren.values()) listNodes(child).forEach(stopWatching);
}

/** inotify misses the changes that another machine makes to a network file system. */
function getLocalDevice(path: string): number | undefined {
  if (process.platform !== 'linux') return undefined;
  try {
    // Half of the user's quota is left to other programs.
    maxWatcherCount ??= Number(readFileSync('/proc/sys/fs/inotify/max_user_watches', 'utf8')) / 2;
    return LOCAL_FILE_SYSTEM_TYPES.has(statfsSync(path).type) ? tryLstat(path)?.dev : undefined;
  } catch {
    return undefined;
  }
}

function startWatching(node: DirectoryNode): void {
  if (watcherCount >= (maxWatcherCount ?? 0)) return;
  try {
    node.watcher = watch(node.path, { persistent: false }, () => {
      eventCount++;
      node.isCurrent = false;
    }).on('error', () => stopWatching(node));
    watcherCount++;
    node.isCurrent = true;
  } catch {
    // Each search then checks the directory's change time.
  }
}

function stopWatching(node: DirectoryNode): void {
  if (node.watcher) watcherCount--;
  node.watcher?.close();
  node.watcher = undefined;
  node.isCurrent = false;
}

/**
 * Whether the directory at `relativePath` is an installed package or Git's object store. They are not searched: they
 * are large, and packages need files with names such as `cacert.pem`.
 */
export function isPackageDirectory(relativePath: string): boolean {
  return /(^|\/)((node_modules|bower_components|(site|dist)-packages|\.pnpm-store)\/[^/]+|\.git\/objects)$/.test(
    relativePath,
  );
}
