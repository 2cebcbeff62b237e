import { AppError } from '../../../shared/domain/errors.ts';
import { findPreset, requiresApiKey, type ServiceId } from '../../../shared/domain/provider-presets.ts';
import { trimBaseUrl, type ProviderKind } from '../../../shared/domain/providers.ts';

export interface Connection {
  kind: ProviderKind;
  baseUrl: string;
  apiKey?: string;
  /** Defaults to the service that `kind` and `baseUrl` identify. */
  service?: ServiceId;
  /** Defaults to the global `fetch`. */
  transport?: typeof fetch;
}

export type ValidatedConnection = Required<Connection>;

/** An established connection was reset or closed before the reply was complete. Another attempt may succeed. */
export class ConnectionResetError extends AppError {}

/** The codes of Node and undici, and the messages of Chromium. */
const CONNECTION_RESET =
  /^(?:ECONN(?:RESET|ABORTED)|EPIPE|UND_ERR_SOCKET|net::ERR_(?:CONNECTION_(?:RESET|CLOSED|ABORTED)|EMPTY_RESPONSE|NETWORK_CHANGED|HTTP2_(?:PROTOCOL_ERROR|PING_FAILED|SERVER_REFUSED_STREAM)))\b/;

/** Normalizes `connection` and fills in its defaults. Throws for an invalid URL, or an invalid or missing key. */
export function validateConnection(connection: Connection): ValidatedConnection {
  const { kind, apiKey = '', transport = fetch } = connection;
  const baseUrl = normalizeBaseUrl(connection.baseUrl);
  const service =
    connection.service ?? (kind === 'openai-compatible' ? findPreset(baseUrl)?.service : undefined) ?? kind;
  const validatedConnection = { kind, baseUrl, service, apiKey: normalizeApiKey(apiKey), transport };
  if (requiresApiKey(validatedConnection.baseUrl) && !validatedConnection.apiKey)
    throw new AppError('key-missing', { server: getServerHost(validatedConnection) });
  return validatedConnection;
}

/** Returns the canonical base URL for `input`, which may be the URL of an endpoint. */
export function normalizeBaseUrl(input: string): string {
  const url = URL.parse(input.trim());
  // The URL is stored and displayed unencrypted, so it must not contain credentials or a query.
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search) {
    throw new AppError('address-invalid');
  }
  return url.origin + trimBaseUrl(url.pathname);
}

export function normalizeApiKey(input: string): string {
  const key = input.trim();
  if (/[^ -~]/.test(key)) throw new AppError('key-malformed');
  return key;
}

export function getServerHost({ baseUrl }: Connection): string {
  return new URL(baseUrl).host;
}

/** The returned `fetch` follows no redirect, which would send the key to another URL. */
export function createFetch(connection: ValidatedConnection): typeof fetch {
  const { transport } = connection;
  return async (url, init) => {
    const response = await transport(url, { ...init, redirect: 'manual' }).catch((error: unknown) => {
      if (init?.signal?.aborted) throw error;
      const cause = error instanceof Error ? (error.cause ?? error) : undefined;
      const detail = cause instanceof Error ? String('code' in cause ? cause.code : cause.message) : 'fetch';
      // Node returns the redirect response, whereas Electron rejects.
      if (/redirect/i.test(detail)) throw new AppError('address-not-an-api', { address: connection.baseUrl });
      const ErrorClass = CONNECTION_RESET.test(detail) ? ConnectionResetError : AppError;
      throw new ErrorClass('server-unreachable', { server: getServerHost(connection), detail });
    });
    // Gateways serve their home page for an unknown path, which would be misreported as a broken stream.
    if (response.ok && response.headers.get('content-type')?.startsWith('text/html')) {
      await response.body?.cancel();
      throw new AppError('address-not-an-api', { address: connection.baseUrl });
    }
    return response;
  };
}

export function createBearerHeaders(apiKey: string): Record<string, string> {
  return apiKey ? { authorization: `Bearer ${apiKey}` } : {};
}

/** `baseUrl` without its `/v1`. Self-hosted servers mount their native APIs there. */
export function getServerRoot(baseUrl: string): string {
  return baseUrl.replace(/\/v1$/, '');
}
