import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { downloadableModels } from '../../../electron/providers/downloads/downloadable-models.ts';

/** Returns a GGUF header followed by random bytes, which can be downloaded and listed but not loaded. */
export function createGgufBytes(size = 300_000, version = 3): Buffer {
  const bytes = randomBytes(size);
  bytes.write('GGUF');
  bytes.writeUInt32LE(version, 4);
  return bytes;
}

/** `remainingBytes` is the requested range of the file. The default headers are set, but not yet sent. */
export type Fault = (response: ServerResponse, remainingBytes: Buffer) => unknown;

export const stallAfter =
  (byteCount: number): Fault =>
  (response, remainingBytes) =>
    response.write(remainingBytes.subarray(0, byteCount));

export const dropAfter =
  (byteCount: number): Fault =>
  (response, remainingBytes) =>
    response.write(remainingBytes.subarray(0, byteCount), () => response.socket?.end());

export const respondWith =
  (status: number, body: string | Buffer = '', type = 'application/octet-stream'): Fault =>
  (response) => {
    response.removeHeader('content-range');
    response.writeHead(status, { 'content-type': type, 'content-length': Buffer.byteLength(body) }).end(body);
  };

export type HubServer = Awaited<ReturnType<typeof startHubServer>>;

/** Starts a loopback mock of Hugging Face: a listing, and a redirect to storage that serves `file` for every model. */
export async function startHubServer(file = createGgufBytes()) {
  const server = createServer(({ url = '', headers }, response) => {
    hub.requests.push(url);
    const listedModel = downloadableModels.find(
      ({ repository }) => url === `/api/models/${repository}/tree/main`,
    );
    if (listedModel) {
      const oid = createHash('sha256').update(hub.file).digest('hex');
      const lfs = { oid, size: hub.file.length, pointerSize: 135, ...hub.listingOverrides };
      const listing = JSON.stringify([
        { type: 'file', path: 'README.md', oid: 'a'.repeat(40), size: 10 },
        { type: 'file', path: listedModel.file, oid: 'b'.repeat(40), size: lfs.size, lfs },
      ]);
      (hub.listingFaults.shift() ?? respondWith(200, listing, 'application/json'))(
        response,
        Buffer.from(listing),
      );
    } else if (
      downloadableModels.some((model) => url === `/${model.repository}/resolve/main/${model.file}`)
    ) {
      response.writeHead(302, { location: `${hub.url}/storage` }).end();
    } else if (url === '/storage') {
      const startOffset = Number(/^bytes=(\d+)-$/.exec(headers.range ?? '')?.[1] ?? 0);
      const remainingBytes = hub.file.subarray(startOffset);
      hub.startOffsets.push(startOffset);
      response.statusCode = 206;
      response.setHeader('content-type', 'application/octet-stream');
      response.setHeader('content-length', remainingBytes.length);
      response.setHeader('content-range', `bytes ${startOffset}-${hub.file.length - 1}/${hub.file.length}`);
      (hub.faults.shift() ?? (() => response.end(remainingBytes)))(response, remainingBytes);
    } else response.writeHead(404).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const hub = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    file,
    /** Overrides the digest or size in the listing. */
    listingOverrides: {} as { oid?: string; size?: number },
    /** Each fault replaces one response. */
    faults: [] as Fault[],
    listingFaults: [] as Fault[],
    requests: [] as string[],
    /** The start offset of each request for the file. */
    startOffsets: [] as number[],
    async close(): Promise<void> {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
  return hub;
}
