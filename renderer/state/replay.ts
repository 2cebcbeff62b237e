import { getRewoundSequences, type StoredEvent } from '../../shared/domain/chat.ts';
import { AppError } from '../../shared/domain/errors.ts';
import { mapMutatedId } from '../../shared/domain/skill-mutation.ts';
import { sendRequest } from '../ipc/client.ts';
import { fetchChatEvents, openChatInWorkspace } from './chats.ts';
import { createWorkspaceStore, onWorkspaceMutation } from './workspace-scope.ts';

/** A turn that loaded the wrong skill or did not load the expected one. */
export interface FlaggedTurn {
  chatId: string;
  /** The `seq` of the user message. */
  seq: number;
  text: string;
  skillId: string;
  shouldTrigger: boolean;
}

/** The flagged turn to replay after its skill is edited. */
const { useActiveStore: useReplay, getStore } = createWorkspaceStore<{ turn?: FlaggedTurn }>(() => ({}));

export { useReplay };

export const setFlaggedTurn = (workspaceId: number, turn: FlaggedTurn): void =>
  getStore(workspaceId).setState({ turn });

export const dismissReplay = (): void => getStore().setState({ turn: undefined });

export function subscribeToReplay(): void {
  onWorkspaceMutation((workspaceId, event) =>
    getStore(workspaceId).setState(({ turn }) => {
      const skillId = turn && mapMutatedId(event, turn.skillId);
      return { turn: turn && skillId ? { ...turn, skillId } : undefined };
    }),
  );
}

/** Returns the `seq` of the message that replaces the message `seq` after all retries and replays. */
export function getLatestAttemptSeq(events: StoredEvent[], seq: number): number {
  return events.reduce(
    (currentSeq, event) => (event.type === 'rewind' && event.to === currentSeq ? event.seq + 1 : currentSeq),
    seq,
  );
}

/**
 * Returns the events that a replay rewinds, and `resendMessage`, which resends the flagged text even if it was
 * edited since.
 */
export async function prepareReplay(workspaceId: number, { chatId, seq }: FlaggedTurn) {
  const events = await fetchChatEvents(chatId);
  const [userEvent, replacedSeq] = [events[seq], getLatestAttemptSeq(events, seq)];
  // Checked here, so that no file is reverted for a message that can't be sent.
  if (userEvent?.type !== 'user' || getRewoundSequences(events).has(replacedSeq))
    throw new AppError('message-unknown');
  const { text, attachments } = userEvent;
  return {
    chatId,
    rewoundEvents: events.slice(replacedSeq),
    resendMessage: async (): Promise<void> => {
      await sendRequest('chats.send', { chatId, text, attachments, replaces: replacedSeq });
      openChatInWorkspace(workspaceId, chatId);
    },
  };
}
