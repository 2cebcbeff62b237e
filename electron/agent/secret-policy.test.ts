import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createTempFileTools } from '../../tests/support/services/file-tools.ts';
import { createSkillFile, writeTree } from '../../tests/support/files/tree.ts';
import {
  createToolCall,
  API_KEY,
  filterEvents,
  getToolResults,
  createTempChat,
  startTempServer,
} from '../../tests/support/services/chat.ts';
import { createPrivateKey, createToken, GITHUB_TOKEN } from '../../tests/support/files/secrets.ts';
import { formatChatAsMarkdown } from '../chats/export.ts';
import { gradeOutput } from '../evals/grader.ts';
import { createUnattendedApprovalHandler } from './approvals/approval-handler.ts';
import { createHostedModel } from '../providers/hosted/hosted-model.ts';
import { shellTool } from './tools/shell.ts';
import { skillTool } from './tools/skill.ts';

const CONFIG = 'host = "db"\r\npassword = "hunter2"\r\nport = 1\r\n';
const SECRET_FILES =
  `token.json secrets/db.txt terraform.tfvars credentials.json.bak kubeconfig .docker/config.json
  .config/gh/hosts.yml .codex/auth.json .bash_history`.split(/\s+/);

const findMask = (text) => /\[MASKED_SECRET:\w+\]/.exec(text)[0];

test('a secret file is read only with approval, and is neither searched nor served', async () => {
  const tools = createTempFileTools({
    'skills/ops/SKILL.md': createSkillFile('ops'),
    ...Object.fromEntries(SECRET_FILES.map((path) => [`skills/ops/${path}`, 'private text'])),
  });
  await tools.skills.setEnablement('root', ['workspace/skills'], true);
  expect(await tools.grep({ pattern: 'private' })).toMatch(/^No matches/);
  expect((await skillTool.call({ id: 'workspace/skills/ops' }, tools)).output.children).toEqual([]);
  for (const path of SECRET_FILES) {
    await tools.read({ path: `skills/ops/${path}` });
    expect(tools.approvalRequests.pop()).toEqual({ kind: 'read', paths: [`skills/ops/${path}`] });
    const { reason } = await skillTool.call({ id: `workspace/skills/ops/${path}` }, tools);
    expect(reason.code).toBe('skill-file-withheld');
  }
});

test('no offset, line limit or truncation reveals part of a secret', async () => {
  const key = createPrivateKey();
  const keyLine = key.split('\n')[2];
  const tools = createTempFileTools({
    'notes.txt': `${key}${'-'.repeat(380)} ${GITHUB_TOKEN} end\n`,
    'skills/ops/SKILL.md': createSkillFile('ops'),
    'skills/ops/notes.txt': `${GITHUB_TOKEN} is the value`,
  });
  await tools.skills.setEnablement('root', ['workspace/skills'], true);
  // A line of the random key may start with `+`, which is read as a diff marker.
  expect(await tools.read({ path: 'notes.txt', offset: 3, limit: 1 })).toMatch(
    /^3\t\+*\[MASKED_SECRET:\w+\]\n/,
  );
  const matches = await tools.grep({ pattern: '^[^-]|end$', path: 'notes.txt' });
  expect(matches).toContain('omitted end of long line');
  for (const part of [keyLine.slice(2, 14), GITHUB_TOKEN.slice(4, 12)]) expect(matches).not.toContain(part);
  const { output } = await skillTool.call({ id: 'workspace/skills/ops/notes.txt', offset: 4 }, tools);
  expect(output.content).toBe('KED_SECRET] is the value');
});

