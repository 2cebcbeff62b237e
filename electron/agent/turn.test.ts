import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createSkillFile, writeTree } from '../../tests/support/files/tree.ts';
import {
  PROVIDER_KINDS,
  filterEvents,
  getReplyText,
  createTempChat,
  startTempServer,
} from '../../tests/support/services/chat.ts';

const RELEASE_ID = 'repo/api/skills/release';
const DISABLED_SKILL_ID = 'repo/web/skills/unlisted';
const libraryOptions = {
  tree: {
    'api/.git/': '',
    'api/skills/release/SKILL.md': createSkillFile('release', 'Cuts a release.', 'TOP-BODY'),
    'api/skills/release/notes/SKILL.md': createSkillFile('notes', 'Writes release notes.', 'NESTED-BODY'),
    'api/skills/release/notes/example.md': 'FILE-BODY',
    'web/.git/': '',
    'web/skills/unlisted/SKILL.md': createSkillFile('unlisted', 'OFF-DESCRIPTION', 'OFF-BODY'),
  },
  enabledRootIds: ['repo/api/skills'],
};

describe.each(PROVIDER_KINDS)('in the %s format', (kind) => {
  test('the model loads a skill, then a nested skill, then a file', async () => {
    const { server, sendMessage, workspace, locations } = await createTempChat({ kind, ...libraryOptions });
    const ids = [RELEASE_ID, `${RELEASE_ID}/notes`, `${RELEASE_ID}/notes/example.md`];
    server.reply(...ids.map((id) => ({ load: [id] })), 'All three are loaded.');

    const events = await sendMessage('Cut a release');

    expect(events.at(-1)).toMatchObject({ type: 'run-end', outcome: 'done' });
    expect(getReplyText(events)).toBe('All three are loaded.');
    expect(filterEvents(events, 'tool-result')).toMatchObject(
      ids.map((id) => ({ status: 'completed', output: { id } })),
    );
    expect(filterEvents(events, 'step-end')[0].usage).toMatchObject({ inputTokens: 100, outputTokens: 10 });
    const requestBodies = server.requests.map(({ raw }) => raw);
    expect(requestBodies.map((raw) => raw.match(/[A-Z]+-BODY/g) ?? [])).toEqual([
      [],
      ['TOP-BODY'],
      ['TOP-BODY', 'NESTED-BODY'],
      ['TOP-BODY', 'NESTED-BODY', 'FILE-BODY'],
    ]);
    expect(requestBodies[0]).toContain('Cuts a release.');
    expect(requestBodies[0]).not.toContain('Writes release notes.');
    expect(server.requests.map((request) => request.kind)).toEqual([kind, kind, kind, kind]);
    expect(requestBodies.join()).not.toMatch(/unlisted|OFF-|repo\/web/);
    for (const path of [workspace.path, ...Object.values(locations)]) {
      expect(requestBodies.join()).not.toContain(JSON.stringify(path).slice(1, -1));
    }
  });

  test('failed calls return errors to the model, without affecting successful ones', async () => {
    const { server, sendMessage } = await createTempChat({ kind, ...libraryOptions });
    const calls = [
      { tool: 'skill', input: { name: 'release' } },
      { tool: 'skill', input: 'release' },
      { tool: 'browse', input: {} },
    ];
    server.reply({ load: [RELEASE_ID, DISABLED_SKILL_ID], calls }, 'Understood.');

    const events = await sendMessage('Go');

    const results = filterEvents(events, 'tool-result');
    const statuses = filterEvents(events, 'tool-call').map(
      (call) => results.find(({ callId }) => callId === call.callId)?.status,
    );
    expect(statuses).toEqual(['completed', 'failed', 'failed', 'failed', 'failed']);
    expect(server.requests[1].raw).toContain('Invalid input');
    expect(server.requests[1].raw).toContain('There is no tool named');
    expect(server.requests[1].raw).not.toContain('OFF-');
    expect(getReplyText(events)).toBe('Understood.');
  });

  test('no key or address comes from the environment, even when the provider has no key', async () => {
    const unusedServer = await startTempServer();
    onTestFinished(() => void vi.unstubAllEnvs());
    for (const prefix of ['ANTHROPIC', 'OPENAI', 'GOOGLE', 'GOOGLE_GENERATIVE_AI', 'GEMINI', 'AI_GATEWAY']) {
      vi.stubEnv(`${prefix}_API_KEY`, 'from-the-environment');
      vi.stubEnv(`${prefix}_AUTH_TOKEN`, 'from-the-environment');
      vi.stubEnv(`${prefix}_BASE_URL`, unusedServer.url);
    }
    const { server, sendMessage, providers, provider } = await createTempChat({ kind });
    expect(getReplyText(await sendMessage('With a key'))).toBe('Hello.');

    await providers.save({ ...provider, apiKey: '' });
    expect((await sendMessage('Without')).at(-1)).toMatchObject({ error: { code: 'key-missing' } });

    expect(server.requests).toHaveLength(2);
    expect(JSON.stringify(server.requests)).not.toContain('from-the-environment');
    expect(unusedServer.requests).toEqual([]);
  });
});

test('OpenAI requests set store: false, and reference no stored item', async () => {
  const { server, sendMessage } = await createTempChat({ kind: 'openai', ...libraryOptions });
  server.reply({ reasoning: 'Hmm.', text: 'Loading.', load: [RELEASE_ID] }, 'Done.');
  await sendMessage('One');
  await sendMessage('Two');
  expect(server.requests.map(({ body }) => body.store)).toEqual([false, false, false]);
  expect(server.requests[2].raw).not.toMatch(/item_reference|previous_response_id/);
});

test.each(['anthropic', 'openai', 'google'] as const)(
  'signed reasoning is sent back only to the %s model that generated it',
  async (kind) => {
    const { server, sendMessage, chats, chatId, provider } = await createTempChat({
      kind,
      ...libraryOptions,
    });
    server.reply({ reasoning: 'It needs the skill.', load: [RELEASE_ID] }, 'Done.');
    expect(filterEvents(await sendMessage('Go'), 'reasoning')).toMatchObject([
      { text: 'It needs the skill.' },
    ]);
    expect(server.requests[1].raw).toContain('signature-1');

    chats.setModel(chatId, { providerId: provider.id, modelId: 'other-model' });
    await sendMessage('And you?');
    expect(server.requests[2].raw).toContain('TOP-BODY');
    expect(server.requests[2].raw).not.toMatch(/signature-1|It needs the skill/);
  },
);

test('each request lists the currently enabled skills', async () => {
  const { server, sendMessage, skills, workspace } = await createTempChat(libraryOptions);
  await sendMessage('One');
  writeTree(workspace.path, { 'api/skills/fresh/SKILL.md': createSkillFile('fresh') });
  await skills.setEnablement('skill', [RELEASE_ID], false);
  await sendMessage('Two');
  expect(server.requests[1].raw).toContain('repo/api/skills/fresh');
  expect(server.requests[1].raw).not.toContain(RELEASE_ID);
});
