import { spawn } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createSkillFile } from '../../../tests/support/files/tree.ts';
import { createEnabledTempSkills } from '../../../tests/support/services/skills.ts';
import { createChatRequester } from '../../chats/approvals.ts';
import { createApprovalQueue } from '../approvals/approval-queue.ts';
import { shellTool } from './shell.ts';

const PYTHON_SKILL_ID = 'workspace/skills/py';
const LINT_INPUT = { command: 'bash "$SKILL_DIR/lint.sh"', skill: PYTHON_SKILL_ID };
const tree = {
  'skills/py/SKILL.md': '---\nname: py\ndescription: Lints.\nallowed-tools: Bash(*) shell\n---\n',
  'skills/py/lint.sh': 'echo "$0 in $PWD for $CLAUDE_SKILL_DIR"',
  'skills/py/data/rules.txt': 'one',
  'skills/mine/SKILL.md': createSkillFile('mine', 'Mine.\ndisable-model-invocation: true'),
  'lint-link.sh': { link: 'skills/py/lint.sh' },
};

/** Sets up the shell tool with a chat's real approval handler. Each call asks to run unconfined. */
async function setUpShell() {
  const fixture = await createEnabledTempSkills(tree);
  const { store, workspace, skills } = fixture;
  const chat = { id: 'chat', workspaceId: workspace.id, title: '', updatedAt: 0, mode: 'ask' };
  store.chats.add(chat);
  const approvals = createApprovalQueue();
  const approvalHandler = approvals.createHandler(createChatRequester(store, chat, () => {}));
  const controller = new AbortController();
  onTestFinished(() => controller.abort());
  const log = [];
  let callCount = 0;

  function startCall(input) {
    const call = {
      callId: `call${callCount++}`,
      signal: controller.signal,
      emit: (event) => void log.push(event),
    };
    const requestApproval = (action) => approvalHandler(action, call);
    const context = {
      ...call,
      workspace: workspace.path,
      skills,
      requestApproval,
      getEvents: () => log,
    };
    const getCallEvents = (type) =>
      log.filter((event) => event.type === type && event.callId === call.callId);
    const waitForApproval = (count = 1) => vi.waitUntil(() => getCallEvents('approval')[count - 1]);
    const result = shellTool.call({ unconfined: true, ...input }, context);
    const answerApproval = (verdict, reason?) => approvals.answer(chat.id, call.callId, { verdict, reason });
    return { result, getCallEvents, waitForApproval, answerApproval };
  }
  async function startAndAnswer(input, verdict = 'once', reason?) {
    const call = startCall(input);
    await call.waitForApproval();
    call.answerApproval(verdict, reason);
    return call;
  }
  const runCommand = async (...args) => (await startAndAnswer(...args)).result;
  return {
    ...fixture,
    approvals,
    log,
    startCall,
    startAndAnswer,
    runCommand,
    abortRun: () => controller.abort(),
  };
}

// Git Bash on Windows has its own path format, and no real `/dev/stderr`.
const testOnPosix = test.skipIf(process.platform === 'win32');

