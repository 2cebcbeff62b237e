// Groups each turn's tool calls, with the narration and reasoning between them, under one summary row.
import { isAborted } from '../../../shared/domain/tool-results.ts';
import type { Row, RowOf } from './transcript-rows.ts';

/** Counts the calls of all agents of a turn. */
export interface StepSummary {
  skillNames: string[];
  stepCount: number;
  /** Includes commands that exited with a non-zero code, were terminated by a signal or timed out. */
  failedCount: number;
  deniedCount: number;
  abortedCount: number;
  /** The number of `@` mentions whose text was truncated. */
  partialCount: number;
}

/** Rows that describe the user's message or its context, and so precede the group. */
const LEADING_KINDS = new Set<Row['kind']>(['user', 'matches', 'compaction']);

/** Inserts a `steps` row before the steps of each turn that has a tool call, and sets their `isStep` in place. */
export function groupSteps(rows: Row[]): Row[] {
  const groupedRows: Row[] = [];
  let turnRows: Row[] = [];
  for (const row of rows) {
    if (row.kind === 'user' || row.kind === 'earlier') {
      appendTurn(groupedRows, turnRows);
      turnRows = [];
    }
    if (row.kind === 'earlier') groupedRows.push({ ...row, rows: groupSteps(row.rows) });
    else turnRows.push(row);
  }
  appendTurn(groupedRows, turnRows);
  return groupedRows;
}

function appendTurn(output: Row[], rows: Row[]): void {
  const lastCallIndex = rows.findLastIndex(({ kind }) => kind === 'tool');
  const startIndex = rows.findIndex(({ kind }) => !LEADING_KINDS.has(kind));
  const firstStep = rows[startIndex];
  if (lastCallIndex < 0 || !firstStep) return void output.push(...rows);

  let endIndex = lastCallIndex + 1;
  while (rows[endIndex]?.kind === 'reasoning' || rows[endIndex]?.kind === 'retry') endIndex++;
  const lastRow = rows.at(-1);
  const end = lastRow?.kind === 'end' && !lastRow.isResumed ? lastRow : undefined;
  const steps = rows.slice(startIndex, endIndex);
  const trailingRows = rows.slice(endIndex, end && -1);
  // If the model ends its turn with a call and no text, its last text is the answer.
  if (end?.endEvent.outcome === 'done' && !trailingRows.some(({ kind }) => kind === 'text')) {
    const answerIndex = steps.findLastIndex(({ kind }) => kind === 'text');
    if (answerIndex >= 0) trailingRows.unshift(...steps.splice(answerIndex, 1));
  }

  for (const row of steps) row.isStep = true;
  output.push(
    ...rows.slice(0, startIndex),
    // The fraction makes the key unique, and keeps the rows ordered by `seq`.
    {
      seq: firstStep.seq - 0.5,
      kind: 'steps',
      rowCount: steps.length,
      summary: summarizeSteps(steps),
      durationMs: end?.durationMs,
    },
    ...steps,
    ...trailingRows,
  );
  if (!end) return;
  end.answer = trailingRows.flatMap((row) => (row.kind === 'text' ? row.text : [])).join('\n\n');
  output.push(end);
}

const listCalls = (rows: Row[]): RowOf<'tool'>[] =>
  rows.flatMap((row) => (row.kind === 'tool' ? [row, ...listCalls(row.rows)] : []));

function hasFailed({ result }: RowOf<'tool'>): boolean {
  if (!result || isAborted(result.status)) return false;
  const command = result.details?.kind === 'command' ? result.details : undefined;
  return result.status === 'failed' || Boolean(command?.exitCode || command?.signal || command?.timedOut);
}

function summarizeSteps(steps: Row[]): StepSummary {
  const calls = listCalls(steps);
  const countCalls = (predicate: (row: RowOf<'tool'>) => boolean | undefined) =>
    calls.filter(predicate).length;
  const skillNames = calls.flatMap(({ result }) =>
    result?.status === 'completed' && result.details?.kind === 'skill' ? (result.details.name ?? []) : [],
  );
  return {
    skillNames: [...new Set(skillNames)],
    stepCount: calls.length,
    failedCount: countCalls(hasFailed),
    deniedCount: countCalls(({ result }) => result?.status === 'denied'),
    abortedCount: countCalls(({ result, isAbandoned }) => (result ? isAborted(result.status) : isAbandoned)),
    partialCount: countCalls(
      ({ call, result }) => call.by === 'person' && result?.details?.kind === 'partial',
    ),
  };
}

/** A group can be collapsed once its turn has ended. */
export const isFinishedGroup = (row: Row): boolean => row.kind === 'steps' && row.durationMs !== undefined;

/** Omits the steps of each finished group whose `seq` is not in `expandedSeqs`. */
export function getVisibleRows(rows: Row[], expandedSeqs: ReadonlySet<number>): Row[] {
  const visibleRows: Row[] = [];
  for (let index = 0, row; (row = rows[index]); index++) {
    visibleRows.push(row);
    if (row.kind === 'steps' && isFinishedGroup(row) && !expandedSeqs.has(row.seq)) index += row.rowCount;
  }
  return visibleRows;
}

const containsEvent = (row: Row, seq: number): boolean =>
  row.seq === seq || (row.kind === 'tool' && row.rows.some((childRow) => containsEvent(childRow, seq)));

/** Returns the row that shows the event `seq`, or else the closest one before it, and the group that it is in. */
export function locateEvent(rows: Row[], seq: number): { row?: Row; group?: Row } {
  let index = rows.findIndex((row) => containsEvent(row, seq));
  if (index < 0) index = rows.findLastIndex((row) => row.seq <= seq);
  const row = rows[index];
  return { row, group: row?.isStep && rows.slice(0, index).findLast(({ kind }) => kind === 'steps') };
}
