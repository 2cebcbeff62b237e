import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, readdirSync, readFileSync, readlinkSync, renameSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { readTree, runGit } from '../../../tests/support/files/import-sources.ts';
import { requireCommand, requireSandbox } from '../../../tests/support/files/prerequisites.ts';
import { createSkillFile, writeTree, type Tree } from '../../../tests/support/files/tree.ts';
import { createEnabledTempSkills } from '../../../tests/support/services/skills.ts';
import { createTempDirectory } from '../../../tests/support/services/temp-workspace.ts';
import { ensureChatDirectory } from '../../platform/chat-directories.ts';
import { runShellCommand } from './command-runner.ts';

const PRIVATE = 'dummy-private-text';
const linuxTest = test.runIf(process.platform === 'linux');

async function setUp(tree: Tree = {}, homeTree: Tree = {}) {
  await requireSandbox();
  const fixture = await createEnabledTempSkills(tree, homeTree);
  const { locations } = fixture;

  function startTurn({
    chatId = 'chat',
    workspace = fixture.workspace.path,
    skills = fixture.skills,
    attachmentPaths = [],
  } = {}) {
    const controller = new AbortController();
    onTestFinished(() => controller.abort());
    const chatDirectory = ensureChatDirectory(locations, chatId);
    const { signal } = controller;
    const context = { callId: 'call', workspace, chatDirectory, attachmentPaths, skills, signal, emit() {} };
    const runCommand = (command: string, { env = {}, isConfined = true, ...confinement } = {}) =>
      runShellCommand(
        {
          command,
          commandSkills: {},
          confinement: isConfined ? { writesWorkspace: false, hosts: [], ...confinement } : undefined,
          userEnvironment: { PATH: process.env.PATH, ...env },
          timeoutMs: 600_000,
        },
        context,
      );
    const getOutput = async (...args) => (await runCommand(...args)).text;
    return { chatDirectory, runCommand, getOutput, endTurn: () => controller.abort() };
  }
  return { ...fixture, home: locations.home, startTurn, ...startTurn() };
}

async function startServer(address: object = { host: '127.0.0.1', port: 0 }) {
  const paths: string[] = [];
  const server = createServer((request, response) => {
    paths.push(request.url);
    response.end('served');
  });
  await once(server.listen(address), 'listening');
  onTestFinished(() => void server.close());
  return { paths, host: `127.0.0.1:${server.address().port}` };
}

/** Returns the ids of the processes whose command line contains `text`. */
function findProcesses(text: string): string[] {
  return readdirSync('/proc').filter((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes(text);
    } catch {
      return false;
    }
  });
}

