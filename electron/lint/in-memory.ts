import { getParentId, normalizeUnicode } from '../../shared/domain/ids.ts';
import type { FileFinding } from '../../shared/domain/skills.ts';
import type { SecretLocation } from '../../shared/domain/sources.ts';
import { findSecrets } from '../platform/secrets/detection.ts';
import { decodeLeniently } from '../platform/text.ts';
import { MAX_FILE_MB, MEGABYTE } from '../skills/skill-files.ts';
import { lintFile } from './file.ts';
import { checkTestFile } from './test-file-rule.ts';

export interface InMemoryFile {
  path: string;
  bytes: Uint8Array;
}

/** Lints a skill that is not on disk, such as one in an archive. */
export function lintFilesInMemory(directoryName: string, files: InMemoryFile[]): FileFinding[] {
  const paths = new Set(['.']);
  for (const file of files)
    for (let path = file.path; path; path = getParentId(path)) paths.add(normalizeUnicode(path));
  // Paths outside the skill can't be checked before installation, so they are assumed to exist.
  const pathExists = (path: string) => path.split('/')[0] === '..' || paths.has(normalizeUnicode(path));
  return files
    .filter(({ bytes }) => bytes.length <= MAX_FILE_MB * MEGABYTE)
    .flatMap(({ path, bytes }) => lintFile(() => bytes, { path, directoryName, pathExists, checkTestFile }));
}

/** Returns the lines that contain a secret, for each of `files` that has any. */
export function locateSecrets(files: InMemoryFile[], knownValues: string[]): SecretLocation[] {
  const locations: SecretLocation[] = [];
  for (const { path, bytes } of files) {
    const text = decodeLeniently(bytes);
    const lines = new Set<number>();
    let [line, lineEnd] = [1, text.indexOf('\n')];
    for (const { start } of findSecrets(text, { path, knownValues })) {
      for (; lineEnd >= 0 && lineEnd < start; line++) lineEnd = text.indexOf('\n', lineEnd + 1);
      lines.add(line);
    }
    if (lines.size > 0) locations.push({ path, lines: [...lines] });
  }
  return locations;
}
