import { expect, test } from 'vitest';
import type { ChangedFile } from './chat-files.ts';
import type { ChatEvent } from './chat.ts';
import { canUndoFile, getChangesByTurn } from './turn-changes.ts';

const USER_EVENT: ChatEvent = { type: 'user', text: 'Go.' };
const foldEvents = (...events: ChatEvent[]) =>
  getChangesByTurn(events.map((event, seq) => Object.assign({ seq, at: 0 }, event)));
const createCommandEvent = (path: string, change: ChangedFile['change'], fields = {}): ChatEvent => ({
  type: 'command-changes',
  callId: 'call',
  files: [{ path, change, size: 1, ...fields }],
});
const createEditEvent = (path: string, created?: boolean, text = '@@ -1,1 +1,1 @@'): ChatEvent => ({
  type: 'file',
  callId: 'call',
  path,
  digest: '',
  diff: { text, added: 1, removed: 0 },
  created,
});

test.each([
  ['created', 'modified', 'created'],
  ['created', 'deleted', undefined],
  ['modified', 'deleted', 'deleted'],
  ['deleted', 'created', 'modified'],
] as const)('a file that is %s and then %s has the net change %s', (first, second, expected) => {
  const changes = foldEvents(USER_EVENT, createCommandEvent('a', first), createCommandEvent('a', second));
  expect(changes.get(0)?.files[0].change).toBe(expected);
});

test('a turn includes its sub-agents and resumed runs, and excludes reads and temporary files', () => {
  const changes = foldEvents(
    USER_EVENT,
    { type: 'file', callId: 'call', path: 'read.txt', digest: '' },
    createEditEvent('tmp/helper.py', true),
    { type: 'user', text: 'Task.', agent: 'task' },
    { ...createCommandEvent('$CHAT_DIR/chart.png', 'created'), agent: 'task' },
    { type: 'run-end', outcome: 'stopped' },
    { type: 'resume' },
    createCommandEvent('tmp/helper.py', 'deleted'),
    createCommandEvent('tmp/', 'deleted', { kind: 'directory' }),
    USER_EVENT,
    createEditEvent('legacy.txt', undefined, '@@ -0,0 +1,1 @@'),
  );
  expect([...changes]).toMatchObject([
    [0, { files: [{ path: '$CHAT_DIR/chart.png', change: 'created', size: 1 }] }],
    [9, { files: [{ path: 'legacy.txt', change: 'created', isChangedByCommand: false }] }],
  ]);
});

test('an undo marks the files of its own turn, and a later change to one can be undone again', () => {
  const { files } = foldEvents(
    USER_EVENT,
    ...['a', 'b', 'c', '$CHAT_DIR/d'].map((path) => createEditEvent(path, false)),
    createCommandEvent('e', 'modified', { irreversibleReason: 'too-large' }),
    createEditEvent('e', false),
    { type: 'put-back', turn: 0, paths: ['a', 'c'], kept: ['b'] },
    { type: 'resume' },
    createCommandEvent('c', 'deleted'),
    USER_EVENT,
    { type: 'put-back', turn: 10, paths: ['b'] },
  ).get(0);
  expect(files.map((file) => [file.path, file.undoStatus, canUndoFile(file)])).toEqual([
    ['a', 'undone', false],
    ['b', 'skipped', true],
    ['c', undefined, true],
    ['$CHAT_DIR/d', undefined, false],
    ['e', undefined, false],
  ]);
});
