import { ChevronRight } from 'lucide-react';
import { memo, use } from 'react';
import { useTranslation } from 'react-i18next';
import type { ApprovalAnswer } from '../../../shared/domain/approvals.ts';
import { sendRequest } from '../../ipc/client.ts';
import { focusComposer, useChats } from '../../state/chats.ts';
import { ApprovalPrompt } from '../../ui/ApprovalPrompt.tsx';
import { Collapsible } from '../../ui/Layout.tsx';
import { Markdown } from '../../ui/markdown/Markdown.tsx';
import { reportRejection } from '../../ui/toasts.ts';
import { RetryRow } from './ActivityIndicator.tsx';
import { useCardExpansion } from './expanded-cards.ts';
import { ReplyMarkdown } from './ReplyFiles.tsx';
import { RunEnd } from './RunEnd.tsx';
import { SkillMatches } from './SkillMatches.tsx';
import { getVisibleRows } from './step-groups.ts';
import { GroupExpansionContext, StepGroupHeader } from './StepGroup.tsx';
import { describeCall } from './tool-calls.ts';
import { TaskCard, ToolCard, SkillCard } from './ToolCards.tsx';
import { isDeepEqual, type RowOf, type Row } from './transcript-rows.ts';
import { TurnFiles } from './TurnFiles.tsx';
import { UserMessage } from './UserMessage.tsx';
import styles from './chat.module.css';

interface TranscriptRowProps {
  row: Row;
  /** The row's text is still being streamed. */
  isStreaming?: boolean;
  isLast?: boolean;
  isEditable?: boolean;
  /** The row belongs to an attempt that was rewound. */
  isRewound?: boolean;
}

export const TranscriptRow = memo(RowContent, isDeepEqual);

const renderRows = (rows: Row[], isStreaming: boolean) =>
  rows.map((row) => (
    <TranscriptRow key={row.seq} row={row} isStreaming={isStreaming && row === rows.at(-1)} />
  ));

function RowContent({
  row,
  isStreaming = false,
  isLast = false,
  isEditable = false,
  isRewound = false,
}: TranscriptRowProps) {
  const { t } = useTranslation();
  switch (row.kind) {
    case 'user':
      return <UserMessage event={row.event} isEditable={isEditable} />;
    case 'matches':
      return <SkillMatches event={row.event} />;
    case 'text':
      return (
        <div className={styles.reply} data-reply>
          <ReplyMarkdown seq={row.seq} text={row.text} isStreaming={isStreaming} />
        </div>
      );
    case 'reasoning':
      return (
        <div className={styles.annotation}>
          <Collapsible label={t('chat.reasoning')}>
            <Markdown text={row.text} isStreaming={isStreaming} />
          </Collapsible>
        </div>
      );
    case 'tool':
      if (row.call.tool === 'skill') return <SkillCard row={row} />;
      if (row.call.tool !== 'task') return <ToolCard row={row} />;
      return <TaskCard row={row}>{renderRows(row.rows, !row.result && !row.isAbandoned)}</TaskCard>;
    case 'steps':
      return <StepGroupHeader row={row} />;
    case 'approval':
      return <ApprovalCard row={row} />;
    case 'compaction':
      return <CompactionRow row={row} />;
    case 'retry':
      return <RetryRow row={row} isPending={isStreaming} />;
    case 'end':
      return (
        <>
          {row.userEvent && row.changes && (
            <TurnFiles row={row} turnSeq={row.userEvent.seq} changes={row.changes} />
          )}
          <RunEnd row={row} isLast={isLast} isRewound={isRewound} />
        </>
      );
    case 'earlier':
      return <EarlierAttempt row={row} />;
  }
}

function EarlierAttempt({ row }: { row: RowOf<'earlier'> }) {
  const { t } = useTranslation();
  const { expandedSeqs } = use(GroupExpansionContext);
  return (
    <div className={styles.annotation}>
      <Collapsible label={t('chat.earlierAttempt')}>
        {getVisibleRows(row.rows, expandedSeqs).map((childRow) => (
          <TranscriptRow key={childRow.seq} row={childRow} isRewound />
        ))}
      </Collapsible>
    </div>
  );
}

function ApprovalCard({ row: { approval, task, queuedCount } }: { row: RowOf<'approval'> }) {
  const { action, callId, rules } = approval;
  function sendAnswer(answer: ApprovalAnswer): void {
    const chatId = useChats.getState().activeId;
    if (chatId) reportRejection(sendRequest('chats.answer', { chatId, callId, answer }));
    focusComposer();
  }
  return (
    <ApprovalPrompt
      action={action}
      rules={rules}
      taskPrompt={task && describeCall(task).subject}
      queuedCount={queuedCount}
      onAnswer={sendAnswer}
    />
  );
}

function CompactionRow({ row }: { row: RowOf<'compaction'> }) {
  const { t } = useTranslation();
  const [isExpanded, toggleExpanded] = useCardExpansion(String(row.seq));
  return (
    <div className={`${styles.annotation} ${styles.compaction}`}>
      <button type="button" className="disclosure small" aria-expanded={isExpanded} onClick={toggleExpanded}>
        <ChevronRight className="chevron" />
        {t('cards.compacted')}
      </button>
      {row.unloadedIds && (
        <p className="muted small selectable">
          {t('cards.unloadedSkills', { ids: row.unloadedIds.join(', ') })}
        </p>
      )}
      {isExpanded && <Markdown text={row.summary} />}
    </div>
  );
}
