import { expect, test } from 'vitest';
import { createTempChat } from '../../tests/support/services/chat.ts';

const approval = { type: 'approval', callId: 'c' };
const denial = { type: 'answer', callId: 'c', answer: { verdict: 'no' } };
const createCommandDetails = (fields = {}) => ({ kind: 'command', ...fields });

test.each([
  ['shell', { output: 'ok', failed: false }, [], 'completed', createCommandDetails({ exitCode: 0 })],
  [
    'shell',
    { output: 'a\n[Exit code 3]', failed: false },
    [],
    'completed',
    createCommandDetails({ exitCode: 3 }),
  ],
  [
    'shell',
    { output: 'a\n[Ended by SIGKILL]', failed: false },
    [],
    'completed',
    createCommandDetails({ signal: 'SIGKILL' }),
  ],
  [
    'shell',
    { output: 'a\n[Ended at the time limit of 1 s.]', failed: true },
    [],
    'failed',
    createCommandDetails({ timedOut: true }),
  ],
  [
    'shell',
    { output: 'a\n[Stopped before it finished.]', failed: true, cutOff: 'stopped' },
    [],
    'cancelled',
    createCommandDetails(),
  ],
  ['shell', { output: '', failed: true, cutOff: 'interrupted' }, [], 'interrupted', createCommandDetails()],
  ['shell', { output: '', failed: true, cutOff: 'interrupted' }, [approval], 'interrupted', undefined],
  ['shell', { output: 'No', failed: true }, [approval, denial], 'denied', undefined],
  ['write', { output: '', failed: true, reason: { code: 'approval-read-only' } }, [], 'denied', undefined],
  ['read', { output: 'a\n[Exit code 3]', failed: false }, [], 'completed', undefined],
  ['read', { output: '', failed: true, reason: { code: 'path-missing' } }, [], 'failed', undefined],
  [
    'skill',
    { output: { id: 'a/b', type: 'skill', name: 'b' }, failed: false },
    [],
    'completed',
    { kind: 'skill', id: 'a/b', type: 'skill', name: 'b' },
  ],
])(
  'a %s result stored by version 0.1.0 is read with a status and details: %j',
  async (tool, result, approvalEvents, status, details) => {
    const { store, chatId } = await createTempChat();
    const events = [
      { type: 'tool-call', callId: 'c', tool, input: {}, by: 'model' },
      ...approvalEvents,
      { type: 'tool-result', callId: 'c', tokens: 1, ...result },
    ];
    store.chats.saveEvents(
      chatId,
      events.map((event, seq) => ({ ...event, seq, at: 0 })),
    );
    const upgradedEvent = store.chats.listEvents(chatId).at(-1);
    expect([upgradedEvent.status, upgradedEvent.details, upgradedEvent.output]).toEqual([
      status,
      details,
      result.output,
    ]);
  },
);
