import { describe, expect, test, vi } from 'vitest';
import {
  startHttpServer,
  readDataBytes,
  API_KEY,
  PROVIDER_KINDS,
  createTempKeychain,
  startTempServer,
} from '../../tests/support/services/chat.ts';
import { matchAppError } from '../../tests/support/services/app-error.ts';
import { createTempWorkspace } from '../../tests/support/services/temp-workspace.ts';
import { createProviderSettings } from './provider-settings.ts';
import { listModels } from '../providers/hosted/model-list.ts';

async function setUp(kind = PROVIDER_KINDS[0], cipher = createTempKeychain()) {
  const { store, locations } = createTempWorkspace();
  const server = await startTempServer(undefined, { apiKey: API_KEY });
  const draft = { kind, name: 'Test', baseUrl: server.url, apiKey: API_KEY, models: [] };
  return { store, locations, server, draft, cipher, providers: createProviderSettings({ store, cipher }) };
}

describe.each(PROVIDER_KINDS)('the connection test for %s', (kind) => {
  test('lists every page of models, and saves nothing', async () => {
    const { providers, draft } = await setUp(kind);
    expect(await providers.testConnection(draft)).toEqual([
      { id: 'test-model', contextWindow: 128_000 },
      { id: 'other-model', contextWindow: 128_000 },
    ]);
    expect(providers.list()).toEqual([]);
  });

  test('reports a wrong key, a missing key, a wrong path and an unreachable server', async () => {
    const { providers, draft, server } = await setUp(kind);
    await expect(providers.testConnection({ ...draft, apiKey: 'old' })).rejects.toThrow(
      matchAppError('key-wrong'),
    );
    await expect(providers.testConnection({ ...draft, apiKey: '' })).rejects.toThrow(
      matchAppError('key-missing'),
    );
    const baseUrl = new URL(server.url).origin;
    await expect(providers.testConnection({ ...draft, baseUrl })).rejects.toThrow(
      matchAppError('address-not-an-api'),
    );
    await server.close();
    await expect(providers.testConnection(draft)).rejects.toThrow(matchAppError('server-unreachable'));
  });
});

describe('addresses', () => {
  test.each(['/', '/chat/completions', '/messages/', ' \n'])(
    'may be pasted with %j at the end',
    async (suffix) => {
      const { providers, draft, server } = await setUp();
      expect((await providers.save({ ...draft, baseUrl: server.url + suffix })).baseUrl).toBe(server.url);
    },
  );

  test('need a scheme, and must not contain credentials or a query', async () => {
    const { providers, draft, server } = await setUp();
    const { url } = server;
    for (const baseUrl of ['', url.slice('http://'.length), url.replace('//', '//me:pw@'), `${url}?key=k`]) {
      await expect(providers.save({ ...draft, baseUrl })).rejects.toThrow(matchAppError('address-invalid'));
    }
  });

  test('an HTML page is not accepted as an API', async () => {
    const baseUrl = await startHttpServer((_, response) => response.end('<!doctype html>'));
    await expect(listModels({ kind: 'openai', baseUrl })).rejects.toThrow(
      matchAppError('address-not-an-api'),
    );
  });

  test('a server that never answers times out', async () => {
    const baseUrl = await startHttpServer(() => {});
    await expect(listModels({ kind: 'openai', baseUrl }, 50)).rejects.toThrow(
      matchAppError('server-timeout'),
    );
  });

  test('a redirect is not followed with the key', async () => {
    const { providers, draft, server } = await setUp();
    const location = `${server.url}/models`;
    const baseUrl = await startHttpServer((_, response) => response.writeHead(307, { location }).end());
    await expect(providers.testConnection({ ...draft, baseUrl })).rejects.toThrow(
      matchAppError('address-not-an-api'),
    );
    expect(server.modelListRequests).toEqual([]);
  });
});

