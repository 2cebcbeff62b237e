import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { AppError } from '../../shared/domain/errors.ts';
import { INSTRUCTIONS_FILE, type Instructions, type Workspace } from '../../shared/domain/workspaces.ts';
import { isSecretPath } from '../platform/secrets/paths.ts';
import {
  getErrorCode,
  listDirectory,
  tryRealPath,
  getRelativeSegments,
  tryLstat,
} from '../platform/file-system.ts';
import type { Store } from '../store/store.ts';
import { decodeText } from '../platform/text.ts';

/** The limit is low because the text is sent with every request. */
const MAX_INSTRUCTIONS_KB = 32;

/** Reads the `AGENTS.md` in `directory`, a workspace's real path. Returns `undefined` if it is missing or blank. */
export function readWorkspaceInstructions(directory: string): Instructions | undefined {
  // A directory listing makes the lookup case-sensitive on every file system.
  const names = listDirectory(directory).entries.map(({ name }) => name);
  if (!names.includes(INSTRUCTIONS_FILE)) {
    const name = names.find((entryName) => entryName.toLowerCase() === INSTRUCTIONS_FILE.toLowerCase());
    return name ? { problem: { code: 'instructions-misnamed', params: { name } } } : undefined;
  }
  try {
    const text = decodeText(readFileSync(resolveInstructionsPath(directory)));
    return text.trim() ? { text } : undefined;
  } catch (error) {
    if (error instanceof AppError) return { problem: error.reason };
    return { problem: { code: 'instructions-unreadable', params: { detail: getErrorCode(error) } } };
  }
}

/** Returns the instructions for an agent run, or `undefined` if they are disabled for the workspace. */
export function getEnabledInstructions(
  store: Store,
  { id, path }: Pick<Workspace, 'id' | 'path'>,
): Instructions | undefined {
  return store.instructions.isEnabled(id) ? readWorkspaceInstructions(path) : undefined;
}

function resolveInstructionsPath(directory: string): string {
  const path = tryRealPath(join(directory, INSTRUCTIONS_FILE));
  if (!path) throw new AppError('instructions-not-a-file');
  const segments = getRelativeSegments(directory, path);
  if (!segments) throw new AppError('instructions-outside');
  if (isSecretPath(segments.join('/')) || segments.includes('.git'))
    throw new AppError('instructions-secret');
  const stats = tryLstat(path);
  if (!stats?.isFile()) throw new AppError('instructions-not-a-file');
  const sizeKb = Math.ceil(stats.size / 1024);
  if (sizeKb > MAX_INSTRUCTIONS_KB)
    throw new AppError('instructions-too-large', { size: sizeKb, limit: MAX_INSTRUCTIONS_KB });
  return path;
}
