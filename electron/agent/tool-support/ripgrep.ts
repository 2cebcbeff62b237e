import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { AppError } from '../../../shared/domain/errors.ts';
import { getRelativeSegments, tryStat, getErrorCode } from '../../platform/file-system.ts';
import { DEPENDENCY_NAMES } from '../../../shared/domain/file-names.ts';

const TIMEOUT_SECONDS = 30;

const COMMON_OPTIONS = [
  ['--no-config', '--no-ignore-global', '--hidden', '--path-separator=/'],
  // With these options, stderr contains only errors in the pattern.
  ['--no-messages', '--no-ignore-messages'],
  // A file name that contains a newline would be parsed as two.
  ['--iglob=!*\n*'],
  [...DEPENDENCY_NAMES].map((name) => `--iglob=!${name}/`),
].flat();

/** A file name that only a wildcard matches. */
const PROBE_NAME = 'skillwright0probe';

export interface RipgrepSearch {
  directory: string;
  /** The name of a single file in `directory` to search. By default, the whole directory is searched. */
  file?: string;
  /** Each in the form `--name=value`, so that no value is parsed as an option. */
  options: string[];
  signal?: AbortSignal;
  /** Set for the chat's directory, to which no ignore file applies. */
  skipsIgnoreFiles?: boolean;
}

interface IgnoreFile {
  /** The path of the searched directory relative to this file's base directory: empty, or ending in `/`. */
  prefix: string;
  rules: string[];
}

interface IgnoreOverride {
  /** Disables the ignore files that `isIgnored` replaces. */
  ripgrepOption: string;
  /** `path` is relative to the searched directory. */
  isIgnored: (path: string) => boolean;
}

/**
 * Calls `onLine` with each output line, which starts with `./`, until it returns false. Links are not
 * followed. Resolves to true if a file or directory was unreadable.
 */
export async function runRipgrep(search: RipgrepSearch, onLine: (line: string) => boolean): Promise<boolean> {
  const { directory, file = '', options, signal, skipsIgnoreFiles } = search;
  if (options.some((option) => option.includes('\0')))
    throw new AppError('pattern-invalid', { detail: 'NUL' });
  const { rgPath } = await import('@vscode/ripgrep');
  // An executable cannot be spawned from inside the ASAR archive.
  const program = rgPath.replace(/\.asar(?=[\\/])/, '.asar.unpacked');
  const override = file || skipsIgnoreFiles ? undefined : await findIgnoreOverride(directory);
  const ignoreOptions = override ? [override.ripgrepOption] : [];
  if (skipsIgnoreFiles) ignoreOptions.push('--no-ignore');
  // With `--null`, a NUL ends the path of a match.
  const isIgnored = (line: string) => override?.isIgnored(line.slice(2).split('\0', 1).join(''));
  const child = spawn(program, [...COMMON_OPTIONS, ...ignoreOptions, ...options, '--', `./${file}`], {
    cwd: directory,
    signal,
    timeout: TIMEOUT_SECONDS * 1000,
    stdio: ['ignore', 'pipe', 'pipe'],
    windowsHide: true,
  });

  let [partialLine, detail, isStopped] = ['', '', false];
  child.stderr.setEncoding('utf8').on('data', (text: string) => (detail += text));
  child.stdout.setEncoding('utf8').on('data', (text: string) => {
    if (isStopped) return;
    const lines = (partialLine + text).split('\n');
    partialLine = lines.pop() ?? '';
    isStopped = !lines.every((line) => isIgnored(line) || onLine(line));
    if (isStopped) child.kill();
  });
  await once(child, 'close').catch((error: unknown) => {
    if (signal?.aborted) throw new AppError('file-work-stopped');
    throw new AppError('search-failed', { cause: getErrorCode(error) });
  });

  if (isStopped) return false;
  if (child.killed) throw new AppError('search-too-slow', { seconds: TIMEOUT_SECONDS });
  if (child.signalCode) throw new AppError('search-failed', { cause: child.signalCode });
  if (child.exitCode === 2 && detail) throw new AppError('pattern-invalid', { detail: detail.trim() });
  return child.exitCode === 2;
}

