// Serves HTML to the preview's frames. Each site has a random host, so Chromium gives it its own process, and no
// other site can address it. docs/architecture.md lists the barriers around such a frame.
import { randomUUID } from 'node:crypto';
import { isUtf8 } from 'node:buffer';
import { protocol } from 'electron';
import { getFileExtension, IMAGE_MEDIA_TYPES } from '../../shared/domain/previews.ts';
import { FRAME_SCHEME } from '../../shared/ipc/channels.ts';

/** A page that reloads or crashes releases nothing, so the oldest site is evicted. */
const MAX_SITE_COUNT = 8;

/** Only these types are served. */
const MEDIA_TYPES = new Map([
  ...IMAGE_MEDIA_TYPES,
  ...Object.entries({
    html: 'text/html',
    htm: 'text/html',
    css: 'text/css',
    js: 'text/javascript',
    mjs: 'text/javascript',
    json: 'application/json',
    geojson: 'application/json',
    csv: 'text/plain',
    tsv: 'text/plain',
    txt: 'text/plain',
    wasm: 'application/wasm',
    woff: 'font/woff',
    woff2: 'font/woff2',
    ttf: 'font/ttf',
    otf: 'font/otf',
    mp3: 'audio/mpeg',
    wav: 'audio/wav',
    mp4: 'video/mp4',
    webm: 'video/webm',
    bin: 'application/octet-stream',
  }),
]);

type ReadSiteFile = (path: string) => Promise<Uint8Array | undefined>;

function buildFramePolicy(origin: string): string {
  return [
    // Without `allow-forms`, a form's `submit` event would not fire. `form-action` blocks the request.
    'sandbox allow-scripts allow-forms',
    `default-src ${origin} data: blob: 'unsafe-inline' 'unsafe-eval'`,
    `frame-src ${origin}`,
    "object-src 'none'",
    "form-action 'none'",
  ].join('; ');
}

export function createFrameHost() {
  const sites = new Map<string, ReadSiteFile>();

  async function serveFile(url: string): Promise<Response> {
    const { host, pathname } = new URL(url);
    const path = decodeURIComponent(pathname.slice(1));
    const mediaType = MEDIA_TYPES.get(getFileExtension(path));
    const bytes = mediaType && (await sites.get(host)?.(path));
    if (!bytes) throw new Error(`No file is served at ${url}.`);
    // In any other encoding, a page's own `<meta charset>` applies.
    const charset = mediaType.startsWith('text/') && isUtf8(bytes) ? '; charset=utf-8' : '';
    return new Response(bytes, {
      headers: {
        'Content-Type': mediaType + charset,
        'Content-Security-Policy': buildFramePolicy(`${FRAME_SCHEME}://${host}`),
        // A sandboxed frame's origin is opaque, so its modules, fonts and fetches are cross-origin.
        'Access-Control-Allow-Origin': '*',
        'Cache-Control': 'no-store',
        'X-DNS-Prefetch-Control': 'off',
      },
    });
  }

  return {
    /** Returns the URL of `entryPath` in a new site. */
    hostSite(entryPath: string, readFile: ReadSiteFile): string {
      if (!protocol.isProtocolHandled(FRAME_SCHEME)) {
        protocol.handle(FRAME_SCHEME, ({ url }) =>
          serveFile(url).catch(() => new Response(null, { status: 404 })),
        );
      }
      const host = randomUUID();
      sites.set(host, readFile);
      for (const oldHost of [...sites.keys()].slice(0, -MAX_SITE_COUNT)) sites.delete(oldHost);
      return `${FRAME_SCHEME}://${host}/${encodeURIComponent(entryPath)}`;
    },
    releaseSite: (url: string): void => void sites.delete(URL.parse(url)?.host ?? ''),
  };
}
