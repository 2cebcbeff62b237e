import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { createLargeLibrary, SOURDOUGH, TAXES } from '../../tests/support/files/large-library.ts';
import { writeTree } from '../../tests/support/files/tree.ts';
import {
  createToolCall,
  filterEvents,
  getToolResults,
  createTempChat,
} from '../../tests/support/services/chat.ts';
import { skillSearchTool } from './tools/skill-search.ts';

vi.mock('node:fs', { spy: true });

const createLargeLibraryChat = (tree = createLargeLibrary()) =>
  createTempChat({ tree, enabledRootIds: ['workspace/skills'] });
const getMatchedIds = (events) =>
  filterEvents(events, 'matches').flatMap(({ skills }) => skills.map(({ id }) => id));
const getToolNames = ({ body }) => body.tools.map((tool) => tool.function.name);
const BAKING_REQUEST = 'Please bake a loaf of sourdough for the guests, and sweep up afterwards';

test('while the skills list fits its budget, there are no matches and no skill_search', async () => {
  const { sendMessage, server } = await createLargeLibraryChat(createLargeLibrary(5));
  expect(filterEvents(await sendMessage(BAKING_REQUEST), 'matches')).toEqual([]);
  expect(getToolNames(server.requests[0])).not.toContain('skill_search');
});

test('matches are attached to their message, and earlier messages stay unchanged', async () => {
  const { sendMessage, server } = await createLargeLibraryChat();
  expect(getMatchedIds(await sendMessage(BAKING_REQUEST))).toContain(SOURDOUGH);
  expect(
    getMatchedIds(await sendMessage('Now file my tax return, which is due on the coming Friday'))[0],
  ).toBe(TAXES);
  const [firstBody, secondBody] = server.requests.map(({ body }) => body);
  expect(firstBody.messages[0].content).not.toContain('Bakes sourdough');
  expect(firstBody.messages[1].content).toContain('Bakes sourdough');
  expect(secondBody.messages.slice(0, 2)).toEqual(firstBody.messages);
  expect(secondBody.tools).toEqual(firstBody.tools);
});

test('earlier matches are dropped together, and infrequently', async () => {
  const { sendMessage, server } = await createLargeLibraryChat();
  for (let turn = 0; turn < 16; turn++)
    await sendMessage(`Sweep and mop the room once more, if you please, round ${turn}`);
  const matchBlockCounts = server.requests.map(({ raw }) => raw.split('</skill_matches>').length - 1);
  expect(Math.max(...matchBlockCounts)).toBeLessThan(10);
  expect(matchBlockCounts.filter((blockCount) => blockCount === 1).length).toBeLessThan(4);
});

test('a disabled skill is removed from earlier matches', async () => {
  const { sendMessage, server, skills } = await createLargeLibraryChat();
  await sendMessage(BAKING_REQUEST);
  await skills.setEnablement('skill', [SOURDOUGH], false);
  await sendMessage('do it');
  expect(server.requests[1].raw).not.toContain(SOURDOUGH);
});

test('short follow-ups keep earlier matches, and can add new ones', async () => {
  const { sendMessage } = await createLargeLibraryChat();
  await sendMessage(BAKING_REQUEST);
  for (const text of ['do it', '继续', 'mop too', 'yes', 'go on'])
    expect(getMatchedIds(await sendMessage(text)).slice(0, 10)).toContain(SOURDOUGH);
  expect(getMatchedIds(await sendMessage('now my taxes')).slice(0, 10)).toContain(TAXES);
});

test('skill_search finds unlisted skills, and a sub-agent gets matches for its own prompt', async () => {
  const { sendMessage, server } = await createLargeLibraryChat();
  server.reply(
    {
      calls: [
        createToolCall('skill_search', { query: 'tax' }),
        createToolCall('task', { prompt: BAKING_REQUEST }),
      ],
    },
    'Done.',
  );
  const events = await sendMessage('Hello');
  expect(JSON.parse(getToolResults(events)[0].output)).toEqual([TAXES, 'taxes', 'Files a tax return.']);
  const subAgentRequest = server.requests.find(({ from }) => from === 'sub-agent');
  expect(subAgentRequest.body.messages[1].content).toContain('Bakes sourdough');
  expect(getToolNames(subAgentRequest)).toContain('skill_search');
});

test('matches are added if the skills list exceeds the budget during a run', async () => {
  const { sendMessage, server, workspace } = await createLargeLibraryChat(createLargeLibrary(1));
  server.reply(() => {
    writeTree(workspace.path, createLargeLibrary());
    return { load: [TAXES] };
  }, 'Done.');
  await sendMessage(BAKING_REQUEST);
  expect(server.requests[1].body.messages[1].content).toContain('Bakes sourdough');
});

test('an overflow error with a smaller context window reduces the budget for the retry', async () => {
  const { sendMessage, server } = await createLargeLibraryChat();
  server.reply({ fail: 'context-overflow' }, 'Done.');
  const events = await sendMessage(BAKING_REQUEST);
  expect(events.at(-1)).toMatchObject({ outcome: 'done' });
  expect(filterEvents(events, 'matches').at(-1).tokens).toBeLessThan(1_000);
  expect(server.requests[1].raw.split('</skill_matches>')).toHaveLength(2);
});

test.each([BAKING_REQUEST, '/taxes for this year'])('the disk is scanned once for "%s"', async (message) => {
  const { sendMessage, workspace } = await createLargeLibraryChat();
  vi.mocked(readdirSync).mockClear();
  await sendMessage(message);
  const root = join(workspace.path, 'skills');
  expect(vi.mocked(readdirSync).mock.calls.filter(([path]) => path === root)).toHaveLength(1);
});

test('with waitsForIndex, skill_search waits for the index of skill bodies', async () => {
  const { skills } = await createLargeLibraryChat();
  const search = vi.spyOn(skills, 'search');
  await skillSearchTool.call({ query: 'tax' }, { skills, waitsForIndex: true });
  expect(search).toHaveBeenCalledWith('tax', expect.objectContaining({ waitsForIndex: true }));
});