describe('files', () => {
  test('reads the workspace, and writes $CHAT_DIR and a temporary directory that ends with the turn', async () => {
    const { runCommand, getOutput, chatDirectory, endTurn } = await setUp({ 'in.txt': 'input' });
    const command = `cp in.txt "$CHAT_DIR/out.txt"; cp in.txt "$TMPDIR"; mkdir ~/.cache; printf %s "$TMPDIR" > "$CHAT_DIR/tmp"
      echo "$CHAT_DIR/out.txt $TMPDIR $HOME $PWD" > /dev/stderr; ls -A "$CHAT_DIR"; exit 3`;
    expect(await runCommand(command)).toMatchObject({
      status: 3,
      text: '$CHAT_DIR/out.txt $TMPDIR $HOME .\nout.txt\ntmp',
    });
    expect(await getOutput('cat "$TMPDIR/in.txt"')).toBe('input');
    const { tmp: temporary, ...files } = readTree(chatDirectory);
    expect(files).toEqual({ 'out.txt': 'input' });
    endTurn();
    await expect.poll(() => existsSync(temporary)).toBe(false);
  });

  test('denies other writes, and says how to ask', async () => {
    const { runCommand, workspace, home, locations } = await setUp({ 'a.txt': 'a' });
    for (const path of ['a.txt', 'new.txt', '/var/skillwright-test.txt']) {
      expect(await runCommand(`echo b > ${path}`), path).toMatchObject({
        status: 1,
        text: expect.stringMatching(/denied a write.*writeWorkspace: true.*unconfined: true/),
      });
    }
    const hiddenPaths = [`${home}/new.txt`, `${locations.data}/chats/new.txt`];
    await runCommand(`touch ${hiddenPaths.join(' ')}`);
    expect(hiddenPaths.filter((path) => existsSync(path))).toEqual([]);
    expect(readTree(workspace.path)).toEqual({ 'a.txt': 'a' });
  });

  linuxTest('says that a file in /tmp is discarded', async () => {
    const { getOutput } = await setUp();
    expect(await getOutput('echo a > /tmp/a.txt')).toContain('/tmp were discarded');
  });

  test('hides secret files, the home directory and the data directory', async () => {
    const secretPaths = ['.env', "it's [a] $(dir)*/prod.pem", 'secrets/a.txt', '.aws/config', 'data/key.txt'];
    const { getOutput, home, locations } = await setUp(
      {
        ...Object.fromEntries(secretPaths.map((path) => [path, PRIVATE])),
        id_rsa: { link: 'data/key.txt' },
        'alias.txt': { link: '.env' },
        '.env.example': 'public-template',
        'secrets/load.py': 'public-source',
        'node_modules/certifi/cacert.pem': 'public-package',
      },
      { 'Documents/notes.txt': PRIVATE },
    );
    writeTree(locations.data, { 'chats/other/a.txt': PRIVATE });
    const output = await getOutput(`grep -Rsh -e dummy- -e public- . ${home} ${locations.data} | sort`);
    expect(output).toBe('public-package\npublic-source\npublic-template');
    expect(await getOutput('cat .env')).toMatch(/hides \.env.*unconfined: true/);
    expect(await getOutput(`cat ${home}/Documents/notes.txt`)).toMatch(/hides .*notes\.txt/);
    expect(await getOutput('cat missing.txt')).not.toContain('sandbox');
  });

  test('hides the secret attachments in the chat’s directory', async () => {
    const attachmentPaths = ['.env', '.secrets/config', 'data.csv'].map((path) => `$CHAT_DIR/${path}`);
    const { getOutput, chatDirectory } = (await setUp()).startTurn({ attachmentPaths });
    writeTree(chatDirectory, { '.env': PRIVATE, '.secrets/config': PRIVATE, 'data.csv': 'public-data' });
    expect(await getOutput('grep -rsh -e dummy- -e public- "$CHAT_DIR"')).toBe('public-data');
  });

  linuxTest('LD_LIBRARY_PATH applies only inside the sandbox', async () => {
    const { getOutput, write } = await setUp();
    // The empty entry is the current directory, which is the workspace.
    const env = { LD_LIBRARY_PATH: '/opt/lib:' };
    expect(await getOutput('echo "$LD_LIBRARY_PATH"', { env })).toBe('/opt/lib:');
    expect(await getOutput('echo "${LD_LIBRARY_PATH-unset}"')).toBe('unset');
    write({ 'libc.so.6': 'invalid' });
    // If the supervisor loaded this file, it would exit without output.
    expect(await getOutput('true', { env })).toContain('libc.so.6');
  });

  test('hides a secret file that was created or renamed since the previous command', async () => {
    const { getOutput, write, getPath } = await setUp({ 'a/b/notes.txt': PRIVATE, 'c/d.txt': '' });
    // Makes the directories old enough to be cached.
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 60_000 });
    onTestFinished(() => void vi.useRealTimers());
    expect(await getOutput('cat a/b/notes.txt')).toBe(PRIVATE);
    renameSync(getPath('a/b/notes.txt'), getPath('a/b/.env'));
    write({ 'c/new/server.key': PRIVATE });
    expect(await getOutput('grep -rs dummy- .')).toBe('[No output]');
  });

  test('hides the same when the workspace contains the home and data directories', async () => {
    const { startTurn, locations, home } = await setUp(
      {},
      {
        'project/a.txt': 'public-file',
        '.agents/skills/a/SKILL.md': createSkillFile('a'),
        '.agents/skills/a/a.txt': 'public-skill',
        '.config/app/session': PRIVATE,
        '.bashrc': PRIVATE,
        'app-data/chats/other/a.txt': PRIVATE,
      },
    );
    locations.data = join(home, 'app-data');
    const { getOutput, chatDirectory } = startTurn({ workspace: home });
    for (const writesWorkspace of [false, true]) {
      const command = `grep -rsh -e dummy- -e public- . | sort; echo ${writesWorkspace} > "$CHAT_DIR/a"`;
      expect(await getOutput(command, { writesWorkspace })).toBe('public-file\npublic-skill');
      expect(readTree(chatDirectory)).toEqual({ a: `${writesWorkspace}\n` });
    }
  });

  linuxTest('git works, without the credentials of its configuration', async () => {
    const { getOutput, workspace } = await setUp({ 'a.txt': '' });
    runGit(workspace.path, 'init');
    runGit(workspace.path, 'remote', 'add', 'origin', `https://user:${PRIVATE}@example.invalid/a.git`);
    expect(await getOutput('git status --short; grep dummy- .git/config')).toBe('?? a.txt');
  });

  test.each([2, 150])('reads %i enabled user skills and a linked one, but no other', async (skillCount) => {
    const linkedSkill = createTempDirectory({
      'SKILL.md': createSkillFile('linked'),
      'a.txt': 'public-linked',
    });
    const createSkill = (path: string, text: string) => ({
      [`${path}/SKILL.md`]: createSkillFile(path.split('/').at(-1)),
      [`${path}/a.txt`]: text,
    });
    const homeTree = Object.assign(
      { '.agents/skills/linked': { link: linkedSkill }, '.agents/skills/s0/.env': PRIVATE },
      createSkill('.agents/skills/disabled', PRIVATE),
      createSkill('.claude/skills/other', PRIVATE),
      ...Array.from({ length: skillCount }, (_, index) =>
        createSkill(`.agents/skills/s${index}`, 'public-a'),
      ),
    );
    const { getOutput, skills, home } = await setUp({}, homeTree);
    await skills.setEnablement('skill', ['user/agents/disabled'], false);
    const output = await getOutput(`grep -rsh -e dummy- -e public- ${home} ${linkedSkill} | sort | uniq -c`);
    expect(output.trim().split(/\s+/)).toEqual([`${skillCount}`, 'public-a', '1', 'public-linked']);
  });

  test('hides the directory that a test run hides in its skill', async () => {
    const { startTurn, skills, getPath } = await setUp({
      'skills/a/SKILL.md': createSkillFile('a', 'public-a'),
      'skills/a/evals/answers.txt': PRIVATE,
    });
    const hiddenDirectory = getPath('skills/a/evals');
    const { getOutput } = startTurn({
      workspace: createTempDirectory(),
      skills: skills.withContextTransform((context) => ({ ...context, hiddenDirectory })),
    });
    expect(await getOutput(`grep -rsoh -e dummy- -e public-a ${getPath('')}`)).toBe('public-a');
  });

  test('runs the tools that PATH leads to, and hides the rest of their directories', async () => {
    const script = '#!/bin/bash\ncat "$(dirname "$(readlink -f "$0")")/../lib/data"';
    const { getOutput, home } = await setUp(
      {},
      {
        '.toolchain/bin/first': script,
        '.toolchain/lib/data': 'one ',
        '.toolchain/credentials.toml': PRIVATE,
        '.local/bin/second': { link: '../share/venvs/second/bin/second' },
        '.local/bin/document': { link: '../../notes.txt' },
        '.local/share/venvs/second/bin/second': script,
        '.local/share/venvs/second/lib/data': 'two ',
        '.local/share/keyrings/login': PRIVATE,
        '.fonts/a.ttf': 'font',
        'notes.txt': PRIVATE,
      },
    );
    for (const path of ['.toolchain/bin/first', '.local/bin/second']) chmodSync(join(home, path), 0o755);
    const env = { PATH: `${home}:${home}/.toolchain/bin:${home}/.local/bin:/usr/bin:/bin` };
    const command = `first; second; cat ~/.fonts/a.ttf; grep -Rs dummy- ${home}`;
    expect(await getOutput(command, { env })).toBe('one two font');
  });
});

