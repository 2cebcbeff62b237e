import { basename } from 'node:path';
import { AppError } from '../../shared/domain/errors.ts';
import type { Locations } from '../platform/locations.ts';
import { tryRealPath } from '../platform/file-system.ts';
import { listAgentDirectories } from '../skills/roots.ts';
import type { Store } from '../store/store.ts';
import { requireRealDirectory } from './workspaces.ts';

/** The skill directories that the user adds. Each is the root `user/<name>` in every workspace. */
export function createUserDirectories(store: Store, locations: Locations) {
  const listUserDirectories = () => store.settings.get().userFolders;

  return {
    add(directory: string): void {
      const path = requireRealDirectory(directory);
      // Other agents' names are reserved even if their directories do not exist, since they may be created
      // later.
      const knownDirectories = [...listAgentDirectories(locations), ...listUserDirectories()];
      const duplicateDirectory = knownDirectories.find((other) => tryRealPath(other.path) === path);
      if (duplicateDirectory)
        throw new AppError('user-folder-known', { path, id: `user/${duplicateDirectory.name}` });

      const usedNames = new Set(knownDirectories.map(({ name }) => name.toLowerCase()));
      const baseName = basename(path) || 'skills';
      let name = baseName;
      for (let suffix = 2; usedNames.has(name.toLowerCase()); suffix++) name = `${baseName}-${suffix}`;
      // A new root is disabled, even if a removed root of the same name was enabled.
      store.enablement.clearRoot(`user/${name}`);
      store.settings.update({ userFolders: [...listUserDirectories(), { name, path }] });
    },

    /** Removes the directory from the list. Deletes no file. */
    remove(name: string): void {
      store.settings.update({
        userFolders: listUserDirectories().filter((directory) => directory.name !== name),
      });
    },
  };
}
