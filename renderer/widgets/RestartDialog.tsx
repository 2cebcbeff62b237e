import { useTranslation } from 'react-i18next';
import type { StoredEvent } from '../../shared/domain/chat.ts';
import {
  collectSideEffects,
  hasSideEffects,
  listRemainingChanges,
  listUndoableTurns,
} from '../../shared/domain/side-effects.ts';
import { canUndoFile, type TurnFile } from '../../shared/domain/turn-changes.ts';
import { sendRequest } from '../ipc/client.ts';
import { focusComposer, useChats } from '../state/chats.ts';
import { FormDialog, showDialog } from '../ui/Dialog.tsx';
import { EscapedText } from '../ui/EscapedText.tsx';
import { showPersistentToast, showRevealToast } from '../ui/toasts.ts';
import styles from './restart-dialog.module.css';

/** Calls `confirmRestart` for the active chat's message `seq`. `resendMessage` targets whichever chat is active. */
export async function restartFromMessage(seq: number, resendMessage: () => Promise<void>): Promise<void> {
  const { activeId: chatId, events = [] } = useChats.getState();
  // A keyboard shortcut can open another chat behind the dialog.
  const canSend = () => useChats.getState().activeId === chatId;
  if (chatId) await confirmRestart({ chatId, rewoundEvents: events.slice(seq), resendMessage, canSend });
}

interface RestartRequest {
  chatId: string;
  /** The events from the replaced message to the end of the log. */
  rewoundEvents: StoredEvent[];
  resendMessage: () => Promise<void>;
  /** If it returns false when the dialog is confirmed, nothing is reverted or sent. */
  canSend?: () => boolean;
}

/**
 * Calls `resendMessage`, which replaces a message. If there were side effects since that message, a
 * dialog lists them first and offers to revert the files.
 */
export async function confirmRestart({
  chatId,
  rewoundEvents,
  resendMessage,
  canSend,
}: RestartRequest): Promise<void> {
  const sideEffects = collectSideEffects(rewoundEvents);
  if (!hasSideEffects(sideEffects)) return resendMessage();

  let isSent = false;
  const restartTurn = async (shouldRevertFiles: boolean): Promise<void> => {
    if (canSend?.() === false) return;
    if (shouldRevertFiles) await revertTurns(chatId, rewoundEvents);
    await resendMessage();
    isSent = true;
  };
  showDialog((closeDialog) => (
    <RestartDialog
      files={listRemainingChanges(rewoundEvents)}
      commands={sideEffects.commands}
      onRestart={restartTurn}
      onClose={() => {
        closeDialog();
        // The button that opened the dialog no longer exists.
        if (isSent) requestAnimationFrame(focusComposer);
      }}
    />
  ));
}

/** Undoes the changes of one turn, and resolves to the paths that were skipped because they had changed since. */
export async function undoTurn(chatId: string, turn: number): Promise<string[]> {
  const { skippedPaths, copyDirectory } = await sendRequest('chats.revertFileChanges', { chatId, turn });
  if (copyDirectory)
    showRevealToast({ code: 'undo-copies-saved' }, () =>
      sendRequest('chatFiles.revealUndoCopies', { chatId }),
    );
  return skippedPaths;
}

/** Reverts in reverse order, because a turn is reverted only if its files still match that turn's output. */
async function revertTurns(chatId: string, events: StoredEvent[]): Promise<void> {
  const skippedPaths = new Set<string>();
  for (const turn of listUndoableTurns(events).toReversed()) {
    for (const path of await undoTurn(chatId, turn)) skippedPaths.add(path);
  }
  if (skippedPaths.size > 0)
    showPersistentToast({ code: 'put-back-skipped', params: { paths: [...skippedPaths].join(', ') } });
}

interface RestartDialogProps {
  files: TurnFile[];
  commands: string[];
  onRestart: (shouldRevertFiles: boolean) => Promise<void>;
  onClose: () => void;
}

function RestartDialog({ files, commands, onRestart, onClose }: RestartDialogProps) {
  const { t } = useTranslation();
  const listPaths = (canUndo: boolean) => [
    ...new Set(files.filter((file) => canUndoFile(file) === canUndo).map(({ path }) => path)),
  ];
  const [paths, irreversiblePaths] = [listPaths(true), listPaths(false)];
  const actions =
    paths.length > 0
      ? [
          { label: t('restart.restartWithoutRevert'), run: () => onRestart(false) },
          { label: t('restart.revert'), run: () => onRestart(true) },
        ]
      : [{ label: t('restart.confirm'), run: () => onRestart(false) }];
  return (
    <FormDialog title={t('restart.title')} actions={actions} canSubmit onClose={onClose}>
      <p className="muted">{t('restart.hint')}</p>
      <SideEffectList label={t('cards.changedFileCount', { count: paths.length })} items={paths} />
      <SideEffectList
        label={t('restart.irreversibleFiles', { count: irreversiblePaths.length })}
        items={irreversiblePaths}
      />
      <SideEffectList label={t('restart.commands', { count: commands.length })} items={commands} />
    </FormDialog>
  );
}

function SideEffectList({ label, items }: { label: string; items: string[] }) {
  if (items.length === 0) return null;
  return (
    <section className={styles.sideEffects} aria-label={label}>
      <h3>{label}</h3>
      <ul className="selectable">
        {items.map((item, index) => (
          <li key={index}>
            <EscapedText text={item} />
          </li>
        ))}
      </ul>
    </section>
  );
}