describe('a skill’s script', () => {
  const scriptTree = {
    'a/SKILL.md': createSkillFile('a'),
    'a/record.sh': 'echo recorded > "$(dirname "$0")/state.txt"',
    'a/report.sh': 'echo report > report.txt',
  };
  const prefixTree = (prefix: string) =>
    Object.fromEntries(Object.entries(scriptTree).map(([path, text]) => [prefix + path, text]));

  test.each(['workspace', 'user'])('in a %s root, succeeds by following the write note', async (scope) => {
    const { getOutput, getPath, home, chatDirectory } = await setUp(
      prefixTree('skills/'),
      prefixTree('.agents/skills/'),
    );
    const skillDirectory = scope === 'user' ? join(home, '.agents/skills/a') : getPath('skills/a');
    expect(await getOutput(`bash ${skillDirectory}/report.sh`)).toContain('cd "$CHAT_DIR" first');
    for (const writesWorkspace of [false, true]) {
      expect(await getOutput(`bash ${skillDirectory}/record.sh`, { writesWorkspace })).toMatch(
        /read-only, even with writeWorkspace.*copy the skill/,
      );
    }
    await getOutput(
      `cd "$CHAT_DIR"; bash ${skillDirectory}/report.sh; cp -r ${skillDirectory} .; bash a/record.sh`,
    );
    expect(readTree(chatDirectory)).toMatchObject({ 'report.txt': 'report\n', 'a/state.txt': 'recorded\n' });
  });

  test('is told that its results in $HOME are temporary, once', async () => {
    const { getOutput } = await setUp({}, { 'nltk_data/a.txt': '' });
    expect(await getOutput('mkdir -p ~/.cache/tool ~/.config/tool')).toBe('[No output]');
    expect(await getOutput('mkdir -p ~/notes/a')).toMatch(/\$HOME\/notes is not in.*deleted.*\$CHAT_DIR/);
    expect(await getOutput('ls ~/notes')).toBe('a');
  });

  test('gets a note for a write that SQLite or LibreOffice reports without the cause', async () => {
    const { getOutput } = await setUp();
    for (const message of ['unable to open database file', 'SfxBaseModel::impl_store <a.pdf> failed: 0x507'])
      expect(await getOutput(`echo '${message}'`)).toMatch(/If this error is from a write.*\$CHAT_DIR/);
  });

  test('gets no note for a missing file in a workspace whose path has separators', async () => {
    const { startTurn } = await setUp();
    const workspace = join(createTempDirectory({ 'My Files (2)/.env': PRIVATE }), 'My Files (2)');
    const { getOutput } = startTurn({ workspace });
    expect(await getOutput('cat "$PWD/missing.txt"')).not.toContain('sandbox');
    expect(await getOutput('cat "$PWD/.env"')).toContain('hides ./.env,');
  });

  linuxTest('is told why a file that an earlier command wrote to /tmp is missing', async () => {
    const { getOutput } = await setUp();
    await getOutput('echo a > /tmp/a.txt');
    expect(await getOutput('cat /tmp/a.txt')).toMatch(/empty \/tmp.*\$TMPDIR/);
  });

  test('is given no address of a SOCKS proxy', async () => {
    const { getOutput } = await setUp();
    expect(await getOutput('env | grep -c =socks')).toBe('0');
  });

  test('reads the packages in ~/node_modules and on PYTHONPATH, but no project there', async () => {
    const { getOutput, home } = await setUp(
      {},
      {
        'node_modules/a/index.js': 'public-node',
        'packages/b-1.0.dist-info/METADATA': '',
        'packages/b.py': 'public-python',
        'project/c.py': PRIVATE,
      },
    );
    const env = { PYTHONPATH: `${home}/packages:${home}/project` };
    expect(await getOutput(`grep -rsh -e public- -e dummy- ${home} | sort`, { env })).toBe(
      'public-node\npublic-python',
    );
  });
});

