import { CircleCheck, CircleX, TriangleAlert, FilePen, Pencil, Trash2 } from 'lucide-react';
import { useRef, useState, type RefObject } from 'react';
import { useTranslation } from 'react-i18next';
import { CASES_FILE } from '../../../shared/domain/comparison.ts';
import {
  summarizeAttempts,
  type NamedSkill,
  type Ranking,
  type TriggerRow,
  type Query,
  type QueryFile,
  type Rankings,
} from '../../../shared/domain/triggers.ts';
import { useMessageFormatter } from '../../i18n/i18n.ts';
import { sendRequest } from '../../ipc/client.ts';
import { openInEditor } from '../../state/editor.ts';
import {
  closeRowEditor,
  getQueryInput,
  openTestsTab,
  setQueryInput,
  useEditedRowKey,
  useQueryInput,
  waitForSave,
} from '../../state/evals.ts';
import { showSkillUndoToast } from '../../state/history.ts';
import type { SkillRef } from '../../state/history.ts';
import { Button, IconButton } from '../../ui/Button.tsx';
import { Select } from '../../ui/Field.tsx';
import { reportRejection } from '../../ui/toasts.ts';
import styles from './triggers.module.css';

const VERDICT_ICONS = { pass: CircleCheck, fail: CircleX, error: TriangleAlert };

interface QueryTableProps {
  skillRef: SkillRef;
  file: QueryFile;
  writable: boolean;
  rankings?: Rankings;
  /** One for each of `file.queries`. */
  results: (TriggerRow | undefined)[];
  /** Whether `results` were produced with a different description, version or set of competing skills. */
  isOutdated: boolean;
}

/**
 * Identifies each row by its request, because an edit of the file can change its index. A request that the file
 * repeats is numbered.
 */
function getRowKeys(queries: Query[]): string[] {
  const occurrenceCounts = new Map<string, number>();
  return queries.map(({ query }) => {
    occurrenceCounts.set(query, (occurrenceCounts.get(query) ?? 0) + 1);
    return `${occurrenceCounts.get(query)} ${query}`;
  });
}

