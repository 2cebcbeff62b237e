import { isChatDirectoryPath } from './chat-files.ts';
import type { StoredEvent, ToolCall } from './chat.ts';
import { isRecord } from './json.ts';
import { canUndoFile, getChangesByTurn, type TurnFile } from './turn-changes.ts';

/** The effects of a range of chat events outside `$CHAT_DIR`. */
export interface SideEffects {
  /** The workspace files that tools and commands changed, except those that were reverted. */
  paths: string[];
  /** The started commands whose effects may exceed `paths`, in order. Those effects cannot be reverted. */
  commands: string[];
}

/** Collects the side effects of every agent in `events`. */
export function collectSideEffects(events: StoredEvent[]): SideEffects {
  const calls = new Map<string, ToolCall>();
  const startedCallIds: string[] = [];
  /** By call id: whether `command-changes` events list every effect of the command. */
  const hasKnownEffects = new Map<string, boolean>();
  for (const event of events) {
    if (event.type === 'tool-call') calls.set(event.callId, event);
    if (event.type === 'tool-result' && event.details?.kind === 'command') startedCallIds.push(event.callId);
    if (event.type !== 'command-changes' || hasKnownEffects.get(event.callId) === false) continue;
    const mayOmitWorkspaceFiles =
      event.isIncomplete ||
      (event.omittedCount && !event.files.every(({ path }) => isChatDirectoryPath(path)));
    hasKnownEffects.set(event.callId, event.isIsolated === true && !mayOmitWorkspaceFiles);
  }
  const commands = startedCallIds
    .filter((callId) => !hasKnownEffects.get(callId))
    .map((callId) => {
      const input = calls.get(callId)?.input;
      return isRecord(input) && typeof input.command === 'string' ? input.command : JSON.stringify(input);
    });
  return { paths: [...new Set(listRemainingChanges(events).map(({ path }) => path))], commands };
}

export const hasSideEffects = ({ paths, commands }: SideEffects): boolean =>
  paths.length + commands.length > 0;

/** Lists each turn's changes to the workspace that were not reverted. */
export function listRemainingChanges(events: StoredEvent[]): TurnFile[] {
  return [...getChangesByTurn(events).values()]
    .flatMap(({ files }) => files)
    .filter(({ path, undoStatus }) => !isChatDirectoryPath(path) && undoStatus !== 'undone');
}

/** Returns the `seq` of the user message of each turn that has a change to revert, oldest first. */
export function listUndoableTurns(events: StoredEvent[]): number[] {
  return [...getChangesByTurn(events)]
    .filter(([, { files }]) => files.some(canUndoFile))
    .map(([turn]) => turn);
}
