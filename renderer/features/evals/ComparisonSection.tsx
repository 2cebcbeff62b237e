import { ChevronRight, CircleCheck, CircleX } from 'lucide-react';
import { useEffect, useRef, useState, useCallback } from 'react';
import { useTranslation } from 'react-i18next';
import {
  getAttemptTotals,
  getCoverage,
  getSideTotals,
  SIDES,
  CASES_FILE,
  getMinCallCount,
  type ComparedCase,
  type Comparison,
  type Grade,
  type OutputFile,
  type ComparisonSide,
  type ComparisonTotals,
} from '../../../shared/domain/comparison.ts';
import type { Input } from '../../../shared/ipc/contract.ts';
import { sendRequest } from '../../ipc/client.ts';
import { useJob } from '../../state/evals.ts';
import { ApprovalPrompt } from '../../ui/ApprovalPrompt.tsx';
import { ErrorNotice, Notice } from '../../ui/Feedback.tsx';
import { Collapsible, PaginatedItems, Section } from '../../ui/Layout.tsx';
import { reportRejection } from '../../ui/toasts.ts';
import { useAsyncValue } from '../../ui/useAsyncValue.ts';
import type { SkillTabProps } from '../../widgets/skill-props.ts';
import { JobBar } from './JobBar.tsx';
import { ScoreText, RunHeader, useRunHistory } from './RunHistory.tsx';
import styles from './comparison.module.css';

const loadResult = (selection: Input<'comparison.result'>) => sendRequest('comparison.result', selection);

const formatExampleCases = (prompt: string, expectation: string): string =>
  JSON.stringify({ evals: [{ id: 1, prompt, files: [], expectations: [expectation] }] }, undefined, 2);

export function ComparisonSection({ workspaceId, document }: SkillTabProps) {
  const { t } = useTranslation();
  const id = document.topLevelId;
  const job = useJob(workspaceId, id);
  const loadCases = useCallback(
    () => sendRequest('comparison.cases', { workspaceId, id }),
    [workspaceId, id],
  );
  const { value: cases, error } = useAsyncValue(loadCases, document);
  const history = useRunHistory('comparison', workspaceId, document, loadResult);
  const { selectedRun } = history;
  const approval = job?.approval;
  const approvalRef = useRef<HTMLDivElement>(null);
  // The prompt is below the trigger tests, and the run waits until it is answered.
  const visibleCallId = cases && approval?.callId;
  useEffect(() => {
    if (visibleCallId && !globalThis.document.activeElement?.matches('input, textarea'))
      approvalRef.current?.scrollIntoView({ block: 'nearest' });
  }, [visibleCallId]);

  return (
    <Section title={t('evals.title')} hint={t('evals.hint', { file: CASES_FILE })}>
      {error && <ErrorNotice error={error} />}
      {cases?.length === 0 && (
        <div className={`card stack ${styles.emptyState}`}>
          <p className="muted">{t('evals.noCases', { file: CASES_FILE })}</p>
          <pre className="selectable">
            {formatExampleCases(t('evals.examplePrompt'), t('evals.exampleExpectation'))}
          </pre>
        </div>
      )}
      {(Boolean(cases?.length) || job?.kind === 'comparison') && (
        <JobBar
          workspaceId={workspaceId}
          id={id}
          kind="comparison"
          label={t('evals.run', { count: cases?.length ?? 0 })}
          callEstimate={t('evals.minCallCount', { calls: getMinCallCount(cases ?? []) })}
          onStart={() => sendRequest('comparison.run', { workspaceId, id })}
        />
      )}
      {approval && (
        <div ref={approvalRef}>
          <ApprovalPrompt
            key={approval.callId}
            action={approval.action}
            onAnswer={(answer) =>
              reportRejection(sendRequest('evals.answer', { callId: approval.callId, answer }))
            }
          />
        </div>
      )}
      {selectedRun && (
        <>
          <RunHeader history={history}>
            <span className="badge" title={t('evals.modelGradedHint')}>
              {t('evals.modelGraded')}
            </span>
          </RunHeader>
          {selectedRun.outdated && <Notice>{t(`evals.outdated.${selectedRun.outdated}`)}</Notice>}
          <ComparedCases key={selectedRun.id} comparison={selectedRun.result} />
        </>
      )}
    </Section>
  );
}

function ComparedCases({ comparison }: { comparison: Comparison }) {
  const { t } = useTranslation();
  const { cases } = comparison;
  const { gradedCount, caseCount } = getCoverage(comparison);
  return (
    <>
      <div className={`card ${styles.comparisonColumns} ${styles.totals}`}>
        {SIDES.map((side) => (
          <div key={side}>
            <SideHeader
              side={side}
              totals={
                cases.some((comparedCase) => comparedCase[side]) ? getSideTotals(cases, side) : undefined
              }
            />
          </div>
        ))}
      </div>
      {gradedCount < caseCount && (
        <p className="muted small">{t('evals.coverage', { gradedCount, caseCount })}</p>
      )}
      <ol className={`card ${styles.comparedCases}`}>
        <PaginatedItems items={[...cases.entries()]}>
          {([index, comparedCase]) => (
            <CaseRow key={index} comparedCase={comparedCase} defaultOpen={index === 0} />
          )}
        </PaginatedItems>
      </ol>
    </>
  );
}

