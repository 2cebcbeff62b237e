// Packages the built app for the host's platform and architecture, into dist/.
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'electron-builder';
import { buildDeb } from './deb.js';
import { buildEnvironment, configuration } from './package-configuration.js';
import { logMessage, projectDirectory, reportSetupErrors } from './setup/support.js';

// Set on machines that can't download Electron.
const electronDist = process.env.ELECTRON_OVERRIDE_DIST_PATH;
let unpackedDirectory;

Object.assign(process.env, buildEnvironment);

await build({
  projectDir: projectDirectory,
  publish: 'never',
  config: {
    ...configuration,
    electronDist,
    afterPack({ appOutDir }) {
      unpackedDirectory = appOutDir;
      // electron-builder removes Electron's default app only from a distribution that it downloaded itself.
      const defaultAppPath = join(appOutDir, 'resources/default_app.asar');
      if (existsSync(defaultAppPath)) rmSync(defaultAppPath);
    },
  },
});

if (process.platform === 'linux')
  await reportSetupErrors(() => logMessage(`Built ${buildDeb(unpackedDirectory)}`));
