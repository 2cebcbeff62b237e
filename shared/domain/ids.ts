/** Resolves `.`, `..` and redundant slashes. Returns `''`, which matches nothing, if `..` escapes the scope. */
export function normalizeId(id: string): string {
  const segments: string[] = [];
  for (const segment of id.split('/')) {
    if (segment === '' || segment === '.') continue;
    if (segment !== '..') segments.push(segment);
    else if (segments.pop() === undefined) return '';
  }
  return segments.join('/');
}

export function getLastSegment(id: string): string {
  return id.slice(id.lastIndexOf('/') + 1);
}

export function getParentId(id: string): string {
  return id.slice(0, Math.max(id.lastIndexOf('/'), 0));
}

/** Whether `id` is `ancestor` or one of its descendants. */
export function isWithin(id: string, ancestor: string): boolean {
  return id === ancestor || id.startsWith(`${ancestor}/`);
}

/** Returns a comparison key that ignores letter case and Unicode normalization form. */
export function foldName(name: string): string {
  return normalizeUnicode(name).toLowerCase();
}

/** 30 combining marks that another one follows. NFKD turns the two half-width sound marks into combining marks. */
const LONG_MARK_SEQUENCE = /[\p{M}\uFF9E\uFF9F]{30}(?=[\p{M}\uFF9E\uFF9F])/gu;
/** Longer than any file name. Searching every name of a library for `LONG_MARK_SEQUENCE` would slow each list. */
const MAX_UNGUARDED_LENGTH = 1024;

/**
 * `String.normalize` in linear time. It sorts a sequence of combining marks in quadratic time, so U+034F is first
 * inserted after every 30, as in Unicode's Stream-Safe Text Format.
 */
export function normalizeUnicode(text: string, form: 'NFC' | 'NFKC' | 'NFKD' = 'NFC'): string {
  const isShort = text.length <= MAX_UNGUARDED_LENGTH;
  return (isShort ? text : text.replace(LONG_MARK_SEQUENCE, '$&\u034F')).normalize(form);
}

/** Returns the decoded path of a relative Markdown link, without its query or fragment. */
export function getLinkPath(href: string): string {
  return tryDecodePath(href.replace(/[?#].*/, '')).replaceAll('\\', '/');
}

function tryDecodePath(path: string): string {
  try {
    return decodeURIComponent(path);
  } catch {
    // The % is part of the name.
    return path;
  }
}
