// Which viewer shows a file, and the limits of each viewer. docs/limits.md states them.

export type PreviewKind = 'image' | 'svg' | 'pdf' | 'markdown' | 'csv' | 'xlsx' | 'docx' | 'html' | 'text';

export const BYTES_PER_MB = 1024 * 1024;

export const MAX_PREVIEW_MB: Record<PreviewKind, number> = {
  image: 50,
  svg: 5,
  pdf: 100,
  markdown: 10,
  csv: 50,
  xlsx: 20,
  docx: 20,
  html: 50,
  text: 10,
};

export const IMAGE_MEDIA_TYPES = new Map([
  ['png', 'image/png'],
  ['jpg', 'image/jpeg'],
  ['jpeg', 'image/jpeg'],
  ['gif', 'image/gif'],
  ['webp', 'image/webp'],
  ['avif', 'image/avif'],
  ['bmp', 'image/bmp'],
  ['ico', 'image/x-icon'],
  ['svg', 'image/svg+xml'],
]);

const KIND_PATTERNS: [PreviewKind | undefined, RegExp][] = [
  ['svg', /^svg$/],
  ['pdf', /^pdf$/],
  ['markdown', /^(md|markdown)$/],
  ['csv', /^[ct]sv$/],
  ['xlsx', /^xls[xm]$/],
  ['docx', /^doc[xm]$/],
  ['html', /^html?$/],
  [undefined, /^(doc|xlsb?|ppt[xm]?|od[tsp]|epub|zip|[tg]z|tgz|tar|xz|bz2|7z|rar|jar|dmg|iso)$/],
  [undefined, /^(mp[34]|m4a|wav|flac|ogg|mov|mkv|avi|webm|tiff?|heic|psd|[ot]tf|woff2?)$/],
  [undefined, /^(exe|dll|so|dylib|bin|wasm|pyc|sqlite3?|db|parquet|pkl|np[yz]|gguf)$/],
];

export const getFileName = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

/** Returns the last extension of `path` in lowercase, without its dot, or an empty string. */
export const getFileExtension = (path: string): string => /\.([^./]+)$/.exec(path)?.[1]?.toLowerCase() ?? '';

/** Returns `undefined` for a binary type without a viewer. An unknown type is `text`, which its content may refute. */
export function getPreviewKind(path: string): PreviewKind | undefined {
  const extension = getFileExtension(path);
  const match = KIND_PATTERNS.find(([, pattern]) => pattern.test(extension));
  if (match) return match[0];
  return IMAGE_MEDIA_TYPES.has(extension) ? 'image' : 'text';
}

export const isImagePath = (path: string): boolean => IMAGE_MEDIA_TYPES.has(getFileExtension(path));

/** Formats `bytes` in the binary units in which the limits on files are stated. */
export function formatFileSize(bytes: number): string {
  const exponent = [1, 2, 3].findLast((candidate) => bytes >= 1000 * 1024 ** (candidate - 1)) ?? 0;
  const value = bytes / 1024 ** exponent;
  return `${Number(value.toFixed(value < 10 ? 1 : 0))} ${['B', 'KB', 'MB', 'GB'][exponent]}`;
}
