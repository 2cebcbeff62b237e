import { useCallback, useRef, useState, useMemo } from 'react';
import { useTranslation } from 'react-i18next';
import type { OpenedResult } from '../../../shared/domain/evals.ts';
import { isWithin } from '../../../shared/domain/ids.ts';
import {
  scoreRows,
  matchRows,
  MAX_CALLS_PER_RUN,
  QUERIES_FILE,
  summarizeAttempts,
  type TriggerResult,
  type TriggerRow,
} from '../../../shared/domain/triggers.ts';
import type { Input } from '../../../shared/ipc/contract.ts';
import { sendRequest } from '../../ipc/client.ts';
import { useDocument } from '../../state/documents.ts';
import { openInEditor } from '../../state/editor.ts';
import { requestSuggestion, setRunCount, useRunCount, useSuggestion } from '../../state/evals.ts';
import type { SkillRef } from '../../state/history.ts';
import { useLibrary, useSkills } from '../../state/library.ts';
import { Button } from '../../ui/Button.tsx';
import { Notice, ErrorNotice } from '../../ui/Feedback.tsx';
import { Select } from '../../ui/Field.tsx';
import { Section } from '../../ui/Layout.tsx';
import { useAsyncValue } from '../../ui/useAsyncValue.ts';
import type { SkillTabProps } from '../../widgets/skill-props.ts';
import { DescriptionField, useDescriptionEditor } from './DescriptionField.tsx';
import { JobBar } from './JobBar.tsx';
import { QueryTable } from './QueryTable.tsx';
import { RunHeader, useRunHistory } from './RunHistory.tsx';
import { SuggestionCard } from './SuggestionCard.tsx';
import styles from './triggers.module.css';

const RUN_COUNT_OPTIONS = [1, 3, 5, 10];

const loadResult = (selection: Input<'triggers.result'>) => sendRequest('triggers.result', selection);

export function TriggerSection({ workspaceId, document }: SkillTabProps) {
  const { t } = useTranslation();
  const { topLevelId: id, writable } = document;
  const skillRef = useMemo(() => ({ workspaceId, id }), [workspaceId, id]);
  const skills = useSkills();
  const skill = skills.find((candidate) => candidate.id === id);
  const description = document.id === id ? document.description : (skill?.description ?? '');
  const selectedRunCount = useRunCount();
  const suggestion = useSuggestion(id);
  // `document` updates after the selection does, and the file of a skill that was just renamed must not reopen.
  const isSelected = useLibrary(({ selectedId = '' }) => isWithin(selectedId, id));
  const skillFile = useDocument(workspaceId, document, `${id}/SKILL.md`, isSelected && writable).file;
  const descriptionEditor = useDescriptionEditor(skillFile, description);
  const descriptionRef = useRef<HTMLTextAreaElement>(null);
  const draftDescription = descriptionEditor.isUnsaved ? descriptionEditor.text : undefined;

  const loadQueryFile = useCallback(() => sendRequest('triggers.list', skillRef), [skillRef]);
  const loadSuggestionSize = useCallback(() => sendRequest('triggers.suggestionSize', skillRef), [skillRef]);
  const file = useAsyncValue(loadQueryFile, document);
  const libraryRevision = useMemo(() => ({ document, skills }), [document, skills]);
  const rankings = useRankings(skillRef, draftDescription, libraryRevision);
  const history = useRunHistory('trigger', workspaceId, document, loadResult);
  const { selectedRun } = history;
  const scoredQueryCount = useAsyncValue(loadSuggestionSize, selectedRun).value;
  // The table and the summary are both derived from these rows, so they can't disagree.
  const rows = matchRows(file.value?.queries ?? [], selectedRun?.result.rows ?? []);
  const errorFile = String(file.error?.params?.file ?? QUERIES_FILE);

  const queryCount = file.value?.queries.length ?? 0;
  const formatCallEstimate = (minCallCount: number, runCount = minCallCount) =>
    t('triggers.calls', { count: minCallCount, maxCount: minCallCount + runCount * (MAX_CALLS_PER_RUN - 1) });

  return (
    <Section title={t('triggers.title')} hint={t('triggers.hint', { file: QUERIES_FILE })}>
      {file.error ? (
        <ErrorNotice
          error={file.error}
          action={
            <Button onClick={() => openInEditor(`${id}/${errorFile}`, Number(file.error?.params?.line ?? 1))}>
              {t('triggers.openFile')}
            </Button>
          }
        />
      ) : (
        rankings.error && <ErrorNotice error={rankings.error} />
      )}
      {rankings.value?.isDisabled && <Notice>{t('triggers.skillDisabled')}</Notice>}
      {!writable && <Notice>{t('triggers.readOnly')}</Notice>}
      {file.value && (
        <>
          <DescriptionField
            file={skillFile}
            editor={descriptionEditor}
            writable={writable}
            inputRef={descriptionRef}
          />
          <QueryTable
            skillRef={skillRef}
            file={file.value}
            writable={writable}
            rankings={rankings.value}
            results={rows}
            isOutdated={
              selectedRun?.outdated !== undefined ||
              selectedRun?.result.description !== (draftDescription ?? description)
            }
          />
          {selectedRun && (
            <>
              <RunHeader history={history} />
              <TriggerSummary selectedRun={selectedRun} rows={rows} description={description} />
            </>
          )}
        </>
      )}
      {queryCount > 0 && !rankings.error && (
        <JobBar
          {...skillRef}
          kind="trigger"
          label={t('triggers.run')}
          callEstimate={[
            formatCallEstimate(queryCount * selectedRunCount),
            ...(descriptionEditor.isUnsaved ? [t('triggers.savedDescriptionHint')] : []),
          ].join(' ')}
          onStart={() => sendRequest('triggers.run', { ...skillRef, runs: selectedRunCount })}
        >
          <Select
            className={`input ${styles.triggerRuns}`}
            aria-label={t('triggers.runsLabel')}
            value={String(selectedRunCount)}
            options={RUN_COUNT_OPTIONS.map((runCount) => ({
              value: String(runCount),
              label: t('triggers.runs', { count: runCount }),
            }))}
            onChange={(value) => setRunCount(Number(value))}
          />
        </JobBar>
      )}
      {writable && scoredQueryCount !== undefined && (
        <JobBar
          {...skillRef}
          kind="suggestion"
          label={t('triggers.suggest')}
          callEstimate={formatCallEstimate(
            1 + 2 * selectedRunCount * scoredQueryCount,
            2 * selectedRunCount * scoredQueryCount,
          )}
          onStart={() => requestSuggestion(skillRef)}
        />
      )}
      {writable &&
        scoredQueryCount === undefined &&
        queryCount === 1 &&
        rows[0] &&
        summarizeAttempts(rows[0]).verdict === 'fail' && (
          <p className="muted small">{t('triggers.tooFewRequests')}</p>
        )}
      {suggestion && (
        <SuggestionCard
          skillRef={skillRef}
          suggestion={suggestion}
          onDismiss={() => descriptionRef.current?.focus()}
        />
      )}
    </Section>
  );
}

