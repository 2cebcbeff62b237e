import { dirname } from 'node:path';
import { joinChildPath, getRelativeSegments } from '../platform/file-system.ts';
import type { ScanContext } from './roots.ts';

/** Case-insensitive, because the default file systems of macOS and Windows are. */
const EVALS_SEGMENT = /[\\/]evals(?=[\\/]|$)/gi;

/**
 * The directory of the skill whose `evals/` is or contains the absolute `path`. Tests can quote the
 * user's chats, and contain the expected results. A nested skill named `evals` is not a test directory.
 */
export function findEvalsOwner({ files }: Pick<ScanContext, 'files'>, path: string): string | undefined {
  for (const match of path.matchAll(EVALS_SEGMENT)) {
    const evalsDirectory = path.slice(0, match.index + match[0].length);
    const skillDirectory = dirname(evalsDirectory);
    if (files.getMetadata(skillDirectory) && !files.getMetadata(evalsDirectory)) return skillDirectory;
  }
  return undefined;
}

/** Whether `path` is in the `evals/` of the skill in `skillDirectory`, or of a skill nested in it. */
export function isEvalsPath(context: ScanContext, skillDirectory: string, path: string): boolean {
  const owner = findEvalsOwner(context, path);
  return owner !== undefined && getRelativeSegments(skillDirectory, owner) !== undefined;
}

/** The directories of the user-only skills from `skillDirectory` down to `path`, both included. */
export function listUserOnlyAncestors(
  { files }: ScanContext,
  skillDirectory: string,
  path: string,
): string[] {
  const directories = [skillDirectory];
  for (const name of getRelativeSegments(skillDirectory, path) ?? [])
    directories.push(joinChildPath(directories.at(-1) ?? skillDirectory, name));
  return directories.filter((directory) => files.getMetadata(directory)?.modelInvocable === false);
}
