import { expect, test } from 'vitest';
import type { ChatEvent } from '../../../shared/domain/chat.ts';
import { getContextUsage, sumTokenUsage } from './token-usage.ts';

const createStepEndEvent = (inputTokens: number, agent?: string): ChatEvent => ({
  type: 'step-end',
  model: 'm',
  usage: { inputTokens, cachedTokens: 1, outputTokens: 10 },
  contextWindow: 8000,
  agent,
});

test('sub-agents and rewound attempts count towards total usage but not context usage', () => {
  const log: ChatEvent[] = [
    createStepEndEvent(100),
    createStepEndEvent(200, 'task'),
    createStepEndEvent(400),
    { type: 'rewind', to: 2 },
  ];
  const events = log.map((event, seq) => ({ ...event, seq, at: 0 }));
  expect(getContextUsage(events, 'm')).toEqual({ usedTokens: 110, contextWindow: 8000, isAssumed: false });
  expect(getContextUsage(events, 'other-model')).toEqual({});
  expect(sumTokenUsage(events)).toEqual({ totalTokens: 730, cachedTokens: 3 });
  expect(
    getContextUsage([...events, { type: 'compaction', summary: '', upTo: 1, seq: 4, at: 0 }], 'm'),
  ).toEqual({});
});

test('a summary request counts towards total usage', () => {
  const usage = { inputTokens: 500, cachedTokens: 2, outputTokens: 50 };
  expect(sumTokenUsage([{ type: 'summary-usage', usage, seq: 0, at: 0 }])).toEqual({
    totalTokens: 550,
    cachedTokens: 2,
  });
});
