import { t } from 'i18next';
import { flushSync } from 'react-dom';
import type { Command } from '../../shared/domain/commands.ts';
import { showNewSkillDialog } from '../features/library/NewSkillDialog.tsx';
import { startImport } from '../features/sources/ImportDialog.tsx';
import { sendRequest } from '../ipc/client.ts';
import {
  openWorkspace,
  openSampleWorkspace,
  revealInFileManager,
  getActiveWorkspaceId,
  showView,
  showNeedsWorkspaceToast,
} from '../state/app.ts';
import { openChat } from '../state/chats.ts';
import { setShowsProblems } from '../state/library.ts';
import { showDialog } from '../ui/Dialog.tsx';
import { reportRejection } from '../ui/toasts.ts';
import type { RunCommand } from './CommandPalette.tsx';

async function openPalette(runCommand: RunCommand): Promise<void> {
  const { CommandPalette } = await import('./CommandPalette.tsx');
  showDialog((onClose) => <CommandPalette runCommand={runCommand} onClose={onClose} />);
}

const findSearchInput = () => document.querySelector<HTMLInputElement>('[data-find]');

/** The editor handles the `beforeinput` event. A plain text field does not, so `execCommand` runs instead. */
function runEditHistoryCommand(command: 'undo' | 'redo', inputType: string): void {
  const event = new InputEvent('beforeinput', { inputType, bubbles: true, cancelable: true });
  // oxlint-disable-next-line typescript/no-deprecated -- No other API accesses a text field's undo stack.
  if (document.activeElement?.dispatchEvent(event)) document.execCommand(command);
}

const requireWorkspace = (action: (workspaceId: number) => void) => () => {
  const workspaceId = getActiveWorkspaceId();
  if (workspaceId === undefined) showNeedsWorkspaceToast(t('desktop.needsWorkspace'));
  else action(workspaceId);
};

/** Opening a second dialog would replace the current one and discard its input. */
const skipIfDialogOpen = (action: () => void) => () => {
  if (!document.querySelector('.dialog:not([data-command-palette])')) action();
};

export const commandHandlers: Record<Command, () => void> = {
  palette: skipIfDialogOpen(() => reportRejection(openPalette((command) => commandHandlers[command]()))),
  'new-skill': skipIfDialogOpen(requireWorkspace(showNewSkillDialog)),
  'open-workspace': () => openWorkspace(),
  'open-sample': openSampleWorkspace,
  'reveal-workspace': requireWorkspace(revealInFileManager),
  'show-problems': requireWorkspace(() => {
    setShowsProblems(true);
    showView('skills');
  }),
  'toggle-theme'() {
    const isDark = matchMedia('(prefers-color-scheme: dark)').matches;
    reportRejection(sendRequest('settings.update', { theme: isDark ? 'light' : 'dark' }));
  },
  'new-chat': () => openChat(undefined),
  import: () => startImport(),
  'show-chats': () => showView('chats'),
  'show-skills': () => showView('skills'),
  'show-settings': () => showView('settings'),
  undo: () => runEditHistoryCommand('undo', 'historyUndo'),
  redo: () => runEditHistoryCommand('redo', 'historyRedo'),
  find() {
    if (!findSearchInput()) flushSync(() => showView('skills'));
    findSearchInput()?.focus();
    findSearchInput()?.select();
  },
};
