// A tool result refers to its image by digest. The bytes are a snapshot in the chat's directory, so later requests
// send the same image after the file changes, and events stay small.
import { CHAT_DIRECTORY_ALIAS, IMAGE_SNAPSHOT_DIRECTORY } from '../../../shared/domain/chat-files.ts';
import type { StoredEvent } from '../../../shared/domain/chat.ts';
import { AppError } from '../../../shared/domain/errors.ts';
import type { ImageDetails, ToolDetails } from '../../../shared/domain/tool-results.ts';
import { computeDigest } from '../../platform/file-system.ts';
import { MEGABYTE } from '../../skills/skill-files.ts';
import { writeChatFile } from './chat-directory-write.ts';
import { openFile, resolveFilePath, type FileRoots } from './workspace-files.ts';

/** Gemini limits a request to 20 MB, in which base64 adds a third. */
const MAX_REQUEST_IMAGE_BYTES = 12 * MEGABYTE;
const MAX_REQUEST_IMAGES = 40;
/** Anthropic's formula, which exceeds OpenAI's and Google's for all but small images. */
const PIXELS_PER_TOKEN = 750;
const MIN_IMAGE_TOKENS = 260;

const resolveSnapshot = (roots: FileRoots, digest: string) =>
  resolveFilePath(roots, `${CHAT_DIRECTORY_ALIAS}/${IMAGE_SNAPSHOT_DIRECTORY}/${digest}`);

/** Stores `bytes`, and returns their digest. */
export function saveImageSnapshot(roots: Required<FileRoots>, bytes: Uint8Array): string {
  const digest = computeDigest(bytes);
  writeChatFile(roots.chatDirectory, resolveSnapshot(roots, digest).realPath, bytes);
  return digest;
}

export function getResultImage(event: StoredEvent): ImageDetails | undefined {
  return event.type === 'tool-result' && event.details?.kind === 'image' ? event.details : undefined;
}

export function estimateResultImageTokens(details: ToolDetails | undefined): number {
  if (details?.kind !== 'image') return 0;
  return Math.max(Math.ceil((details.width * details.height) / PIXELS_PER_TOKEN), MIN_IMAGE_TOKENS);
}

/**
 * Returns the base64 data of the latest images in `events` that fit one request, by call id. It omits a snapshot
 * that a command has changed or removed.
 */
export async function loadResultImages(
  roots: FileRoots,
  events: StoredEvent[],
): Promise<Map<string, string>> {
  const dataByCallId = new Map<string, string>();
  let remainingBytes = MAX_REQUEST_IMAGE_BYTES;
  for (const event of events.toReversed()) {
    const image = getResultImage(event);
    if (!image || event.type !== 'tool-result') continue;
    if (dataByCallId.size === MAX_REQUEST_IMAGES || (remainingBytes -= image.byteCount) < 0) break;
    const bytes = await readSnapshot(roots, image);
    if (bytes) dataByCallId.set(event.callId, bytes.toString('base64'));
  }
  return dataByCallId;
}

async function readSnapshot(roots: FileRoots, { digest, byteCount }: ImageDetails) {
  try {
    const handle = await openFile(resolveSnapshot(roots, digest));
    const { buffer } = await handle.read(Buffer.alloc(byteCount)).finally(() => handle.close());
    return computeDigest(buffer) === digest ? buffer : undefined;
  } catch (error) {
    if (error instanceof AppError) return undefined;
    throw error;
  }
}
