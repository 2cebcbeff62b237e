import { createHash } from 'node:crypto';
import { createReadStream, existsSync, readdirSync, statSync } from 'node:fs';
import { mkdir, open, rm, statfs } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { AppError } from '../../../shared/domain/errors.ts';
import { formatSize, type DownloadProgress } from '../../../shared/domain/local-models.ts';
import { renameWithRetry } from '../../platform/file-operations.ts';
import type { HubClient, HubFile } from './hub-client.ts';

/** Disk space that a download must leave free, so that chats can still be saved. */
const RESERVED_DISK_BYTES = 200e6;
/** Hashing one chunk blocks the event loop for only a few milliseconds. */
const HASH_CHUNK_BYTES = 1 << 20;

/** The name has all the state that a resume needs, so no separate record can become inconsistent. */
const getPartialFileName = ({ sha256, bytes }: HubFile) => `${sha256}.${bytes}.part`;
const PARTIAL_FILE_NAME = /^[0-9a-f]{64}\.(\d+)\.part$/;

const getFileSize = (path: string) => statSync(path, { throwIfNoEntry: false })?.size ?? 0;

/** Returns the incomplete downloads in a model's `directory`. */
export function listPartialFiles(directory: string): { path: string; done: number; total: number }[] {
  return (existsSync(directory) ? readdirSync(directory) : []).flatMap((name) => {
    const total = PARTIAL_FILE_NAME.exec(name)?.[1];
    const path = join(directory, name);
    return total ? [{ path, done: getFileSize(path), total: Number(total) }] : [];
  });
}

interface DownloadJob {
  hub: HubClient;
  target: string;
  signal: AbortSignal;
  reportProgress: (progress: DownloadProgress) => void;
}

/** Creates `job.target` only once the complete file matches the hub's checksum. */
export async function downloadModelFile(job: DownloadJob): Promise<void> {
  const { hub, target } = job;
  const file = await hub.getFileInfo();
  const directory = dirname(target);
  const partialPath = join(directory, getPartialFileName(file));
  await mkdir(directory, { recursive: true });
  // Any other partial file belongs to a version that the hub has replaced.
  for (const { path } of listPartialFiles(directory)) if (path !== partialPath) await rm(path);

  await assertDiskSpace(directory, file.bytes - getFileSize(partialPath));
  await fetchRemainingBytes(job, partialPath, file.bytes);
  if ((await computeChecksum(job, partialPath, file.bytes)) !== file.sha256) {
    await rm(partialPath);
    throw new AppError('download-damaged', { host: hub.host });
  }
  await renameWithRetry(partialPath, target);
}

async function assertDiskSpace(directory: string, remainingBytes: number): Promise<void> {
  const { bavail, bsize } = await statfs(directory);
  const [requiredBytes, freeBytes] = [remainingBytes + RESERVED_DISK_BYTES, bavail * bsize];
  if (remainingBytes > 0 && requiredBytes > freeBytes)
    throw new AppError('download-no-space', {
      directory,
      requiredSize: formatSize(requiredBytes),
      freeSize: formatSize(freeBytes),
    });
}

/** Reconnects after an interruption or a stall, as long as each connection adds bytes. */
async function fetchRemainingBytes(job: DownloadJob, partialPath: string, total: number): Promise<void> {
  for (let startSize = getFileSize(partialPath); startSize < total; startSize = getFileSize(partialPath)) {
    try {
      await job.hub.fetchRange(startSize, (start, chunks) =>
        writeChunks(job, partialPath, { start, total }, chunks),
      );
    } catch (error) {
      const code = error instanceof AppError && error.reason.code;
      const isResumable = code === 'download-interrupted' || code === 'download-stalled';
      if (!isResumable || job.signal.aborted || getFileSize(partialPath) <= startSize) throw error;
    }
  }
}

async function writeChunks(
  { hub, reportProgress }: DownloadJob,
  partialPath: string,
  { start, total }: { start: number; total: number },
  chunks: AsyncIterable<Uint8Array>,
): Promise<void> {
  const file = await open(partialPath, start === 0 ? 'w' : 'a');
  let downloadedBytes = start;
  try {
    for await (const chunk of chunks) {
      await file.appendFile(chunk);
      downloadedBytes += chunk.length;
      // An oversized response fails the checksum, without filling the disk first.
      if (downloadedBytes > total) return;
      reportProgress({ phase: 'downloading', done: downloadedBytes, total });
    }
    if (downloadedBytes < total) throw new AppError('download-interrupted', { host: hub.host });
    // Without this, a power failure could corrupt a file that has passed its checksum.
    await file.sync();
  } finally {
    await file.close();
  }
}

async function computeChecksum(
  { signal, reportProgress }: DownloadJob,
  partialPath: string,
  total: number,
): Promise<string> {
  const hash = createHash('sha256');
  const chunks = createReadStream(partialPath, { highWaterMark: HASH_CHUNK_BYTES, signal });
  for await (const chunk of chunks) {
    hash.update(chunk as Buffer);
    reportProgress({ phase: 'checking', done: chunks.bytesRead, total });
  }
  return hash.digest('hex');
}