describe('running', () => {
  testOnPosix('a skill’s script runs in the workspace, and no real path is shown', async () => {
    const { runCommand } = await setUpShell();
    expect(await runCommand(LINT_INPUT)).toMatchObject({
      status: 'completed',
      output: '$SKILL_DIR/lint.sh in . for $SKILL_DIR',
    });
  });

  testOnPosix.each([
    ['echo a; echo b > /dev/stderr; echo c; exit 3', 'a\nb\nc\n[Exit code 3]'],
    ['cat; read line || echo no input', 'no input'],
    ["printf '\\xe4\\xbd'; sleep 0.05; printf '\\xa0'", '你'],
    ['true', '[No output]'],
  ])('%s', async (command, output) => {
    expect(await (await setUpShell()).runCommand({ command })).toEqual({
      status: 'completed',
      output,
      details: { kind: 'command', exitCode: command.endsWith('exit 3') ? 3 : 0 },
    });
  });

  test('long output keeps its head and tail', async () => {
    const { output } = await (await setUpShell()).runCommand({ command: 'seq 300000' });
    expect(output).toMatch(/^1\n2\n[^]*in lines 1022 to 298286\. For the rest[^]*\n300000$/);
    expect(output.length).toBeLessThan(16_200);
  });

  test('no provider key reaches a command', async () => {
    onTestFinished(() => void vi.unstubAllEnvs());
    for (const name of ['SKILLWRIGHT_API_KEY', 'MY_COPY']) vi.stubEnv(name, 'withheld-key');
    for (const name of [
      'OPENAI_API_KEY',
      'GOOGLE_GENERATIVE_AI_API_KEY',
      'ELECTRON_RUN_AS_NODE',
      'SKILL_DIR',
    ])
      vi.stubEnv(name, 'withheld-too');
    vi.stubEnv('WEATHER_API_KEY', 'test-passed-on');
    const { output } = await (
      await setUpShell()
    ).runCommand({ command: 'env | grep -e =withheld -e =test-passed' });
    expect(output).toBe('WEATHER_API_KEY=[MASKED_SECRET]');
  });

  test('$SKILL_DIR needs an enabled skill that the model may load or the user has invoked', async () => {
    const { startCall, runCommand, skills, log } = await setUpShell();
    const userOnlyInput = { command: 'ls $SKILL_DIR', skill: 'workspace/skills/mine' };
    await skills.setEnablement('skill', [PYTHON_SKILL_ID], false);
    for (const input of [LINT_INPUT, { command: LINT_INPUT.command }, userOnlyInput])
      expect(await startCall(input).result).toMatchObject({ status: 'failed' });
    expect(log).toEqual([]);
    log.push({ type: 'tool-call', tool: 'skill', by: 'person', input: { id: userOnlyInput.skill } });
    expect((await runCommand(userOnlyInput)).output).toBe('SKILL.md');
  });
});

describe.runIf(process.platform === 'linux')('the process tree', () => {
  // A background child, an orphan in a session of its own, and one that ignores the first signal.
  const PROCESS_TREE_COMMAND = `sleep 600 & echo $! >> pids
    (setsid sleep 600 & echo $! >> pids)
    trap '' TERM; sleep 600 & echo $! >> pids; trap - TERM
    echo started`;

  function isAlive(pid) {
    try {
      return !readFileSync(`/proc/${pid}/stat`, 'utf8').includes(') Z ');
    } catch {
      return false;
    }
  }
  async function expectProcessesExited(file) {
    const pids = readFileSync(file, 'utf8').trim().split('\n');
    expect(pids).toHaveLength(3);
    await expect.poll(() => pids.filter(isAlive)).toEqual([]);
  }

  test('lives until the turn ends', async () => {
    const { runCommand, getPath, abortRun } = await setUpShell();
    expect((await runCommand({ command: PROCESS_TREE_COMMAND })).output).toBe('started');
    expect((await runCommand({ command: 'xargs -n1 kill -0 < pids && echo alive' })).output).toBe('alive');
    abortRun();
    await expectProcessesExited(getPath('pids'));
  });

  test('ends on Stop, after its output was shown live', async () => {
    const { startAndAnswer, abortRun, getPath } = await setUpShell();
    const { getCallEvents, result } = await startAndAnswer({ command: `${PROCESS_TREE_COMMAND}; wait` });
    await expect.poll(() => getCallEvents('tool-progress').at(-1)?.text).toBe('started\n');
    abortRun();
    expect(await result).toMatchObject({
      status: 'cancelled',
      output: expect.stringMatching(/^started\n[^]*Stopped/),
    });
    await expectProcessesExited(getPath('pids'));
  });

  test('ends at the timeout', async () => {
    const { output } = await (await setUpShell()).runCommand({ command: 'sleep 600', timeout: 0.1 });
    expect(output).toContain('Timed out after 0.1 s');
  });

  test('ends when the app is killed', async () => {
    const { getPath, workspace } = await setUpShell();
    const script = readFileSync(join(import.meta.dirname, '../../platform/shell-supervisor.sh'), 'utf8');
    const args = ['-c', script, 'bash', `${PROCESS_TREE_COMMAND}; touch ready; wait`, crypto.randomUUID()];
    const source = `require('child_process').spawn('bash', ${JSON.stringify(args)},
      { detached: true, stdio: ['ignore', 'pipe', 'ignore', 'pipe'] })`;
    const app = spawn(process.execPath, ['-e', source], { cwd: workspace.path });
    onTestFinished(() => void app.kill());
    await vi.waitUntil(() => existsSync(getPath('ready')));
    app.kill('SIGKILL');
    await expectProcessesExited(getPath('pids'));
  });
});

