import { AppError } from '../../../../shared/domain/errors.ts';
import type { Message } from '../../../../shared/i18n/messages.ts';

function tryDecode(bytes: Uint8Array, encoding: string): string | undefined {
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

/**
 * Decodes UTF-8, or UTF-16 with a byte order mark. Excel and Windows also write legacy encodings, so one is guessed,
 * and named in `notices`. Throws for binary content.
 */
export function decodePreviewText(bytes: Uint8Array): { text: string; notices: Message[] } {
  const unicodeEncoding = { '255,254': 'utf-16le', '254,255': 'utf-16be' }[bytes.subarray(0, 2).join()];
  const unicodeText = tryDecode(bytes, unicodeEncoding ?? 'utf-8');
  if (unicodeText?.includes('\0') ?? bytes.includes(0)) throw new AppError('preview-unsupported');
  if (unicodeText !== undefined) return { text: unicodeText, notices: [] };

  // An accented Latin letter and the letter after it are also valid GB 18030, but seldom twice in a row.
  const chineseText = tryDecode(bytes, 'gb18030');
  const isChinese = chineseText !== undefined && /\p{Script=Han}{2}/u.test(chineseText);
  return {
    text: isChinese ? chineseText : new TextDecoder('windows-1252').decode(bytes),
    notices: [
      { code: 'preview-legacy-encoding', params: { encoding: isChinese ? 'GB 18030' : 'Windows-1252' } },
    ],
  };
}
