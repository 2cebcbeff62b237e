import { z } from 'zod';
import { AppError, getErrorMessage } from '../../../shared/domain/errors.ts';
import type { DownloadableModel } from '../../../shared/domain/local-models.ts';

export interface HubOptions {
  transport: typeof fetch;
  /** Base URL, without a trailing slash. */
  endpoint: string;
  /** How long to wait for the response or for its next chunk. */
  stallTimeoutMs?: number;
}

export interface HubFile {
  bytes: number;
  sha256: string;
}

const listingSchema = z.array(z.object({ path: z.string(), lfs: z.unknown().optional() }));
const lfsSchema = z.object({ oid: z.string().regex(/^[0-9a-f]{64}$/), size: z.int().positive() });

export type HubClient = ReturnType<typeof createHubClient>;

/** Creates a client for one model file on Hugging Face or a mirror. */
export function createHubClient(
  options: HubOptions,
  { repository, file }: DownloadableModel,
  signal: AbortSignal,
) {
  const { transport, endpoint, stallTimeoutMs = 30_000 } = options;
  const { host } = new URL(endpoint);

  /** Passes the response to `readResponse`, and aborts the request when `readResponse` settles or the hub stalls. */
  async function sendRequest<Value>(
    path: string,
    headers: Record<string, string>,
    readResponse: (response: Response, chunks: AsyncIterable<Uint8Array>) => Promise<Value>,
  ): Promise<Value> {
    const requestController = new AbortController();

    /** Only network waits are timed, so that a slow disk does not count as a stall. */
    async function withStallTimeout<Result>(
      operation: Promise<Result>,
      createError: (detail: string) => AppError,
    ) {
      const timer = setTimeout(() => requestController.abort(), stallTimeoutMs);
      try {
        return await operation;
      } catch (error) {
        if (requestController.signal.aborted) throw new AppError('download-stalled', { host });
        throw createError(getErrorMessage(error));
      } finally {
        clearTimeout(timer);
      }
    }

    async function* readChunks({ body }: Response): AsyncIterable<Uint8Array> {
      const reader = body?.getReader();
      if (!reader) return;
      for (;;) {
        const readResult = await withStallTimeout(
          reader.read(),
          () => new AppError('download-interrupted', { host }),
        );
        if (readResult.done) return;
        yield readResult.value;
      }
    }

    try {
      const response = await withStallTimeout(
        transport(`${endpoint}/${path}`, {
          headers,
          signal: AbortSignal.any([signal, requestController.signal]),
        }),
        (detail) => new AppError('download-unreachable', { host, detail }),
      );
      if (response.status === 404) throw new AppError('download-not-found', { host, file });
      if (!response.ok) throw new AppError('download-refused', { host, status: response.status });
      if (response.headers.get('content-type')?.startsWith('text/html'))
        throw new AppError('download-wrong-answer', { host });
      return await readResponse(response, readChunks(response));
    } finally {
      requestController.abort();
    }
  }

  return {
    host,

    /**
     * Reads the size and checksum from the repository listing. The file's URL also states the checksum, but
     * in a header of a redirect, which Electron's `fetch` does not expose.
     */
    getFileInfo: (): Promise<HubFile> =>
      sendRequest(`api/models/${repository}/tree/main`, {}, async (_response, chunks) => {
        const text = Buffer.concat(await Array.fromAsync(chunks));
        const listing = listingSchema.safeParse(await new Response(text).json().catch(() => undefined));
        if (!listing.success) throw new AppError('download-wrong-answer', { host });
        const entry = listing.data.find(({ path }) => path === file);
        if (!entry) throw new AppError('download-not-found', { host, file });
        const lfs = lfsSchema.safeParse(entry.lfs);
        if (!lfs.success) throw new AppError('download-no-checksum', { host, file });
        return { bytes: lfs.data.size, sha256: lfs.data.oid };
      }),

    /** Requests the file from byte `startOffset`. `saveChunks` gets a `start` of 0 if the server ignores the range. */
    fetchRange: (
      startOffset: number,
      saveChunks: (start: number, chunks: AsyncIterable<Uint8Array>) => Promise<void>,
    ) =>
      // A range header also disables compression.
      sendRequest(
        `${repository}/resolve/main/${file}`,
        { range: `bytes=${startOffset}-` },
        ({ status, headers }, chunks) => {
          if (status !== 206) return saveChunks(0, chunks);
          if (!headers.get('content-range')?.startsWith(`bytes ${startOffset}-`))
            throw new AppError('download-wrong-answer', { host });
          return saveChunks(startOffset, chunks);
        },
      ),
  };
}
