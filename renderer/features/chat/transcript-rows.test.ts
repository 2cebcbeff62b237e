import { expect, test } from 'vitest';
import type { ChatEvent } from '../../../shared/domain/chat.ts';
import { groupSteps } from './step-groups.ts';
import { createRowBuilder, isDeepEqual, buildRows } from './transcript-rows.ts';

const toStoredEvents = (...events: ChatEvent[]) => events.map((event, seq) => ({ ...event, seq, at: 0 }));
const userEvent: ChatEvent = { type: 'user', text: 'Go' };
const diff = { text: '@@ -1 +1 @@\n-a\n+b\n', added: 1, removed: 1 };
const createCallEvent = (callId: string, tool: string, agent?: string): ChatEvent => ({
  type: 'tool-call',
  callId,
  tool,
  input: {},
  by: 'model',
  agent,
});
const createApprovalEvent = (callId: string, agent?: string): ChatEvent => ({
  type: 'approval',
  callId,
  action: { kind: 'shell', command: 'ls' },
  rules: [],
  agent,
});
const createFileEvent = (callId: string, path: string, agent?: string): ChatEvent => ({
  type: 'file',
  callId,
  path,
  digest: '',
  diff,
  agent,
});

test('sub-agent events are nested in the task row and affect neither the turn’s end nor its reply', () => {
  const rows = buildRows(
    toStoredEvents(
      userEvent,
      createCallEvent('t', 'task'),
      { ...userEvent, agent: 't' },
      { type: 'text', block: 'a', text: 'Report', agent: 't' },
      { type: 'run-end', outcome: 'done', agent: 't' },
      { type: 'compaction', summary: 'So far', upTo: 1 },
      { type: 'text', block: 'b', text: 'Done' },
      { type: 'run-end', outcome: 'done' },
    ),
  );
  expect(rows).toMatchObject([
    { kind: 'user' },
    { kind: 'tool', rows: [{ text: 'Report' }] },
    { kind: 'compaction', summary: 'So far' },
    { text: 'Done' },
    { kind: 'end', reply: 'Done', userEvent: { seq: 0 } },
  ]);
});

test('the oldest pending approval of any agent is the last row until it is answered or the run ends', () => {
  const pendingApprovalLog = [
    userEvent,
    createCallEvent('t', 'task'),
    createCallEvent('a', 'shell'),
    createCallEvent('b', 'shell', 't'),
    createApprovalEvent('b', 't'),
    createApprovalEvent('a'),
  ];
  const getLastRowAfter = (...events: ChatEvent[]) =>
    buildRows(toStoredEvents(...pendingApprovalLog, ...events)).at(-1);
  expect(getLastRowAfter()).toMatchObject({
    approval: { callId: 'b' },
    task: { callId: 't' },
    queuedCount: 1,
  });
  const expectedNextApproval = { kind: 'approval', approval: { callId: 'a' }, queuedCount: 0 };
  expect(getLastRowAfter({ type: 'answer', callId: 'b', answer: { verdict: 'once' } })).toMatchObject(
    expectedNextApproval,
  );
  expect(getLastRowAfter({ type: 'run-end', outcome: 'failed', agent: 't' })).toMatchObject(
    expectedNextApproval,
  );
  expect(getLastRowAfter({ type: 'run-end', outcome: 'interrupted' })).toMatchObject({ kind: 'end' });
});

test('an interrupted turn retains its output and lists the changed and reverted files of all agents', () => {
  const rows = buildRows(
    toStoredEvents(
      userEvent,
      createCallEvent('t', 'task'),
      createCallEvent('a', 'edit', 't'),
      createFileEvent('a', 'one.py', 't'),
      createCallEvent('b', 'edit'),
      createFileEvent('b', 'one.py'),
      createCallEvent('c', 'write'),
      createFileEvent('c', 'two.py'),
      createCallEvent('d', 'read'),
      { type: 'file', callId: 'd', path: 'only-read.py', digest: '' },
      createCallEvent('e', 'shell'),
      { type: 'tool-progress', callId: 'e', text: '1' },
      { type: 'tool-progress', callId: 'e', text: '1 2' },
      { type: 'run-end', outcome: 'interrupted' },
      userEvent,
      { type: 'put-back', turn: 0, paths: ['two.py'] },
    ),
  );
  expect(rows.at(-3)).toMatchObject({ progress: '1 2', isAbandoned: true });
  expect(rows.at(-2)).toMatchObject({
    changes: {
      files: [
        { path: 'one.py', diffs: [diff, diff] },
        { path: 'two.py', diffs: [diff], undoStatus: 'undone' },
      ],
    },
  });
});

