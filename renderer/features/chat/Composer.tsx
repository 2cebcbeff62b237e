import { Menu as Base } from '@base-ui/react/menu';
import { Check, ChevronDown, Eye, FilePen, ShieldQuestionMark, ArrowUp, Square } from 'lucide-react';
import { useMemo } from 'react';
import { useTranslation } from 'react-i18next';
import { useShallow } from 'zustand/react/shallow';
import { CHAT_MODES } from '../../../shared/domain/approvals.ts';
import { getModelRemovedError, getRecordedModelId } from '../../../shared/domain/models.ts';
import { useMessageFormatter } from '../../i18n/i18n.ts';
import { useApp, useWorkspaceId } from '../../state/app.ts';
import { useMessageDraft } from '../../state/drafts.ts';
import {
  useChats,
  setChatMode,
  setChatModel,
  useChatModel,
  useChatMode,
  stopRun,
  useActiveChat,
} from '../../state/chats.ts';
import {
  ModelSelectionContext,
  useModelSelection,
  type ModelSelection,
} from '../../state/model-selection.ts';
import { Button, IconButton } from '../../ui/Button.tsx';
import { ignoreRepeatedEscape } from '../../ui/events.ts';
import { Notice } from '../../ui/Feedback.tsx';
import { Menu } from '../../ui/Menu.tsx';
import { ModelPicker } from '../../widgets/ModelPicker.tsx';
import { MessageBox } from './MessageBox.tsx';
import { getContextUsage } from './token-usage.ts';
import { useChatWarmup } from './useChatWarmup.ts';
import chatStyles from './chat.module.css';
import styles from './composer.module.css';

const MODE_ICONS = { 'read-only': Eye, ask: ShieldQuestionMark, 'accept-edits': FilePen };

interface ComposerProps {
  draftKey: string;
  isRunning: boolean;
  /** False during onboarding, which has its own model picker. */
  showsModelPicker: boolean;
}

/** Makes the model picker, and the dialogs that it opens, act on this chat's model. */
export function Composer(props: ComposerProps) {
  const workspaceId = useWorkspaceId();
  const chatId = useActiveChat()?.id;
  const model = useChatModel();
  const selection = useMemo(
    (): ModelSelection => ({ model, selectModel: (choice) => setChatModel(workspaceId, chatId, choice) }),
    [workspaceId, chatId, model],
  );
  return (
    <ModelSelectionContext value={selection}>
      <ComposerContent {...props} />
    </ModelSelectionContext>
  );
}

function ComposerContent({ draftKey, isRunning, showsModelPicker }: ComposerProps) {
  const { t } = useTranslation();
  const formatMessage = useMessageFormatter();
  const { model } = useModelSelection();
  const providers = useApp((state) => state.providers);
  const localModels = useApp((state) => state.settings.localModels);
  const removedError = model && getModelRemovedError(model, providers, localModels);
  useChatWarmup(useMessageDraft(draftKey).text, model);
  return (
    <div className={`${chatStyles.chatColumn} ${styles.composerContainer}`} data-composer>
      {removedError && <Notice variant="warning">{formatMessage(removedError)}</Notice>}
      <MessageBox
        draftKey={draftKey}
        label={t('chat.message')}
        isBlocked={isRunning || Boolean(removedError)}
        onEscape={isRunning ? ignoreRepeatedEscape(stopRun) : undefined}
      >
        {(sendDraft) => (
          <>
            <ModePicker />
            {showsModelPicker && <ModelPicker />}
            <div className="grow" />
            <div className={styles.composerMeter}>
              {model && <ContextMeter modelId={getRecordedModelId(model)} />}
            </div>
            {isRunning ? (
              <IconButton variant="plain" label={t('chat.stop')} icon={Square} onClick={stopRun} />
            ) : (
              <IconButton
                variant="primary"
                label={t('chat.send')}
                icon={ArrowUp}
                disabled={!sendDraft}
                onClick={sendDraft}
              />
            )}
          </>
        )}
      </MessageBox>
    </div>
  );
}

/** Selects the chat's mode, which determines the actions that require approval. */
function ModePicker() {
  const { t } = useTranslation();
  const currentMode = useChatMode();
  const name = t(`composer.${currentMode}`);

  return (
    <Menu
      trigger={
        <Button
          variant="quiet"
          className={styles.modePicker}
          icon={MODE_ICONS[currentMode]}
          aria-label={t('composer.mode', { name })}
        >
          {name}
          <ChevronDown />
        </Button>
      }
    >
      <Base.RadioGroup value={currentMode} onValueChange={setChatMode}>
        {CHAT_MODES.map((mode) => {
          const Icon = MODE_ICONS[mode];
          return (
            <Base.RadioItem key={mode} value={mode} className={`option ${styles.modeOption}`} closeOnClick>
              <Icon />
              <div className="grow">
                {t(`composer.${mode}`)}
                <p className="muted small">{t(`composer.${mode}-hint`)}</p>
              </div>
              {mode === currentMode && <Check />}
            </Base.RadioItem>
          );
        })}
      </Base.RadioGroup>
    </Menu>
  );
}

/** Renders nothing until a reply from `modelId` has reported its context usage. */
function ContextMeter({ modelId }: { modelId: string }) {
  const { t } = useTranslation();
  const { usedTokens, contextWindow, isAssumed } = useChats(
    useShallow(({ events }) => getContextUsage(events ?? [], modelId)),
  );
  if (!usedTokens || !contextWindow) return null;
  const remainingPercent = Math.max(0, Math.floor(100 - (100 * usedTokens) / contextWindow));
  return (
    <span
      className={`${styles.contextMeter} metric`}
      title={t(isAssumed ? 'cards.contextDetailAssumed' : 'cards.contextDetail', {
        usedTokens,
        size: contextWindow,
      })}
    >
      <svg viewBox="0 0 14 14" aria-hidden>
        <circle cx="7" cy="7" r="5.5" />
        <circle cx="7" cy="7" r="5.5" pathLength="100" strokeDasharray={`${remainingPercent} 100`} />
      </svg>
      {t(isAssumed ? 'cards.contextShareAssumed' : 'cards.contextShare', { percent: remainingPercent })}
    </span>
  );
}
