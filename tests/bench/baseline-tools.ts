import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ensureCachedDirectory } from './generate.ts';

// Baseline tools are not project dependencies. They are installed in the cache directory of the generated libraries.

export const PI = { name: 'pi 1.11.0', spec: '@earendil-works/pi-coding-agent@1.11.0' };
export const OPENSKILLS = { name: 'openskills 1.5.0', spec: 'openskills@1.5.0' };

/** Returns the package's directory, or undefined if the installation fails. */
function installBaselineTool({ name, spec }: typeof PI): string | undefined {
  try {
    const directory = ensureCachedDirectory(name.replace(' ', '-'), (cwd) => {
      const command = `npm install --prefix . --ignore-scripts --no-audit --no-fund ${spec}`;
      const { status, stderr } = spawnSync(command, { cwd, shell: true, encoding: 'utf8', timeout: 90_000 });
      if (status !== 0) throw new Error(stderr);
    });
    return join(directory, 'node_modules', spec.slice(0, spec.lastIndexOf('@')));
  } catch (error) {
    console.error(`Skipping ${name}. ${String(error)}`);
    return undefined;
  }
}

/** Returns the URL of the module that exports pi's `loadSkillsFromDir`. */
export function getPiModuleUrl(): string | undefined {
  const directory = installBaselineTool(PI);
  return directory && pathToFileURL(join(directory, 'dist/core/skills.js')).href;
}

export function getOpenskillsScript(): string | undefined {
  const directory = installBaselineTool(OPENSKILLS);
  return directory && join(directory, 'dist/cli.js');
}
