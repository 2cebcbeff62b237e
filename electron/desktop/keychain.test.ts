import { describe, expect, test, vi } from 'vitest';
import { createKeychain } from './keychain.ts';

const electron = vi.hoisted(() => ({ safeStorage: {} }));
vi.mock('electron', () => electron);

/** Installs the `safeStorage` of an Electron version: 41 has only the synchronous API, and 46 only the asynchronous. */
function installSafeStorage(version, { prefix = 'v11', isAvailable = true } = {}) {
  function encryptString(text) {
    if (!isAvailable) throw new Error('Encryption is not available.');
    return Buffer.from(prefix + btoa(text));
  }
  function decryptString(bytes) {
    if (!isAvailable || !String(bytes).startsWith(prefix)) throw new Error('Error while decrypting.');
    return atob(String(bytes).slice(prefix.length));
  }
  const synchronousApi = { isEncryptionAvailable: () => isAvailable, encryptString, decryptString };
  const asynchronousApi = {
    isAsyncEncryptionAvailable: async () => isAvailable,
    encryptStringAsync: async (text) => encryptString(text),
    decryptStringAsync: async (bytes) => ({ result: decryptString(bytes), shouldReEncrypt: false }),
  };
  electron.safeStorage = {
    getSelectedStorageBackend: () => 'gnome_libsecret',
    ...(version < 46 ? synchronousApi : asynchronousApi),
  };
}

describe.each([41, 46])('on Electron %i', (version) => {
  test('a key that Electron 41 stored is readable, and so is a new one', async () => {
    installSafeStorage(41);
    const storedCiphertext = await createKeychain('linux').encrypt('old-key');
    installSafeStorage(version);
    const keychain = createKeychain('linux');
    expect(await keychain.decrypt(storedCiphertext)).toBe('old-key');
    expect(await keychain.decrypt(await keychain.encrypt('new-key'))).toBe('new-key');
    await expect(keychain.decrypt(Buffer.from('corrupt'))).rejects.toThrow('decrypting');
  });

  test.each([
    ['linux', { isAvailable: false }, false],
    ['linux', { prefix: 'v10' }, false],
    ['darwin', { prefix: 'v10' }, true],
  ])('on %s with %j, a key is stored: %s', async (platform, options, expected) => {
    installSafeStorage(version, options);
    const keychain = createKeychain(platform);
    expect(keychain.isExpectedAvailable()).toBe(true);
    expect((await keychain.encrypt('key')) !== undefined).toBe(expected);
    expect(keychain.isExpectedAvailable()).toBe(expected);
  });
});