/** Ranks the queries using `draftDescription`. At most one request is in flight, so fast typing builds no queue. */
function useRankings(skillRef: SkillRef, draftDescription: string | undefined, revision: unknown) {
  const [requestedDescription, setRequestedDescription] = useState(draftDescription);
  const loadRankings = useCallback(
    async () => ({
      ...(await sendRequest('triggers.rank', { ...skillRef, description: requestedDescription })),
      requestedDescription,
    }),
    [skillRef, requestedDescription],
  );
  const rankings = useAsyncValue(loadRankings, revision);
  if (
    requestedDescription !== draftDescription &&
    (rankings.error || rankings.value?.requestedDescription === requestedDescription)
  )
    setRequestedDescription(draftDescription);
  return rankings;
}

interface TriggerSummaryProps {
  selectedRun: OpenedResult<TriggerResult>;
  /** One for each current query, `undefined` if the run didn't include it. */
  rows: (TriggerRow | undefined)[];
  /** The current description on disk. */
  description: string;
}

function TriggerSummary({ selectedRun: { result, outdated }, rows, description }: TriggerSummaryProps) {
  const { t } = useTranslation();
  const testedRows = rows.filter((row) => row !== undefined);
  const notRunCount = rows.length - testedRows.length;
  const { passed, failed, errors } = scoreRows(testedRows);
  const parts = [
    t('triggers.summary', { passedCount: passed, failedCount: failed }),
    errors > 0 && t('triggers.errors', { count: errors }),
    notRunCount > 0 && t('triggers.notRunCount', { count: notRunCount }),
    result.competingSkillCount !== undefined &&
      t('triggers.competingSkillCount', { count: result.competingSkillCount }),
  ];
  const outdatedText =
    result.description === description ? outdated && t(`evals.outdated.${outdated}`) : t('triggers.outdated');
  return (
    <>
      <p className={outdatedText ? 'muted' : undefined} role="status">
        {parts.filter(Boolean).join(' · ')}
      </p>
      {outdatedText && <Notice>{outdatedText}</Notice>}
    </>
  );
}
