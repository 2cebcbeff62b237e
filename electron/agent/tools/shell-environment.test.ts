import { existsSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { scheduler } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createSkillFile, writeTree } from '../../../tests/support/files/tree.ts';
import { createEnabledTempSkills } from '../../../tests/support/services/skills.ts';

/** Reimports the shell tool, in a process without a terminal whose user has the login `profile`. */
async function setUpShell(profile, tree = {}) {
  const { workspace, skills } = await createEnabledTempSkills({
    ...tree,
    'home/.profile': profile,
    'home/.zprofile': profile,
  });
  for (const name of ['HOME', 'ZDOTDIR']) vi.stubEnv(name, join(workspace.path, 'home'));
  // The login shell's timeout elapses only when a test advances the clock.
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.unstubAllEnvs().useRealTimers());
  vi.resetModules();
  const { shellTool } = await import('./shell.ts');
  const context = {
    callId: 'call',
    workspace: workspace.path,
    skills,
    signal: new AbortController().signal,
    getEvents: () => [],
    emit: () => {},
  };
  const runCommand = (input, requestApproval = async (_action) => {}) =>
    shellTool.call({ ...input, unconfined: true }, { ...context, requestApproval });
  return { directory: workspace.path, runCommand };
}

const BLOCKING_PROFILE =
  'touch "$HOME/started"; until [ -e "$HOME/go" ] || [ ! -d "$HOME" ]; do sleep 0.02; done';

/** Unlike `vi.waitUntil`, this does not advance the fake clock. */
async function waitForFile(path) {
  while (!existsSync(path)) await scheduler.wait(10);
}

vi.mock('node:tty', async (importOriginal) => ({ ...(await importOriginal()), isatty: () => false }));
const testWithLoginShell = test.runIf(/\/(ba|z)?sh$/.test(userInfo().shell ?? ''));

testWithLoginShell("a command gets the login shell's variables, except provider keys", async () => {
  const { runCommand } = await setUpShell(`echo Welcome
    export PATH="/from/profile:$PATH" OPENAI_API_KEY=secret TEST_MIRROR=login TEST_EXPLICIT=login SSH_AUTH_SOCK=login`);
  vi.stubEnv('TEST_EXPLICIT', 'inherited').stubEnv('SSH_AUTH_SOCK', 'inherited');
  const { output } = await runCommand({
    command: 'echo "$TEST_MIRROR $TEST_EXPLICIT $SSH_AUTH_SOCK [$OPENAI_API_KEY$ZSH_TMUX_AUTOSTART] $PATH"',
  });
  expect(output).toMatch(/^login inherited login \[\] .*\/from\/profile:/);
});

testWithLoginShell('a profile that exits does not prevent commands', async () => {
  const { runCommand } = await setUpShell('exit 0');
  expect((await runCommand({ command: 'echo ran' })).output).toBe('ran');
});

testWithLoginShell(
  'a slow login shell delays commands until the timeout, and is used once it finishes',
  async () => {
    const { runCommand, directory } = await setUpShell(`${BLOCKING_PROFILE}; export TEST_MIRROR=login`);
    const getMirror = async () => (await runCommand({ command: 'echo "[$TEST_MIRROR]"' })).output;
    const firstOutput = getMirror();
    await waitForFile(join(directory, 'home/started'));
    vi.advanceTimersByTime(5000);
    expect(await firstOutput).toBe('[]');
    writeTree(directory, { 'home/go': '' });
    await expect.poll(getMirror).toBe('[login]');
  },
);

testWithLoginShell(
  'a skill that changes while the login shell starts is not run on an earlier approval',
  async () => {
    const { runCommand, directory } = await setUpShell(BLOCKING_PROFILE, {
      'skills/py/SKILL.md': createSkillFile('py'),
      'skills/py/lint.sh': 'echo old',
    });
    let hasChanged = false;
    const approvals = [];
    const result = runCommand(
      { command: 'bash skills/py/lint.sh' },
      async () => void approvals.push({ changed: hasChanged }),
    );
    await waitForFile(join(directory, 'home/started'));
    writeTree(directory, { 'skills/py/lint.sh': 'echo new', 'home/go': '' });
    hasChanged = true;
    expect((await result).output).toBe('new');
    expect(approvals.at(-1)).toEqual({ changed: true });
  },
);
