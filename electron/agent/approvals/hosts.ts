import { isIP } from 'node:net';
import { AppError } from '../../../shared/domain/errors.ts';

const HOST_AND_PORT = /^(?<name>\[[\da-f:.]+\]|[\p{L}\p{M}\p{N}._-]+)(:(?<port>[1-9]\d{0,4}))?$/iu;
const DOMAIN_NAME = /^(localhost|[\w-]{1,63}(\.[\w-]{1,63})+)$/;
const MAX_NAME_LENGTH = 253;
const MAX_PORT = 65_535;

/**
 * Returns the canonical `name` or `name:port` of `input`: lower case, Punycode, and an IP address in its standard
 * notation. The user therefore approves the host that is connected to. Throws `shell-host-invalid` for anything else.
 */
export function normalizeHost(input: string): string {
  const { name = '', port } = HOST_AND_PORT.exec(input.trim())?.groups ?? {};
  const hostname = URL.parse(`http://${name}`)?.hostname.replace(/\.$/, '') ?? '';
  const isValidName = DOMAIN_NAME.test(hostname) || isIP(hostname.slice(1, -1)) === 6;
  if (!isValidName || hostname.length > MAX_NAME_LENGTH || Number(port) > MAX_PORT)
    throw new AppError('shell-host-invalid', { host: input });
  return port ? `${hostname}:${port}` : hostname;
}

/** Both hosts are normalized. A `grantedHost` without a port covers each of its ports, and never a subdomain. */
export function coversHost(grantedHost: string, requestedHost: string): boolean {
  return grantedHost === requestedHost || grantedHost === requestedHost.replace(/:\d+$/, '');
}