test('appending an event changes only the row that contains it', () => {
  const events = toStoredEvents(
    userEvent,
    createCallEvent('s', 'task'),
    createCallEvent('t', 'task'),
    createCallEvent('a', 'read', 't'),
  );
  const previousRows = buildRows(events.slice(0, -1));
  expect(buildRows(events).map((row, index) => isDeepEqual(row, previousRows[index]))).toEqual([
    true,
    true,
    false,
  ]);
});

test('incremental rows equal a full rebuild, and rows of earlier turns are reused', () => {
  const runEndEvent: ChatEvent = { type: 'run-end', outcome: 'done' };
  const log = toStoredEvents(
    userEvent,
    createCallEvent('w', 'write'),
    createFileEvent('w', 'a.md'),
    runEndEvent,
    userEvent,
    createCallEvent('t', 'task'),
    { ...userEvent, agent: 't' },
    createCallEvent('s', 'shell', 't'),
    createApprovalEvent('s', 't'),
    runEndEvent,
    { type: 'put-back', turn: 0, paths: ['a.md'], kept: [] },
    { type: 'rewind', to: 4 },
    userEvent,
    { type: 'text', block: 'a', text: 'Done' },
    runEndEvent,
  );
  const buildRowsIncrementally = createRowBuilder();
  for (let length = 0; length <= log.length; length++) {
    expect(buildRowsIncrementally(log.slice(0, length))).toEqual(groupSteps(buildRows(log.slice(0, length))));
  }
  expect(buildRowsIncrementally(log.slice(0, -1))[0]).toBe(buildRowsIncrementally(log)[0]);
});

test('a rewind retains later messages, including those without a reply', () => {
  const failedRunEvent: ChatEvent = { type: 'run-end', outcome: 'failed' };
  const [earlierRow] = buildRows(
    toStoredEvents(userEvent, failedRunEvent, userEvent, failedRunEvent, { type: 'rewind', to: 0 }),
  );
  expect(earlierRow).toMatchObject({ kind: 'earlier', rows: { length: 4 } });
});

const createRetryEvent = (retryAt = 0) => ({
  type: 'activity',
  activity: { kind: 'retrying', retryAt, error: { code: 'rate-limited' } },
});

test('consecutive retries share a row, which omits a retry that Stop cancelled', () => {
  const stopEvent = { type: 'run-end', outcome: 'stopped', at: 10 };
  const getRetryCounts = (...events) =>
    buildRows([userEvent, ...events].map((event, seq) => ({ ...event, seq }))).flatMap(
      ({ count }) => count ?? [],
    );
  expect(getRetryCounts(createRetryEvent(), createRetryEvent(), stopEvent)).toEqual([2]);
  expect(getRetryCounts(createRetryEvent(), createRetryEvent(20), stopEvent)).toEqual([1]);
  expect(getRetryCounts(createRetryEvent(20), stopEvent)).toEqual([]);
});

test('a resumed turn lists its files once, including one that was reverted and changed again', () => {
  const events = [
    userEvent,
    createCallEvent('a', 'edit'),
    createFileEvent('a', 'one.py'),
    { type: 'run-end', outcome: 'failed' },
    { type: 'put-back', turn: 0, paths: ['one.py'] },
    { type: 'resume' },
    createCallEvent('b', 'edit'),
    createFileEvent('b', 'one.py'),
    { type: 'run-end', outcome: 'done' },
  ];
  expect(
    buildRows(events.map((event, seq) => ({ ...event, seq }))).filter(({ kind }) => kind === 'end'),
  ).toMatchObject([
    { isResumed: true, changes: undefined },
    { changes: { files: [expect.not.objectContaining({ undoStatus: 'undone' })] } },
  ]);
});
