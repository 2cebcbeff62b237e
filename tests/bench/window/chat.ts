import { setTimeout as sleep } from 'node:timers/promises';
import type { ChatEvent } from '../../../shared/domain/chat.ts';
import { openStore } from '../../../electron/store/store.ts';
import type { App } from '../../support/window/app.ts';
import { getComposer } from '../../support/window/chat.ts';
import type { ModelServer } from '../../support/models/server.ts';
import { createTextGenerator } from '../generate.ts';
import { reportMedianTime, reportRow } from '../measure.ts';
import {
  clickElement,
  waitForIdle,
  measureMainStall,
  getMedian,
  measurePageStall,
  waitForElement,
  measureUntilRendered,
} from './probes.ts';

const RUN_COUNT = 5;
const MESSAGE_COUNT = 5000;
const LONG_CHAT_SELECTOR = '[data-chat-item] button[title="Long chat"]';

/** Returns the time in ms from pressing Enter until the model server has received the whole request. */
async function measureSend(
  app: App,
  model: ModelServer,
  text: string,
  reply: string[],
  delayMs = 0,
): Promise<number> {
  const arrival = Promise.withResolvers<number>();
  const endMarker = `Ended${model.requests.length}`;
  model.reply(() => {
    arrival.resolve(Date.now());
    return { text: [...reply, `\n\n${endMarker}`], delayMs };
  });
  await getComposer(app).fill(text);
  const start = Date.now();
  await app.page.keyboard.press('Enter');
  const arrivedAt = await Promise.race([arrival.promise, sleep(30_000, NaN, { ref: false })]);
  // Polling for `endMarker` during the stream would add load to the page.
  await sleep(reply.length * delayMs);
  await waitForElement(app, { selector: '[data-reply]', text: endMarker });
  await waitForElement(app, { selector: '[role="log"][aria-busy="false"]' });
  return arrivedAt - start;
}

export async function benchmarkSending(app: App, model: ModelServer): Promise<void> {
  await app.clickMenu('new-chat');
  const durations: number[] = [];
  const stallMs = await measureMainStall(app, async () => {
    for (let run = 0; run <= RUN_COUNT; run++) {
      await getComposer(app).fill('Typing');
      await waitForIdle(app);
      durations.push(await measureSend(app, model, createTextGenerator(run).generateWords(20), ['Done.']));
    }
  });
  const [firstMs = NaN, ...laterDurations] = durations;
  reportRow({
    name: 'First send after launch',
    value: firstMs,
    target: { max: 100 },
  });
  reportRow({
    name: 'Send',
    value: getMedian(laterDurations),
    target: { max: 100 },
  });
  reportRow({
    name: `Longest main-process stall over ${durations.length} messages`,
    value: stallMs,
    target: { max: 50 },
  });
}

const createCodeBlock = (lineCount: number, generateWords: (count: number) => string) =>
  `\`\`\`ts\n${Array.from({ length: lineCount }, (_, index) => `const step${index} = await run("${generateWords(2)}", ${index}); // ${generateWords(2)}\n`).join('')}\`\`\``;

function storeLongChat(app: App, workspaceId: number): void {
  const { generateWords } = createTextGenerator(1);
  const usage = { inputTokens: 100, cachedTokens: 0, outputTokens: 10 };
  const events = Array.from({ length: MESSAGE_COUNT / 2 }, (_, turn): ChatEvent[] => [
    { type: 'user', text: generateWords(20) },
    {
      type: 'text',
      block: 'reply',
      text: `${generateWords(60)}\n\n${turn % 3 ? '' : createCodeBlock(8, generateWords)}\n\nTurn ${turn + 1}.`,
    },
    { type: 'step-end', model: 'test-model', usage },
    { type: 'run-end', outcome: 'done' },
  ]).flat();
  const store = openStore(app.data);
  const at = Date.now();
  const { model } = store.settings.get();
  store.chats.add({ id: 'long', workspaceId, title: 'Long chat', updatedAt: at, mode: 'ask', model });
  store.chats.saveEvents(
    'long',
    events.map((event, seq) => ({ ...event, seq, at })),
  );
  store.close();
}

export async function benchmarkLongChat(app: App, model: ModelServer): Promise<void> {
  const workspaceId = (await app.request('app.state')).settings.activeWorkspaceId ?? 0;
  storeLongChat(app, workspaceId);
  await waitForElement(app, { selector: LONG_CHAT_SELECTOR });

  const durations: number[] = [];
  const lastReply = { selector: '[data-reply]', text: `Turn ${MESSAGE_COUNT / 2}.` };
  for (let run = 0; run < RUN_COUNT; run++) {
    await app.clickMenu('new-chat');
    await waitForElement(app, { ...lastReply, isAbsent: true });
    await waitForIdle(app, 150);
    durations.push(await measureUntilRendered(app, lastReply, () => clickElement(app, LONG_CHAT_SELECTOR)));
  }
  reportRow({
    name: 'Opening a chat of 5,000 messages',
    value: getMedian(durations),
    target: { max: 200 },
  });

  for (const [label, query] of [
    ['a common word', 'the'],
    ['words in no message', 'absent everywhere'],
  ] as const) {
    await reportMedianTime(`Searching a chat of 5,000 messages, ${label}`, { runs: RUN_COUNT }, () =>
      app.request('chats.search', { workspaceId, query }),
    );
  }

  const { generateWords } = createTextGenerator(2);
  const reply = `## ${generateWords(3)}\n\n${generateWords(100)}\n\n${createCodeBlock(100, generateWords)}\n\n- ${generateWords(20)}\n- ${generateWords(20)}`;
  const tokens = reply.match(/[^]{1,4}/g) ?? [];
  let pageStallMs = NaN;
  const stallMs = await measureMainStall(app, async () => {
    pageStallMs = await measurePageStall(app, () => measureSend(app, model, 'Go on', tokens, 5));
  });
  reportRow({
    name: 'Longest task in a chat of 5,000 messages, at 200 tokens per second',
    value: pageStallMs,
    target: { max: 50 },
  });
  reportRow({
    name: 'Longest main-process stall: a reply in a chat of 5,000 messages',
    value: stallMs,
    target: { max: 50 },
  });
}
