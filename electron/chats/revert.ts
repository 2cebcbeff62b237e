import { chmodSync, constants, mkdirSync, rmdirSync, symlinkSync, unlinkSync, type Stats } from 'node:fs';
import { copyFile, mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { StoredEvent } from '../../shared/domain/chat.ts';
import { AppError } from '../../shared/domain/errors.ts';
import { getChangesByTurn, hasLostOriginal, listParentPaths } from '../../shared/domain/turn-changes.ts';
import { appendEvent } from '../agent/event-log.ts';
import type { FileChange } from '../agent/tool-support/define-tool.ts';
import { splitAtMissing } from '../agent/tool-support/workspace-files.ts';
import { getUndoCopyDirectory } from '../platform/chat-directories.ts';
import {
  ABSENT_DIGEST,
  computeEntryDigest,
  formatStampDigest,
  isLinkMode,
  isStampDigest,
} from '../platform/file-state.ts';
import {
  computeDigest,
  getRelativeSegments,
  isDirectory,
  isSameStamp,
  tryLstat,
  tryRealPath,
} from '../platform/file-system.ts';
import type { Locations } from '../platform/locations.ts';
import { writeFileAtomically } from '../platform/save-file.ts';
import type { FileChangeRow } from '../store/backups.ts';
import type { Store } from '../store/store.ts';

/** `turn` is the `seq` of the user message that started the turn. */
interface TurnContext {
  store: Store;
  chatId: string;
  turn: number;
}

interface RevertOptions {
  /**
   * Receives a copy of each file that a command changed, before it is replaced or removed. An edit that another
   * program made while the command ran can't be told from the command's own, and this copy preserves it.
   */
  copyDirectory?: string;
  /** Paths with a change whose original is missing, so that reverting their other changes would not restore them. */
  irreversiblePaths?: Set<string>;
  /** Whether the files that commands created stay, since one may be the only copy of a deleted file. */
  keepsCreatedFiles?: boolean;
}

type RevertResult = 'restored' | 'skipped' | 'failed';

/** A sentinel that equals no file's digest, so a change with this `digestAfter` is never reverted. */
const CONFLICT_DIGEST = 'mixed';
/** No stored digest is of a larger file, so such a file is not read. */
const MAX_HASHED_BYTES = 64 * 1024 * 1024;
const PERMISSION_BITS = 0o777;

export function backUpFile(
  { store, chatId, turn }: TurnContext,
  change: FileChange & { isByCommand?: boolean },
): void {
  const previousChange = store.fileChanges.find(chatId, turn, change.path);
  const currentDigest = change.before && computeDigest(change.before);
  const originalDigest = previousChange?.before ? computeDigest(previousChange.before) : undefined;
  // The file was modified externally between two changes of the turn, so reverting would lose that edit.
  const hasConflict =
    previousChange &&
    !isDirectoryPath(change.path) &&
    currentDigest !== undefined &&
    currentDigest !== previousChange.digestAfter &&
    currentDigest !== originalDigest;
  const isTemporary = previousChange?.before === null && change.digestAfter === ABSENT_DIGEST;
  if (isTemporary && !hasConflict) return store.fileChanges.remove(chatId, turn, change.path);
  store.fileChanges.save(chatId, turn, hasConflict ? { ...change, digestAfter: CONFLICT_DIGEST } : change);
}

export function backUpCommandChanges(context: TurnContext, changes: FileChange[]): void {
  context.store.fileChanges.runInTransaction(() => {
    for (const change of changes) backUpFile(context, { ...change, isByCommand: true });
  });
}

/** Reverts a turn, and passes the resulting `put-back` event to `publishEvent`. No run may be in progress. */
export async function undoTurn(
  context: TurnContext,
  workspacePath: string,
  locations: Pick<Locations, 'data'>,
  publishEvent: (event: StoredEvent) => void,
) {
  const { store, chatId, turn } = context;
  const log = store.chats.listEvents(chatId);
  const files = getChangesByTurn(log).get(turn)?.files ?? [];
  const copyDirectory = join(getUndoCopyDirectory(locations, chatId), String(log.length));
  const { restored, skipped, failed } = await revertFileChanges(context, workspacePath, {
    copyDirectory,
    irreversiblePaths: new Set(files.filter((file) => file.irreversibleReason).map(({ path }) => path)),
    keepsCreatedFiles: files.some(hasLostOriginal),
  });
  if (restored.length + skipped.length > 0)
    publishEvent(appendEvent(log, { type: 'put-back', turn, paths: restored, kept: skipped }));
  if (failed.length > 0) throw new AppError('put-back-failed', { paths: failed.join(', ') });
  return {
    restoredPaths: restored,
    skippedPaths: skipped,
    ...(isDirectory(copyDirectory) && { copyDirectory }),
  };
}

/**
 * Reverts the turn's file changes. Paths in `skipped` were modified externally and are unchanged. Paths in
 * `failed` can be retried. A directory is listed only if no change is inside it.
 */
export async function revertFileChanges(
  { store, chatId, turn }: TurnContext,
  workspacePath: string,
  { copyDirectory, irreversiblePaths, keepsCreatedFiles }: RevertOptions = {},
): Promise<Record<RevertResult, string[]>> {
  const pathsByResult: Record<RevertResult, string[]> = { restored: [], skipped: [], failed: [] };
  const changes = store.fileChanges.listPaths(chatId, turn);
  const parentPaths = new Set(changes.flatMap(({ path }) => listParentPaths(path)));
  const createdPaths = changes.filter(({ isCreated }) => isCreated).map(({ path }) => path);
  const originalPaths = changes.filter(({ isCreated }) => !isCreated).map(({ path }) => path);
  // Created entries are removed first, children before parents, since one may occupy the path of an original.
  for (const path of [...createdPaths.toReversed(), ...originalPaths]) {
    await setImmediate();
    const change = store.fileChanges.find(chatId, turn, path);
    if (!change || irreversiblePaths?.has(path)) continue;
    if (keepsCreatedFiles && change.isByCommand && !change.before) continue;
    const result = await revertChange(workspacePath, change, copyDirectory).catch(() => 'failed' as const);
    if (!parentPaths.has(path)) pathsByResult[result].push(path);
    if (result === 'restored') store.fileChanges.remove(chatId, turn, path);
  }
  for (const paths of Object.values(pathsByResult)) paths.sort();
  return pathsByResult;
}

const isDirectoryPath = (path: string): boolean => path.endsWith('/');

async function revertChange(
  workspacePath: string,
  change: FileChangeRow,
  copyDirectory: string | undefined,
): Promise<RevertResult> {
  const { path, before, digestAfter, modeBefore, isByCommand } = change;
  const realPath = join(workspacePath, path.replace(/\/$/, ''));
  if (!isReachableWithoutLinks(workspacePath, realPath)) return 'skipped';
  const stats = tryLstat(realPath);
  if (isDirectoryPath(path)) return revertDirectory(realPath, stats, change);
  if (stats && !stats.isFile() && !(isByCommand && stats.isSymbolicLink())) return 'skipped';

  const digest = await getCurrentDigest(realPath, stats);
  const hasOriginalContents = digest === (before ? computeDigest(before) : ABSENT_DIGEST);
  if (hasOriginalContents && (!stats || modeBefore === null || modeBefore === stats.mode)) return 'restored';
  const currentDigest = stats && isStampDigest(digestAfter) ? formatStampDigest(stats) : digest;
  if (currentDigest !== digestAfter) return 'skipped';
  if (isByCommand && copyDirectory && stats?.isFile() && !hasOriginalContents) {
    const copyPath = join(copyDirectory, path);
    await mkdir(dirname(copyPath), { recursive: true, mode: 0o700 });
    await copyFile(realPath, copyPath, constants.COPYFILE_FICLONE);
  }

  // There is no `await` between this check and the write.
  const latestStats = tryLstat(realPath);
  const isUnchanged = stats && latestStats ? isSameStamp(stats, latestStats) : stats === latestStats;
  if (!isUnchanged || !isReachableWithoutLinks(workspacePath, realPath)) return 'skipped';
  if (stats && (!before || stats.isSymbolicLink() || isLinkMode(modeBefore))) unlinkSync(realPath);
  if (before && isLinkMode(modeBefore)) symlinkSync(before, realPath);
  else if (before)
    writeFileAtomically(realPath, before, modeBefore === null ? undefined : modeBefore & PERMISSION_BITS);
  return 'restored';
}

async function getCurrentDigest(realPath: string, stats: Stats | undefined): Promise<string | undefined> {
  if (!stats) return ABSENT_DIGEST;
  return stats.size > MAX_HASHED_BYTES ? undefined : computeEntryDigest(realPath, stats);
}

/** Whether the existing ancestors of `realPath` are directories in the workspace, none of which is a link. */
function isReachableWithoutLinks(workspacePath: string, realPath: string): boolean {
  const { existingPrefix } = splitAtMissing(dirname(realPath));
  return (
    getRelativeSegments(workspacePath, existingPrefix) !== undefined &&
    tryRealPath(existingPrefix) === existingPrefix &&
    isDirectory(existingPrefix)
  );
}

function revertDirectory(
  realPath: string,
  stats: Stats | undefined,
  { before, modeBefore }: FileChangeRow,
): RevertResult {
  if (stats && !stats.isDirectory()) return 'skipped';
  if (before && !stats) {
    mkdirSync(realPath, { recursive: true });
    // The owner needs write permission for the files that are restored next.
    if (modeBefore !== null) chmodSync(realPath, (modeBefore & PERMISSION_BITS) | 0o700);
  }
  if (before || !stats) return 'restored';
  try {
    rmdirSync(realPath);
    return 'restored';
  } catch {
    return 'skipped';
  }
}
