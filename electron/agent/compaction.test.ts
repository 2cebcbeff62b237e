import { describe, expect, test } from 'vitest';
import { createSkillFile, writeTree } from '../../tests/support/files/tree.ts';
import {
  createToolCall,
  PROVIDER_KINDS,
  filterEvents,
  getReplyText,
  getToolResults,
  createTempChat,
} from '../../tests/support/services/chat.ts';
import { countTokens } from '../platform/tokens.ts';
import { getAssumedContextWindow } from '../providers/context-window.ts';

const libraryOptions = {
  tree: {
    'skills/style/SKILL.md': createSkillFile('style', 'LISTED-TEXT', 'STYLE-BODY'),
    'skills/style/notes.md': 'NOTES-BODY',
    'skills/review/SKILL.md': createSkillFile(
      'review',
      undefined,
      'REVIEW-BODY of $ARGUMENTS, all $ARGUMENTS',
    ),
    'old.txt': 'OLD-TEXT',
    'new.txt': 'NEW-TEXT',
  },
  enabledRootIds: ['workspace/skills'],
  contextWindow: 100_000,
};
const NOTES_ID = 'workspace/skills/style/notes.md';
const nearlyFullUsage = { inputTokens: 90_000 };
const createReadReply = (path) => ({ calls: [createToolCall('read', { path })] });
const countOccurrences = (text, { raw }) => raw.split(text).length - 1;
const createLines = (count, text) =>
  Array.from({ length: count }, (_, index) => `${text} ${index}\n`).join('');

describe.each(PROVIDER_KINDS)('in the %s format', (kind) => {
  test('a run is compacted between steps, and keeps its skills, the list and the request', async () => {
    const { server, sendMessage } = await createTempChat({ kind, ...libraryOptions });
    const loadReply = { load: ['style', NOTES_ID], ...createReadReply('old.txt') };
    server.reply(
      loadReply,
      { ...createReadReply('new.txt'), usage: nearlyFullUsage },
      'THE-SUMMARY',
      { load: ['style', NOTES_ID] },
      'Done.',
    );

    const events = await sendMessage('/review THE-REQUEST');

    const [, , summaryRequest, nextRequest, lastRequest] = server.requests;
    expect(summaryRequest).toMatchObject({ from: 'summary', raw: expect.stringContaining('OLD-TEXT') });
    expect(nextRequest.raw).toMatch(
      /REVIEW-BODY of THE-REQUEST.*STYLE-BODY.*THE-SUMMARY.*\/review THE-REQUEST.*NEW-TEXT/,
    );
    expect(nextRequest.raw).toMatch(/LISTED-TEXT.*LISTED-TEXT/);
    expect(nextRequest.raw).not.toMatch(/OLD-TEXT|NOTES-BODY/);
    expect([
      countOccurrences('STYLE-BODY', lastRequest),
      countOccurrences('NOTES-BODY', lastRequest),
    ]).toEqual([1, 1]);
    expect(getReplyText(events)).toBe('Done.');
    expect(filterEvents(events, 'step-end')[0].contextWindow).toBe(100_000);
  });

  test('an overflow triggers one compaction, and its stated context window is retained', async () => {
    const { server, sendMessage } = await createTempChat({
      kind,
      ...libraryOptions,
      contextWindow: undefined,
    });
    await sendMessage('FIRST-REQUEST');
    server.reply({ fail: 'context-overflow' }, 'THE-SUMMARY', 'Done.');
    expect(getReplyText(await sendMessage('Two'))).toBe('Done.');
    expect(server.requests[3].raw).not.toContain('FIRST-REQUEST');
    expect(filterEvents(await sendMessage('Three'), 'step-end')).toMatchObject([
      { contextWindow: 8192, windowSource: 'overflow' },
    ]);

    server.reply({ fail: 'context-overflow' }, 'THE-SUMMARY', { fail: 'context-overflow' });
    const events = await sendMessage('Four');
    expect(events.slice(1)).toMatchObject([
      { type: 'summary-usage', usage: { inputTokens: 100 } },
      { type: 'compaction' },
      { activity: { kind: 'retrying' } },
      { error: { code: 'context-overflow' } },
    ]);
  });
});

