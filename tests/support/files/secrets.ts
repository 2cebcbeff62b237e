import { createHash, generateKeyPairSync } from 'node:crypto';

/** Returns a reproducible alphanumeric string, so that no credential-like literal is committed. */
export function createToken(seed: string, length = 36): string {
  const digest = createHash('shake256', { outputLength: length * 2 })
    .update(seed)
    .digest('base64');
  return `q7${digest.replace(/[+/=]/g, '')}`.slice(0, length - 4) + 'k3m9';
}

export const GITHUB_TOKEN = `ghp_${createToken('github')}`;

export function createPrivateKey(): string {
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-384' });
  return privateKey.export({ type: 'pkcs8', format: 'pem' });
}
