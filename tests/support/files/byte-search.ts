import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join, relative } from 'node:path';

/** Every regular file below `directory`, except SQLite's shared-memory index, which Windows locks. */
export function listRegularFiles(directory: string): string[] {
  return readdirSync(directory, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && !/-shm$|^LOCK$|^lockfile$/.test(entry.name))
    .map(({ parentPath, name }) => join(parentPath, name));
}

const SEARCH_SCRIPT = `
  const { existsSync, readFileSync } = require('node:fs');
  const { paths, text } = JSON.parse(readFileSync(0, 'utf8'));
  const hasText = (bytes) => bytes.includes(text) || bytes.includes(text, 0, 'utf16le');
  console.log(JSON.stringify(paths.filter((path) => existsSync(path) && hasText(readFileSync(path)))));`;

/**
 * The relative paths of the files below `directory` that contain `text` in UTF-8 or UTF-16. A child process
 * reads them, because closing a file drops every POSIX lock that this process's SQLite holds on it.
 */
export function findFilesContaining(directory: string, text: string): string[] {
  const input = JSON.stringify({ paths: listRegularFiles(directory), text });
  const paths: string[] = JSON.parse(
    execFileSync(process.execPath, ['-e', SEARCH_SCRIPT], { input, encoding: 'utf8' }),
  );
  return paths.map((path) => relative(directory, path));
}
