// Paths, errors and process helpers for the set-up scripts. Everything in this directory runs before any package is
// installed, so it is plain JavaScript for Node 20.0 with no dependencies.
import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const projectDirectory = join(dirname(fileURLToPath(import.meta.url)), '../..');
export const toolchainDirectory = join(projectDirectory, '.toolchain');
export const modulesDirectory = join(projectDirectory, 'node_modules');
export const isWindows = process.platform === 'win32';

export class SetupError extends Error {}

export const logMessage = (text) => console.error(`[skillwright] ${text}`);

/** Runs `task`. A `SetupError` is printed without a stack trace, and the process exits with status 1. */
export async function reportSetupErrors(task) {
  try {
    await task();
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    logMessage(`${error.message}\n`);
    process.exit(1);
  }
}

export const captureOutput = (command, args) =>
  spawnSync(command, args, { cwd: projectDirectory, encoding: 'utf8' });
export const hasCommand = (command) => !captureOutput(command, ['--help']).error;
export const readOptionalFile = (path) => (fs.existsSync(path) ? fs.readFileSync(path, 'utf8') : undefined);
export const removePath = (path) => fs.rmSync(path, { recursive: true, force: true, maxRetries: 3 });

/** Runs `commandLine` in a shell. Its output goes to standard error, which keeps the task's standard output clean. */
export function runSetupCommand(commandLine) {
  const { status } = spawnSync(commandLine, { cwd: projectDirectory, shell: true, stdio: ['inherit', 2, 2] });
  if (status !== 0) throw new SetupError(`Set-up failed at this command:\n\n  ${commandLine}`);
}

/** Calls `populate` with a staging path, and renames the directory that it returns to `targetDirectory`. */
export async function installAtomically(targetDirectory, populate) {
  const stagingDirectory = `${targetDirectory}.partial`;
  removePath(stagingDirectory);
  fs.mkdirSync(dirname(targetDirectory), { recursive: true });
  try {
    fs.renameSync(await populate(stagingDirectory), targetDirectory);
  } finally {
    removePath(stagingDirectory);
  }
}
