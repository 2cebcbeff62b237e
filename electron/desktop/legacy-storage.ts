import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

// Version 0.1.0 stored drafts in localStorage and IndexedDB, whose LevelDB logs retain deleted values.

const MARKER_FILE = 'Remove Legacy Storage';
const STORAGE_DIRECTORIES = ['Local Storage', 'IndexedDB'];

/** Call it once the page has imported its drafts. Chromium has the files open until the app quits. */
export function scheduleLegacyStorageRemoval(profileDirectory: string): void {
  writeFileSync(join(profileDirectory, MARKER_FILE), '');
}

/** Call it before a session is created. After a failure, the next start retries. */
export function removeLegacyStorage(profileDirectory: string): void {
  if (!existsSync(join(profileDirectory, MARKER_FILE))) return;
  try {
    for (const name of [...STORAGE_DIRECTORIES, MARKER_FILE])
      rmSync(join(profileDirectory, name), { recursive: true, force: true });
  } catch (error) {
    console.error(error);
  }
}
