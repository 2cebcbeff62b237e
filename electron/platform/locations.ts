import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** The file-system paths that the app and the CLI share. */
export interface Locations {
  /** The directory of the database and all other stored data. */
  data: string;
  /** The bundled `resources/` directory. */
  resources: string;
  home: string;
  /** The root `user/agents`. */
  agentSkills: string;
}

export function findLocations(resources: string, env = process.env): Locations {
  const home = homedir();
  return {
    data: resolve(env.SKILLWRIGHT_HOME || join(getAppDataDirectory(home, env), 'Skillwright')),
    resources,
    home,
    agentSkills: resolve(env.AGENTS_DIR || join(home, '.agents', 'skills')),
  };
}

/**
 * Returns the resources directory of the project or package at `root`. A package stores it beside its asar
 * archive.
 */
export function getResourcesDirectory(root: string): string {
  return join(root, root.endsWith('.asar') ? '../shipped' : 'resources');
}

function getAppDataDirectory(home: string, env: NodeJS.ProcessEnv): string {
  if (process.platform === 'win32') return env.APPDATA || join(home, 'AppData', 'Roaming');
  if (process.platform === 'darwin') return join(home, 'Library', 'Application Support');
  return env.XDG_CONFIG_HOME || join(home, '.config');
}
