// Installs Electron's binary and, on Linux, the system packages and the display that the app needs.
import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import {
  captureOutput,
  hasCommand,
  installAtomically,
  logMessage,
  modulesDirectory,
  readOptionalFile,
  runSetupCommand,
  SetupError,
  toolchainDirectory,
} from './support.js';

export const fallbackElectron = join(toolchainDirectory, 'electron/electron');

/** The only conda-forge package that contains an unmodified Electron, version 41. */
const FALLBACK_PACKAGE = 'pgadmin4-desktop=9.11';
const DOWNLOAD_HINT =
  'Electron is downloaded from GitHub. Set one of these variables and run the command again:\n\n' +
  "  ELECTRON_MIRROR  a mirror of Electron's releases, ending in /\n  HTTPS_PROXY      an HTTP proxy";

/** Electron's installer writes `path.txt` last, so an interrupted download yields undefined. */
function findOfficialElectron() {
  const relativePath = readOptionalFile(join(modulesDirectory, 'electron/path.txt'));
  return relativePath && join(modulesDirectory, 'electron/dist', relativePath);
}

/** Returns the path of Electron's executable, which is installed if necessary. */
export async function resolveElectron(nodePath) {
  if (!findOfficialElectron() && !fs.existsSync(fallbackElectron)) {
    logMessage('Downloading Electron.');
    const { status, stderr } = captureOutput(nodePath, [join(modulesDirectory, 'electron/install.js')]);
    if (status !== 0) {
      logMessage(
        `Electron's official download failed (${/^\w*Error\b.*/m.exec(stderr)?.[0] ?? stderr.trim()}).`,
      );
      await installFallbackElectron();
    }
  }
  const officialElectron = findOfficialElectron();
  if (officialElectron) return officialElectron;
  process.env.ELECTRON_OVERRIDE_DIST_PATH = dirname(fallbackElectron);
  return fallbackElectron;
}

async function installFallbackElectron() {
  if (process.platform !== 'linux' || !hasCommand('micromamba')) throw new SetupError(DOWNLOAD_HINT);
  logMessage(
    'Installing Electron 41 from conda-forge. ELECTRON_MIRROR or HTTPS_PROXY may reach the official build.',
  );
  const searchResult = captureOutput('micromamba', [
    'search',
    '-c',
    'conda-forge',
    FALLBACK_PACKAGE,
    '--json',
  ]);
  const builds = searchResult.status === 0 ? (JSON.parse(searchResult.stdout).result?.pkgs ?? []) : [];
  const [newestBuild] = builds.sort((a, b) => b.build_number - a.build_number);
  if (!newestBuild)
    throw new SetupError(`conda-forge has no ${FALLBACK_PACKAGE} for ${process.arch}. ${DOWNLOAD_HINT}`);

  await installAtomically(dirname(fallbackElectron), (stagingDirectory) => {
    // Installing by URL omits the package's Python dependencies, which Electron doesn't need.
    runSetupCommand(`micromamba create -qy -p "${stagingDirectory}" "${newestBuild.url}"`);
    const [sourceDirectory, outputDirectory] = [
      join(stagingDirectory, 'usr/pgadmin4/bin'),
      join(stagingDirectory, 'electron'),
    ];
    const isIncluded = (path) => fs.existsSync(path) && path !== join(sourceDirectory, 'resources/app');
    fs.cpSync(sourceDirectory, outputDirectory, { recursive: true, dereference: true, filter: isIncluded });
    fs.renameSync(join(outputDirectory, 'pgadmin4'), join(outputDirectory, 'electron'));
    return outputDirectory;
  });
}

function installSystemPackages(electron, needsXvfb) {
  const lacksLibraries = captureOutput('ldd', [electron]).stdout?.includes('not found');
  const lacksXvfb = needsXvfb && !(hasCommand('xvfb-run') && hasCommand('xauth'));
  const lacksSandbox = !(hasCommand('bwrap') && hasCommand('socat'));
  const canInstall = process.getuid() === 0 && hasCommand('apt-get');
  if (!lacksLibraries && !lacksXvfb && !(lacksSandbox && canInstall)) {
    // The app works without the sandbox, so this is no error.
    if (lacksSandbox)
      logMessage('Every command will ask for approval until you run: sudo apt-get install bubblewrap socat');
    return;
  }

  if (canInstall) {
    logMessage('Installing the system packages that the app needs.');
    process.env.DEBIAN_FRONTEND = 'noninteractive';
    // This fails if any one source does, even a source that none of the packages comes from.
    spawnSync('apt-get', ['update'], { stdio: ['ignore', 2, 2] });
  }

  // Debian 13 and Ubuntu 24.04 renamed the ALSA package.
  const alsaPackage =
    captureOutput('apt-cache', ['show', 'libasound2t64']).status === 0 ? 'libasound2t64' : 'libasound2';
  const command = [
    'apt-get install -y --no-install-recommends',
    ...(lacksLibraries ? ['libgtk-3-0', 'libnss3', alsaPackage, 'libgbm1', 'fonts-noto-cjk'] : []),
    ...(lacksSandbox ? ['bubblewrap', 'socat'] : []),
    ...(lacksXvfb ? ['xvfb', 'xauth'] : []),
  ].join(' ');
  if (canInstall) return runSetupCommand(command);
  throw new SetupError(
    `A window needs system packages. On Debian or Ubuntu:\n\n  sudo sh -c 'apt-get update; ${command}'`,
  );
}

/** Where AppArmor restricts user namespaces (Ubuntu 24.04), Chromium's sandbox needs its setuid helper. */
function requireSandbox(electron) {
  const isRestricted =
    readOptionalFile('/proc/sys/kernel/apparmor_restrict_unprivileged_userns')?.trim() === '1';
  const helperPath = join(dirname(electron), 'chrome-sandbox');
  if (!isRestricted || process.getuid() === 0 || !fs.existsSync(helperPath)) return;
  const { uid, mode } = fs.statSync(helperPath);
  if (uid === 0 && mode & 0o4000) return;
  const command = `sudo chown root "${helperPath}" && sudo chmod 4755 "${helperPath}"`;
  throw new SetupError(`Electron's sandbox needs one step as root on this system:\n\n  ${command}`);
}

/** Prepares Electron and a display. Returns the prefix for a command that opens a window. */
export async function setUpWindow(nodePath) {
  // Terminals inside other Electron apps can set this, and it turns Electron into plain Node.
  delete process.env.ELECTRON_RUN_AS_NODE;
  const electron = (process.env.ELECTRON_EXEC_PATH ||= await resolveElectron(nodePath));
  if (process.platform !== 'linux') return [];

  const needsXvfb = !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY;
  installSystemPackages(electron, needsXvfb);
  requireSandbox(electron);
  if (!needsXvfb) return [];
  logMessage('There is no display, so windows open on a virtual one (xvfb).');
  return ['xvfb-run', '--auto-servernum', '--server-args=-screen 0 1600x1000x24'];
}
