import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { extname, join } from 'node:path';
import { app, protocol, type Session, type WebContents } from 'electron';
import { FRAME_SCHEME } from '../../shared/ipc/channels.ts';
import { NONCE_PLACEHOLDER } from './nonce-placeholder.ts';

const SCHEME = 'skillwright';

/** Set by `npm run dev`. */
const devServerUrl = app.isPackaged ? undefined : process.env.ELECTRON_RENDERER_URL;
const devSocketUrl = devServerUrl?.replace(/^http/, 'ws');

export const pageUrl = `${devServerUrl ?? `${SCHEME}://app`}/`;

const CONTENT_TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.mjs': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
  '.png': 'image/png',
  '.woff2': 'font/woff2',
};

/**
 * Serves `rendererDirectory` from a dedicated origin (under `file:`, `'self'` would match the whole file
 * system), and restricts the page's navigation, permissions and network access. Call it before the app is
 * ready.
 */
export function hostPage(rendererDirectory: string): void {
  protocol.registerSchemesAsPrivileged([
    { scheme: SCHEME, privileges: { standard: true, secure: true, codeCache: true } },
    {
      scheme: FRAME_SCHEME,
      privileges: { standard: true, secure: true, supportFetchAPI: true, corsEnabled: true },
    },
  ]);
  app.on('web-contents-created', (_event, contents) => restrictNavigation(contents));
  app.on('session-created', (session) => {
    isolateSession(session);
    if (devServerUrl) addDevPolicy(session);
    else serveRendererFiles(session, rendererDirectory);
  });
}

function buildContentSecurityPolicy(nonce: string): string {
  return [
    "default-src 'none'",
    // Live reload adds an inline script and a socket.
    devServerUrl
      ? `script-src 'self' 'nonce-${nonce}'; connect-src 'self' ${devSocketUrl}`
      : "script-src 'self'",
    `style-src 'self' 'nonce-${nonce}'`,
    "img-src 'self' data: blob:",
    "font-src 'self'",
    `frame-src ${FRAME_SCHEME}:`,
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ].join('; ');
}

function serveRendererFiles(session: Session, rendererDirectory: string): void {
  const nonce = randomBytes(16).toString('base64');
  session.protocol.handle(SCHEME, ({ url }) => {
    // URL parsing has resolved every `..`, and `pathname` is never decoded, so `filePath` is inside
    // `rendererDirectory`.
    const { pathname } = new URL(url);
    const filePath = join(rendererDirectory, pathname === '/' ? 'index.html' : pathname);
    const extension = extname(filePath);
    if (!extension || !existsSync(filePath)) return new Response(null, { status: 404 });
    // Synchronous, because each step of an asynchronous read would wait for a time slice of the initial scan.
    const bytes = readFileSync(filePath);
    return new Response(
      extension === '.html' ? bytes.toString().replaceAll(NONCE_PLACEHOLDER, nonce) : bytes,
      {
        headers: {
          'Content-Type': CONTENT_TYPES[extension] ?? 'application/octet-stream',
          'Content-Security-Policy': buildContentSecurityPolicy(nonce),
        },
      },
    );
  });
}

function addDevPolicy(session: Session): void {
  session.webRequest.onHeadersReceived({ urls: [`${pageUrl}*`] }, ({ responseHeaders }, respond) =>
    respond({
      responseHeaders: {
        ...responseHeaders,
        'Content-Security-Policy': buildContentSecurityPolicy(NONCE_PLACEHOLDER),
      },
    }),
  );
}

/** Model requests are made by the main process, so the window's session needs no network access. */
function isolateSession(session: Session): void {
  // With a language set, Chromium downloads its dictionary even while checking is off.
  session.setSpellCheckerLanguages([]);
  session.setSpellCheckerEnabled(false);
  session.setPermissionCheckHandler(() => false);
  session.setPermissionRequestHandler((_contents, _permission, grant) => grant(false));
  session.on('will-download', (event) => event.preventDefault());

  const allowedPrefixes = [
    pageUrl,
    `${FRAME_SCHEME}://`,
    'devtools://',
    ...(devSocketUrl ? [`${devSocketUrl}/`] : []),
  ];
  session.webRequest.onBeforeRequest(({ url }, respond) =>
    respond({ cancel: !allowedPrefixes.some((prefix) => url.startsWith(prefix)) }),
  );
}

function restrictNavigation(contents: WebContents): void {
  contents.setWindowOpenHandler(() => ({ action: 'deny' }));
  // A second barrier: the preload script removes WebRTC from every subframe.
  contents.setWebRTCIPHandlingPolicy('disable_non_proxied_udp');
  contents.on('will-frame-navigate', (event) => {
    const isAllowed = event.isMainFrame
      ? event.url === pageUrl
      : canFrameNavigate(event.frame?.url, event.url);
    if (!isAllowed) event.preventDefault();
  });
}

/** A preview's frame loads one hosted site, and then stays in it. */
function canFrameNavigate(currentUrl: string | undefined, url: string): boolean {
  const [current, target] = [URL.parse(currentUrl ?? ''), URL.parse(url)];
  if (target?.protocol !== `${FRAME_SCHEME}:`) return false;
  return current?.protocol !== target.protocol || current.host === target.host;
}