export function QueryTable({ skillRef, file, writable, rankings, results, isOutdated }: QueryTableProps) {
  const { t } = useTranslation();
  const { queries, digest } = file;
  const rowKeys = getRowKeys(queries);
  const editedKey = useEditedRowKey(skillRef.id);
  // A form that was already open when the table mounted does not take the focus.
  const [shouldFocusForm, setShouldFocusForm] = useState(false);
  // The row whose Edit button receives the focus when it mounts, because the form that had it is removed.
  const keyToFocus = useRef<string>(undefined);
  const newQueryRef = useRef<HTMLTextAreaElement>(null);

  const addTest = (test: Query, skill = skillRef) =>
    waitForSave(sendRequest('triggers.add', { ...skill, ...test }));
  const updateTest = (index: number, replacement?: Query) =>
    waitForSave(sendRequest('triggers.change', { ...skillRef, index, to: replacement, digest }));

  async function removeTest(index: number, test: Query): Promise<void> {
    await updateTest(index);
    newQueryRef.current?.focus({ preventScroll: true });
    showSkillUndoToast(skillRef, t('triggers.deleted'), (skill) => addTest(test, skill));
  }

  function openEditForm(test: Query, rowKey: string | undefined): void {
    closeRowEditor(skillRef);
    setQueryInput(skillRef, test, rowKey);
    setShouldFocusForm(true);
  }

  function closeEditForm(rowKey: string | undefined): void {
    keyToFocus.current = rowKey;
    closeRowEditor(skillRef);
  }

  async function saveEditedTest(index: number, replacement: Query): Promise<void> {
    await updateTest(index, replacement);
    closeEditForm(getRowKeys(queries.with(index, replacement))[index]);
  }

  function focusButtonIfRequested(rowKey: string | undefined, button: HTMLElement | null): void {
    if (!button || keyToFocus.current !== rowKey) return;
    keyToFocus.current = undefined;
    button.focus();
  }

  function renderRow(test: Query, index: number) {
    const rowKey = rowKeys[index];
    const hasSameQuery = ({ query }: Query) => query === test.query;
    const isEditable = index < file.editableCount;
    return (
      <tr key={rowKey}>
        <td>
          <p className={`${styles.triggerQuery} selectable`}>{test.query}</p>
          <span className={test.shouldTrigger ? `badge ${styles.shouldTrigger}` : 'badge'}>
            {t(test.shouldTrigger ? 'triggers.shouldTrigger' : 'triggers.shouldNotTrigger')}
          </span>
        </td>
        <RankCell ranking={rankings?.rows.find(hasSameQuery)} skillCount={rankings?.skillCount ?? 0} />
        <ChoiceCell row={results[index]} isOutdated={isOutdated} />
        {writable && (
          <td className={styles.triggerActions}>
            {isEditable ? (
              <>
                <IconButton
                  icon={Pencil}
                  label={t('triggers.edit')}
                  ref={(button) => focusButtonIfRequested(rowKey, button)}
                  onClick={() => openEditForm(test, rowKey)}
                />
                <IconButton
                  icon={Trash2}
                  label={t('triggers.delete')}
                  onClick={() => removeTest(index, test)}
                />
              </>
            ) : (
              <IconButton
                icon={FilePen}
                label={t('triggers.editInFile', { file: CASES_FILE })}
                onClick={() => openInEditor(`${skillRef.id}/${CASES_FILE}`)}
              />
            )}
          </td>
        )}
      </tr>
    );
  }

  const renderEditForm = (index: number) => (
    <tr key={`form ${rowKeys[index]}`}>
      <td colSpan={4}>
        <QueryForm
          skillRef={skillRef}
          rowKey={rowKeys[index]}
          autoFocus={shouldFocusForm}
          onSubmit={(replacement) => saveEditedTest(index, replacement)}
          onCancel={() => closeEditForm(rowKeys[index])}
        />
      </td>
    </tr>
  );

  return (
    <div className={`card ${styles.triggerTests}`}>
      {queries.length === 0 ? (
        <p className="muted">{t(writable ? 'triggers.empty' : 'triggers.emptyReadOnly')}</p>
      ) : (
        <table aria-label={t('triggers.title')}>
          <thead>
            <tr>
              <th>{t('triggers.request')}</th>
              <th>
                {t('triggers.ranking')}
                <small>{t('triggers.rankingHint')}</small>
              </th>
              <th>
                {t('triggers.modelChoice')}
                <small>{t('triggers.modelChoiceHint')}</small>
              </th>
              {writable && <td className={styles.triggerActions} />}
            </tr>
          </thead>
          <tbody>
            {queries.map((test, index) =>
              rowKeys[index] === editedKey ? renderEditForm(index) : renderRow(test, index),
            )}
          </tbody>
        </table>
      )}
      {writable && <QueryForm skillRef={skillRef} inputRef={newQueryRef} onSubmit={addTest} />}
    </div>
  );
}

interface QueryFormProps {
  skillRef: SkillRef;
  /** The row to edit. If undefined, the form adds tests. */
  rowKey?: string;
  autoFocus?: boolean;
  onSubmit: (test: Query) => Promise<void>;
  onCancel?: () => void;
  inputRef?: RefObject<HTMLTextAreaElement | null>;
}

