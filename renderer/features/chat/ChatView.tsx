import { Popover } from '@base-ui/react/popover';
import { Download, MessagesSquare, PanelRight } from 'lucide-react';
import { useEffect, useMemo, useState, useSyncExternalStore, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { getDraftKey } from '../../../shared/domain/chat.ts';
import { useApp, useWorkspace } from '../../state/app.ts';
import { exportChat, focusComposer, getChatTitle, useActiveChat, useChats } from '../../state/chats.ts';
import { getWorkspaceSkillCounts, useBudgetUsage, useLibrary } from '../../state/library.ts';
import { IconButton } from '../../ui/Button.tsx';
import { EmptyState } from '../../ui/Feedback.tsx';
import { SkillFromChatButton } from '../../widgets/AgentAuthoring.tsx';
import { SamplePrompts } from '../../widgets/SampleWorkspace.tsx';
import { AttachmentDropZone } from './Attachments.tsx';
import { ChatFilesContext, useChatFilesValue } from './chat-files-context.ts';
import { ChatPanel } from './ChatPanel.tsx';
import { Composer } from './Composer.tsx';
import { InstructionsSwitch } from './InstructionsSwitch.tsx';
import { createRowBuilder } from './transcript-rows.ts';
import { Transcript } from './Transcript.tsx';
import styles from './chat.module.css';

/** In a narrower window, the side panel is a popover, so that it takes no width from the transcript. */
const WIDE_WINDOW_QUERY = '(width >= 1100px)';

const isWindowWide = () => matchMedia(WIDE_WINDOW_QUERY).matches;

function subscribeToWindowWidth(onChange: () => void): () => void {
  const query = matchMedia(WIDE_WINDOW_QUERY);
  query.addEventListener('change', onChange);
  return () => query.removeEventListener('change', onChange);
}

/** `onboarding` replaces the start prompt of an empty chat until the setup steps are complete. */
export function ChatView({ onboarding }: { onboarding: ReactNode }) {
  const { t } = useTranslation();
  const chat = useActiveChat();
  const activeId = useChats((state) => state.activeId);
  const events = useChats((state) => state.events);
  const [buildRows] = useState(createRowBuilder);
  const rows = useMemo(() => buildRows(events ?? []), [buildRows, events]);
  const [isPanelOpen, setIsPanelOpen] = useState(true);
  const [showsDetails, setShowsDetails] = useState(false);
  const isWide = useSyncExternalStore(subscribeToWindowWidth, isWindowWide);
  const isRunning = chat?.running ?? false;
  const lastEvent = events?.at(-1);
  const activity = lastEvent?.type === 'activity' ? lastEvent.activity : undefined;
  const { id: workspaceId, path: workspacePath = '' } = useWorkspace() ?? {};
  const chatFiles = useChatFilesValue(activeId ?? '', workspacePath, events ?? []);
  const activeDraftKey = getDraftKey(workspaceId, activeId);
  const needsOnboarding = useNeedsOnboarding();
  const isEmpty = rows.length === 0 && events !== undefined;
  const panel = activeId && workspaceId !== undefined && (
    <ChatPanel
      key={activeId}
      workspaceId={workspaceId}
      chatId={activeId}
      events={events ?? []}
      showsDetails={showsDetails}
      onToggleDetails={() => setShowsDetails(!showsDetails)}
    />
  );

  return (
    <ChatFilesContext value={chatFiles}>
      <div className={styles.chat}>
        <AttachmentDropZone draftKey={activeDraftKey} className="pane">
          <header className="bar">
            <h1 className="grow truncate">{getChatTitle(chat)}</h1>
            {workspaceId !== undefined && <InstructionsSwitch workspaceId={workspaceId} />}
            {activeId && workspaceId !== undefined && (
              <SkillFromChatButton workspaceId={workspaceId} chatId={activeId} />
            )}
            {activeId && (
              <IconButton label={t('composer.export')} icon={Download} onClick={() => exportChat(activeId)} />
            )}
            {panel && !isWide && <PanelPopover label={t('chat.panel')}>{panel}</PanelPopover>}
            {panel && isWide && (
              <IconButton
                label={t('chat.panel')}
                icon={PanelRight}
                aria-pressed={isPanelOpen}
                onClick={() => setIsPanelOpen(!isPanelOpen)}
              />
            )}
          </header>
          {rows.length > 0 && (
            <Transcript key={activeId} rows={rows} isRunning={isRunning} activity={activity} />
          )}
          {rows.length === 0 &&
            (isEmpty ? (
              <EmptyChat needsOnboarding={needsOnboarding} onboarding={onboarding} />
            ) : (
              <div className="grow" />
            ))}
          <Composer
            draftKey={activeDraftKey}
            isRunning={isRunning}
            showsModelPicker={!(isEmpty && needsOnboarding)}
          />
        </AttachmentDropZone>
        {isWide && isPanelOpen && panel}
      </div>
    </ChatFilesContext>
  );
}

function PanelPopover({ label, children }: { label: string; children: ReactNode }) {
  return (
    <Popover.Root>
      <Popover.Trigger render={<IconButton label={label} icon={PanelRight} />} />
      <Popover.Portal>
        <Popover.Positioner className="popup-layer" align="end" sideOffset={4}>
          <Popover.Popup className={`popup ${styles.panelPopover}`} aria-label={label}>
            {children}
          </Popover.Popup>
        </Popover.Positioner>
      </Popover.Portal>
    </Popover.Root>
  );
}

function useNeedsOnboarding(): boolean {
  const library = useLibrary((state) => state.library);
  const hasModel = useApp((state) => state.settings.model !== null);
  const hasChats = useChats((state) => state.chats.length > 0);
  const { skillCount, enabledCount } = useMemo(() => getWorkspaceSkillCounts(library), [library]);
  return !hasModel || (!hasChats && skillCount > 0 && enabledCount === 0);
}

function EmptyChat({ needsOnboarding, onboarding }: { needsOnboarding: boolean; onboarding: ReactNode }) {
  useEffect(() => {
    // Completing the last onboarding step unmounts the focused button.
    if (!needsOnboarding && document.activeElement === document.body) focusComposer();
  }, [needsOnboarding]);

  return needsOnboarding ? onboarding : <StartPrompt />;
}

function StartPrompt() {
  const { t } = useTranslation();
  const { skillCount: count = 0, overflow } = useBudgetUsage() ?? {};
  const hint = overflow ? t('routing.startHint', { total: count }) : t('chat.startHint', { count });
  return (
    <EmptyState icon={MessagesSquare} title={t('chat.start')} hint={count ? hint : undefined}>
      <SamplePrompts />
    </EmptyState>
  );
}
