import { existsSync, mkdirSync, mkdtempSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import { removeRecursively } from '../platform/file-operations.ts';
import { getErrorCode, listDirectory, tryLstat, tryRealPath } from '../platform/file-system.ts';
import { LINKED_HOME_PATHS, TOOL_PATH_VARIABLES } from './installed-tools.ts';

const ALLOWED_NAME = new RegExp(
  `^(${[
    'PATH|LANG|LANGUAGE|LC_[A-Z]+|TZ|USER|LOGNAME|LD_LIBRARY_PATH',
    'JAVA_HOME|GOROOT|NODE_PATH|PYTHONPATH|VIRTUAL_ENV|CONDA_PREFIX|PYENV_VERSION|RUSTUP_TOOLCHAIN',
    ...TOOL_PATH_VARIABLES,
  ].join('|')})$`,
);
/** Allowed unless the URL contains credentials. */
const MIRROR_NAME = /^(PIP_INDEX_URL|UV_INDEX_URL|UV_DEFAULT_INDEX|NPM_CONFIG_REGISTRY)$/i;
/** Entries of a home directory in which tools store their own caches and settings. */
const TOOL_STATE_NAME = /^(\.(cache|config|local|npm|cargo|java|dbus|pki|matplotlib|ipython)|Library)$/;
const DIRECTORY_PREFIX = 'skillwright-sandbox-';

/** Returns the variables of `userEnvironment` that a confined command inherits. */
export function filterEnvironment(userEnvironment: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(
    Object.entries(userEnvironment).filter(
      ([name, value = '']) => ALLOWED_NAME.test(name) || (MIRROR_NAME.test(name) && !/[@?]/.test(value)),
    ),
  );
}

/** Shared by the confined commands of one turn, and removed when it ends. */
export interface TurnDirectories {
  /** Hidden from commands. It contains the others, and the sandbox's own files. */
  root: string;
  /** Writable, and the value of `TMPDIR`. */
  temporary: string;
  /** Inside `temporary`. */
  home: string;
}

const directoriesByTurn = new WeakMap<AbortSignal, TurnDirectories>();
let hasRemovedStaleDirectories = false;

export function getTurnDirectories(turnSignal: AbortSignal, userHome: string): TurnDirectories {
  let directories = directoriesByTurn.get(turnSignal);
  if (directories) return directories;
  turnSignal.throwIfAborted();
  // A socket's path is limited to about 100 bytes, and the library does not quote it.
  const parent = realpathSync.native(/^[\w./-]{1,40}$/.test(tmpdir()) ? tmpdir() : '/tmp');
  if (!hasRemovedStaleDirectories) removeStaleDirectories(parent);
  hasRemovedStaleDirectories = true;
  const root = mkdtempSync(join(parent, `${DIRECTORY_PREFIX}${process.pid}-`));
  turnSignal.addEventListener('abort', () => void removeRecursively(root).catch(console.error));
  directories = { root, temporary: join(root, 'tmp'), home: join(root, 'tmp/home') };
  populateHome(directories.home, userHome);
  directoriesByTurn.set(turnSignal, directories);
  return directories;
}

/** Returns the top-level names in the sandbox's home directory that may contain a command's results. */
export function listHomeEntries({ home }: TurnDirectories): string[] {
  // A command can replace `home` with a link to a hidden directory.
  if (!tryLstat(home)?.isDirectory()) return [];
  return listDirectory(home)
    .entries.map(({ name }) => name)
    .filter((name) => !TOOL_STATE_NAME.test(name));
}

/** Removes the directories of processes that were killed during a turn. */
function removeStaleDirectories(parent: string): void {
  for (const { name } of listDirectory(parent).entries) {
    if (!name.startsWith(DIRECTORY_PREFIX)) continue;
    const path = join(parent, name);
    try {
      process.kill(Number.parseInt(name.slice(DIRECTORY_PREFIX.length)), 0);
    } catch (error) {
      if (getErrorCode(error) === 'ESRCH' && tryLstat(path)?.uid === process.getuid?.())
        removeRecursively(path).catch(console.error);
    }
  }
}

function populateHome(home: string, userHome: string): void {
  const preparePath = (relativePath: string) => {
    mkdirSync(dirname(join(home, relativePath)), { recursive: true });
    return join(home, relativePath);
  };
  mkdirSync(home, { recursive: true });
  for (const relativePath of LINKED_HOME_PATHS) {
    const target = tryRealPath(join(userHome, relativePath));
    if (target) symlinkSync(target, preparePath(relativePath));
  }
  // With a `.pth` file instead of a link, Python finds the user's packages, and `pip install --user` still works.
  for (const [parent, suffix] of [
    ['.local/lib', 'site-packages'],
    ['Library/Python', 'lib/python/site-packages'],
  ] as const) {
    for (const { name } of listDirectory(join(userHome, parent)).entries) {
      const relativePath = join(parent, name, suffix);
      const packagesPath = tryRealPath(join(userHome, relativePath));
      if (!packagesPath) continue;
      const source = `import site; site.addsitedir(${JSON.stringify(packagesPath)})\n`;
      writeFileSync(preparePath(join(relativePath, 'user-packages.pth')), source);
    }
  }
}

/** Returns the environment in which the supervisor starts the sandbox. confined-shell.sh completes it. */
export function buildSandboxEnvironment(
  command: string,
  env: NodeJS.ProcessEnv,
  { temporary, home }: TurnDirectories,
  hosts: string[],
): NodeJS.ProcessEnv {
  // A link on the way to a directory may be hidden, as fnm's are.
  const path = (env.PATH ?? '')
    .split(delimiter)
    .map((directory) => (isAbsolute(directory) && tryRealPath(directory)) || directory)
    .join(delimiter);
  const allowsLoopback = hosts.some((host) => /^(localhost|127\.[\d.]+|\[::1\])(:\d+)?$/.test(host));
  return {
    ...env,
    HOME: home,
    MPLBACKEND: 'Agg',
    PYTHONDONTWRITEBYTECODE: '1',
    NODE_USE_ENV_PROXY: '1',
    PIP_DISABLE_PIP_VERSION_CHECK: '1',
    npm_config_update_notifier: 'false',
    npm_config_audit: 'false',
    // The supervisor runs outside the sandbox, and a command may have written to a directory of these two variables.
    PATH: existsSync('/bin/bash') ? '/usr/bin:/bin' : path,
    LD_LIBRARY_PATH: undefined,
    SKILLWRIGHT_LIBRARY_PATH: env.LD_LIBRARY_PATH,
    SKILLWRIGHT_COMMAND: command,
    SKILLWRIGHT_PATH: path,
    SKILLWRIGHT_TMPDIR: temporary,
    // The sandbox has its own loopback interface. Only the proxy reaches the host's.
    SKILLWRIGHT_NO_PROXY: allowsLoopback ? '' : 'localhost,127.0.0.1,::1',
  };
}
