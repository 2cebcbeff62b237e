import { expect, test } from 'vitest';
import { getVisibleRows, locateEvent } from './step-groups.ts';
import { createRowBuilder } from './transcript-rows.ts';

const buildGroupedRows = (...events) =>
  createRowBuilder()(events.map((event, seq) => ({ at: 0, ...event, seq })));
const listVisible = (rows, expandedSeqs: number[] = []) =>
  getVisibleRows(rows, new Set(expandedSeqs)).map((row) => row.text ?? row.kind);
const findGroup = (...events) => buildGroupedRows(...events).find(({ kind }) => kind === 'steps');

const userEvent = { type: 'user', text: 'Go' };
const createText = (text: string, fields = {}) => ({ type: 'text', block: text, text, ...fields });
const createCall = (callId: string, fields = {}) => ({
  type: 'tool-call',
  callId,
  tool: 'shell',
  input: {},
  by: 'model',
  ...fields,
});
const createResult = (callId: string, fields = {}) => ({
  type: 'tool-result',
  callId,
  status: 'completed',
  ...fields,
});
const createStep = (callId: string, fields = {}) => [createCall(callId), createResult(callId, fields)];
const createEnd = (outcome = 'done', at = 0) => ({ type: 'run-end', outcome, at });

const runningTurn = [
  userEvent,
  createText('Plan'),
  ...createStep('a'),
  createText('Next'),
  ...createStep('b'),
  { type: 'reasoning', block: 'r', text: 'Thought' },
  createText('Answer'),
];

test('steps are visible while a turn runs, and collapse when it ends', () => {
  const allRows = ['user', 'steps', 'Plan', 'tool', 'Next', 'tool', 'Thought', 'Answer'];
  expect(listVisible(buildGroupedRows(...runningTurn))).toEqual(allRows);
  const rows = buildGroupedRows(...runningTurn, createEnd());
  expect(listVisible(rows)).toEqual(['user', 'steps', 'Answer', 'end']);
  expect(listVisible(rows, [rows[1].seq])).toEqual([...allRows, 'end']);
  expect(rows.at(-1)).toMatchObject({ answer: 'Answer' });
});

test('a turn without a call has no group', () => {
  expect(listVisible(buildGroupedRows(userEvent, createText('Hi'), createEnd()))).toEqual([
    'user',
    'Hi',
    'end',
  ]);
});

test('the last text is the answer of a completed turn that ends with a call, but not of a stopped one', () => {
  const events = [userEvent, createText('Report'), ...createStep('a')];
  expect(listVisible(buildGroupedRows(...events, createEnd()))).toEqual(['user', 'steps', 'Report', 'end']);
  expect(listVisible(buildGroupedRows(...events, createEnd('stopped')))).toEqual(['user', 'steps', 'end']);
});

test('a continued turn is visible while it runs, and then has one group', () => {
  const events = [userEvent, ...createStep('a'), createEnd('failed'), { type: 'resume' }];
  expect(listVisible(buildGroupedRows(...events))).toEqual(['user', 'steps', 'tool', 'end']);
  const rows = buildGroupedRows(...events, ...createStep('b'), createText('Answer'), createEnd());
  expect(listVisible(rows)).toEqual(['user', 'steps', 'Answer', 'end']);
  expect(rows[1]).toMatchObject({ summary: { stepCount: 2 } });
});

test('an earlier attempt has its own group', () => {
  const rows = buildGroupedRows(
    ...runningTurn,
    createEnd(),
    { type: 'rewind', to: 0 },
    ...runningTurn,
    createEnd(),
  );
  expect(listVisible(rows)).toEqual(['earlier', 'user', 'steps', 'Answer', 'end']);
  expect(listVisible(rows[0].rows)).toEqual(['user', 'steps', 'Answer', 'end']);
});

test('the summary names each skill once, and counts the problems of all agents', () => {
  const details = { kind: 'skill', id: 'a/xlsx', type: 'skill', name: 'xlsx' };
  expect(
    findGroup(
      userEvent,
      createCall('mention', { by: 'person' }),
      createResult('mention', { details: { kind: 'partial' } }),
      ...createStep('load', { details }),
      ...createStep('reload', { details }),
      ...createStep('zero', { details: { kind: 'command', exitCode: 0 } }),
      ...createStep('exit', { details: { kind: 'command', exitCode: 2 } }),
      ...createStep('denied', { status: 'denied' }),
      createCall('task', { tool: 'task' }),
      createCall('nested', { agent: 'task' }),
      createResult('nested', { agent: 'task', status: 'failed' }),
      createEnd('stopped'),
    ).summary,
  ).toEqual({
    skillNames: ['xlsx'],
    stepCount: 8,
    failedCount: 2,
    deniedCount: 1,
    abortedCount: 1,
    partialCount: 1,
  });
});

test('the duration excludes approvals, the time until Continue, and the time until crash recovery', () => {
  expect(
    findGroup(
      { ...userEvent, at: 1000 },
      createCall('a', { at: 2000 }),
      { type: 'approval', callId: 'a', at: 2000 },
      { type: 'answer', callId: 'a', at: 50_000 },
      createResult('a', { at: 52_000 }),
      createCall('b', { at: 52_000 }),
      { type: 'approval', callId: 'b', at: 52_000 },
      createEnd('stopped', 70_000),
      { type: 'resume', at: 100_000 },
      createCall('c', { at: 104_000 }),
      createResult('c', { status: 'interrupted', at: 900_000 }),
      createEnd('interrupted', 900_001),
    ).durationMs,
  ).toBe(7000);
});

test('an event is located in its group, also inside a sub-agent’s transcript', () => {
  const rows = buildGroupedRows(
    userEvent,
    createCall('first', { tool: 'task' }),
    createCall('second', { tool: 'task' }),
    createText('Report', { agent: 'first' }),
    createText('Answer'),
    createEnd(),
  );
  expect(locateEvent(rows, 3)).toMatchObject({ row: { seq: 1 }, group: { kind: 'steps' } });
  expect(locateEvent(rows, 4)).toMatchObject({ row: { text: 'Answer' }, group: undefined });
});