export function toGlobOption(glob: string): string {
  // As in a .gitignore, a leading `#` would begin a comment.
  return `--glob=${glob.replace(/^\.\//, '/').replace(/^#/, '\\#')}`;
}

/** Returns the unsorted relative paths of the files in `directory`, except ignored files and dependencies. */
export async function listFiles(
  directory: string,
  signal?: AbortSignal,
  glob?: string,
  skipsIgnoreFiles = false,
): Promise<string[]> {
  async function listPaths(...options: string[]): Promise<string[]> {
    const paths: string[] = [];
    await runRipgrep(
      { directory, signal, skipsIgnoreFiles, options: ['--files', ...options] },
      (line) => paths.push(line.slice(2)) > 0,
    );
    return paths;
  }
  if (!glob) return listPaths();
  // A glob overrides ripgrep's ignore rules, so its matches are intersected with the unfiltered list.
  const [allPaths, matchingPaths] = await Promise.all([listPaths(), listPaths(toGlobOption(glob))]);
  const visiblePaths = new Set(allPaths);
  return matchingPaths.filter((path) => visiblePaths.has(path));
}

/**
 * A directory that is named for a search is searched, even if a rule such as `data/*` or `*` ignores its
 * contents. ripgrep cannot skip single rules, so the remaining ones, such as `*.log`, are applied to its
 * output. Returns undefined if no rule covers `directory`.
 */
async function findIgnoreOverride(directory: string): Promise<IgnoreOverride | undefined> {
  const files = await readIgnoreFiles(directory);
  if (files.length === 0) return undefined;
  const { default: ignore } = await import('ignore');
  const compileRules = (rules: string[]) =>
    ignore({ ignorecase: false, allowRelativePaths: true }).add(rules);
  const isRepositoryRoot = existsSync(join(directory, '.git'));

  function coversDirectory(rule: string, { prefix, rules }: IgnoreFile): boolean {
    // At the root of a repository, `*` with exceptions is the project's allowlist.
    if (prefix === '' && isRepositoryRoot && rules.some((otherRule) => otherRule.startsWith('!')))
      return false;
    if (prefix !== '' && rule.replace(/^\/|^\*\*\//, '').startsWith(`${prefix}*`)) return true;
    return compileRules([rule]).ignores(prefix + PROBE_NAME);
  }

  const filteredFiles = files.map((file) => {
    const rules = file.rules.filter((rule) => !coversDirectory(rule, file));
    return { prefix: file.prefix, matcher: compileRules(rules), isChanged: rules.length < file.rules.length };
  });
  if (!filteredFiles.some(({ isChanged }) => isChanged)) return undefined;
  const isOwnFileChanged = filteredFiles.some(({ prefix, isChanged }) => isChanged && prefix === '');
  return {
    ripgrepOption: isOwnFileChanged ? '--no-ignore' : '--no-ignore-parent',
    isIgnored(path) {
      for (const { prefix, matcher } of filteredFiles) {
        const { ignored, unignored } = matcher.test(prefix + path);
        if (ignored || unignored) return ignored;
      }
      return false;
    },
  };
}

/** The ignore files that ripgrep reads in `directory` and its ancestors, nearest first. */
async function readIgnoreFiles(directory: string): Promise<IgnoreFile[]> {
  const ancestors = [directory];
  for (const ancestor of ancestors) if (dirname(ancestor) !== ancestor) ancestors.push(dirname(ancestor));
  const repositoryIndex = ancestors.findIndex((ancestor) => existsSync(join(ancestor, '.git')));
  const candidates = ancestors.flatMap((baseDirectory, index) => {
    const gitNames = index <= repositoryIndex ? ['.gitignore', '.git/info/exclude'] : [];
    const prefix = (getRelativeSegments(baseDirectory, directory) ?? []).map((name) => `${name}/`).join('');
    return ['.rgignore', '.ignore', ...gitNames].map((name) => ({ prefix, path: join(baseDirectory, name) }));
  });
  return Promise.all(
    candidates
      .filter(({ path }) => tryStat(path)?.isFile())
      .map(async ({ prefix, path }) => {
        const text = await readFile(path, 'utf8').catch(() => '');
        return { prefix, rules: text.split(/\r?\n/).filter((line) => line !== '' && !line.startsWith('#')) };
      }),
  );
}