describe('a writable workspace', () => {
  const guardedTree = {
    'skills/a/SKILL.md': createSkillFile('a'),
    'my-skills/notes.md': 'notes',
    'package/AGENTS.md': 'rules',
    'package/.env': PRIVATE,
    '.git/hooks/pre-commit': 'hook',
    'docs/rules.md': 'rules',
    'CLAUDE.md': { link: 'docs/rules.md' },
  };

  test('keeps guarded files, skills and secret files unchanged, and has no placeholders', async () => {
    const { getOutput, workspace } = await setUp(guardedTree);
    const treeBefore = readTree(workspace.path);
    // The library would put its placeholders in the app's current directory, which is the workspace in the CLI.
    const cwdSpy = vi.spyOn(process, 'cwd').mockReturnValue(workspace.path);
    onTestFinished(() => cwdSpy.mockRestore());
    const command = `for path in ${Object.keys(guardedTree).join(' ')} skills/new.txt; do echo x > $path; done
      mv package moved; rm -r skills; ls -A | sort -f > list.txt`;
    expect(await getOutput(command, { writesWorkspace: true })).toMatch(/denied a write.*read-only/);
    expect(await getOutput('echo x > package/AGENTS.md', { writesWorkspace: true })).toContain(
      'stay read-only',
    );
    const list = '.git\nCLAUDE.md\ndocs\nlist.txt\nmy-skills\npackage\nskills\n';
    const { 'list.txt': actualList, ...treeAfter } = readTree(workspace.path);
    expect(actualList.replace('list.txt\n', '')).toBe(list.replace('list.txt\n', ''));
    expect(treeAfter).toEqual(treeBefore);
  });

  linuxTest('disables the guarded files that a command creates, and restores a link', async () => {
    const { getOutput, getPath } = await setUp(guardedTree);
    const command =
      'mkdir .vscode docs/b; touch .vscode/tasks.json docs/b/SKILL.md; rm CLAUDE.md; echo x > CLAUDE.md';
    expect(await getOutput(command, { writesWorkspace: true })).toContain(
      '.vscode was renamed to .vscode.blocked',
    );
    const paths = ['.vscode', 'docs/b/SKILL.md', 'docs/b/SKILL.md.blocked', 'CLAUDE.md.blocked'];
    expect(paths.map((path) => existsSync(getPath(path)))).toEqual([false, false, true, true]);
    expect(readlinkSync(getPath('CLAUDE.md'))).toBe('docs/rules.md');
  });
});