test('a second summary extends the first, a skill survives both, and a rewind discards one', async () => {
  const { server, sendMessage } = await createTempChat(libraryOptions);
  server.reply(
    { load: ['style'] },
    { text: 'A', usage: nearlyFullUsage },
    'SUMMARY-1',
    { text: 'B', usage: nearlyFullUsage },
    'SUMMARY-2',
    'C',
  );
  await sendMessage('One');
  await sendMessage('Two');
  const [thirdMessage] = await sendMessage('Three');
  expect(server.requests[4].raw).toMatch(/SUMMARY-1.*Two/);
  expect(server.requests[5].raw).toMatch(/STYLE-BODY.*SUMMARY-2.*Three/);
  expect(server.requests[5].raw).not.toMatch(/SUMMARY-1|Two/);

  server.reply('SUMMARY-3', 'D');
  await sendMessage('Again', thirdMessage.seq);
  expect(server.requests[6].raw).toMatch(/SUMMARY-1.*Two/);
  expect(server.requests[6].raw).not.toContain('SUMMARY-2');
});

test.each([
  { fail: 'server-error' },
  { text: 'Half', fail: 'output-limit' },
  { text: ' ' },
  { load: ['style'] },
] as const)('a summary that fails with %j leaves the context unchanged', async (failure) => {
  const { server, sendMessage } = await createTempChat(libraryOptions);
  server.reply({ text: 'FIRST-ANSWER', usage: nearlyFullUsage }, failure, 'Done.');
  await sendMessage('FIRST-REQUEST');
  const events = await sendMessage('Two');
  expect([filterEvents(events, 'compaction'), getReplyText(events)]).toEqual([[], 'Done.']);
  expect(server.requests.at(-1).raw).toMatch(/FIRST-REQUEST.*FIRST-ANSWER/);
});

test('after a switch to a small model, the chat is summarised in parts that fit', async () => {
  const { server, sendMessage, providers, provider } = await createTempChat(libraryOptions);
  server.reply(({ from }) => (from === 'summary' ? 'THE-SUMMARY' : 'Fine.'));
  await sendMessage(`${createLines(2_000, 'Some words on line')}LAST-LINE`);
  await providers.save({ ...provider, models: [{ id: 'test-model', contextWindow: 8_000 }] });
  await sendMessage('Two');
  const laterRequests = server.requests.slice(1);
  expect(laterRequests.length).toBeGreaterThan(3);
  expect(laterRequests.at(-2).raw).toMatch(/THE-SUMMARY.*LAST-LINE/);
  for (const { raw } of laterRequests) expect(await countTokens(raw)).toBeLessThan(8_000);
});

test('skills that would fill the context are named, oldest first, and can be loaded again', async () => {
  const createBody = (name) => `${name.toUpperCase()}-BODY\n${createLines(400, 'A rule to keep')}`;
  const tree = Object.fromEntries(
    ['a', 'b', 'c'].map((id) => [`skills/${id}/SKILL.md`, createSkillFile(id, id, createBody(id))]),
  );
  const { server, sendMessage } = await createTempChat({
    tree,
    enabledRootIds: libraryOptions.enabledRootIds,
    contextWindow: 12_000,
  });
  const steps = [
    { load: ['a'] },
    { load: ['b'] },
    { load: ['c'] },
    { text: 'OK', usage: nearlyFullUsage },
    { load: ['a'] },
    'Done.',
  ];
  server.reply(({ from }) => (from === 'summary' ? 'THE-SUMMARY' : steps.shift()));
  await sendMessage('One');
  const events = await sendMessage('Two');
  expect(filterEvents(events, 'compaction')[0].unloaded).toEqual(['workspace/skills/a']);
  expect(getToolResults(events)[0].output.content).toContain('A-BODY');
  expect(server.requests.at(-1).raw).toMatch(/B-BODY.*C-BODY.*no longer fit/);
});

