import { BookOpen, ChevronRight, History } from 'lucide-react';
import { createContext, memo, use, useCallback, useMemo } from 'react';
import { useTranslation } from 'react-i18next';
import type { StoredEvent } from '../../../shared/domain/chat.ts';
import { getLastSegment } from '../../../shared/domain/ids.ts';
import { getRecordedModelId } from '../../../shared/domain/models.ts';
import type {
  ChatSkillUsage,
  LoadedSkill,
  AdvertisedSkill,
  RecordedLoad,
} from '../../../shared/domain/skill-usage.ts';
import { sendRequest } from '../../ipc/client.ts';
import { useActiveChat } from '../../state/chats.ts';
import { showSkillTab } from '../../state/editor.ts';
import { formatDateTime } from '../../state/history.ts';
import { openSkill, useLibrary } from '../../state/library.ts';
import { ErrorNotice } from '../../ui/Feedback.tsx';
import { Collapsible, PaginatedItems } from '../../ui/Layout.tsx';
import { useAsyncValue } from '../../ui/useAsyncValue.ts';
import { PanelFiles, PanelSection } from './PanelFiles.tsx';
import { getContextUsage, sumTokenUsage } from './token-usage.ts';
import styles from './skill-usage.module.css';

const SHORT_DIGEST_LENGTH = 7;

const ShowsDetailsContext = createContext(false);

/** The panel renders for each streamed token, which changes no file. */
const MemoizedPanelFiles = memo(PanelFiles);

interface ChatPanelProps {
  workspaceId: number;
  chatId: string;
  events: StoredEvent[];
  showsDetails: boolean;
  onToggleDetails: () => void;
}

/** The chat's files and skills. Token counts and versions are shown with the details. */
export function ChatPanel({ workspaceId, chatId, events, showsDetails, onToggleDetails }: ChatPanelProps) {
  const { t } = useTranslation();
  const record = useChatSkillUsage(workspaceId, chatId, events);

  return (
    <aside className={styles.usagePanel} data-skill-usage aria-label={t('chat.panel')}>
      <h2 className="bar">{t('chat.panel')}</h2>
      <div className="scroll">
        <MemoizedPanelFiles />
        <PanelSection title={t('chat.panelSkills')}>
          <ShowsDetailsContext value={showsDetails}>
            <SkillRecord {...record} />
          </ShowsDetailsContext>
        </PanelSection>
      </div>
      <footer>
        <button
          type="button"
          className="disclosure small"
          aria-expanded={showsDetails}
          onClick={onToggleDetails}
        >
          <ChevronRight className="chevron" />
          {t('chat.panelDetails')}
        </button>
        {showsDetails && <TokenCounts events={events} usage={record.value} />}
      </footer>
    </aside>
  );
}

function TokenCounts({ events, usage }: { events: StoredEvent[]; usage?: ChatSkillUsage }) {
  const { t } = useTranslation();
  const loads = usage?.loadedSkills.flatMap((skill) => skill.loads) ?? [];
  const model = useActiveChat()?.model;
  const { usedTokens, contextWindow, isAssumed } = model
    ? getContextUsage(events, getRecordedModelId(model))
    : {};
  const { totalTokens, cachedTokens } = sumTokenUsage(events);
  return (
    <>
      <h3 className="caption">{t('cards.tokens')}</h3>
      <dl>
        <TokenCountRow
          label={t('chat.skillUsageTotal')}
          tokens={loads.reduce((sum, { tokens }) => sum + tokens, 0)}
        />
        {totalTokens > 0 && <TokenCountRow label={t('cards.usedTokens')} tokens={totalTokens} />}
        {cachedTokens > 0 && <TokenCountRow label={t('cards.cachedTokens')} tokens={cachedTokens} />}
        {!!usedTokens && <TokenCountRow label={t('cards.inContext')} tokens={usedTokens} />}
        {!!usedTokens && !!contextWindow && (
          <TokenCountRow
            label={t(isAssumed ? 'cards.contextRemainingAssumed' : 'cards.contextRemaining')}
            tokens={Math.max(0, contextWindow - usedTokens)}
          />
        )}
      </dl>
    </>
  );
}

function TokenCountRow({ label, tokens }: { label: string; tokens: number }) {
  return (
    <div className="row">
      <dt className="grow muted small">{label}</dt>
      <dd className="metric">{tokens.toLocaleString()}</dd>
    </div>
  );
}