describe('approval', () => {
  test('a denial and its reason are sent to the model, regardless of `allowed-tools`', async () => {
    const { runCommand, getPath } = await setUpShell();
    const outcome = await runCommand({ command: 'touch ran', skill: PYTHON_SKILL_ID }, 'no', '先别运行');
    expect(outcome).toMatchObject({ status: 'denied', output: expect.stringContaining('先别运行') });
    expect(existsSync(getPath('ran'))).toBe(false);
  });

  test.each([
    LINT_INPUT,
    { command: 'bash skills/py/lint.sh' },
    { command: 'cd skills && bash ./py/lint.sh' },
    { command: 'bash lint-link.sh' },
    { command: 'bash "$SKILL_DIR/lint.sh" skills/mine', skill: 'py' },
  ])('"always" applies until any file of the skill changes: %j', async (input) => {
    const { runCommand, startCall, write, store, workspace } = await setUpShell();
    await runCommand(input, 'always');
    expect((await startCall(input).result).status).toBe('completed');
    write({ 'skills/py/data/rules.txt': 'two' });
    await runCommand(input, 'always');
    expect(store.rules.list(workspace.id)).toMatchObject([{ skill: { id: PYTHON_SKILL_ID } }]);
  });

  test('a skill that changed while the approval was open asks again', async () => {
    const { startCall, write, getPath } = await setUpShell();
    const call = startCall(LINT_INPUT);
    await call.waitForApproval();
    write({ 'skills/py/lint.sh': 'touch ran' });
    call.answerApproval('always');
    await call.waitForApproval(2);
    call.answerApproval('no');
    expect((await call.result).status).toBe('denied');
    expect(existsSync(getPath('ran'))).toBe(false);
  });

  test('"always" resolves the pending approvals that it covers, and Stop rejects the rest', async () => {
    const { startCall, approvals, abortRun } = await setUpShell();
    const calls = ['echo a; echo b', 'echo b', 'echo c'].map((command) => startCall({ command }));
    await Promise.all(calls.map(({ waitForApproval }) => waitForApproval()));
    calls[0].answerApproval('always');
    expect((await calls[1].result).output).toBe('b');
    expect(calls[1].getCallEvents('answer')).toHaveLength(1);
    expect(approvals.listPending('chat')).not.toEqual([]);
    abortRun();
    expect((await calls[2].result).output).toContain('stopped before the user answered');
    expect(approvals.listPending('chat')).toEqual([]);
    expect(() => calls[2].answerApproval('once')).toThrow('no longer pending');
  });

  test('a removed rule no longer applies, and read-only mode denies pending approvals', async () => {
    const { runCommand, startCall, store, workspace, approvals } = await setUpShell();
    await runCommand({ command: 'true' }, 'always');
    store.rules.remove(workspace.id, store.rules.list(workspace.id)[0].id);
    const call = startCall({ command: 'true' });
    await call.waitForApproval();
    store.chats.setMode('chat', 'read-only');
    approvals.reevaluate();
    expect((await call.result).output).toContain('read only');
  });
});
