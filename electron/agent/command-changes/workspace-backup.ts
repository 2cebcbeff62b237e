// Stores what Undo and a skill's history need after a command has changed the workspace.
import { setImmediate } from 'node:timers/promises';
import type { IrreversibleReason } from '../../../shared/domain/chat-files.ts';
import type { PreviousFile } from '../../library/snapshot.ts';
import { ABSENT_DIGEST, computeEntryDigest, formatStampDigest } from '../../platform/file-state.ts';
import { computeDigest, getRelativeSegments, isSameStamp } from '../../platform/file-system.ts';
import { SKILL_FILE } from '../../skills/skill-files.ts';
import type { FileChange, ToolContext } from '../tool-support/define-tool.ts';
import { findContainingSkill } from '../tool-support/file-changes.ts';
import type { BaselineChange, DirectoryBaseline } from './directory-baseline.ts';
import { getEntryPath, type EntryChange, type SnapshotEntry } from './directory-snapshot.ts';
import type { CacheLimits } from './originals-cache.ts';

/** One transaction stores up to this much, so that it blocks the thread only briefly. */
const BATCH_LIMITS = { count: 200, bytes: 2 * 1024 * 1024 };

export interface BackupLimits extends CacheLimits {
  /** The number of one command's changes that can be undone. */
  maxChangeCount: number;
}

export interface BackupContext extends Pick<
  ToolContext,
  'workspace' | 'skills' | 'recordVersion' | 'prefetchVersion' | 'waitUntilWritable'
> {
  /** Stores the originals of files that a command has changed, in one transaction. */
  backUpCommandChanges: (changes: FileChange[]) => void;
}

export interface DetectedChange extends BaselineChange {
  irreversibleReason?: IrreversibleReason;
}

export type WorkspaceBackup = ReturnType<typeof createWorkspaceBackup>;

export function createWorkspaceBackup(
  context: BackupContext,
  limits: BackupLimits,
  baseline: DirectoryBaseline,
) {
  const { workspace } = context;
  /** The entry that each stored change resulted in. A further change from that state needs no original. */
  const storedEntries = new Map<string, SnapshotEntry>();

  /** Returns the record that reverts `change`, or why there is none, or undefined if only timestamps changed. */
  async function prepareRecord(
    { path, before, after }: EntryChange,
    shouldHash: boolean,
  ): Promise<FileChange | IrreversibleReason | undefined> {
    const kinds = [before?.kind, after?.kind];
    if (kinds.includes('dependency')) return 'dependency';
    if (kinds.includes('special')) return 'unreadable';
    if (kinds.includes('directory'))
      return before
        ? { path, before: Buffer.alloc(0), modeBefore: before.mode, digestAfter: ABSENT_DIGEST }
        : { path, digestAfter: '' };

    const original = before && (await baseline.readOriginal(path, before));
    const storedEntry = storedEntries.get(path);
    if (before && !original && !(storedEntry && isSameStamp(storedEntry, before)))
      return before.size > limits.maxFileBytes ? 'too-large' : 'over-budget';
    let digestAfter = ABSENT_DIGEST;
    if (after) {
      const isHashed = shouldHash && after.size <= limits.maxFileBytes;
      const digest = isHashed ? await computeEntryDigest(getEntryPath(workspace, path), after) : undefined;
      digestAfter = digest ?? formatStampDigest(after);
    }
    const isSameMode = before?.mode === after?.mode;
    if (original && isSameMode && digestAfter === computeDigest(original)) return undefined;
    const needsMode = !isSameMode || before?.kind === 'link';
    return { path, before: original, digestAfter, modeBefore: needsMode ? before?.mode : undefined };
  }

  async function storeRecords(batch: [DetectedChange, FileChange][]): Promise<void> {
    if (batch.length === 0) return;
    try {
      // After Stop it rejects instead of waiting, and the write is still attempted.
      await context.waitUntilWritable?.().catch(() => {});
      context.backUpCommandChanges(batch.map(([, record]) => record));
      for (const [{ path, after }] of batch) if (after) storedEntries.set(path, after);
    } catch (error) {
      console.error(error);
      for (const [change] of batch) change.irreversibleReason = 'unreadable';
    }
    await setImmediate();
  }

  /** Stores the originals, and sets `irreversibleReason` where it can't. Omits files whose contents are unchanged. */
  async function storeOriginals(changes: DetectedChange[]): Promise<DetectedChange[]> {
    const effectiveChanges: DetectedChange[] = [];
    let batch: [DetectedChange, FileChange][] = [];
    let [batchBytes, hashedBytes, storedCount] = [0, 0, 0];
    for (const change of changes) {
      const record =
        change.irreversibleReason ??
        (storedCount < limits.maxChangeCount
          ? await prepareRecord(change, hashedBytes < limits.maxTotalBytes)
          : 'over-budget');
      hashedBytes += Math.min(change.after?.size ?? 0, limits.maxFileBytes);
      if (record === undefined) continue;
      effectiveChanges.push(change);
      if (typeof record === 'string') {
        change.irreversibleReason = record;
        continue;
      }
      storedCount++;
      batch.push([change, record]);
      batchBytes += record.before?.length ?? 0;
      if (batch.length < BATCH_LIMITS.count && batchBytes < BATCH_LIMITS.bytes) continue;
      await storeRecords(batch);
      [batch, batchBytes] = [[], 0];
    }
    await storeRecords(batch);
    return effectiveChanges;
  }

  /** Groups the changes to regular files by the directory of the skill that contains them. */
  function groupBySkill(changes: BaselineChange[]) {
    const changesBySkill = new Map<string, EntryChange[]>();
    for (const change of changes) {
      const { path, before, after, mayBeInSkill } = change;
      if (before?.kind !== 'file' && after?.kind !== 'file') continue;
      const skill = mayBeInSkill && findContainingSkill(getEntryPath(workspace, path), context);
      if (!skill) continue;
      const skillChanges = changesBySkill.get(skill.directory) ?? [];
      changesBySkill.set(skill.directory, skillChanges);
      skillChanges.push(change);
    }
    return changesBySkill;
  }

  /** Records the state before `changes`, which is rebuilt from the cache, and then the current state. */
  async function recordSkillVersions(directory: string, changes: EntryChange[]): Promise<void> {
    const previousFiles = new Map<string, PreviousFile>();
    for (const { path, before } of changes) {
      const skillPath = getRelativeSegments(directory, getEntryPath(workspace, path))?.join('/');
      if (!skillPath) continue;
      const bytes = before && (await baseline.readOriginal(path, before));
      if (before?.kind === 'file')
        previousFiles.set(skillPath, bytes ? { bytes: Buffer.from(bytes), mode: before.mode } : 'unknown');
      else previousFiles.set(skillPath, 'absent');
    }
    await context.prefetchVersion?.(directory);
    if (previousFiles.get(SKILL_FILE) !== 'absent')
      context.recordVersion(directory, 'outside', previousFiles);
    context.recordVersion(directory, 'agent');
  }

  return {
    /** Returns the changes that affected more than timestamps. */
    async recordChanges(changes: DetectedChange[]): Promise<DetectedChange[]> {
      const effectiveChanges = await storeOriginals(changes);
      for (const [directory, skillChanges] of groupBySkill(effectiveChanges)) {
        // The command has run, so a failure here must not hide its changes.
        await recordSkillVersions(directory, skillChanges).catch(console.error);
        await setImmediate();
      }
      return effectiveChanges;
    },
  };
}
