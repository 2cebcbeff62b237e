import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { IMAGE_SNAPSHOT_DIRECTORY } from '../../shared/domain/chat-files.ts';
import type { ServiceId } from '../../shared/domain/provider-presets.ts';
import { createPdf, createPng } from '../../tests/support/files/media.ts';
import {
  createTempChat,
  createToolCall,
  filterEvents,
  getReplyText,
  getToolResults,
} from '../../tests/support/services/chat.ts';
import { getChatDirectory } from '../platform/chat-directories.ts';
import { providerCapabilities } from '../providers/hosted/capabilities.ts';
import { findMentionProblems } from './user-calls.ts';

const png = createPng(9, 5);
const data = png.toString('base64');
const url = `data:image/png;base64,${data}`;
const tree = { 'chart.png': png, 'a.txt': 'a', 'a.pdf': createPdf(['Revenue rose']) };
const readChart = { calls: ['chart.png', 'a.txt'].map((path) => createToolCall('read', { path })) };

/** For each wire format, asserts that the request `body` has the image where that API accepts one. */
const assertionsByFormat = {
  anthropic: ({ messages }) =>
    expect(messages.at(-1).content[0].content[1]).toMatchObject({ type: 'image', source: { data } }),
  responses: ({ input }) =>
    expect(input.at(-2).output[1]).toMatchObject({ type: 'input_image', image_url: url }),
  google: ({ contents }) =>
    expect(JSON.stringify(contents.at(-1))).toContain(
      `"inlineData":{"mimeType":"image/png","data":"${data}"`,
    ),
  chatCompletions: ({ messages }) =>
    expect(messages.slice(-3)).toMatchObject([
      { role: 'tool' },
      { role: 'tool' },
      { role: 'user', content: [{ type: 'text' }, { type: 'image_url', image_url: { url } }] },
    ]),
  ollama: ({ messages }) => expect(messages.at(-1)).toMatchObject({ role: 'user', images: [data] }),
};

test.each(Object.keys(providerCapabilities) as ServiceId[])(
  '%s receives the image of a result',
  async (service) => {
    const { server, sendMessage } = await createTempChat({
      service,
      tree,
      host: { parameterCount: 70e9, loadedContext: 32_000 },
    });
    server.reply(readChart, 'A red chart.');
    expect(getReplyText(await sendMessage('Look'))).toBe('A red chart.');
    const { body, raw } = server.requests.at(-1);
    assertionsByFormat[providerCapabilities[service].wireFormat](body);
    expect(raw.split(data)).toHaveLength(2);
  },
);

test('later requests have the same image after the file changes, and events have only its digest', async () => {
  const { server, sendMessage, workspace, locations, chatId } = await createTempChat({ tree });
  server.reply(readChart, 'Seen.');
  const events = await sendMessage('Look');
  const [{ details, tokens }] = getToolResults(events);
  expect(JSON.stringify(events)).not.toContain(data.slice(0, 40));
  expect(tokens).toBeGreaterThan(260);
  writeFileSync(join(workspace.path, 'chart.png'), createPng());
  await sendMessage('Again');
  expect(server.requests.at(-1).raw).toContain(data);

  writeFileSync(join(getChatDirectory(locations, chatId), IMAGE_SNAPSHOT_DIRECTORY, details.digest), 'x');
  expect(getReplyText(await sendMessage('Again'))).toBe('Seen.');
  expect(server.requests.at(-1).raw).toContain('no longer in your context');
});

test.each([
  { fail: 'no-images' as const },
  { respond: (response) => response.writeHead(400).end('{"error":{"message":"content must be a string"}}') },
])('a model that rejects images gets a notice, and the chat continues: %#', async (rejection) => {
  const { server, sendMessage } = await createTempChat({ service: 'groq', tree });
  server.reply(readChart, rejection, 'I cannot see it.');
  expect(getReplyText(await sendMessage('Look'))).toBe('I cannot see it.');
  const { raw } = server.requests.at(-1);
  expect(raw).toContain("can't be shown images");
  expect(raw).not.toContain(data);
});

test.each(['test-model', 'test-4b'])('%s receives a mentioned image and PDF', async (modelId) => {
  const { server, sendMessage, workspace } = await createTempChat({ service: 'groq', tree, modelId });
  const message = 'Compare @chart.png with @a.pdf';
  expect(findMentionProblems(workspace.path, message)).toEqual([]);
  await sendMessage(message);
  expect(server.requests.at(-1).raw).toContain(url);
  expect(server.requests.at(-1).raw).toContain('Revenue rose');
});

test('only the sub-agent that read an image receives it', async () => {
  const { server, sendMessage } = await createTempChat({ tree });
  server.reply({ calls: [createToolCall('task', { prompt: 'Describe' })] }, 'Done.');
  server.setSubAgentReplies('Describe', readChart, 'Red.');
  await sendMessage('Look');
  expect(server.requests.filter(({ raw }) => raw.includes(data)).map(({ from }) => from)).toEqual([
    'sub-agent',
  ]);
});

test('a compaction replaces an image with the text of its result', async () => {
  const { server, sendMessage } = await createTempChat({ tree });
  server.reply(readChart, 'Seen.');
  await sendMessage('Look');
  server.reply({ fail: 'context-overflow' }, 'A summary.', 'Done.');
  expect(filterEvents(await sendMessage('Next'), 'compaction')).toHaveLength(1);
  const [summaryRequest, lastRequest] = server.requests.slice(-2);
  expect(summaryRequest.raw).toContain('Image chart.png');
  expect(summaryRequest.raw + lastRequest.raw).not.toContain(data);
});
