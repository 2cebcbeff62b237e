import { expect, test } from 'vitest';
import { TURN_LIMITS } from '../../shared/domain/chat.ts';
import {
  createTempChat,
  createToolCall,
  filterEvents,
  getReplyText,
  getToolResults,
} from '../../tests/support/services/chat.ts';
import { countTokens, estimateTokens } from '../platform/tokens.ts';

const createReadCalls = (count) => Array(count).fill(createToolCall('read', { path: 'a.txt' }));

test('20 looping tasks share one budget, and Continue grants a new one', async () => {
  const { server, sendMessage, resumeTurn } = await createTempChat({ tree: { 'a.txt': 'A' } });
  server.reply({ calls: Array(20).fill(createToolCall('task', { prompt: 'Loop' })) }, 'Finished.');
  server.setSubAgentReplies('Loop', { calls: createReadCalls(1) });

  const events = await sendMessage('Go');

  expect(server.requests).toHaveLength(TURN_LIMITS.steps);
  expect(events.at(-1)).toMatchObject({ type: 'run-end', outcome: 'step-limit' });
  expect(getToolResults(events).map(({ reason }) => reason.code)).toEqual([
    ...Array(4).fill('task-unfinished'),
    ...Array(16).fill('task-not-started'),
  ]);
  expect(getReplyText(await resumeTurn())).toBe('Finished.');
});

test('a turn ends at the tool call limit', async () => {
  const { server, sendMessage } = await createTempChat({ tree: { 'a.txt': 'A' }, contextWindow: 1_000_000 });
  server.reply({ calls: createReadCalls(TURN_LIMITS.toolCalls / 2 + 1) });
  const events = await sendMessage('Go');
  const results = Object.groupBy(filterEvents(events, 'tool-result'), ({ status }) => status);
  expect(results.completed).toHaveLength(TURN_LIMITS.toolCalls);
  expect(results.denied).toMatchObject([{ reason: { code: 'calls-over-limit', params: { laterCount: 1 } } }]);
  expect([server.requests.length, events.at(-1).outcome]).toEqual([2, 'step-limit']);
});

test.each([
  { contextWindow: 32_000, callCount: 200, attachedWordCount: 0 },
  { contextWindow: 32_000, callCount: 200, attachedWordCount: 13_000 },
  { contextWindow: 8_192, callCount: 200, attachedWordCount: 0 },
])(
  'replies with many reads never overflow the context: %j',
  async ({ contextWindow, callCount, attachedWordCount }) => {
    const tree = { 'a.txt': 'A line of some ordinary text.\n'.repeat(700) };
    const { server, sendMessage } = await createTempChat({ tree, contextWindow });
    let replyCount = 0;
    server.reply(({ from }) =>
      from === 'agent' && replyCount++ < 2 ? { calls: createReadCalls(callCount) } : 'Done.',
    );

    const events = await sendMessage('Go', undefined, [
      { kind: 'text', name: 'b.txt', text: 'word '.repeat(attachedWordCount) },
    ]);

    expect(events.at(-1).error).toBeUndefined();
    expect(events.at(-1)).toMatchObject({ outcome: 'done' });
    expect(Math.max(...server.requests.map(({ raw }) => estimateTokens(raw)))).toBeLessThan(contextWindow);
    const laterCount = callCount - getToolResults(events).findIndex(({ status }) => status === 'denied') - 1;
    expect(server.requests[1].raw).toContain(`nor were the ${laterCount} after it`);
    expect(server.rejections).toEqual([]);
  },
);

test.each([15, 700])(
  'if the summary fails, many results of %i lines are not sent in an oversized request',
  async (lineCount) => {
    const tree = { 'a.txt': 'A line of some ordinary text.\n'.repeat(lineCount) };
    const { server, sendMessage } = await createTempChat({ tree, contextWindow: 32_000 });
    server.reply(({ from }) =>
      from === 'agent' ? { calls: createReadCalls(70) } : { respond: (response) => response.end() },
    );
    expect((await sendMessage('Go')).at(-1)).toMatchObject({ error: { code: 'stream-broken' } });
    // A model sees line breaks and tabs without their JSON escapes.
    const texts = server.requests.map(({ raw }) => raw.replaceAll('\\n', '\n').replaceAll('\\t', '\t'));
    expect(Math.max(...(await Promise.all(texts.map(countTokens))))).toBeLessThan(32_000);
  },
);

test('if the summary fails and the chat no longer fits, the run fails with that error and can be resumed', async () => {
  const { server, sendMessage, resumeTurn } = await createTempChat({ contextWindow: 8_192 });
  server.reply(
    { text: 'Long.', usage: { inputTokens: 9_000 } },
    { fail: 'wrong-key' },
    'A summary.',
    'Finished.',
  );
  await sendMessage('One');
  expect((await sendMessage('Two')).at(-1)).toMatchObject({ error: { code: 'key-wrong' } });
  expect(getReplyText(await resumeTurn())).toBe('Finished.');
  expect(server.requests.map(({ from }) => from)).toEqual(['agent', 'summary', 'summary', 'agent']);
});
