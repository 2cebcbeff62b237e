// Decides which files Open passes to the OS. The rules are the same on every OS.
/* oxlint-disable no-control-regex -- The patterns match binary file signatures. */
import type { FileHandle } from 'node:fs/promises';
import { getFileExtension } from '../../shared/domain/previews.ts';
import type { Message } from '../../shared/i18n/messages.ts';

const HEADER_BYTES = 4096;
/** Covers the central directory of an Office document with thousands of parts. */
const TRAILER_BYTES = 1024 * 1024;

/** Text that a desktop which detects types by content would pass to a launcher or a browser. */
const ACTIVE_TEXT =
  /^(\xef\xbb\xbf)?\s*(#!|\x7fELF|(MZ|PK)[^]*\0|\xd0\xcf\x11|\{\\rtf|<\?|<(!doctype|html|head|body|script|svg)\b)/i;
const DESKTOP_ENTRY = /^\[Desktop Entry\]/m;
const OFFICE_SIGNATURE = /^PK/;
const MACRO_PART = /vbaProject\.bin|macrosheets\/|activeX\/|META-INF\/MANIFEST\.MF/i;

/** The allowlist: each extension, with the signature of its content. `null` is plain text. */
const DOCUMENT_SIGNATURES = new Map<string, RegExp | null>(
  Object.entries({
    pdf: /^%PDF-/,
    docx: OFFICE_SIGNATURE,
    xlsx: OFFICE_SIGNATURE,
    pptx: OFFICE_SIGNATURE,
    png: /^\x89PNG/,
    jpg: /^\xff\xd8\xff/,
    jpeg: /^\xff\xd8\xff/,
    gif: /^GIF8/,
    webp: /^RIFF.{4}WEBP/s,
    bmp: /^BM/,
    tif: /^(II\*|MM.\*)/,
    tiff: /^(II\*|MM.\*)/,
    wav: /^RIFF.{4}WAVE/s,
    mp3: /^(ID3|\xff[\xe0-\xff])/,
    ...Object.fromEntries(['mp4', 'm4a', 'mov', 'heic', 'avif'].map((name) => [name, /^\0.{3}ftyp/s])),
    ...Object.fromEntries(['txt', 'md', 'csv', 'tsv', 'json', 'log'].map((name) => [name, null])),
  }),
);

const MACRO_EXTENSION = /^(do[ct]m?|xl[sta]m?|xlsb|p[po][ts]m?|ppam|od[tsp])$/;
const PROGRAM_EXTENSION =
  /^(exe|com|scr|pif|msi|bat|cmd|ps1|vb[se]|wsf|hta|lnk|url|jar|app|appimage|command|desktop|sh|bash|zsh|pyw?|[cm]?js|rb|pl)$/;

function findNameRefusal(name: string): Message['code'] | undefined {
  const extension = getFileExtension(name);
  if (PROGRAM_EXTENSION.test(extension)) return 'open-refused-program';
  if (MACRO_EXTENSION.test(extension)) return 'open-refused-macros';
  if (/^(html?|svg)$/.test(extension)) return 'open-refused-web-page';
  if (!DOCUMENT_SIGNATURES.has(extension)) return 'open-refused-type';
  const innerExtension = getFileExtension(name.slice(0, -extension.length - 1).trimEnd());
  // `example.com.pdf` is a usual name for a document about a domain.
  const hasProgramExtension = innerExtension !== 'com' && PROGRAM_EXTENSION.test(innerExtension);
  return hasProgramExtension || /[\p{Cc}\p{Bidi_Control}]/u.test(name) ? 'open-refused-name' : undefined;
}

async function readLatin1(handle: FileHandle, position: number, length: number): Promise<string> {
  const { buffer, bytesRead } = await handle.read(Buffer.alloc(length), 0, length, position);
  return buffer.toString('latin1', 0, bytesRead);
}

/** Returns why the file must not be opened, if so. `name` is its real name, with links resolved. */
export async function findOpenRefusal(
  name: string,
  handle: FileHandle,
  { mode, size }: { mode: number; size: number },
): Promise<Message | undefined> {
  const nameRefusal = findNameRefusal(name);
  if (nameRefusal) return { code: nameRefusal };
  if (mode & 0o111) return { code: 'open-refused-executable' };

  const signature = DOCUMENT_SIGNATURES.get(getFileExtension(name));
  const header = await readLatin1(handle, 0, HEADER_BYTES);
  if (signature ? !signature.test(header) : ACTIVE_TEXT.test(header) || DESKTOP_ENTRY.test(header))
    return { code: 'open-refused-content' };
  if (signature !== OFFICE_SIGNATURE) return undefined;
  const trailer = await readLatin1(handle, Math.max(0, size - TRAILER_BYTES), Math.min(size, TRAILER_BYTES));
  return MACRO_PART.test(trailer) ? { code: 'open-refused-macros' } : undefined;
}
