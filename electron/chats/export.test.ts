import { expect, test, vi } from 'vitest';
import { createTempChat, createToolCall, filterEvents } from '../../tests/support/services/chat.ts';
import { startSkillFromChat } from './authoring-chats.ts';
import { getExportFileName, formatChatAsMarkdown } from './export.ts';

test.each([
  ['Fix src/a.py: why?', 'Fix src a.py why.md'],
  ['../本周菜单…', '本周菜单.md'],
  ['con', 'con_.md'],
  ['', 'chat.md'],
])('%j is saved as %j', (title, name) => expect(getExportFileName(title)).toBe(name));

test('an export omits rewound events and sub-agent text, and escapes the content of each block', () => {
  const attachments = [
    { kind: 'text', name: 'a.md', text: '```\nx\n```\n' },
    { kind: 'image', name: 'b[1].png', mediaType: 'image/png', data: 'AAAA' },
  ];
  const log = [
    { type: 'user', text: 'Replaced' },
    { type: 'rewind', to: 0 },
    { type: 'user', text: 'Look\n# here', attachments },
    { type: 'tool-call', callId: 'c', tool: 'read', input: { path: 'a' } },
    { type: 'tool-result', callId: 'c', output: 'No', status: 'failed' },
    { type: 'text', text: 'Aside', agent: 'd' },
    { type: 'text', text: '```py\nprint(' },
    { type: 'run-end', outcome: 'stopped' },
  ].map((event, seq) => ({ ...event, seq }));
  expect(formatChatAsMarkdown('<b>', log, 'en').split('\n\n')).toEqual([
    '# \\<b\\>',
    '## You',
    '> Look\n> # here',
    '`a.md`',
    '````\n```\nx\n```\n````',
    '![b\\[1\\].png][image-1]',
    '## Agent',
    '- **read** `{"path":"a"}` (failed)',
    '```py\nprint(\n```',
    '*Stopped*',
    '[image-1]: data:image/png;base64,AAAA\n',
  ]);
});

test('an export includes the commands of a sub-agent, but not its reads', () => {
  const log = [
    { type: 'tool-call', callId: 'a', tool: 'read', input: { path: 'a' } },
    { type: 'tool-call', callId: 'b', tool: 'shell', input: { command: 'make' } },
    { type: 'tool-result', callId: 'b', status: 'completed', details: { kind: 'command', exitCode: 2 } },
  ].map((event, seq) => ({ ...event, seq, agent: 'task' }));
  expect(formatChatAsMarkdown('', log, 'en')).toBe(
    '# Chat\n\n- **shell** `{"command":"make"}` (by a sub-agent) (exit code 2)\n',
  );
});

test('an export and a skill made from the chat mark a refused command and a non-zero exit code', async () => {
  const { server, sendMessage, chats, chatId, workbench, workspace } = await createTempChat();
  const commands = ['echo refused', 'exit 3', "echo a; echo '[Exit code 4]'"];
  server.reply(
    { calls: commands.map((command) => createToolCall('shell', { command, unconfined: true })) },
    'Done.',
  );
  const run = sendMessage('Go');
  for (const index of commands.keys()) {
    const { callId } = await vi.waitUntil(() => filterEvents(chats.listEvents(chatId), 'approval')[index]);
    chats.answerApproval(
      chatId,
      callId,
      index === 0 ? { verdict: 'no', reason: 'Not now' } : { verdict: 'once' },
    );
  }
  const events = await run;

  const getStatusLabels = (language) => formatChatAsMarkdown('', events, language).match(/(?<=\}`).*/g);
  expect(getStatusLabels('en')).toEqual([' (refused: Not now)', ' (exit code 3)', '']);
  expect(getStatusLabels('zh')).toEqual([' (已拒绝: Not now)', ' (退出码 3)', '']);

  const context = { authoring: workbench.getAuthoring(workspace.id), chats, language: 'en' };
  const skillChatId = await startSkillFromChat(context, chatId, 'workspace/skills');
  await vi.waitUntil(() => chats.listEvents(skillChatId).at(-1).type === 'run-end');
  const sentMessage = server.requests.at(-1).body.messages.at(-1).content;
  expect(sentMessage.match(/^- \*\*shell.*/gm)).toEqual([
    '- **shell** `{"command":"echo refused","unconfined":true}` (refused: Not now)',
    '- **shell** `{"command":"exit 3","unconfined":true}` (exit code 3)',
    expect.stringMatching(/Exit code 4.*`$/),
  ]);
});