/** `totals` is omitted for a side that didn't run. */
function SideHeader({ side, totals }: { side: ComparisonSide; totals?: ComparisonTotals }) {
  const { t } = useTranslation();
  return (
    <header>
      <h3 className="caption">{t(`evals.${side}`)}</h3>
      {totals ? (
        <>
          <p className={styles.score}>
            <ScoreText score={totals.score} />
          </p>
          {totals.tokens + totals.ms > 0 && (
            <p className="metric">
              {t('evals.cost', { tokens: totals.tokens, seconds: Math.round(totals.ms / 100) / 10 })}
            </p>
          )}
        </>
      ) : (
        <p className="muted">{t('evals.notRun')}</p>
      )}
    </header>
  );
}

function CaseRow({ comparedCase, defaultOpen }: { comparedCase: ComparedCase; defaultOpen: boolean }) {
  const { t } = useTranslation();
  const [isExpanded, setIsExpanded] = useState(defaultOpen);
  return (
    <li>
      <button
        type="button"
        className={`row ${styles.caseRow}`}
        aria-expanded={isExpanded}
        onClick={() => setIsExpanded(!isExpanded)}
      >
        <ChevronRight className="chevron" />
        <span className="metric">{comparedCase.id}</span>
        <span className={isExpanded ? `grow ${styles.casePrompt}` : 'grow truncate'}>
          {comparedCase.prompt}
        </span>
        <span className="metric" title={t('evals.with')}>
          <ScoreText score={getAttemptTotals(comparedCase, 'with').score} />
        </span>
      </button>
      {isExpanded && (
        <div className={styles.comparisonColumns}>
          {SIDES.map((side) => (
            <section key={side} className="stack" aria-label={t(`evals.${side}`)}>
              <SideHeader side={side} totals={comparedCase[side] && getAttemptTotals(comparedCase, side)} />
              <AttemptView comparedCase={comparedCase} side={side} />
            </section>
          ))}
        </div>
      )}
    </li>
  );
}

function AttemptView({ comparedCase, side }: { comparedCase: ComparedCase; side: ComparisonSide }) {
  const { t } = useTranslation();
  if (!comparedCase[side]) return null;
  const {
    output,
    files,
    filesOmitted: omittedFileCount,
    grades,
    error,
    refused: refusedCount,
    stepLimit: hasReachedStepLimit,
  } = comparedCase[side];
  return (
    <>
      {error && <ErrorNotice error={error} />}
      {hasReachedStepLimit && <Notice variant="warning">{t('evals.stepLimit')}</Notice>}
      {refusedCount > 0 && (
        <Notice variant="warning">{t('evals.deniedCount', { count: refusedCount })}</Notice>
      )}
      {output ? <AttemptOutput text={output} /> : !error && <p className="muted">{t('evals.noOutput')}</p>}
      {files.map((file) => (
        <FileView key={file.path} file={file} />
      ))}
      {omittedFileCount && (
        <Notice variant="warning">{t('evals.filesOmitted', { count: omittedFileCount })}</Notice>
      )}
      {grades.map((grade, index) => (
        <GradeView key={index} grade={grade} expectation={comparedCase.expectations[index]} />
      ))}
    </>
  );
}

/** Renders plain text, exactly as the grader received it. */
function AttemptOutput({ text }: { text: string }) {
  return <pre className={`${styles.attemptOutput} selectable`}>{text}</pre>;
}

function FileView({ file: { path, size, text, truncated: isTruncated } }: { file: OutputFile }) {
  const { t } = useTranslation();
  return (
    <Collapsible label={<code className="truncate">{path}</code>}>
      {text !== undefined && <AttemptOutput text={text} />}
      {(text === undefined || isTruncated) && (
        <p className="muted small">{t(isTruncated ? 'evals.truncated' : 'evals.binary', { size })}</p>
      )}
    </Collapsible>
  );
}

function GradeView({ grade, expectation }: { grade: Grade; expectation?: string }) {
  const { t } = useTranslation();
  const verdict = grade.passed ? 'passed' : 'failed';
  const Icon = grade.passed ? CircleCheck : CircleX;
  return (
    <div className={styles.grade} data-verdict={verdict}>
      <Icon role="img" aria-label={t(`evals.${verdict}`)} />
      <div className="grow selectable">
        <p>{expectation}</p>
        <p className="muted small">{grade.reason}</p>
        {grade.quote && <blockquote className="small">{grade.quote}</blockquote>}
        {grade.quoteMissing && <p className={`small ${styles.quoteMissing}`}>{t('evals.quoteMissing')}</p>}
      </div>
    </div>
  );
}
