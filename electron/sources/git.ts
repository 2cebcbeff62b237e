import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { AppError } from '../../shared/domain/errors.ts';
import { isWithin } from '../../shared/domain/ids.ts';
import { removeRecursively } from '../platform/file-operations.ts';
import { listDirectory, tryLstat } from '../platform/file-system.ts';
import { MEGABYTE } from '../skills/skill-files.ts';
import type { GitUrl } from './git-url.ts';
import {
  checkEntryCount,
  getPortableMode,
  SOURCE_LIMITS,
  type SourceEntry,
  type SourceListing,
} from './listing.ts';
import { runGit } from './git-process.ts';

const TIMEOUT_MINUTES = 5;
const LIMIT_CHECK_INTERVAL_MS = 250;
const COMMIT_HASH = /^[\da-f]{40}$/i;

interface GitEntry extends SourceEntry {
  object: string;
}

/**
 * Calls `callback` with a listing of the commit that `ref` names. Files are read from the object store without a
 * checkout, so no hook, filter or line-ending setting affects them.
 */
export async function withRepository<Result>(
  { url, displayUrl, ref, subdirectory }: GitUrl,
  signal: AbortSignal,
  callback: (listing: SourceListing<GitEntry>) => Promise<Result>,
): Promise<Result> {
  const tempDirectory = await mkdtemp(join(tmpdir(), 'skillwright-git-'));
  const gitDirectory = join(tempDirectory, 'store');
  const limitController = new AbortController();
  const deadline = Date.now() + TIMEOUT_MINUTES * 60_000;
  const limitTimer = setInterval(() => {
    const limit = SOURCE_LIMITS.totalMb;
    if (getDirectorySize(join(gitDirectory, 'objects', 'pack')) > limit * MEGABYTE)
      limitController.abort(new AppError('source-too-large', { path: displayUrl, limit }));
    if (Date.now() > deadline)
      limitController.abort(new AppError('git-slow', { url: displayUrl, minutes: TIMEOUT_MINUTES }));
  }, LIMIT_CHECK_INTERVAL_MS);
  const runCommand = (args: string[], input?: string) =>
    runGit(args, {
      cwd: tempDirectory,
      url: displayUrl,
      signal: AbortSignal.any([signal, limitController.signal]),
      input,
    });

  try {
    const runInRepository = (args: string[], input?: string) =>
      runCommand([`--git-dir=${gitDirectory}`, ...args], input);
    const [initOptions, fetchOptions] = [
      ['--quiet', '--bare', '--template='],
      ['--depth=1', '--no-tags'],
    ];
    const commit = ref && COMMIT_HASH.test(ref) ? ref : undefined;
    if (commit) {
      // `clone --branch` takes no hash. `--keep` stores the objects as a pack, which is what the size limit measures.
      await runCommand(['init', ...initOptions, gitDirectory]);
      await runInRepository(['fetch', '--quiet', '--keep', ...fetchOptions, '--', url, commit]);
    } else {
      await runCommand([
        'clone',
        ...initOptions,
        ...fetchOptions,
        ...(ref ? [`--branch=${ref}`] : []),
        '--',
        url,
        gitDirectory,
      ]);
    }
    const blobs = parseTree(await runInRepository(['ls-tree', '-r', '-l', '-z', commit ?? 'HEAD']));
    const entries = blobs.filter(({ path }) => !subdirectory || isWithin(path, subdirectory));
    checkEntryCount(entries.length);
    return await callback({
      entries,
      readEntries: async (selectedEntries) =>
        parseBatchOutput(
          await runInRepository(
            ['cat-file', '--batch'],
            selectedEntries.map(({ object }) => `${object}\n`).join(''),
          ),
          selectedEntries,
        ),
    });
  } finally {
    clearInterval(limitTimer);
    await removeRecursively(tempDirectory);
  }
}

function getDirectorySize(directory: string): number {
  return listDirectory(directory).entries.reduce(
    (sum, { name }) => sum + (tryLstat(join(directory, name))?.size ?? 0),
    0,
  );
}

const EXCLUSION_REASONS_BY_MODE: Record<string, SourceEntry['reason']> = {
  '120000': 'link',
  '160000': 'submodule',
};

function parseTree(output: Buffer): GitEntry[] {
  return [...output.toString().matchAll(/(\d+) \w+ (\w+) +(\S+)\t([^\0]*)\0/g)].map(
    ([, mode = '', object = '', size, path = '']) => ({
      path,
      object,
      reason: EXCLUSION_REASONS_BY_MODE[mode],
      size: Number(size) || 0,
      mode: getPortableMode(mode === '100755'),
    }),
  );
}

/** Parses `git cat-file --batch` output: for each object, a header line, its bytes and a newline. */
function parseBatchOutput(output: Buffer, blobs: GitEntry[]): Uint8Array[] {
  let offset = 0;
  return blobs.map(({ size }) => {
    const start = output.indexOf('\n', offset) + 1;
    offset = start + size + 1;
    return output.subarray(start, start + size);
  });
}
