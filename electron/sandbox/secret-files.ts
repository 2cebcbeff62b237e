import { readFileSync, writeFileSync } from 'node:fs';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { getRelativeSegments, tryLstat, tryRealPath } from '../platform/file-system.ts';
import { isSecretLocation, isSecretName } from '../platform/secrets/paths.ts';
import { findPaths, isPackageDirectory, prefetchPaths } from './path-index.ts';

/** The temporary directories of other runs, which a workspace such as `/tmp` contains. */
const RUN_DIRECTORY_NAME = /^skillwright-(run|sandbox)-/;
const MAX_GIT_CONFIG_BYTES = 1024 * 1024;
/** The lines of a Git configuration that describe the repository's format. None can contain a credential. */
const GIT_FORMAT_LINE =
  /^\s*(\[[\w.-]+( "[\w./-]*")?\]|(repositoryformatversion|filemode|bare|ignorecase|symlinks|precomposeunicode|autocrlf|eol|worktree|sparsecheckout\w*|objectformat|refstorage|worktreeconfig)\s*=\s*[\w./-]+)\s*$/i;

interface SecretSearch {
  directory: string;
  /** Directories that are hidden anyway. */
  excludedPaths: string[];
  /** Each subdirectory is a skill, and paths are classified relative to it. */
  isSkillParent?: boolean;
  /** Only fills the cache, as `prefetchPaths` does. */
  isPrefetch?: boolean;
}

/** Returns the real paths of the secret files and directories, sockets and named pipes below `directory`. */
export async function findSecretPaths({ directory, excludedPaths, isSkillParent, isPrefetch }: SecretSearch) {
  const excludedRelativePaths = new Set(
    excludedPaths.flatMap((path) => getRelativeSegments(directory, path)?.join('/') ?? []),
  );
  const cacheKey = JSON.stringify(['secrets', isSkillParent, ...excludedRelativePaths]);
  const paths = await (isPrefetch ? prefetchPaths : findPaths)(directory, cacheKey, (entry, relativePath) => {
    if (excludedRelativePaths.has(relativePath)) return undefined;
    const path = isSkillParent ? relativePath.slice(relativePath.indexOf('/') + 1) : relativePath;
    if (isSecretName(entry.name)) return 'match';
    if (!entry.isDirectory())
      return isSecretLocation(path) || entry.isSocket() || entry.isFIFO() ? 'match' : undefined;
    // Source code is the last kind of file to be secret, so it decides for the whole directory.
    if (isSecretLocation(`${path}/index.js`) || RUN_DIRECTORY_NAME.test(entry.name)) return 'match';
    return isPackageDirectory(relativePath) ? undefined : 'search';
  });
  // A link's target outside `directory` is hidden already, or is a system file.
  return paths
    .map((path) => tryRealPath(path))
    .filter((path) => path !== undefined)
    .filter((path) => getRelativeSegments(directory, path)?.length);
}

/** Returns the paths at which processes outside the sandbox listen. A read-only mount doesn't block connections. */
export function listHostSockets(): string[] {
  if (process.platform !== 'linux') return [];
  const rows = readFileSync('/proc/net/unix', 'utf8').matchAll(/^(?:\S+ +){7}(\/.*)$/gm);
  return [...new Set(Array.from(rows, ([, path = '']) => path))]
    .filter((path) => tryLstat(path)?.isSocket())
    .map((path) => tryRealPath(path) ?? path);
}

/**
 * Git refuses to run if it can't read a repository's configuration, whose remote URLs may contain tokens. If `path` is
 * one, this writes a copy with only its format settings to `outputDirectory`, and returns the copy's path.
 */
export function createGitConfigSubstitute(path: string, outputDirectory: string): string | undefined {
  const stats = /\/\.git\/(modules\/.+\/)?config$/.test(path) ? tryLstat(path) : undefined;
  if (!stats?.isFile() || stats.size > MAX_GIT_CONFIG_BYTES) return undefined;
  const substitutePath = join(outputDirectory, randomUUID());
  try {
    const lines = readFileSync(path, 'utf8').split('\n');
    writeFileSync(substitutePath, `${lines.filter((line) => GIT_FORMAT_LINE.test(line)).join('\n')}\n`);
    return substitutePath;
  } catch {
    // The file stays hidden.
    return undefined;
  }
}