function QueryForm({ skillRef, rowKey, autoFocus, onSubmit, onCancel, inputRef }: QueryFormProps) {
  const { t } = useTranslation();
  const { query = '', shouldTrigger = true } = useQueryInput(skillRef, rowKey) ?? {};
  const updateInput = (changes: Partial<Query>) =>
    setQueryInput(skillRef, { query, shouldTrigger, ...changes }, rowKey);

  const isSubmitting = useRef(false);

  async function submitQuery(): Promise<void> {
    if (!query.trim() || isSubmitting.current) return;
    isSubmitting.current = true;
    // The Add button is disabled once the field is empty.
    inputRef?.current?.focus();
    await onSubmit({ query: query.trim(), shouldTrigger }).finally(() => (isSubmitting.current = false));
    // Clear the field only if the user has not started typing the next query.
    const currentInput = getQueryInput(skillRef, rowKey);
    if (currentInput?.query === query) updateInput({ ...currentInput, query: '' });
  }

  return (
    <div className={`row ${styles.triggerForm}`}>
      <textarea
        ref={inputRef}
        className="input grow"
        aria-label={t(rowKey ? 'triggers.request' : 'triggers.newRequest')}
        placeholder={t('triggers.placeholder')}
        autoFocus={autoFocus}
        value={query}
        onChange={(event) => updateInput({ query: event.target.value })}
        onKeyDown={(event) => {
          if (event.nativeEvent.isComposing) return;
          if (event.key === 'Escape') onCancel?.();
          if (event.key !== 'Enter' || event.shiftKey) return;
          event.preventDefault();
          reportRejection(submitQuery());
        }}
      />
      <Select
        aria-label={t('triggers.expectation')}
        value={shouldTrigger ? 'shouldTrigger' : 'shouldNotTrigger'}
        options={(['shouldTrigger', 'shouldNotTrigger'] as const).map((value) => ({
          value,
          label: t(`triggers.${value}`),
        }))}
        onChange={(value) => updateInput({ shouldTrigger: value === 'shouldTrigger' })}
      />
      {onCancel && <Button onClick={onCancel}>{t('common.cancel')}</Button>}
      <Button disabled={!query.trim()} onClick={submitQuery}>
        {t(rowKey ? 'common.save' : 'triggers.add')}
      </Button>
    </div>
  );
}

function RankCell({ ranking, skillCount }: { ranking?: Ranking; skillCount: number }) {
  const { t } = useTranslation();
  if (!ranking) return <td />;
  const { rank, competingSkills } = ranking;
  return (
    <td>
      <p className={rank ? styles.resultSummary : 'muted'}>
        {rank ? t('triggers.rank', { rank, skillCount }) : t('triggers.unranked')}
      </p>
      {competingSkills.map((competingSkill) => (
        <p key={competingSkill.id} className="row muted small">
          #{competingSkill.rank} <SkillLink id={competingSkill.id} name={competingSkill.name} />
        </p>
      ))}
    </td>
  );
}

function ChoiceCell({ row, isOutdated }: { row?: TriggerRow; isOutdated: boolean }) {
  const { t } = useTranslation();
  const formatMessage = useMessageFormatter();
  if (!row) return <td className="muted">{t('triggers.notRun')}</td>;
  const { verdict, hitCount, completedCount, errors, loadCounts, rankerCount } = summarizeAttempts(row);
  const Icon = VERDICT_ICONS[verdict];
  return (
    <td>
      <p
        className={`row ${styles.resultSummary} ${isOutdated ? 'muted' : ''}`}
        data-verdict={isOutdated ? undefined : verdict}
      >
        <Icon /> {t(`triggers.${verdict}`)}
        {completedCount > 0 && (
          <span className="muted small">{t('triggers.triggerRate', { hitCount, completedCount })}</span>
        )}
      </p>
      {loadCounts.map(({ skill, count }) => (
        <p key={skill?.id ?? ''} className="row muted small">
          {skill ? <SkillLink {...skill} /> : t('triggers.noSkill')} ×{count}
        </p>
      ))}
      {rankerCount > 0 && (
        <p className="muted small" title={t('routing.rankerHint')}>
          {t('routing.decidedByRanker')} ×{rankerCount}
        </p>
      )}
      {[...Map.groupBy(errors, (error) => formatMessage(error))].map(([text, { length }]) => (
        <p key={text} className="muted small selectable">
          {text} ×{length}
        </p>
      ))}
    </td>
  );
}

function SkillLink({ id, name }: NamedSkill) {
  return (
    <button
      type="button"
      className={`${styles.triggerSkill} truncate`}
      title={id}
      onClick={() => openTestsTab(id)}
    >
      {name}
    </button>
  );
}