describe('changing a file that contains a secret', () => {
  test('edit and write keep the real value, and their diffs do not show it', async () => {
    const { read, edit, write, readText, approvalRequests } = createTempFileTools({ 'app.toml': CONFIG });
    const mask = findMask(await read({ path: 'app.toml' }));
    await edit({ path: 'app.toml', old: 'port = 1', new: 'port = 2' });
    await edit({ path: 'app.toml', old: `password = "${mask}"`, new: `db_password = "${mask}" # rotated` });
    expect(readText('app.toml')).toBe('host = "db"\r\ndb_password = "hunter2" # rotated\r\nport = 2\r\n');
    await write({ path: 'app.toml', content: `password = "${mask}"\n` });
    expect(readText('app.toml')).toBe('password = "hunter2"\r\n');
    expect(JSON.stringify(approvalRequests)).not.toContain('hunter2');
  });

  test('a secret can be replaced, and the approval shows the new value', async () => {
    const { read, edit, readText, approvalRequests } = createTempFileTools({ 'app.toml': CONFIG });
    await edit({ path: 'app.toml', old: findMask(await read({ path: 'app.toml' })), new: 'rotated9' });
    expect(readText('app.toml')).toBe(CONFIG.replace('hunter2', 'rotated9'));
    expect(approvalRequests[0].diff.text).toContain('+password = "rotated9"');
  });

  test('a change that would lose or expose the secret is refused', async () => {
    const { read, edit, write, readText, approvalRequests } = createTempFileTools({ 'app.toml': CONFIG });
    const path = 'app.toml';
    const mask = findMask(await read({ path }));
    for (const unknownMask of ['[MASKED_SECRET]', '[MASKED_SECRET:00000000]', `${mask.slice(0, -3)}]`])
      expect(await write({ path, content: `password = "${unknownMask}"` })).toContain(
        'does not match a secret',
      );
    expect(await write({ path: 'copy.toml', content: `password = "${mask}"` })).toContain(
      'does not match a secret',
    );
    expect(await edit({ path, old: 'password', new: 'note' })).toContain('no longer be recognised');
    for (const oldText of ['SECRET', 'password = "[MASK', 'password = "h'])
      expect(await edit({ path, old: oldText, new: 'x', all: true })).toContain('not in the file');
    expect(readText(path)).toBe(CONFIG);
    expect(approvalRequests).toEqual([]);
  });

  test('a file that quotes a mask stays editable', async () => {
    const { edit, readText } = createTempFileTools({ 'a.md': 'Old [MASKED_SECRET]' });
    await edit({ path: 'a.md', old: 'Old', new: 'New' });
    expect(readText('a.md')).toBe('New [MASKED_SECRET]');
  });
});

test('no request or chat export contains a secret from a file, an attachment or a skill', async () => {
  const tokens = ['agents', 'mention', 'attachment', 'description', 'body'].map(
    (seed) => `ghp_${createToken(seed)}`,
  );
  const { server, sendMessage, chats, chatId } = await createTempChat({
    tree: {
      'AGENTS.md': `Deploy with ${tokens[0]}`,
      'notes.txt': `Mentioned ${tokens[1]}`,
      'skills/ops/SKILL.md': `---\nname: ops\ndescription: Uses ${tokens[3]}\n---\nBody ${tokens[4]}`,
    },
    enabledRootIds: ['workspace/skills'],
  });
  server.reply({ calls: [createToolCall('grep', { pattern: 'ghp_' })] }, 'Done.');
  await sendMessage('/ops @notes.txt', undefined, [
    { kind: 'text', name: 'a.txt', text: `Attached ${tokens[2]}` },
  ]);
  const { raw } = server.requests.at(-1);
  for (const prefix of ['Deploy with', 'Mentioned', 'Attached', 'Uses', 'Body'])
    expect(raw).toContain(`${prefix} [MASKED_SECRET`);
  const markdown = formatChatAsMarkdown('Chat', chats.listEvents(chatId), 'en');
  for (const token of tokens) expect(raw + markdown).not.toContain(token);
});

test('the grader gets the output and files with secrets masked', async () => {
  const server = await startTempServer();
  server.reply('{"grades":[{"number":1,"passed":true}]}');
  const model = createHostedModel({ kind: 'openai-compatible', baseUrl: server.url }, 'test-model');
  const files = [{ path: 'app.ini', size: 21, text: 'password = blue_Heron' }];
  const testCase = { prompt: 'Configure', expectations: ['Configured'] };
  await gradeOutput(model, testCase, { output: `Used ${GITHUB_TOKEN}`, files }, new AbortController().signal);
  const { raw } = server.requests.at(-1);
  expect(raw).toContain('Used [MASKED_SECRET]');
  expect(raw).toContain('password = [MASKED_SECRET]');
});

test('a chat export masks messages, tool inputs and stored diffs', () => {
  const events = [
    { type: 'user', text: `Use ${GITHUB_TOKEN}` },
    {
      type: 'tool-call',
      callId: 'a',
      tool: 'write',
      input: { content: `${'-'.repeat(270)} ${GITHUB_TOKEN}` },
    },
    { type: 'file', callId: 'a', path: 'app.toml', diff: { text: '@@ -1 +1 @@\n+password = "hunter2"' } },
    { type: 'file', callId: 'a', path: '.env', diff: { text: '@@ -1 +1 @@\n+PIN=private' } },
  ].map((event, seq) => ({ ...event, seq }));
  expect(formatChatAsMarkdown(`Use ${GITHUB_TOKEN}`, events, 'en')).not.toMatch(/ghp_|hunter2|private/);
});

