import { AppError } from '../../../shared/domain/errors.ts';
import { downloadableModels } from './downloadable-models.ts';

const DEFAULT_ENDPOINT = 'https://huggingface.co';

/** Mirrors publish their address as a shell assignment, which users paste whole. */
const SHELL_ASSIGNMENT = /^(export\s+|set\s+|\$env:)?["']?HF_ENDPOINT\s*=/i;
const ENCLOSING_PUNCTUATION = /^[\s"'“”‘’<]+|[\s"'“”‘’>.,;]+$/g;
/** Also matches the typos `https:/host`, `https:host` and `https//host`. */
const HTTP_SCHEME = /^(https?)(?::\/*|\/+)/i;
const OTHER_SCHEME = /^([a-z][a-z\d+.-]*):\/\//i;
const LOOPBACK_HOST = /^(localhost|127(\.\d+){3}|\[::1\])([:/]|$)/i;
/** Without a scheme, only a dot or a port distinguishes a host name from an arbitrary word. */
const QUALIFIED_HOST = /^[^/]+[.:]/;

/**
 * Returns the base URL for a typed or pasted mirror address, or `null` if `input` is blank. It accepts full-width
 * characters from an input method, a missing scheme, and the URL of a downloadable model's page or file.
 * A path prefix is kept; a query or fragment is dropped.
 */
export function parseMirrorAddress(input: string): string | null {
  if (!input.trim()) return null;
  const address = input
    .normalize('NFKC')
    .replaceAll('。', '.')
    .replaceAll(/[、\\]/g, '/')
    .trim()
    .replace(SHELL_ASSIGNMENT, '')
    .replaceAll(ENCLOSING_PUNCTUATION, '');
  if (/\s/.test(address)) throw new AppError('mirror-whitespace');

  const url = URL.parse(addScheme(address));
  if (!url) throw new AppError('mirror-host-invalid', { address: input.trim() });
  // The address is stored and displayed unencrypted.
  if (url.username || url.password) throw new AppError('mirror-credentials');
  const pathPrefix = downloadableModels.reduce(
    (path, { repository }) => path.split(`/${repository}`)[0] ?? path,
    url.pathname,
  );
  return url.origin + pathPrefix.replace(/\/+$/, '');
}

/** Defaults to HTTPS, except on loopback. Returns an address without a recognisable host unchanged. */
function addScheme(address: string): string {
  if (HTTP_SCHEME.test(address)) return address.replace(HTTP_SCHEME, '$1://');
  const scheme = OTHER_SCHEME.exec(address)?.[1];
  if (scheme) throw new AppError('mirror-scheme-unsupported', { scheme });
  if (LOOPBACK_HOST.test(address)) return `http://${address}`;
  return QUALIFIED_HOST.test(address) ? `https://${address}` : address;
}

/** Returns the base URL for downloads if no mirror is configured. `environmentValue` is that of `HF_ENDPOINT`. */
export function getFallbackEndpoint(environmentValue = ''): string {
  try {
    return parseMirrorAddress(environmentValue) ?? DEFAULT_ENDPOINT;
  } catch {
    throw new AppError('download-bad-endpoint', { endpoint: environmentValue });
  }
}
