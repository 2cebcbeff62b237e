import { createHmac, randomBytes } from 'node:crypto';
import { format } from 'node:util';
import { AppError } from '../../../shared/domain/errors.ts';
import { findSecrets, type DetectionOptions } from './detection.ts';
import { getKnownValues } from './environment.ts';
import { classifyName } from './assignments.ts';
import { MASK_PATTERN, type SecretMatch } from './match.ts';

export const MASK = '[MASKED_SECRET]';

/** Keyed, so that a tag cannot be used to test guesses of a weak password. */
let tagKey: Buffer | undefined;

/** Returns `text.slice(start, end)` with each of `matches` replaced, including one that the slice overlaps partly. */
export function maskRange(
  text: string,
  matches: SecretMatch[],
  { start = 0, end = text.length, createMask = (_value: string): string => MASK } = {},
): string {
  let result = '';
  let index = start;
  for (const match of matches) {
    if (match.end <= start || match.start >= end) continue;
    result += text.slice(index, match.start) + createMask(text.slice(match.start, match.end));
    index = match.end;
  }
  return result + text.slice(index, end);
}

export function maskSecrets(text: string, options?: DetectionOptions): string {
  return maskRange(text, findSecrets(text, options));
}

/** Masks every string in JSON data. A string is scanned unescaped, and with its property name as context. */
export function maskJson<Data>(data: Data): Data {
  const knownValues = getKnownValues();
  function maskValue(value: unknown, name = '', path?: string): unknown {
    if (typeof value === 'string') {
      const prefix = classifyName(name) ? `${name}="` : '';
      const text = prefix + value;
      return maskRange(text, findSecrets(text, { knownValues, path }), { start: prefix.length });
    }
    if (Array.isArray(value)) return value.map((item) => maskValue(item));
    if (typeof value !== 'object' || value === null) return value;
    // In a record of a file, the path determines how its text is scanned.
    const filePath = 'path' in value && typeof value.path === 'string' ? value.path : undefined;
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, maskValue(item, key, filePath)]),
    );
  }
  return maskValue(data) as Data;
}

/** Masks what this process logs with `console.error` and `console.warn`. */
export function maskConsoleOutput(): void {
  for (const level of ['error', 'warn'] as const) {
    const writeLog = console[level].bind(console);
    console[level] = (...values: unknown[]) => writeLog(maskSecrets(format(...values)));
  }
}

export interface MaskedFile {
  /** The file's text with a tagged mask for each secret. Line numbers are unchanged. */
  text: string;
  /** Replaces each mask in `editedText` with its value. Throws if that would lose or expose a secret. */
  restoreSecrets: (editedText: string) => string;
}

/** Masks the text of the file at `path` reversibly. */
export function maskFile(fileText: string, path: string): MaskedFile {
  const values = new Map<string, string>();
  function createMask(value: string): string {
    const tag = createHmac('sha256', (tagKey ??= randomBytes(32)))
      .update(value)
      .digest('hex');
    const mask = `[MASKED_SECRET:${tag.slice(0, 8)}]`;
    values.set(mask, value);
    return mask;
  }

  function restoreSecrets(editedText: string): string {
    const literalMasks = Map.groupBy(fileText.match(MASK_PATTERN) ?? [], (mask) => mask);
    const restoredRanges: SecretMatch[] = [];
    let shift = 0;
    const restoredText = editedText.replace(MASK_PATTERN, (mask, index: number) => {
      const value = values.get(mask);
      if (value === undefined) {
        // A file may quote a mask. An additional copy could represent one of the file's secrets.
        const copies = literalMasks.get(mask);
        if (copies && (values.size === 0 || copies.pop())) return mask;
        throw new AppError('mask-unknown', { mask, path });
      }
      restoredRanges.push({ start: index + shift, end: index + shift + value.length });
      shift += value.length - mask.length;
      return value;
    });
    if (restoredRanges.length > 0 && !coversRanges(findSecrets(restoredText, { path }), restoredRanges))
      throw new AppError('mask-exposed', { path });
    return restoredText;
  }

  return { text: maskRange(fileText, findSecrets(fileText, { path }), { createMask }), restoreSecrets };
}

/** Whether each of `ranges` lies within one of `matches`. Both are sorted. */
function coversRanges(matches: SecretMatch[], ranges: SecretMatch[]): boolean {
  let index = 0;
  return ranges.every(({ start, end }) => {
    while ((matches[index]?.end ?? Infinity) < end) index++;
    return (matches[index]?.start ?? Infinity) <= start;
  });
}
