import { foldName, getLastSegment, getParentId } from '../../../shared/domain/ids.ts';
import { listFiles } from './ripgrep.ts';

const MAX_RESULTS = 8;
/** How long a file listing is reused, so that consecutive keystrokes share one. */
const LISTING_TTL_MS = 2000;

/** Returns a function that completes `@` mentions with the workspace paths that best match `query`. A directory ends with `/`. */
export function createFileFinder() {
  let cachedListing: { workspace: string; createdAt: number; paths: Promise<string[]> } | undefined;

  return async (workspace: string, query: string): Promise<string[]> => {
    if (
      query === '' ||
      cachedListing?.workspace !== workspace ||
      Date.now() - cachedListing.createdAt > LISTING_TTL_MS
    )
      cachedListing = { workspace, createdAt: Date.now(), paths: listFiles(workspace).then(addDirectories) };
    return selectBestMatches(
      await cachedListing.paths,
      foldName(query).replaceAll('\\', '/').replace(/^\.\//, ''),
    );
  };
}

function addDirectories(filePaths: string[]): string[] {
  const directories = new Set<string>();
  for (const path of filePaths) {
    for (
      let parent = getParentId(path);
      parent && !directories.has(`${parent}/`);
      parent = getParentId(parent)
    )
      directories.add(`${parent}/`);
  }
  return [...filePaths, ...directories];
}

function selectBestMatches(paths: string[], query: string): string[] {
  const topMatches: { path: string; cost: number }[] = [];
  for (const path of paths) {
    const rank = rankPath(foldName(path), query);
    if (rank === undefined) continue;
    // Within a rank, the shorter path sorts first.
    const cost = rank * 10_000 + path.length;
    if (cost > (topMatches[MAX_RESULTS - 1]?.cost ?? Infinity)) continue;
    topMatches.push({ path, cost });
    topMatches.sort((a, b) => a.cost - b.cost || (a.path < b.path ? -1 : 1)).splice(MAX_RESULTS);
  }
  return topMatches.map(({ path }) => path);
}

function rankPath(path: string, query: string): number | undefined {
  const name = getLastSegment(path.endsWith('/') ? path.slice(0, -1) : path);
  if (name === query || path === query || path === `${query}/`) return 0;
  if (name.startsWith(query)) return 1;
  if (name.includes(query) || path.startsWith(query)) return 2;
  if (path.includes(query)) return 3;
  if (!containsSubsequence(path, query)) return undefined;
  return containsSubsequence(name, query) ? 4 : 5;
}

function containsSubsequence(text: string, characters: string): boolean {
  let index = 0;
  for (const character of characters) {
    index = text.indexOf(character, index) + 1;
    if (index === 0) return false;
  }
  return true;
}
