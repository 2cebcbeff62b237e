import { BookOpen, CircleAlert, FileText, ChevronRight, LoaderCircle } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { Json } from '../../../shared/domain/chat.ts';
import { isAborted, type CommandDetails } from '../../../shared/domain/tool-results.ts';
import { useMessageFormatter } from '../../i18n/i18n.ts';
import { openSkill } from '../../state/library.ts';
import { DiffCounts, DiffView } from '../../ui/DiffView.tsx';
import { EscapedText } from '../../ui/EscapedText.tsx';
import { useCardExpansion } from './expanded-cards.ts';
import { describeSkillLoad, describeCall, getCallStatus, formatJsonValue } from './tool-calls.ts';
import type { RowOf } from './transcript-rows.ts';
import styles from './cards.module.css';

/** Exceeds the header's width at any window size. */
const MAX_SUBJECT_CHARACTERS = 200;
const MAX_PREVIEW_LINES = 6;

const LOADED_LABEL_KEYS = {
  model: 'chat.loadedSkill',
  person: 'chat.calledSkill',
  ranker: 'chat.rankerLoaded',
} as const;

interface CallCardProps {
  row: RowOf<'tool'>;
  /** Shown at the end of the header. */
  summary?: ReactNode;
  /** Shown below the header while the card is collapsed. */
  preview?: ReactNode;
  children: ReactNode;
}

/** A tool call as a one-line header that expands to show `children`. */
function CallCard({ row, summary, preview, children }: CallCardProps) {
  const { t } = useTranslation();
  const [isExpanded, toggleExpanded] = useCardExpansion(String(row.seq));
  const { icon: Icon, labelKey, subject } = describeCall(row.call);
  const status = getCallStatus(row);

  return (
    <div className={styles.toolCard} data-status={status} data-tool={row.call.tool}>
      <button type="button" className={styles.toolHeader} aria-expanded={isExpanded} onClick={toggleExpanded}>
        {status === 'running' ? (
          <LoaderCircle className="spin" role="img" aria-label={t('cards.running')} />
        ) : (
          <Icon />
        )}
        <span className={styles.toolVerb}>{t(row.call.by === 'person' ? 'cards.mentioned' : labelKey)}</span>
        <span className={`grow truncate ${styles.toolSubject}`}>
          <EscapedText text={subject.trim().slice(0, MAX_SUBJECT_CHARACTERS).replace(/\n+/g, ' ↵ ')} />
        </span>
        {summary}
        {row.result?.details?.kind === 'partial' && (
          <span className="badge" data-partial>
            {t('cards.partial')}
          </span>
        )}
        {status !== 'running' && status !== 'completed' && (
          <span className="badge">{t(`cards.${status}`)}</span>
        )}
        <ChevronRight className="chevron" />
      </button>
      {isExpanded ? (
        <div className={styles.toolBody} tabIndex={0}>
          {children}
        </div>
      ) : (
        preview
      )}
    </div>
  );
}

export function ToolCard({ row }: { row: RowOf<'tool'> }) {
  const { t } = useTranslation();
  const { call, result, approval } = row;
  const diff = row.diff ?? (approval?.action.kind === 'write' ? approval.action.diff : undefined);
  const output = result && result.status !== 'interrupted' ? formatJsonValue(result.output) : row.progress;
  const summary = diff ? (
    <DiffCounts {...diff} />
  ) : (
    result?.details?.kind === 'command' && <CommandExit details={result.details} />
  );

  return (
    <CallCard row={row} summary={summary} preview={<OutputPreview row={row} />}>
      {diff ? (
        <DiffView text={diff.text} />
      ) : (
        <LabelledText label={t('cards.input')} text={formatInputFields(call.input)} />
      )}
      {output && <LabelledText label={t('cards.output')} text={output} />}
    </CallCard>
  );
}

function CommandExit({ details: { exitCode, signal, timedOut } }: { details: CommandDetails }) {
  const { t } = useTranslation();
  if (exitCode)
    return (
      <span className={`metric ${styles.commandFailure}`}>{t('cards.exitCode', { code: exitCode })}</span>
    );
  if (signal)
    return (
      <span className={`metric ${styles.commandFailure}`}>{t('cards.terminatedBySignal', { signal })}</span>
    );
  return timedOut && <span className={`metric ${styles.commandFailure}`}>{t('cards.timedOut')}</span>;
}

/** Returns the localized error of a call that failed or was denied by the chat's mode. */
function useErrorText({ result }: RowOf<'tool'>): string | undefined {
  const formatMessage = useMessageFormatter();
  if (!result || result.status === 'completed' || isAborted(result.status)) return undefined;
  return result.reason ? formatMessage(result.reason) : formatJsonValue(result.output);
}

