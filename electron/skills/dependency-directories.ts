import { existsSync } from 'node:fs';
import { basename, sep } from 'node:path';
import { DEPENDENCY_NAMES } from '../../shared/domain/file-names.ts';
import { TEMPORARY_PREFIX } from '../platform/file-system.ts';

/** Whether `name` is that of a staging directory, or of the temporary file of an atomic write. */
export function isTemporaryName(name: string): boolean {
  return name.startsWith(TEMPORARY_PREFIX);
}

/** Whether `name` is that of a directory of dependencies or tool data. */
export function isDependencyName(name: string): boolean {
  return DEPENDENCY_NAMES.has(name.toLowerCase()) || isTemporaryName(name);
}

export const VENV_MARKER = 'pyvenv.cfg';

/** Also detects a Python virtual environment with any name. */
export function isDependencyDirectory(path: string): boolean {
  return isDependencyName(basename(path)) || existsSync(`${path}${sep}${VENV_MARKER}`);
}
