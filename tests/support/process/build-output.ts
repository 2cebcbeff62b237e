import { spawnSync } from 'node:child_process';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

export const PROJECT_DIRECTORY = join(import.meta.dirname, '../../..');

/** The path of the built CLI, from `bin` in package.json. */
export const CLI_PATH = join(
  PROJECT_DIRECTORY,
  JSON.parse(readFileSync(join(PROJECT_DIRECTORY, 'package.json'), 'utf8')).bin.skillwright,
);

/** Returns a function that runs the CLI synchronously in `cwd`, with the app's `env`. */
export const createCliRunner =
  ({ env }: { env: NodeJS.ProcessEnv }, cwd: string) =>
  (...args: string[]) =>
    spawnSync(process.execPath, [CLI_PATH, ...args], { cwd, env, encoding: 'utf8' });

const NOBODY_USER_ID = 65_534;

/**
 * Like `createCliRunner`, but root, which bypasses file permissions, runs the CLI as `nobody`. That user may be unable
 * to read the checkout, so the build and its SQLite package are copied to `buildDirectory`.
 */
export function createUnprivilegedCliRunner(env: NodeJS.ProcessEnv, cwd: string, buildDirectory: string) {
  if (process.getuid?.() !== 0) return createCliRunner({ env }, cwd);
  for (const path of ['package.json', 'out/main', 'resources', 'node_modules/better-sqlite3'])
    cpSync(join(PROJECT_DIRECTORY, path), join(buildDirectory, path), { recursive: true, dereference: true });
  const dropPrivileges = `process.setgroups([]); process.setgid(${NOBODY_USER_ID}); process.setuid(${NOBODY_USER_ID})`;
  const nodeArgs = [
    '--import',
    `data:text/javascript,${dropPrivileges}`,
    CLI_PATH.replace(PROJECT_DIRECTORY, buildDirectory),
  ];
  return (...args: string[]) =>
    spawnSync(process.execPath, [...nodeArgs, ...args], { cwd, env, encoding: 'utf8' });
}
