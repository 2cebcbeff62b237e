// Converts files to attachments, and copies attachments into a chat's directory.
import { constants } from 'node:fs';
import { access, chmod, open, rm, stat } from 'node:fs/promises';
import { join, resolve, sep } from 'node:path';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import mime from 'mime';
import {
  assertAttachmentSize,
  detectImageType,
  MAX_TEXT_BYTES,
  SIGNATURE_BYTES,
} from '../../shared/domain/attachments.ts';
import { CHAT_DIRECTORY_ALIAS } from '../../shared/domain/chat-files.ts';
import type { AttachedFile, Attachment } from '../../shared/domain/chat.ts';
import { AppError, serializeError } from '../../shared/domain/errors.ts';
import { computeDigest, getErrorCode, tryLstat, tryRealPath } from '../platform/file-system.ts';
import { syncTree } from '../platform/sync-to-disk.ts';
import { isCredentialPath } from '../platform/secrets/paths.ts';
import { decodeText, hasPdfSignature } from '../platform/text.ts';
import { addUniqueFile, computeFileDigest } from '../platform/unique-files.ts';

export type FileAttachment = Attachment & { file: AttachedFile };

/** Throws unless `path` is a readable regular file within the size limit. It does not open the file, which can block. */
export async function assertAttachable(path: string): Promise<void> {
  const stats = await access(path, constants.R_OK)
    .then(() => stat(path))
    .catch((error: unknown) => {
      throw new AppError('attachment-unreadable', { cause: getErrorCode(error) });
    });
  if (stats.isDirectory()) throw new AppError('attachment-directory');
  if (!stats.isFile()) throw new AppError('attachment-special');
  assertAttachmentSize(stats.size);
}

/** Whether the parent directory or the link target of `path` makes it a credential, as in `.aws/config`. */
const isCredentialSource = (path: string): boolean =>
  [resolve(path), tryRealPath(path) ?? path].some((candidate) =>
    isCredentialPath(candidate.split(sep).slice(-3).join('/')),
  );

/** Describes the file at `path`, a copy of `originalPath`. Only a short UTF-8 or UTF-16 text has inline content. */
export async function describeFile(
  path: string,
  name: string,
  originalPath?: string,
): Promise<FileAttachment> {
  const { size } = await stat(path);
  assertAttachmentSize(size);
  const handle = await open(path);
  const { buffer, bytesRead } = await handle
    .read({ buffer: Buffer.alloc(Math.min(size, MAX_TEXT_BYTES)) })
    .finally(() => handle.close());
  const isPartial = size > bytesRead;
  const { mediaType, text } = detectContent(name, buffer.subarray(0, bytesRead), isPartial);
  const file: AttachedFile = { mediaType, size, digest: await computeFileDigest(path) };
  if (originalPath && isCredentialSource(originalPath)) file.isSecret = true;
  return text === undefined || isPartial ? { kind: 'file', name, file } : { kind: 'text', name, text, file };
}

/** The content takes precedence over the extension: `a.ts` is not a video, and `a.jpg` may be a PNG. */
function detectContent(
  name: string,
  bytes: Uint8Array,
  isPartial: boolean,
): { mediaType: string; text?: string } {
  const signatureType = hasPdfSignature(bytes)
    ? 'application/pdf'
    : detectImageType(bytes.subarray(0, SIGNATURE_BYTES));
  if (signatureType) return { mediaType: signatureType };
  const extensionType = (name.includes('.') && mime.getType(name)) || 'application/octet-stream';
  const textType = /^text\/|\b(json|xml|yaml|toml|sql)$/.test(extensionType) ? extensionType : 'text/plain';
  try {
    const text = decodeText(bytes, { partial: isPartial });
    const encoding = getBOMEncoding(bytes) ?? 'utf-8';
    return { mediaType: encoding === 'utf-8' ? textType : `${textType}; charset=${encoding}`, text };
  } catch (error) {
    // RFC 1428 defines `unknown-8bit` for a legacy encoding such as GBK.
    const isLegacyText = serializeError(error).code === 'text-encoding';
    return { mediaType: isLegacyText ? `${textType}; charset=unknown-8bit` : extensionType };
  }
}

/**
 * Copies `attachments` into `chatDirectory`, and passes them with their paths to `commit`. If a copy or `commit`
 * fails, the new files are removed. `getSourcePath` locates an attachment's file, if it has one outside the chat.
 */
export async function copyAttachments<Value>(
  chatDirectory: string,
  attachments: Attachment[],
  getSourcePath: (attachment: Attachment) => string | undefined,
  commit: (copiedAttachments: FileAttachment[]) => Value | Promise<Value>,
): Promise<Value> {
  const createdPaths: string[] = [];

  async function copyAttachment(attachment: Attachment): Promise<FileAttachment> {
    const { name, file: knownFile } = attachment;
    if (knownFile?.path && tryLstat(join(chatDirectory, knownFile.path.slice(CHAT_DIRECTORY_ALIAS.length))))
      return { ...attachment, file: knownFile };

    const sourcePath = getSourcePath(attachment);
    const { source, mediaType, size, digest } =
      sourcePath && knownFile && tryLstat(sourcePath)
        ? { ...knownFile, source: sourcePath }
        : getInlineSource(attachment);
    const isSecret = knownFile?.isSecret;
    try {
      const { path, isCreated } = await addUniqueFile(chatDirectory, {
        segments: [name],
        source,
        size,
        digest,
        isSecret,
      });
      if (isCreated) {
        const createdPath = join(chatDirectory, path);
        createdPaths.push(createdPath);
        // The source may be read-only or executable.
        await chmod(createdPath, 0o600);
        await syncTree(createdPath);
      }
      const file = {
        mediaType,
        size,
        digest,
        path: `${CHAT_DIRECTORY_ALIAS}/${path}`,
        ...(isSecret && { isSecret }),
      };
      return { ...attachment, file };
    } catch (error) {
      throw new AppError('attachment-copy-failed', { name, cause: getErrorCode(error) });
    }
  }

  try {
    const copiedAttachments: FileAttachment[] = [];
    for (const attachment of attachments) copiedAttachments.push(await copyAttachment(attachment));
    return await commit(copiedAttachments);
  } catch (error) {
    await Promise.allSettled(createdPaths.map((path) => rm(path, { force: true })));
    throw error;
  }
}

/** For an attachment that was stored without a file, or whose file has been deleted. */
function getInlineSource(attachment: Attachment) {
  if (attachment.kind === 'file') throw new AppError('attachment-missing', { name: attachment.name });
  const source =
    attachment.kind === 'text' ? Buffer.from(attachment.text) : Buffer.from(attachment.data, 'base64');
  const { mediaType } =
    attachment.kind === 'text' ? detectContent(attachment.name, source, false) : attachment;
  return { source, mediaType, size: source.length, digest: computeDigest(source) };
}