function formatInputFields(input: Json): string {
  if (!input || typeof input !== 'object') return formatJsonValue(input);
  const fields: [string, Json | undefined][] = Object.entries(input);
  return fields.map(([name, value]) => `${name}: ${formatJsonValue(value ?? null)}`).join('\n');
}

function LabelledText({ label, text }: { label: string; text: string }) {
  return (
    <div className={styles.toolSection}>
      <p className="caption">{label}</p>
      <pre className="selectable">{text}</pre>
    </div>
  );
}

/** The preview of a collapsed card: the reason for a denial or failure, or the last lines of the output. */
function OutputPreview({ row }: { row: RowOf<'tool'> }) {
  const errorText = useErrorText(row);
  const { result, progress } = row;
  const answer = row.answer?.answer;
  if (answer?.verdict === 'no')
    return answer.reason && <p className={`${styles.toolDetail} selectable`}>{answer.reason}</p>;
  if (errorText && !progress) return <p className={`${styles.toolDetail} truncate`}>{errorText}</p>;
  const text = result && !isAborted(result.status) ? errorText : progress;
  if (!text) return null;
  return (
    <div className={styles.liveOutput}>
      <pre className="selectable">{text.trimEnd().split('\n').slice(-MAX_PREVIEW_LINES).join('\n')}</pre>
    </div>
  );
}

/** `children` is the sub-agent's transcript. */
export function TaskCard({ row, children }: { row: RowOf<'tool'>; children: ReactNode }) {
  const { t } = useTranslation();
  const { call, rows, result } = row;
  const stepCount = rows.filter(({ kind }) => kind === 'tool').length;
  const errorText = useErrorText(row);
  const isCompleted = result?.status === 'completed';

  function describeLatestStep(): string {
    const latestRow = rows.at(-1);
    if (latestRow?.kind === 'text')
      return (
        latestRow.text
          .trim()
          .split('\n')
          .at(isCompleted ? 0 : -1) ?? ''
      );
    if (latestRow?.kind === 'reasoning') return t('chat.reasoning');
    if (latestRow?.kind === 'retry' && !result) return t('chat.retrying');
    if (latestRow?.kind === 'compaction') return t('cards.compacted');
    if (latestRow?.kind !== 'tool') return result || row.isAbandoned ? '' : t('cards.starting');
    const { labelKey, subject } = describeCall(latestRow.call);
    return `${t(labelKey)} ${subject}`;
  }

  const summary = (
    <>
      {stepCount > 0 && <span className="metric">{t('cards.steps', { count: stepCount })}</span>}
      {isCompleted && <span className="badge">{t('cards.completed')}</span>}
    </>
  );
  return (
    <CallCard
      row={row}
      summary={summary}
      preview={<p className={`${styles.toolDetail} truncate`}>{errorText ?? describeLatestStep()}</p>}
    >
      <div className={styles.subagentTranscript}>
        <p className={`${styles.taskPrompt} selectable`}>{describeCall(call).subject}</p>
        {children}
        {errorText && <p className={`${styles.taskFailure} selectable`}>{errorText}</p>}
      </div>
    </CallCard>
  );
}

export function SkillCard({ row }: { row: RowOf<'tool'> }) {
  const { t } = useTranslation();
  const errorText = useErrorText(row);
  const { call, result } = row;
  const { id, label, isFile } = describeSkillLoad(row);

  if (result ? result.status !== 'completed' : row.isAbandoned) {
    return (
      <div className={styles.toolCard} data-status="failed">
        <div className={styles.toolHeader}>
          <CircleAlert />
          <span className={styles.toolVerb}>{t('chat.notLoaded')}</span>
          <span className="truncate">{id}</span>
        </div>
        {errorText && <p className={`${styles.toolDetail} selectable`}>{errorText}</p>}
      </div>
    );
  }

  const loadedLabelKey = isFile ? 'chat.loadedFile' : LOADED_LABEL_KEYS[call.agent ? 'model' : call.by];
  return (
    <div className={styles.toolCard} data-tool="skill">
      <button
        type="button"
        className={styles.toolHeader}
        title={t('chat.openSkill', { id })}
        onClick={() => openSkill(id)}
      >
        {isFile ? <FileText /> : <BookOpen />}
        <span className={styles.toolVerb} title={call.by === 'ranker' ? t('routing.rankerHint') : undefined}>
          {t(result ? loadedLabelKey : 'chat.loadingSkill')}
        </span>
        <strong className="truncate">{label}</strong>
        <span className="grow truncate muted small">{id}</span>
        {result && <span className="metric">{t('common.tokens', { count: result.tokens })}</span>}
      </button>
    </div>
  );
}