describe('keys', () => {
  test('persist across a restart, and are neither stored nor returned unencrypted', async () => {
    const { providers, draft, store, cipher, locations } = await setUp();
    const savedProvider = await providers.save(draft);
    expect(savedProvider.key).toBe('keychain');
    expect(JSON.stringify([savedProvider, providers.list()]) + readDataBytes(locations.data)).not.toContain(
      API_KEY,
    );
    expect(await createProviderSettings({ store, cipher }).testConnection(savedProvider)).toHaveLength(2);
  });

  test('last until quit when there is no keychain', async () => {
    const noKeychain = { ...createTempKeychain(), encrypt: async () => undefined };
    const { providers, draft, store, cipher, locations } = await setUp('openai', noKeychain);
    const savedProvider = await providers.save({ ...(await providers.save(draft)), name: 'Renamed' });
    expect(savedProvider.key).toBe('until-quit');
    expect(await providers.testConnection(savedProvider)).toHaveLength(2);
    expect(JSON.stringify(providers.list()) + readDataBytes(locations.data)).not.toContain(API_KEY);
    expect(createProviderSettings({ store, cipher }).list()).toMatchObject([
      { name: 'Renamed', key: 'none' },
    ]);
  });

  test.each([true, false])(
    'are sent to a new URL only if entered again (keychain: %s)',
    async (hasKeychain) => {
      const { providers, draft } = await setUp('openai', {
        ...createTempKeychain(),
        ...(!hasKeychain && { encrypt: async () => undefined }),
      });
      const otherServer = await startTempServer();
      const movedProvider = { ...(await providers.save(draft)), baseUrl: otherServer.url };

      expect(movedProvider.key).toBe(hasKeychain ? 'keychain' : 'until-quit');
      await expect(providers.testConnection(movedProvider)).rejects.toThrow(
        matchAppError('key-for-other-address'),
      );
      await expect(providers.save(movedProvider)).rejects.toThrow(matchAppError('key-for-other-address'));
      expect(providers.list()).toMatchObject([{ baseUrl: draft.baseUrl }]);

      await providers.testConnection(await providers.save({ ...movedProvider, apiKey: '' }));
      await providers.testConnection(await providers.save({ ...movedProvider, apiKey: 'typed-again' }));
      expect(otherServer.modelListRequests.map(({ headers }) => headers.authorization)).toEqual([
        undefined,
        'Bearer typed-again',
      ]);
    },
  );

  test('are decrypted once, when a model is first used', async () => {
    const { providers, draft, store, cipher } = await setUp();
    const choice = { providerId: (await providers.save(draft)).id, modelId: 'test-model' };
    const decryptSpy = vi.spyOn(cipher, 'decrypt');
    const model = providers.resolveModel(choice);
    expect(decryptSpy).not.toHaveBeenCalled();
    await Promise.all([model.getCallSettings(), model.getCallSettings()]);
    expect(decryptSpy).toHaveBeenCalledOnce();
    const modelWithUnreadableKey = createProviderSettings({
      store,
      cipher: createTempKeychain(),
    }).resolveModel(choice);
    await expect(modelWithUnreadableKey.getCallSettings()).rejects.toThrow(matchAppError('key-unreadable'));
  });

  test('that another keychain encrypted must be entered again', async () => {
    const { providers, draft, store } = await setUp();
    const savedProvider = await providers.save(draft);
    const otherKeychainSettings = createProviderSettings({ store, cipher: createTempKeychain() });
    await expect(otherKeychainSettings.testConnection(savedProvider)).rejects.toThrow(
      matchAppError('key-unreadable'),
    );
    expect(
      await otherKeychainSettings.testConnection(
        await otherKeychainSettings.save({ ...savedProvider, apiKey: API_KEY }),
      ),
    ).toHaveLength(2);
  });

  test('may have surrounding whitespace, but no inner newline', async () => {
    const { providers, draft } = await setUp();
    expect(await providers.testConnection({ ...draft, apiKey: ` ${API_KEY}\r\n` })).toHaveLength(2);
    await expect(providers.save({ ...draft, apiKey: 'sk-one\ntwo' })).rejects.toThrow(
      matchAppError('key-malformed'),
    );
  });
});

test('removing a provider clears the default model if it is that provider’s', async () => {
  const { providers, draft, store } = await setUp();
  const { id } = await providers.save(draft);
  store.settings.update({ model: { providerId: id, modelId: 'test-model' } });
  providers.remove(id);
  expect(providers.list()).toEqual([]);
  expect(store.settings.get().model).toBeNull();
});
