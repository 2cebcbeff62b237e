import { mkdtemp, realpath } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CHAT_DIRECTORY_ALIAS } from '../../shared/domain/chat-files.ts';
import type { ComparisonAttempt, OutputFile } from '../../shared/domain/comparison.ts';
import {
  compareByPath,
  listSkillDirectory,
  readListedFile,
  type SkillFiles,
} from '../library/skill-files.ts';
import { tryDecodeText } from '../library/snapshot.ts';
import { removeRecursively } from '../platform/file-operations.ts';

/** The total for all output files of one run. */
const MAX_OUTPUT_CHARACTERS = 200_000;
const MAX_OUTPUT_FILES = 200;

/** Calls `callback` with the real path of an empty temporary directory, and removes the directory afterwards. */
export async function withTempDirectory<Result>(
  callback: (directory: string) => Promise<Result>,
): Promise<Result> {
  const directory = await realpath(await mkdtemp(join(tmpdir(), 'skillwright-test-')));
  try {
    return await callback(directory);
  } finally {
    // Removal fails while another process has the directory open, which must not discard the result.
    await removeRecursively(directory).catch(console.error);
  }
}

export interface RunDirectories {
  workspace: string;
  chatDirectory: string;
}

/**
 * Returns the files in `workspace` that are new or differ from `inputs`, and all those in `chatDirectory`. Beyond
 * `MAX_OUTPUT_FILES`, the deepest are only counted, in `filesOmitted`.
 */
export function collectOutputFiles(
  { workspace, chatDirectory }: RunDirectories,
  inputs: SkillFiles,
): Pick<ComparisonAttempt, 'files' | 'filesOmitted'> {
  const inputsByPath = new Map(inputs.map(({ path, bytes }) => [path, bytes]));
  const [workspaceListing, chatListing] = [listSkillDirectory(workspace), listSkillDirectory(chatDirectory)];
  const entries = [
    ...workspaceListing.files.map((file) => ({ file, path: file.path })),
    ...chatListing.files.map((file) => ({ file, path: `${CHAT_DIRECTORY_ALIAS}/${file.path}` })),
  ].sort((a, b) => a.file.path.split('/').length - b.file.path.split('/').length);
  const outputFiles: OutputFile[] = [];
  let filesOmitted = workspaceListing.failures.length + chatListing.failures.length;
  for (const { file, path } of entries) {
    const bytes = readListedFile(file);
    const inputBytes = inputsByPath.get(path);
    if (inputBytes && bytes.equals(inputBytes)) continue;
    if (outputFiles.length === MAX_OUTPUT_FILES) filesOmitted++;
    else outputFiles.push({ path, size: bytes.length, text: tryDecodeText(bytes) });
  }
  return {
    files: truncateFiles(outputFiles, MAX_OUTPUT_CHARACTERS).sort(compareByPath),
    ...(filesOmitted > 0 && { filesOmitted }),
  };
}

/** Limits the total text to `maxCharacters`. Short files stay complete, and long ones share the remainder equally. */
export function truncateFiles(files: OutputFile[], maxCharacters: number): OutputFile[] {
  let remainingCharacters = maxCharacters;
  return files
    .toSorted((a, b) => (a.text?.length ?? 0) - (b.text?.length ?? 0))
    .map((file, index): OutputFile => {
      const text = file.text?.slice(0, Math.floor(remainingCharacters / (files.length - index)));
      remainingCharacters -= text?.length ?? 0;
      return text === file.text ? file : { ...file, text: text?.toWellFormed(), truncated: true };
    });
}
