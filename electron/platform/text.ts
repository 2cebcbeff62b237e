import { getBOMEncoding, TextDecoder } from '@exodus/bytes/encoding-lite.js';
import { AppError } from '../../shared/domain/errors.ts';

export const PDF_SIGNATURE_LENGTH = '%PDF-1.0'.length;

/** A PDF may contain no NUL, or only ASCII, but rewriting it as text invalidates its byte offsets. */
export function hasPdfSignature(bytes: Uint8Array): boolean {
  return /^%PDF-\d\.\d/.test(String.fromCharCode(...bytes.subarray(0, PDF_SIGNATURE_LENGTH)));
}

/** A C0 control that text in a legacy encoding does not contain: any but tab, line ends, form feed, SUB and ESC. */
function isControlByte(byte: number): boolean {
  return byte <= 0x08 || byte === 0x0b || (byte >= 0x0e && byte <= 0x1f && byte !== 0x1a && byte !== 0x1b);
}

/**
 * Decodes `bytes` as UTF-8, or as their byte order mark specifies. Set `partial` for a prefix of a file, which
 * may end inside a character.
 */
export function decodeText(bytes: Uint8Array, { partial = false } = {}): string {
  return createTextDecoder(bytes)(bytes, partial);
}

/** Returns a function that decodes consecutive chunks of the file that starts with `leadingBytes`, like `decodeText`. */
export function createTextDecoder(leadingBytes: Uint8Array) {
  const encoding = getBOMEncoding(leadingBytes) ?? 'utf-8';
  if (hasPdfSignature(leadingBytes)) throw new AppError('text-binary');
  const decoder = new TextDecoder(encoding, { fatal: true });
  return (bytes: Uint8Array, hasMore: boolean): string => {
    let text: string;
    try {
      text = decoder.decode(bytes, { stream: hasMore });
    } catch {
      throw new AppError(encoding === 'utf-8' && bytes.some(isControlByte) ? 'text-binary' : 'text-encoding');
    }
    if (text.includes('\0')) throw new AppError('text-binary');
    return text;
  };
}

/** Falls back to Latin-1, which preserves the ASCII text in any legacy encoding. A binary file yields no text. */
export function decodeLeniently(bytes: Uint8Array): string {
  try {
    return decodeText(bytes);
  } catch (error) {
    if (!(error instanceof AppError)) throw error;
    return bytes.includes(0) ? '' : Buffer.from(bytes).toString('latin1');
  }
}
