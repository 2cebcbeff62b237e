// Prepares what every task needs: a supported Node, the npm packages, and their executables on the PATH.
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { getProxySettings } from './download.js';
import { resolveNode } from './node.js';
import {
  logMessage,
  modulesDirectory,
  projectDirectory,
  readOptionalFile,
  removePath,
  runSetupCommand,
} from './support.js';

/** Every native module ships prebuilt binaries. Their install scripts would need Python and a C++ compiler. */
export const INSTALL_COMMAND =
  'npm ci --include=dev --include=optional --ignore-scripts --no-audit --no-fund';

const prependToPath = (directory) => (process.env.PATH = directory + delimiter + process.env.PATH);

/** npm installs native modules for one platform and architecture, so the stamp covers both. */
function installDependencies(architecture) {
  const stampPath = join(modulesDirectory, '.lockfile-hash');
  const hash = createHash('sha256')
    .update(`${process.platform}-${architecture}\n`)
    .update(fs.readFileSync(join(projectDirectory, 'package-lock.json')))
    .digest('hex');
  if (readOptionalFile(stampPath) === hash) return;
  logMessage('Installing dependencies.');
  removePath(stampPath);
  runSetupCommand(INSTALL_COMMAND);
  fs.writeFileSync(stampPath, hash);
}

/** Electron's downloader ignores npm's proxy configuration, and reads the standard variables only on request. */
function enableElectronProxy() {
  const { httpProxy, httpsProxy, noProxy } = getProxySettings(process.env);
  if (!httpsProxy) return;
  process.env.ELECTRON_GET_USE_PROXY = 'true';
  const variables = { http_proxy: httpProxy, https_proxy: httpsProxy, no_proxy: noProxy };
  for (const [name, value] of Object.entries(variables)) if (value) process.env[name] = value;
}

/** Returns the path of the Node executable that is now first on the PATH. */
export async function setUpTools() {
  const { executable, architecture } = await resolveNode();
  prependToPath(dirname(executable));
  installDependencies(architecture);
  prependToPath(join(modulesDirectory, '.bin'));
  enableElectronProxy();
  return executable;
}