describe.skipIf(process.platform === 'win32')('commands', () => {
  /** Runs `commands` in one turn, answering each approval with "always". */
  async function runCommands({ chats, chatId, server, sendMessage }, commands) {
    server.reply(
      ...commands.map((command) => ({ calls: [createToolCall('shell', { command, unconfined: true })] })),
      'Done.',
    );
    const answeredCalls = new Set();
    const timer = setInterval(() => {
      for (const { callId } of filterEvents(chats.listEvents(chatId), 'approval')) {
        if (!answeredCalls.has(callId)) chats.answerApproval(chatId, callId, { verdict: 'always' });
        answeredCalls.add(callId);
      }
    }, 5);
    const events = await sendMessage('Run').finally(() => clearInterval(timer));
    return {
      approvals: filterEvents(events, 'approval'),
      outputs: getToolResults(events).map(({ output }) => output),
    };
  }

  test('the values of secret variables and the provider key are masked, and still reach the command', async () => {
    const [azureKey, hubToken] = [createToken('azure'), createToken('hub')];
    vi.stubEnv('AZURE_OPENAI_KEY', azureKey).stubEnv('HF_TOKEN', hubToken);
    onTestFinished(() => void vi.unstubAllEnvs());
    const chat = await createTempChat({ tree: { 'note.txt': API_KEY } });
    const { outputs } = await runCommands(chat, [
      'env | grep -e ^AZURE_OPENAI_KEY -e ^HF_TOKEN | sort',
      'echo "$HF_TOKEN" ${#HF_TOKEN}; cat note.txt; exit 3',
    ]);
    expect(outputs).toEqual([
      'AZURE_OPENAI_KEY=[MASKED_SECRET]\nHF_TOKEN=[MASKED_SECRET]',
      '[MASKED_SECRET] 36\n[MASKED_SECRET]\n[Exit code 3]',
    ]);
  });

  test('"always" for git status does not cover -vv, and the diff of a secret file is masked', async () => {
    const chat = await createTempChat({ tree: { '.env': 'PIN=old\n', 'z.txt': 'old\n' } });
    for (const args of [
      ['init', '-q'],
      ['add', '-f', '.'],
    ])
      execFileSync('git', args, { cwd: chat.workspace.path });
    writeTree(chat.workspace.path, { '.env': 'PIN=private\n', 'z.txt': 'public\n' });
    const { approvals, outputs } = await runCommands(chat, [
      'git status',
      'git status -sb',
      'git status -vv',
      'git diff',
      'grep -r --exclude-dir=.git PIN .',
    ]);
    expect(approvals.slice(0, 2).map(({ action }) => action.command)).toEqual([
      'git status',
      'git status -vv',
    ]);
    expect(outputs[3]).toContain('+public');
    expect(outputs[4]).toBe('./.env:[MASKED_SECRET]');
    expect(JSON.stringify(outputs)).not.toContain('private');
  });

  test('no rule covers a command that may write an auto-loaded file', async () => {
    const chat = await createTempChat({
      tree: { 'AGENTS.md': 'a', 'a.txt': 'a', alias: { link: 'AGENTS.md' }, '.vscode/': '' },
    });
    const { approvals } = await runCommands(chat, [
      'echo b >> AGENTS.md',
      'echo b | tee alias',
      'cd .vscode && cp ../a.txt tasks.json',
      'cat AGENTS.md',
      `echo b | tee a.txt ${'x'.repeat(300)}`,
    ]);
    expect(approvals.map(({ rules }) => rules.length)).toEqual([0, 0, 0, 1, 2]);
  });

  test.each([
    ['echo b >> AGENTS.md', false],
    ['cat > CLAUDE.md <<EOF\nb\nEOF', false],
    ['sed -i.bak "s/a/$USER/" AGENTS.md', false],
    ['sed -n 1p AGENTS.md', true],
    ['cat > notes.md <<EOF\nAGENTS.md\nEOF', true],
  ])('with --allow shell, %j runs: %s', async (command, isAllowed) => {
    const { workspace, skills } = createTempFileTools({ 'AGENTS.md': 'a' });
    const { signal } = new AbortController();
    const approvalHandler = createUnattendedApprovalHandler(['shell']);
    const context = {
      callId: 'a',
      workspace: workspace.path,
      skills,
      signal,
      getEvents: () => [],
      emit() {},
    };
    const { reason } = await shellTool.call(
      { command },
      { ...context, requestApproval: (action) => approvalHandler(action, context) },
    );
    expect(reason?.code).toBe(isAllowed ? undefined : 'unattended-guarded');
    expect(readFileSync(join(workspace.path, 'AGENTS.md'), 'utf8')).toBe('a');
  });

  test('a command that contains a mask is not run', async () => {
    const chat = await createTempChat({ tree: { 'app.toml': CONFIG } });
    const { outputs } = await runCommands(chat, ['echo \'password = "[MASKED_SECRET]"\' > app.toml']);
    expect(outputs[0]).toContain('was not run');
    expect(readFileSync(join(chat.workspace.path, 'app.toml'), 'utf8')).toBe(CONFIG);
  });
});
