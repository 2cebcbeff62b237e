import { delimiter } from 'node:path';
import { isatty } from 'node:tty';
import { registerEnvironment } from './secrets/environment.ts';

const LOGIN_SHELL_TIMEOUT_MS = 5000;

/** Set by the login shell for itself, or by shell-env for that shell. */
const SHELL_STATE_NAME = /^(_|SHLVL|PWD|OLDPWD|PS[1-4]|DISABLE_AUTO_UPDATE|ZSH_TMUX_AUTOSTART(ED)?)$/;

let loginVariables: NodeJS.ProcessEnv = {};
let loadPromise: Promise<void> | undefined;

/**
 * Returns `process.env` completed with the variables that the user's login shell exports, which an app started from
 * the Dock or a menu does not inherit. The shell runs once, on first use. If it takes longer than the timeout,
 * callers continue without its variables until it has finished.
 */
export async function getUserEnvironment(): Promise<NodeJS.ProcessEnv> {
  await (loadPromise ??= loadLoginVariables());
  return mergeEnvironments(process.env, loginVariables);
}

async function loadLoginVariables(): Promise<void> {
  // On Windows, and when started from a terminal, the process has inherited the user's environment.
  if (process.platform === 'win32' || [0, 1, 2].some(isatty)) return;
  const timeout = Promise.withResolvers<void>();
  const timer = setTimeout(timeout.resolve, LOGIN_SHELL_TIMEOUT_MS).unref();
  // A profile that exits or replaces the shell prints no variables.
  await Promise.race([readLoginVariables().catch(() => {}), timeout.promise]);
  clearTimeout(timer);
}

async function readLoginVariables(): Promise<void> {
  const { shellEnv } = await import('shell-env');
  // shell-env parses line by line, so a multi-line value, such as an exported function, yields invalid names.
  const entries = Object.entries(await shellEnv()).filter(
    ([name]) => /^[a-z_]\w*$/i.test(name) && !SHELL_STATE_NAME.test(name),
  );
  loginVariables = Object.fromEntries(entries);
  registerEnvironment(loginVariables);
}

/** A variable that the process was started with takes precedence, except for two that a desktop session presets. */
function mergeEnvironments(
  inheritedEnvironment: NodeJS.ProcessEnv,
  loginEnvironment: NodeJS.ProcessEnv,
): NodeJS.ProcessEnv {
  const mergedEnvironment = { ...loginEnvironment, ...inheritedEnvironment };
  if (loginEnvironment.SSH_AUTH_SOCK) mergedEnvironment.SSH_AUTH_SOCK = loginEnvironment.SSH_AUTH_SOCK;
  if (loginEnvironment.PATH) {
    // Directories that only this process has, such as an active virtual environment, come first.
    const loginDirectories = new Set(loginEnvironment.PATH.split(delimiter));
    const extraDirectories = (inheritedEnvironment.PATH ?? '')
      .split(delimiter)
      .filter((path) => path && !loginDirectories.has(path));
    mergedEnvironment.PATH = [...extraDirectories, loginEnvironment.PATH].join(delimiter);
  }
  return mergedEnvironment;
}
