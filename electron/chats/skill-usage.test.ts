import { expect, onTestFinished, test } from 'vitest';
import { createLargeLibrary, TAXES } from '../../tests/support/files/large-library.ts';
import { createSkillFile, writeTree } from '../../tests/support/files/tree.ts';
import { createToolCall, createTempChat } from '../../tests/support/services/chat.ts';
import { moveSkill } from '../library/move.ts';
import { openWorkbench } from '../services/workbench.ts';
import { buildChatSkillUsage, aggregateSkillUsage } from './skill-usage.ts';

const ROOT_ID = 'workspace/skills';
const [SOUP_ID, BREAD_ID, NOTES_ID] = [`${ROOT_ID}/soup`, `${ROOT_ID}/bread`, `${ROOT_ID}/soup/notes.md`];
const tree = {
  'skills/soup/SKILL.md': createSkillFile('soup', 'Makes soup.', 'Simmer gently.'),
  'skills/soup/notes.md': 'Salt comes last.',
  'skills/bread/SKILL.md': createSkillFile('bread', 'Bakes bread.', 'Knead well.'),
};

async function createChatWithRecord(contextWindow?: number) {
  const chat = await createTempChat({ tree, enabledRootIds: [ROOT_ID], contextWindow });
  const { chats, chatId, skills, store, workspace } = chat;
  const getChatUsage = () =>
    buildChatSkillUsage(
      chats.listEvents(chatId),
      skills.getContext(),
      store.skillUses.getTargetsBySequence(chatId),
    );
  return {
    ...chat,
    getChatUsage,
    getLoads: () => getChatUsage().loadedSkills.flatMap(({ loads }) => loads),
    getUsage: () => aggregateSkillUsage(store.skillUses.listForWorkspace(workspace.id), skills.getContext()),
  };
}

test('records the initiator of each load, and its status after a sub-agent ends and after a rewind', async () => {
  const { server, sendMessage, getLoads, getChatUsage } = await createChatWithRecord();
  server.setSubAgentReplies('Bake', 'Baked.');
  server.reply(
    { load: [SOUP_ID, NOTES_ID] },
    { calls: [createToolCall('task', { prompt: 'Bake', skills: [BREAD_ID] })] },
    'Done.',
  );
  await sendMessage('/soup for two');
  expect(getLoads()).toMatchObject([
    { path: 'SKILL.md', by: 'person', contextStatus: 'in-context' },
    { path: 'notes.md', by: 'model', contextStatus: 'in-context' },
    { id: BREAD_ID, by: 'sub-agent', contextStatus: 'sub-agent-ended' },
  ]);
  expect(getChatUsage().advertisedSkills).toContainEqual({
    id: BREAD_ID,
    placement: 'listed',
    inContext: true,
  });

  await sendMessage('Never mind', 0);
  expect(getLoads().map(({ contextStatus }) => contextStatus)).toEqual(['rewound', 'rewound', 'rewound']);
});

test('after compaction, the record matches the request, and no request contains a source digest', async () => {
  const { server, sendMessage, getLoads } = await createChatWithRecord(20_000);
  server.reply({ load: [SOUP_ID, NOTES_ID] }, { text: 'Early.', usage: { inputTokens: 17_990 } }, 'Later.');
  await sendMessage('A question');
  await sendMessage('Go on');
  expect(Object.fromEntries(getLoads().map(({ id, contextStatus }) => [id, contextStatus]))).toEqual({
    [SOUP_ID]: 'in-context',
    [NOTES_ID]: 'compacted',
  });
  expect(server.requests.at(-1)?.raw).toContain('Simmer gently.');
  expect(server.requests.at(-1)?.raw).not.toContain('Salt comes last.');
  for (const { source } of getLoads()) {
    expect(source?.digest).toHaveLength(64);
    expect(server.requests.map(({ raw }) => raw).join('')).not.toContain(source?.digest);
  }
});

test('a disabled skill is no longer advertised', async () => {
  const { sendMessage, skills, getChatUsage } = await createChatWithRecord();
  await sendMessage('One');
  await skills.setEnablement('skill', [BREAD_ID], false);
  await sendMessage('Two');
  expect(getChatUsage().advertisedSkills.filter(({ inContext }) => !inContext)).toMatchObject([
    { id: BREAD_ID },
  ]);
});

test('a matched skill is advertised until it is disabled', async () => {
  const { sendMessage, skills, chats, chatId } = await createTempChat({
    tree: createLargeLibrary(),
    enabledRootIds: [ROOT_ID],
  });
  const getAdvertisedSkills = () =>
    buildChatSkillUsage(chats.listEvents(chatId), skills.getContext(), new Map()).advertisedSkills;
  await sendMessage('File my tax return');
  expect(getAdvertisedSkills()).toContainEqual({ id: TAXES, placement: 'matched', inContext: true });
  await skills.setEnablement('skill', [TAXES], false);
  expect(getAdvertisedSkills()).toContainEqual({ id: TAXES, placement: 'matched', inContext: false });
});

test('only the edited file is marked as changed, and adding a test file marks none', async () => {
  const { server, sendMessage, getLoads, workspace } = await createChatWithRecord();
  server.reply({ load: [SOUP_ID, NOTES_ID] }, 'Done.');
  await sendMessage('Soup');
  writeTree(workspace.path, {
    'skills/soup/evals/eval_queries.json': '[]',
    'skills/soup/notes.md': 'Pepper.',
  });
  expect(Object.fromEntries(getLoads().map(({ path, fileStatus }) => [path, fileStatus]))).toEqual({
    'notes.md': 'changed',
  });
});

test('usage counts follow a rename, and exclude a purged chat', async () => {
  const {
    server,
    sendMessage,
    getLoads,
    getUsage,
    getChatUsage,
    store,
    chats,
    chatId,
    locations,
    workspace,
  } = await createChatWithRecord();
  server.reply({ load: [SOUP_ID, NOTES_ID] }, 'Done.');
  await sendMessage('Soup');
  const tokens = getLoads().reduce((sum, load) => sum + load.tokens, 0);
  expect(getUsage()).toEqual([{ id: SOUP_ID, chatCount: 1, tokens }]);

  const workbench = openWorkbench(locations);
  onTestFinished(workbench.close);
  const id = await moveSkill(workbench.getAuthoring(workspace.id), SOUP_ID, { name: 'broth' });
  expect(getUsage()).toEqual([{ id, chatCount: 1, tokens }]);
  expect(getChatUsage().loadedSkills).toMatchObject([{ id, name: 'broth' }]);

  await chats.delete(chatId);
  store.chats.erase(store.chats.listDeletedBefore(Date.now() + 1));
  expect(getUsage()).toEqual([]);
});

test('the usage of a workspace is preserved when another workspace is relocated to its directory', async () => {
  const { server, sendMessage, store, workspace } = await createChatWithRecord();
  server.reply({ load: [SOUP_ID] }, 'Done.');
  await sendMessage('Make soup');
  const { id } = store.workspaces.findOrCreate(`${workspace.path}-old`);
  store.workspaces.move(id, workspace.path);
  expect(store.skillUses.listForWorkspace(id)).toMatchObject([{ id: SOUP_ID }]);
});
