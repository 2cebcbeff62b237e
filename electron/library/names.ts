import { AppError } from '../../shared/domain/errors.ts';
import {
  MAX_NAME_BYTES,
  MAX_SKILL_NAME_LENGTH,
  RESERVED_ON_WINDOWS,
  slugifyName,
} from '../../shared/domain/file-names.ts';
import { isDependencyName, isTemporaryName } from '../skills/dependency-directories.ts';

const FORBIDDEN_CHARACTER = /[<>:"/\\|?*\p{Cc}\p{Cs}]/u;

/** Throws for a user-entered `name` that `toSafeDirectoryName` would truncate or replace. */
export function validateSkillName(name: string): void {
  const slug = slugifyName(name);
  const { length } = Array.from(slug);
  if (length === 0) throw new AppError('skill-name-blank');
  if (length > MAX_SKILL_NAME_LENGTH)
    throw new AppError('skill-name-too-long', { length, limit: MAX_SKILL_NAME_LENGTH });
  if (Buffer.byteLength(slug) > MAX_NAME_BYTES)
    throw new AppError('entry-name-long', { limit: MAX_NAME_BYTES });
}

/** Throws if `name` is invalid on Linux, macOS or Windows, because skills are shared between platforms. */
export function validateEntryName(name: string): void {
  const character = FORBIDDEN_CHARACTER.exec(name)?.[0];
  if (character) throw new AppError('entry-name-character', { name, character: JSON.stringify(character) });
  if (/^$|[. ]$/.test(name)) throw new AppError('entry-name-ending', { name });
  if (RESERVED_ON_WINDOWS.test(name)) throw new AppError('entry-name-reserved', { name });
  if (isDependencyName(name) || isTemporaryName(name)) throw new AppError('entry-name-ignored', { name });
  if (Buffer.byteLength(name) > MAX_NAME_BYTES)
    throw new AppError('entry-name-long', { limit: MAX_NAME_BYTES });
}
