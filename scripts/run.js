// The entry point of every npm script: installs missing prerequisites, then runs the task.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { fallbackElectron, resolveElectron, setUpWindow } from './setup/electron.js';
import { isWindows, logMessage, projectDirectory, reportSetupErrors, SetupError } from './setup/support.js';
import { setUpTools } from './setup/tools.js';

const [task, ...args] = process.argv.slice(2);

/** Call after `setUpWindow`, which sets ELECTRON_EXEC_PATH. */
const getElectronFlags = () => [
  // Chromium refuses to run as root with its sandbox on.
  ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
  // The fallback Electron lacks the libraries that its GPU process needs.
  ...(process.env.ELECTRON_EXEC_PATH === fallbackElectron ? ['--disable-gpu'] : []),
];

const buildCommand = ['electron-vite', 'build', '--logLevel', 'warn'];

const checks = {
  Format: ['oxfmt', '--check'],
  Lint: ['oxlint', '--type-aware', '--deny-warnings'],
  Types: ['tsc', '--build', 'shared', 'electron', 'renderer'],
  'Import boundaries': ['depcruise', 'electron', 'renderer', 'shared'],
  'Dead code': ['knip'],
  'Unit tests': ['vitest', 'run'],
  Build: buildCommand,
};

/** On a virtual display, the tests run in parallel: each worker can have a display of its own. */
async function getEndToEndCommand(nodePath) {
  const displayPrefix = await setUpWindow(nodePath);
  const workerCount = displayPrefix.length > 0 ? Math.min(availableParallelism(), 4) : 1;
  return [...displayPrefix, 'playwright', 'test', `--workers=${workerCount}`];
}

const tasks = {
  async start(nodePath) {
    const displayPrefix = await setUpWindow(nodePath);
    await runCommand(buildCommand);
    logMessage('Opening Skillwright.');
    // A directory argument is relative to the directory in which the user ran npm.
    const electronCommand = [
      process.env.ELECTRON_EXEC_PATH,
      projectDirectory,
      ...getElectronFlags(),
      ...args,
    ];
    await runCommand([...displayPrefix, ...electronCommand], process.env.INIT_CWD);
  },

  dev: async (nodePath) =>
    runCommand([
      ...(await setUpWindow(nodePath)),
      'electron-vite',
      'dev',
      '--watch',
      '--',
      ...getElectronFlags(),
      ...args,
    ]),

  build: () => runCommand(buildCommand),

  format: () => runCommand(['oxfmt', ...args]),

  async test(nodePath) {
    // Hundreds of test processes load the same modules, each with an empty data directory and so no cache of its own.
    process.env.NODE_COMPILE_CACHE = join(projectDirectory, 'node_modules', '.cache', 'compile');
    const endToEndCommand = await getEndToEndCommand(nodePath);
    // Node parses its root certificates at every start if this is set. Set-up is done, and tests use only loopback.
    delete process.env.NODE_EXTRA_CA_CERTS;
    for (const [name, command] of Object.entries({ ...checks, 'End-to-end tests': endToEndCommand })) {
      logMessage(name);
      await runCommand(command);
    }
    logMessage('All checks passed.');
  },

  async e2e(nodePath) {
    await runCommand(buildCommand);
    await runCommand([...(await getEndToEndCommand(nodePath)), ...args]);
  },

  async bench(nodePath) {
    await runCommand(buildCommand);
    await runCommand([...(await setUpWindow(nodePath)), 'node', 'tests/bench/run.ts', ...args]);
  },

  async 'test:model'(nodePath) {
    await runCommand(buildCommand);
    await runCommand([...(await setUpWindow(nodePath)), 'node', 'tests/model/run.ts', ...args]);
  },

  async package(nodePath) {
    await resolveElectron(nodePath);
    await runCommand(buildCommand);
    await runCommand(['node', 'scripts/package.js']);
  },

  'test:installed': async (nodePath) =>
    runCommand([
      ...(await setUpWindow(nodePath)),
      'playwright',
      'test',
      '--config',
      'tests/installed',
      ...args,
    ]),

  tool() {
    if (args.length === 0) throw new SetupError('Name a tool, for example:\n\n  npm run tool -- vitest run');
    return runCommand(args);
  },
};

const quoteWindowsArgument = (argument) => (/[\s&|<>^()]/.test(argument) ? `"${argument}"` : argument);

/** Exits this process with the command's status if the command fails. */
async function runCommand(command, cwd = projectDirectory) {
  // xvfb-run does not forward signals, so its whole process group is signalled.
  const usesProcessGroup = command[0] === 'xvfb-run';
  const options = { cwd, stdio: 'inherit', detached: usesProcessGroup };
  // On Windows, npm's tools are batch files, which only a shell can start.
  const child = isWindows
    ? spawn(command.map(quoteWindowsArgument).join(' '), { ...options, shell: true })
    : spawn(command[0], command.slice(1), options);

  const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'];
  const terminateChild = () => (usesProcessGroup ? process.kill(-child.pid, 'SIGTERM') : child.kill());
  for (const signal of signals) process.on(signal, terminateChild);
  const [status] = await once(child, 'exit').catch((error) => {
    throw new SetupError(`${command[0]} can't be started (${error.code}).`);
  });
  for (const signal of signals) process.off(signal, terminateChild);
  if (status !== 0) process.exit(status ?? 1);
}

await reportSetupErrors(async () => tasks[task](await setUpTools()));
