import { ScrollText, TriangleAlert } from 'lucide-react';
import { useCallback, useEffect, useReducer, useState } from 'react';
import { useTranslation } from 'react-i18next';
import { INSTRUCTIONS_FILE } from '../../../shared/domain/workspaces.ts';
import { useMessageFormatter } from '../../i18n/i18n.ts';
import { sendRequest } from '../../ipc/client.ts';
import { useActiveChat, useChats } from '../../state/chats.ts';
import { Button } from '../../ui/Button.tsx';
import { Notice } from '../../ui/Feedback.tsx';
import { Switch } from '../../ui/Field.tsx';
import { Markdown } from '../../ui/markdown/Markdown.tsx';
import { reportRejection } from '../../ui/toasts.ts';
import { useAsyncValue } from '../../ui/useAsyncValue.ts';
import { FileViewerDialog } from './FileViewerDialog.tsx';
import styles from './composer.module.css';

/** Shows whether the workspace's AGENTS.md is included in the instructions, or why it can't be loaded. */
export function InstructionsSwitch({ workspaceId }: { workspaceId: number }) {
  const { t } = useTranslation();
  const formatMessage = useMessageFormatter();
  const chat = useActiveChat();
  // A short run can end before the renderer observes `chat.running`.
  const lastRunEndIndex = useChats(({ events }) => events?.findLastIndex(({ type }) => type === 'run-end'));
  const [isViewerOpen, setIsViewerOpen] = useState(false);
  const [revision, reloadInstructions] = useReducer((count: number) => count + 1, 0);
  // Reload whenever another program or an agent run may have modified the file.
  const { value: instructions } = useAsyncValue(
    useCallback(() => sendRequest('instructions.get', { workspaceId }), [workspaceId]),
    `${revision} ${isViewerOpen} ${chat?.id} ${chat?.running} ${lastRunEndIndex}`,
  );

  useEffect(() => {
    const handleFocus = () => reloadInstructions();
    window.addEventListener('focus', handleFocus);
    return () => window.removeEventListener('focus', handleFocus);
  }, []);

  if (!instructions) return null;
  const { enabled: isEnabled, text, problem } = instructions;

  return (
    <div className={`${styles.instructions} row`}>
      <Button
        variant="quiet"
        className={problem && isEnabled ? styles.loadFailed : ''}
        icon={problem ? TriangleAlert : ScrollText}
        title={problem ? formatMessage(problem) : t('composer.readInstructions')}
        onClick={() => setIsViewerOpen(true)}
      >
        {problem ? t('composer.instructionsUnused') : INSTRUCTIONS_FILE}
      </Button>
      <Switch
        label={t('composer.useInstructions')}
        checked={isEnabled}
        isInactive={!!problem}
        onChange={(enabled) =>
          reportRejection(
            sendRequest('instructions.setEnabled', { workspaceId, enabled }).then(() => reloadInstructions()),
          )
        }
      />
      {isViewerOpen && (
        <FileViewerDialog
          title={INSTRUCTIONS_FILE}
          hint={t(isEnabled && !problem ? 'composer.instructionsEnabled' : 'composer.instructionsDisabled')}
          onClose={() => setIsViewerOpen(false)}
        >
          {problem ? <Notice variant="warning">{formatMessage(problem)}</Notice> : <Markdown text={text} />}
        </FileViewerDialog>
      )}
    </div>
  );
}