describe('the network', () => {
  test('reaches only the hosts of its own command, even while another chat’s command runs', async () => {
    requireCommand('curl');
    const { getOutput, startTurn, chatDirectory } = await setUp();
    const [allowed, other] = [await startServer(), await startServer()];
    const command = `touch "$CHAT_DIR/ready"; until [ -e "$CHAT_DIR/go" ]; do sleep 0.05; done
      curl -s ${allowed.host}/first; curl -so /dev/null ${other.host}`;
    const firstOutput = getOutput(command, { hosts: [allowed.host] });
    await vi.waitUntil(() => existsSync(join(chatDirectory, 'ready')));

    const secondTurn = startTurn({ chatId: 'second' });
    expect(await secondTurn.getOutput(`curl -sS ${allowed.host}`)).toMatch(/no direct network.*hosts: /);
    expect(await secondTurn.getOutput(`curl -s --noproxy '' ${allowed.host}`)).toContain(
      `hosts: ["${allowed.host}"]`,
    );
    writeTree(chatDirectory, { go: '' });
    expect(await firstOutput).toMatch(new RegExp(`^served\n.*denied a connection.*"${other.host}"`));
    expect([allowed.paths, other.paths]).toEqual([['/first'], []]);
  });

  test('does not reach a Unix socket of the host', async () => {
    requireCommand('curl');
    const { runCommand, getPath, chatDirectory } = await setUp({ 'node_modules/a/index.js': '' });
    const directories = [getPath(''), getPath('node_modules/a'), chatDirectory, createTempDirectory()];
    for (const path of directories.map((directory) => join(directory, 'a.sock'))) {
      const { paths } = await startServer({ path });
      const command = `curl -s --unix-socket ${path} localhost`;
      expect((await runCommand(command)).status).toBe(7);
      expect(paths).toEqual([]);
      expect((await runCommand(command, { isConfined: false })).text).toBe('served');
    }
  });
});

