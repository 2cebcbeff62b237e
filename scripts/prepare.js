// npm runs this before it packs the command line, and when it installs it from a git URL. It only builds:
// Electron's binary isn't needed, and the set-up of run.js would start another install from inside this one.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isSupportedVersion, supportedRange } from './setup/node.js';
import { projectDirectory, reportSetupErrors, runSetupCommand, SetupError } from './setup/support.js';
import { INSTALL_COMMAND } from './setup/tools.js';

const { INIT_CWD, npm_command: command, _PACOTE_NO_PREPARE_: gitUrl } = process.env;
const isGlobal = process.env.npm_config_global === 'true';

// npm also runs it after installing a checkout's own dependencies, where every task runs its own build.
const isOwnInstall = ['ci', 'install'].includes(command) && INIT_CWD === projectDirectory && !isGlobal;

await reportSetupErrors(() => {
  if (isOwnInstall) return;
  if (!isSupportedVersion(process.versions.node)) {
    throw new SetupError(`Skillwright needs Node ${supportedRange}. This is ${process.version}.`);
  }
  // npm passes --global to its install inside the clone, which then replaces the directory that it is populating.
  if (gitUrl && isGlobal) {
    throw new SetupError(
      "npm can't build a git URL during a global install. Take two steps:\n\n" +
        '  npm pack <git URL>\n  npm install --global ./skillwright-<version>.tgz',
    );
  }
  if (!existsSync(join(projectDirectory, 'node_modules/electron-vite'))) {
    runSetupCommand(`${INSTALL_COMMAND} --global=false --dry-run=false`);
  }
  runSetupCommand('electron-vite build --logLevel warn');
});
