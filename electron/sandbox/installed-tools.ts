import { existsSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import { getRelativeSegments, listDirectory, tryRealPath, tryStat } from '../platform/file-system.ts';
import { isSecretName, isSecretPath } from '../platform/secrets/paths.ts';

const splitWords = (text: string) => text.trim().split(/\s+/);

const SYSTEM_PATHS = splitWords(`
  /usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /nix/store /gnu/store /run/current-system
  /home/linuxbrew/.linuxbrew /var/cache/fontconfig /var/spool/libreoffice
  /var/lib/libreoffice /var/lib/texmf /var/lib/ghostscript /var/lib/dpkg`);

/** Readable only by root, which the app may run as. */
const SYSTEM_SECRET_PATHS = splitWords(
  '/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssh /etc/ssl/private',
);

/** Tools, and data that tools find through `HOME`. The sandbox's home directory links to each. */
export const LINKED_HOME_PATHS = splitWords(`
  .pyenv .rbenv .asdf .tool-versions .volta .rustup .local/share/mise .local/share/uv/python
  .fonts .local/share/fonts .config/fontconfig Library/Fonts
  .cache/ms-playwright Library/Caches/ms-playwright .cache/puppeteer nltk_data .TinyTeX`);

const OTHER_HOME_PATHS = splitWords(`
  .local/lib Library/Python .local/share/uv/tools .local/share/pnpm node_modules`);

/** What a program in `<prefix>/bin` loads from its prefix. The rest of a prefix may be a project, or credentials. */
const PREFIX_ENTRIES = splitWords(`
  bin lib lib64 libexec include share conf pkg pyvenv.cfg versions version installs plugins pyenv.d`);

/** Each names a tool's installation or certificates. A command inherits the variable, and can read its path. */
export const TOOL_PATH_VARIABLES = splitWords(`
  RUSTUP_HOME PYENV_ROOT ASDF_DATA_DIR VOLTA_HOME PLAYWRIGHT_BROWSERS_PATH
  SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE PIP_CERT`);

/** Returns the real paths of the system's and the user's installed tools, and of the secret files among them. */
export function findInstalledTools(home: string, env: NodeJS.ProcessEnv) {
  const readable = new Set<string>();
  const hidden = [...SYSTEM_SECRET_PATHS];
  const searchedDirectories = new Set<string>();

  function addPath(path: string): void {
    const realPath = tryRealPath(path);
    if (realPath && !getRelativeSegments(realPath, home)) readable.add(realPath);
  }

  function addProgramDirectory(path: string): void {
    const directory = tryRealPath(path);
    if (!directory || searchedDirectories.has(directory) || /^\/(usr\/)?s?bin$/.test(directory)) return;
    if (getRelativeSegments(directory, home)) return;
    searchedDirectories.add(directory);
    addPath(directory);
    if (/^(s?bin|shims|condabin)$/.test(basename(directory))) addPrefix(dirname(directory));
    if (directory.endsWith('/node_modules/.bin')) addPath(dirname(directory));
    for (const entry of listDirectory(directory).entries) {
      const entryPath = join(directory, entry.name);
      if (entry.isSymbolicLink()) addLinkedProgram(entryPath);
      else if (isSecretName(entry.name)) hidden.push(entryPath);
    }
  }

  function addPrefix(prefix: string): void {
    if (prefix === home) return;
    if (existsSync(join(prefix, 'conda-meta'))) return addPath(prefix);
    // `~/.local/share` has the data of every application.
    const names = prefix === join(home, '.local') ? ['lib'] : PREFIX_ENTRIES;
    for (const name of names) addPath(join(prefix, name));
    // A virtual environment's interpreter is a link to another installation.
    if (existsSync(join(prefix, 'pyvenv.cfg'))) addLinkedProgram(join(prefix, 'bin/python'));
  }

  function addLinkedProgram(linkPath: string): void {
    const target = tryRealPath(linkPath);
    if (!target || target.startsWith('/usr/') || readable.has(dirname(target))) return;
    const stats = tryStat(target);
    if (!stats?.isFile() || !(stats.mode & 0o111) || isSecretPath(target)) return;
    const packagesDirectory = /^.*?\/node_modules(?=\/)/.exec(target)?.[0];
    if (packagesDirectory) addPath(packagesDirectory);
    else if (basename(dirname(target)) === 'bin') addProgramDirectory(dirname(target));
    else addPath(target);
  }

  for (const name of [...LINKED_HOME_PATHS, ...OTHER_HOME_PATHS]) addPath(join(home, name));
  for (const directory of listPathEntries(env.PATH)) addProgramDirectory(directory);
  for (const prefix of [env.JAVA_HOME, env.GOROOT, env.VIRTUAL_ENV, env.CONDA_PREFIX].flatMap(
    listPathEntries,
  ))
    addProgramDirectory(join(prefix, 'bin'));
  for (const directory of listPathEntries(env.NODE_PATH))
    if (basename(directory) === 'node_modules') addPath(directory);
  // `pip install --target` leaves a `.dist-info` directory. Without one, the directory may be a private project.
  for (const directory of listPathEntries(env.PYTHONPATH))
    if (listDirectory(directory).entries.some(({ name }) => name.endsWith('.dist-info'))) addPath(directory);
  for (const name of TOOL_PATH_VARIABLES) for (const path of listPathEntries(env[name])) addPath(path);

  return { readable: [...SYSTEM_PATHS.filter((path) => existsSync(path)), ...readable], hidden };
}

function listPathEntries(value: string | undefined): string[] {
  return (value ?? '').split(delimiter).filter((path) => isAbsolute(path));
}
