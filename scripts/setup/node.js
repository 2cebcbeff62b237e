// Selects the Node that runs the project: the current one, else the official build, else conda-forge's.
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { downloadBytes } from './download.js';
import {
  captureOutput,
  hasCommand,
  installAtomically,
  isWindows,
  logMessage,
  projectDirectory,
  runSetupCommand,
  SetupError,
  toolchainDirectory,
} from './support.js';

const NODE_MAJOR = 24;
const OFFICIAL_BASE_URL = 'https://nodejs.org/dist';
/** The variables of node-gyp, nvm, fnm and n. */
const MIRROR_VARIABLES = [
  'NODEJS_ORG_MIRROR',
  'NVM_NODEJS_ORG_MIRROR',
  'FNM_NODE_DIST_MIRROR',
  'N_NODE_MIRROR',
  'NODE_MIRROR',
];
const EXECUTABLE_PATH = isWindows ? 'node.exe' : 'bin/node';

export const supportedRange = JSON.parse(fs.readFileSync(join(projectDirectory, 'package.json'), 'utf8'))
  .engines.node;

/** Tests `version` against `engines.node`, whose alternatives have the form `^x.y.0` or `>=x.y.0`. */
export function isSupportedVersion(version) {
  const [major, minor] = version.split('.').map(Number);
  return [...supportedRange.matchAll(/(\^|>=)(\d+)\.(\d+)/g)].some(([, operator, minMajor, minMinor]) =>
    major === Number(minMajor) ? minor >= Number(minMinor) : operator === '>=' && major > Number(minMajor),
  );
}

/** Under Rosetta, Electron's installer downloads arm64 while npm installs x64 modules, which that Electron can't load. */
function getNativeArchitecture() {
  if (process.platform !== 'darwin' || process.arch !== 'x64') return process.arch;
  const isTranslated = captureOutput('sysctl', ['-in', 'sysctl.proc_translated']).stdout?.trim() === '1';
  return isTranslated ? 'arm64' : 'x64';
}

/** Finds the archive for `platform` and `architecture` in the text of a release's `SHASUMS256.txt`. */
export function findArchive(checksums, platform, architecture) {
  const suffix =
    platform === 'win32' ? `win-${architecture}\\.zip` : `${platform}-${architecture}\\.tar\\.gz`;
  const pattern = new RegExp(`^([0-9a-f]{64}) +(node-(v${NODE_MAJOR}\\.\\d+\\.\\d+)-${suffix})\\r?$`, 'm');
  const [, sha256, fileName, version] = pattern.exec(checksums) ?? [];
  if (!fileName) throw new Error(`SHASUMS256.txt lists no build for ${platform}-${architecture}`);
  return { sha256, fileName, version };
}

/** Downloads, verifies and extracts the latest release into `stagingDirectory`. Returns the extracted directory. */
async function downloadOfficialBuild(stagingDirectory, architecture) {
  const mirror = MIRROR_VARIABLES.map((name) => process.env[name]).find(Boolean);
  const baseUrl = (mirror ?? OFFICIAL_BASE_URL).replace(/\/+$/, '');
  const checksums = await downloadBytes(`${baseUrl}/latest-v${NODE_MAJOR}.x/SHASUMS256.txt`);
  const { sha256, fileName, version } = findArchive(checksums.toString(), process.platform, architecture);

  logMessage(`Downloading ${fileName}.`);
  const archive = await downloadBytes(`${baseUrl}/${version}/${fileName}`);
  const actualSha256 = createHash('sha256').update(archive).digest('hex');
  if (actualSha256 !== sha256) throw new Error(`${fileName} has SHA-256 ${actualSha256}, expected ${sha256}`);

  const archivePath = join(stagingDirectory, fileName);
  fs.mkdirSync(stagingDirectory);
  fs.writeFileSync(archivePath, archive);
  // Windows ships bsdtar, which reads zip files. Git's GNU tar, which may come first on the PATH, does not.
  const tar = isWindows ? join(process.env.SystemRoot ?? 'C:\\Windows', 'System32/tar.exe') : 'tar';
  requireSuccess(tar, ['-xf', archivePath, '-C', stagingDirectory]);
  const extractedDirectory = archivePath.replace(/\.(zip|tar\.gz)$/, '');
  // The official build needs a recent glibc or macOS.
  requireSuccess(join(extractedDirectory, EXECUTABLE_PATH), ['--version']);
  return extractedDirectory;
}

function requireSuccess(command, args) {
  const { status, error, stderr } = captureOutput(command, args);
  if (status !== 0) throw new Error(`${command} failed: ${error?.code ?? stderr.trim()}`);
}

async function installNode(targetDirectory, architecture) {
  try {
    return await installAtomically(targetDirectory, (stagingDirectory) =>
      downloadOfficialBuild(stagingDirectory, architecture),
    );
  } catch (error) {
    // An AggregateError, from a host with several addresses, has a code and no message.
    logMessage(`The official Node build could not be installed (${error.message || error.code}).`);
  }
  if (!hasCommand('micromamba')) {
    throw new SetupError(
      `Install Node ${NODE_MAJOR} for ${architecture}, or set one of these variables and run the command again:\n\n` +
        `  NODEJS_ORG_MIRROR  a mirror of ${OFFICIAL_BASE_URL}\n  HTTPS_PROXY        an HTTP proxy`,
    );
  }
  logMessage(`Installing Node ${NODE_MAJOR} from conda-forge.`);
  await installAtomically(targetDirectory, (stagingDirectory) => {
    runSetupCommand(
      `micromamba create -qy -p "${stagingDirectory}" --relocate-prefix "${targetDirectory}" -c conda-forge nodejs=${NODE_MAJOR}`,
    );
    return stagingDirectory;
  });
}

/** Returns the executable and architecture of a supported Node, which is installed in `.toolchain/` if necessary. */
export async function resolveNode() {
  const architecture = getNativeArchitecture();
  if (isSupportedVersion(process.versions.node) && architecture === process.arch) {
    return { executable: process.execPath, architecture };
  }
  const directory = join(toolchainDirectory, 'node');
  if (!fs.existsSync(directory)) {
    logMessage(
      `This is Node ${process.versions.node} (${process.arch}), and the project needs ${supportedRange} ` +
        `(${architecture}). Installing Node ${NODE_MAJOR} in .toolchain/.`,
    );
    await installNode(directory, architecture);
  }
  return { executable: join(directory, EXECUTABLE_PATH), architecture };
}
