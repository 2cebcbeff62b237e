import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { chromium } from '@playwright/test';
import { test as base, expect } from '../support/window/chat.ts';
import { createDirectory, removeDirectory, createSkillFile } from '../support/files/tree.ts';

export { expect };

export const ROOT = 'workspace/skills';
export const RELEASE = `${ROOT}/release`;

const homeTree = {
  'work 区/plan.txt': 'ship on GREP-FRIDAY\n',
  'work 区/skills/release/SKILL.md': createSkillFile(
    'release',
    'Use when cutting a release.',
    'RELEASE-BODY\n',
  ),
  'work 区/skills/release/scripts/who.sh': 'echo "SCRIPT-$(id -u)-${ELECTRON_RUN_AS_NODE:-clean}"\n',
  'work 区/skills/release/notes/SKILL.md': createSkillFile('notes', 'Use for release notes.', 'NOTES-BODY\n'),
  'work 区/skills/release/notes/example.md': 'EXAMPLE-TEXT\n',
  // The flow mapping loads the YAML parser, and the long body loads the tokenizer.
  'work 区/skills/long/SKILL.md': `---\nname: long\ndescription: Use for saffron.\nmetadata: { a: b }\n---\n${'Stir the pot well. '.repeat(1200)}\n`,
};

/** Root would require disabling Chromium's sandbox, and would bypass file permissions. */
function getUnprivilegedUser() {
  if (process.getuid() !== 0) return { uid: process.getuid(), commandPrefix: [] };
  const name = process.env.SKILLWRIGHT_TEST_USER;
  if (!name) throw new Error('As root, set SKILLWRIGHT_TEST_USER to an unprivileged account.');
  const [uid, gid] = ['-u', '-g'].map((flag) => Number(execFileSync('id', [flag, name])));
  return { uid, commandPrefix: ['setpriv', `--reuid=${uid}`, `--regid=${gid}`, '--clear-groups'] };
}

/** Creates an unprivileged user's environment: a new home directory, one workspace, and no path into the checkout. */
function createUser() {
  const { uid, commandPrefix } = getUnprivilegedUser();
  const home = createDirectory(homeTree);
  const workspace = join(home, 'work 区');
  const { DISPLAY, XAUTHORITY } = process.env;
  if (XAUTHORITY) copyFileSync(XAUTHORITY, join(home, '.Xauthority'));
  execFileSync('chown', ['-R', String(uid), home]);
  const env = { HOME: home, PATH: '/usr/bin:/bin', LANG: 'C.UTF-8', DISPLAY };

  function buildCommand(argv: string[], extraEnv = {}) {
    const [program, ...args] = [...commandPrefix, ...argv];
    return { command: program, args, cwd: workspace, env: { ...env, ...extraEnv } };
  }

  let quit = async () => {};

  /** Runs the desktop entry's command. Electron's fuses disable `--inspect`, which Playwright's launcher requires. */
  async function launch(args: string[], extraEnv = {}) {
    const desktopEntry = readFileSync('/usr/share/applications/skillwright.desktop', 'utf8');
    const launchCommand = /^Exec=(.*) %f$/m.exec(desktopEntry)[1].split(' ');
    const flags = ['--remote-debugging-port=0', '--password-store=basic', '--disable-background-networking'];
    const spawnOptions = buildCommand([...launchCommand, ...flags, ...args], extraEnv);
    const child = spawn(spawnOptions.command, spawnOptions.args, spawnOptions);
    const exitPromise = once(child, 'exit');
    quit = async () => {
      child.kill();
      await exitPromise;
    };
    let output = '';
    child.stderr.on('data', (chunk) => (output += chunk));
    await expect.poll(() => output).toMatch(/DevTools listening on \S+\n/);
    const browser = await chromium.connectOverCDP(/DevTools listening on (\S+)/.exec(output)[1]);
    const [context] = browser.contexts();
    const page = context.pages()[0] ?? (await context.waitForEvent('page'));
    const getButton = (name: string) => page.getByRole('button', { name, exact: true });
    return {
      page,
      getButton,
      getOutput: () => output,
      request: (channel: string, input?: unknown) =>
        page.evaluate(([name, value]) => globalThis.skillwright.request(name, value), [channel, input]),
      sendMessage: async (text: string) => {
        await page.getByRole('textbox', { name: 'Message' }).fill(text);
        await getButton('Send').click();
      },
    };
  }

  return {
    uid,
    workspace,
    buildCommand,
    launch,
    quit: () => quit(),
    async runCli(...args: string[]): Promise<string> {
      const spawnOptions = buildCommand(['skillwright', ...args]);
      const { stdout, stderr } = await promisify(execFile)(
        spawnOptions.command,
        spawnOptions.args,
        spawnOptions,
      );
      expect(stderr).not.toContain('Warning:');
      return stdout;
    },
    dispose: () => quit().finally(() => removeDirectory(home)),
  };
}

export const test = base.extend<{ user: ReturnType<typeof createUser> }>({
  // oxlint-disable-next-line no-empty-pattern -- Playwright parses fixture dependencies from this pattern.
  user: async ({}, provide) => {
    const user = createUser();
    await provide(user);
    await user.dispose();
  },
});
