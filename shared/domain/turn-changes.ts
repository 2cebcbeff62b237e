import type { Diff } from './approvals.ts';
import { isChatDirectoryPath, type ChangedFile } from './chat-files.ts';
import type { StoredEvent } from './chat.ts';

/** The net change that one turn made to one file. */
export interface TurnFile extends Omit<ChangedFile, 'size'> {
  /** In bytes. Absent if `write` or `edit` made the last change. */
  size?: number;
  /** The changes of `write` and `edit`, in order. A command's change has no diff. */
  diffs: Diff[];
  isChangedByCommand: boolean;
  /** `skipped`: Undo left the file as it was, because it had changed since. */
  undoStatus?: 'undone' | 'skipped';
}

export interface TurnChanges {
  /** In the order of their first change. A file that the turn created and then deleted is omitted. */
  files: TurnFile[];
  /** The number of further changes that commands made, which no event lists. */
  omittedCount: number;
  /** A scan reached its limit or failed, so more files may have changed. */
  isIncomplete: boolean;
}

interface TurnState extends Omit<TurnChanges, 'files'> {
  filesByPath: Map<string, TurnFile>;
  /** The ancestors of every path that the turn changed, each with a trailing `/`. */
  parentPaths: Set<string>;
}

/**
 * Maps the `seq` of each turn's user message to its changes, oldest turn first. A turn includes its sub-agents and
 * resumed runs, and a turn without changes has no entry. Events before the first user message have the key -1.
 */
export function getChangesByTurn(events: StoredEvent[]): Map<number, TurnChanges> {
  const states = new Map<number, TurnState>();
  let turn = -1;
  for (const event of events) {
    if (event.type === 'user' && !event.agent) turn = event.seq;
    if (event.type === 'put-back') applyUndo(states.get(event.turn), event);
    if (event.type !== 'command-changes' && !(event.type === 'file' && event.diff)) continue;
    const state = states.get(turn) ?? createTurnState();
    states.set(turn, state);
    if (event.type === 'command-changes') {
      for (const file of event.files) applyChange(state, { ...file, diffs: [], isChangedByCommand: true });
      state.omittedCount += event.omittedCount ?? 0;
      state.isIncomplete ||= event.isIncomplete === true;
    } else if (event.diff) {
      // An event that was stored without `created` has only its hunk header to tell.
      const isCreated = event.created ?? /^@@ -[01],0 /.test(event.diff.text);
      const change = isCreated ? 'created' : 'modified';
      applyChange(state, { path: event.path, change, diffs: [event.diff], isChangedByCommand: false });
    }
  }

  const changesByTurn = new Map<number, TurnChanges>();
  for (const [seq, { filesByPath, parentPaths, omittedCount, isIncomplete }] of states) {
    // A directory that is no longer empty is represented by its files.
    const files = [...filesByPath.values()].filter(
      ({ path, irreversibleReason }) => irreversibleReason === 'dependency' || !parentPaths.has(path),
    );
    if (files.some(hasLostOriginal))
      for (const file of files)
        if (file.change === 'created' && file.isChangedByCommand && canUndoFile(file))
          file.irreversibleReason = 'only-copy';
    if (files.length + omittedCount > 0 || isIncomplete)
      changesByTurn.set(seq, { files, omittedCount, isIncomplete });
  }
  return changesByTurn;
}

/** Whether Undo would try to revert `file`. It never changes `$CHAT_DIR`. */
export const canUndoFile = ({ path, irreversibleReason, undoStatus }: TurnFile): boolean =>
  !isChatDirectoryPath(path) && !irreversibleReason && undoStatus !== 'undone';

/** Whether `file` was deleted for good, as by `mv` or `gzip` on a large file. Dependencies can be installed again. */
export const hasLostOriginal = ({ path, change, kind, irreversibleReason }: TurnFile): boolean =>
  change === 'deleted' && irreversibleReason !== undefined && (!kind || `/${path}`.endsWith('/.git/'));

/** Returns the ancestors of `path`, each with a trailing `/`. */
export function listParentPaths(path: string): string[] {
  return Array.from(path.matchAll(/\/(?!$)/g), ({ index }) => path.slice(0, index + 1));
}

function createTurnState(): TurnState {
  return { filesByPath: new Map(), parentPaths: new Set(), omittedCount: 0, isIncomplete: false };
}

function applyChange({ filesByPath, parentPaths }: TurnState, file: TurnFile): void {
  for (const parentPath of listParentPaths(file.path)) parentPaths.add(parentPath);
  const previousFile = filesByPath.get(file.path);
  if (!previousFile || previousFile.undoStatus === 'undone') return void filesByPath.set(file.path, file);
  const isCreated = previousFile.change === 'created';
  if (isCreated && file.change === 'deleted') return void filesByPath.delete(file.path);
  const irreversibleReason = previousFile.irreversibleReason ?? file.irreversibleReason;
  filesByPath.set(file.path, {
    ...file,
    change: isCreated ? 'created' : file.change === 'deleted' ? 'deleted' : 'modified',
    diffs: [...previousFile.diffs, ...file.diffs],
    isChangedByCommand: previousFile.isChangedByCommand || file.isChangedByCommand,
    ...(irreversibleReason && { irreversibleReason }),
  });
}

function applyUndo(state: TurnState | undefined, { paths, kept = [] }: { paths: string[]; kept?: string[] }) {
  for (const [undoStatus, affectedPaths] of [
    ['skipped', kept],
    ['undone', paths],
  ] as const) {
    for (const path of affectedPaths) {
      const file = state?.filesByPath.get(path);
      if (file) file.undoStatus = undoStatus;
    }
  }
}
