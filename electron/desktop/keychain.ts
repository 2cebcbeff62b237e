// oxlint-disable typescript/no-deprecated -- Electron 41, the fallback runtime, has only the synchronous API.
import { safeStorage } from 'electron';

/**
 * On Linux, ciphertext with this prefix was encrypted with Chromium's fixed password, which protects nothing. The
 * asynchronous API falls back to that password when the keyring is unreachable.
 */
const FIXED_PASSWORD_PREFIX = 'v10';

/** Encrypts keys with a secret that the operating system stores. The asynchronous API also reads synchronous ciphertext. */
export function createKeychain(platform = process.platform) {
  const hasAsyncApi = typeof safeStorage.encryptStringAsync === 'function';
  let lastAvailability: boolean | undefined;

  const hasBackend = () =>
    platform !== 'linux' || !['basic_text', 'unknown'].includes(safeStorage.getSelectedStorageBackend());

  async function encryptText(text: string): Promise<Buffer | undefined> {
    if (!hasBackend()) return undefined;
    if (!hasAsyncApi)
      return safeStorage.isEncryptionAvailable() ? safeStorage.encryptString(text) : undefined;
    return (await safeStorage.isAsyncEncryptionAvailable())
      ? safeStorage.encryptStringAsync(text)
      : undefined;
  }

  return {
    /** Predicts whether `encrypt` succeeds, without a password prompt. */
    isExpectedAvailable: (): boolean => lastAvailability ?? hasBackend(),

    async encrypt(text: string): Promise<Buffer | undefined> {
      const ciphertext = await encryptText(text);
      const isUnprotected =
        platform === 'linux' && ciphertext?.toString('latin1').startsWith(FIXED_PASSWORD_PREFIX);
      lastAvailability = ciphertext !== undefined && !isUnprotected;
      return lastAvailability ? ciphertext : undefined;
    },

    decrypt: async (ciphertext: Buffer): Promise<string> =>
      hasAsyncApi
        ? (await safeStorage.decryptStringAsync(ciphertext)).result
        : safeStorage.decryptString(ciphertext),
  };
}