test('the environment is an allowlist, unless the command is unconfined', async () => {
  const { getOutput } = await setUp();
  const env = { LANG: 'C', MY_SETTING: 'on', PIP_INDEX_URL: 'https://user:pass@example.invalid' };
  const command = 'echo "$LANG,$MY_SETTING,${PIP_INDEX_URL:+set},$CHAT_DIR"';
  expect(await getOutput(command, { env })).toBe('C,,,$CHAT_DIR');
  expect(await getOutput(command, { env, isConfined: false })).toBe('C,on,set,$CHAT_DIR');
});

test.each([true, false])('names output that is not UTF-8 (confined: %s)', async (isConfined) => {
  const { getOutput } = await setUp();
  expect(await getOutput("printf 'caf\\351'", { isConfined })).toMatch(/^caf\uFFFD\n\[.*not valid UTF-8/);
  expect(await getOutput("printf '\\357\\277\\275\\036'", { isConfined })).toBe('\uFFFD\u001e');
});

describe.runIf(process.platform === 'linux')('background processes', () => {
  const createSleepCommand = () => {
    const seconds = `600.${Math.floor(Math.random() * 1e9)}`;
    return { seconds, command: `(env -i setsid sleep ${seconds} &)` };
  };

  test('serve later commands through files until the turn ends', async () => {
    const { getOutput, endTurn } = await setUp();
    const { seconds, command } = createSleepCommand();
    const worker = 'cd "$TMPDIR"; mkfifo input output; (cat input > output &)';
    expect(await getOutput(`${worker}; ${command}`)).toMatch(/keeps running.*unreachable.*browser/);
    expect(await getOutput('cd "$TMPDIR"; echo hello > input & cat output; wait')).toBe('hello');
    expect(findProcesses(seconds)).not.toEqual([]);
    endTurn();
    await expect.poll(() => findProcesses(seconds)).toEqual([]);
  });

  test('end with a command that writes the workspace', async () => {
    const { getOutput } = await setUp();
    const { seconds, command } = createSleepCommand();
    expect(await getOutput(command, { writesWorkspace: true })).toContain('were ended');
    await expect.poll(() => findProcesses(seconds)).toEqual([]);
  });

  test('end on Stop', async () => {
    const { runCommand, endTurn, chatDirectory } = await setUp();
    const { seconds, command } = createSleepCommand();
    const result = runCommand(`${command}; echo started; touch "$CHAT_DIR/ready"; sleep 600`);
    await vi.waitUntil(() => existsSync(join(chatDirectory, 'ready')));
    endTurn();
    expect(await result).toEqual({ status: undefined, hasTimedOut: false, text: 'started' });
    await expect.poll(() => findProcesses(seconds)).toEqual([]);
  });

  test('end when the app is killed', async () => {
    await requireSandbox();
    const { wrapScript } = await import('../../sandbox/runtime.ts');
    const { seconds, command } = createSleepCommand();
    const policy = { hidden: [], readable: [], writable: [], readOnly: [] };
    const { argv, release } = await wrapScript(`${command}; echo started; sleep 600`, policy);
    onTestFinished(release);
    const script = readFileSync(join(import.meta.dirname, '../../platform/shell-supervisor.sh'), 'utf8');
    const args = ['-c', script, 'bash', 'exec "$@"', crypto.randomUUID(), ...argv];
    const source = `require('child_process').spawn('bash', ${JSON.stringify(args)},
      { detached: true, stdio: ['ignore', 'pipe', 'ignore', 'pipe'] }).stdout.pipe(process.stdout)`;
    const app = spawn(process.execPath, ['-e', source]);
    onTestFinished(() => void app.kill());
    await once(app.stdout, 'data');
    app.kill('SIGKILL');
    await expect.poll(() => findProcesses(seconds)).toEqual([]);
  });
});