describe('a skill that is in the context', () => {
  test('is sent again only once it has changed, or was rewound', async () => {
    const { server, sendMessage, workspace } = await createTempChat(libraryOptions);
    server.reply({ load: ['style', 'workspace/skills/style'] }, 'Done.');
    const [firstMessage] = await sendMessage('One');
    await sendMessage('/style');
    expect(countOccurrences('STYLE-BODY', server.requests.at(-1))).toBe(1);

    await sendMessage('/style', firstMessage.seq);
    expect(countOccurrences('STYLE-BODY', server.requests.at(-1))).toBe(1);

    writeTree(workspace.path, {
      'skills/style/SKILL.md': createSkillFile('style', 'LISTED-TEXT', 'CHANGED-BODY'),
    });
    await sendMessage('/style');
    expect(countOccurrences('CHANGED-BODY', server.requests.at(-1))).toBe(1);
  });

  test('is sent again for other arguments, and not for the same or for the model', async () => {
    const { server, sendMessage } = await createTempChat(libraryOptions);
    for (const message of ['/review a.py', '/review a.py', '/review b.py']) await sendMessage(message);
    server.reply({ load: ['review'] }, 'Done.');
    await sendMessage('Again');
    expect(server.requests.at(-1).raw.match(/REVIEW-BODY of [^,]+/g)).toEqual([
      'REVIEW-BODY of a.py',
      'REVIEW-BODY of b.py',
    ]);
  });
});

describe('with 8,000 tokens', () => {
  test.each(['Some plain words', '一行很普通的中文内容'])(
    'long results of %j are truncated to fit the context',
    async (text) => {
      const tree = { 'long.txt': createLines(1_500, text) };
      const { server, sendMessage } = await createTempChat({ tree, contextWindow: 8_000 });
      server.reply({ calls: Array(4).fill(createToolCall('read', { path: 'long.txt' })) }, 'Done.');
      const results = getToolResults(await sendMessage('Go'));
      for (const { output } of results) expect(output).toContain('Request a smaller range');
      expect(await countTokens(server.requests[1].raw)).toBeLessThan(8_000);
    },
  );

  test('a long skill is split into pages that concatenate to its content', async () => {
    const body = createLines(500, '一条 "rule" 😀');
    const tree = { 'skills/long/SKILL.md': createSkillFile('long', undefined, body) };
    const { server, sendMessage, skills } = await createTempChat({
      tree,
      enabledRootIds: libraryOptions.enabledRootIds,
      contextWindow: 8_000,
    });
    const pages = [];
    do {
      const steps = [
        { calls: [createToolCall('skill', { id: 'long', offset: pages.at(-1)?.nextOffset })] },
        'Done.',
      ];
      server.reply(({ from }) => (from === 'summary' ? 'THE-SUMMARY' : steps.shift()));
      pages.push(getToolResults(await sendMessage('Go on'))[0].output);
    } while (pages.at(-1).truncated);
    expect(pages.length).toBeGreaterThan(1);
    expect(pages.map(({ content }) => content).join('')).toBe(
      (await skills.load('long', { caller: 'model' })).content,
    );
  });
});

test.each([
  ['anthropic/claude-sonnet-5', 200_000],
  ['gpt-5.2', 272_000],
  ['gpt-4o-mini', 128_000],
  ['models/gemini-3-pro-preview', 1_000_000],
  ['deepseek-chat', 128_000],
  ['qwen-plus', 128_000],
  ['deepseek-v3:671b', 32_000],
  ['openai/gpt-oss-20b', 32_000],
])('the assumed context window of %s is %i tokens', (id, tokens) => {
  expect(getAssumedContextWindow(id)).toBe(tokens);
});
