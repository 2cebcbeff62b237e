import { readFiles, writeSkillDirectory } from './skill-files.ts';
import type { FilePrefetcher } from './snapshot.ts';

/**
 * The operations on all the files of a skill or an import. The app runs them in a worker thread, because
 * asynchronous I/O takes several times as long for many small files.
 */
export interface BulkFiles {
  readFiles: (...args: Parameters<typeof readFiles>) => Promise<Uint8Array[]>;
  writeSkillDirectory: (...args: Parameters<typeof writeSkillDirectory>) => Promise<void>;
  /** Absent on the calling thread, where a prefetch would save no time. */
  prefetchFiles?: FilePrefetcher;
}

/** Runs on the calling thread. */
export const directBulkFiles: BulkFiles = {
  readFiles: async (...args) => readFiles(...args),
  writeSkillDirectory: async (...args) => writeSkillDirectory(...args),
};