/** Whether `event` can change the chat record. Streamed text can't. */
const affectsRecord = (event: StoredEvent) =>
  event.type === 'tool-result'
    ? event.source !== undefined
    : event.type === 'step-end'
      ? event.listed !== undefined
      : ['matches', 'compaction', 'rewind', 'run-end'].includes(event.type);

function useChatSkillUsage(workspaceId: number, chatId: string, events: StoredEvent[]) {
  const changeToken = useLibrary((state) => state.changeToken);
  const latestSeq = events.findLast(affectsRecord)?.seq;
  const loadRecord = useCallback(
    () => sendRequest('usage.ofChat', { workspaceId, chatId }),
    [workspaceId, chatId],
  );
  return useAsyncValue<ChatSkillUsage>(
    loadRecord,
    useMemo(() => [changeToken, latestSeq], [changeToken, latestSeq]),
  );
}

function SkillRecord({ value, error }: ReturnType<typeof useChatSkillUsage>) {
  const { t } = useTranslation();
  if (error) return <ErrorNotice error={error} />;
  if (!value) return null;
  const { loadedSkills, advertisedSkills } = value;
  return (
    <>
      {loadedSkills.length === 0 && <p className="muted small">{t('chat.skillUsageEmpty')}</p>}
      {loadedSkills.map((skill) => (
        <LoadedSkillSection key={skill.id} skill={skill} />
      ))}
      {advertisedSkills.length > 0 && (
        <div className={`${styles.matchedSkills} small`}>
          <Collapsible label={t('usage.advertisedSkills', { total: advertisedSkills.length })}>
            <ul>
              <PaginatedItems items={advertisedSkills}>
                {(skill) => <AdvertisedSkillRow key={skill.id} skill={skill} />}
              </PaginatedItems>
            </ul>
          </Collapsible>
        </div>
      )}
    </>
  );
}

function openHistoryTab(id: string): void {
  showSkillTab('history');
  openSkill(id);
}

function LoadedSkillSection({ skill: { id, name, loads } }: { skill: LoadedSkill }) {
  return (
    <section className={styles.skillUsage} aria-label={name}>
      <button type="button" className="sidebar-item" title={id} onClick={() => openSkill(id)}>
        <BookOpen />
        <b className="grow truncate">{name}</b>
      </button>
      <ul className="small">
        {loads.map((load) => (
          <LoadRow key={load.seq} load={load} onOpenHistory={() => openHistoryTab(id)} />
        ))}
      </ul>
    </section>
  );
}

function LoadRow({ load, onOpenHistory }: { load: RecordedLoad; onOpenHistory: () => void }) {
  const { t } = useTranslation();
  const { id, path, by, tokens, contextStatus, source, fileStatus } = load;
  const showsDetails = use(ShowsDetailsContext);
  return (
    <li data-context-status={contextStatus}>
      <button type="button" className="row" title={id} onClick={() => openSkill(id)}>
        <span className="grow truncate truncate-start">
          <bdi>{path}</bdi>
        </span>
        {showsDetails && <span className="metric">{t('common.tokens', { count: tokens })}</span>}
      </button>
      {(showsDetails || contextStatus !== 'in-context') && (
        <p className="muted">
          {t(`usage.by-${by}`)} · <span className={styles.contextStatus}>{t(`usage.${contextStatus}`)}</span>
        </p>
      )}
      {showsDetails && source && (
        <p className="muted" title={t('usage.savedAt', { time: formatDateTime(source.savedAt) })}>
          {t('usage.version', { digest: source.digest.slice(0, SHORT_DIGEST_LENGTH) })}
        </p>
      )}
      {fileStatus === 'missing' && <p className="muted">{t('usage.missing')}</p>}
      {fileStatus === 'changed' && (
        <button type="button" className={styles.changedLink} onClick={onOpenHistory}>
          <History />
          {t('usage.changed')}
        </button>
      )}
    </li>
  );
}

function AdvertisedSkillRow({ skill: { id, placement, inContext } }: { skill: AdvertisedSkill }) {
  const { t } = useTranslation();
  return (
    <li>
      <button type="button" className="row" title={id} onClick={() => openSkill(id)}>
        <span className="grow truncate">{getLastSegment(id)}</span>
        <span className="metric">{t(inContext ? `usage.${placement}` : 'usage.notInContext')}</span>
      </button>
    </li>
  );
}
