import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onTestFinished, vi } from 'vitest';
import { createProviderSettings, type Cipher } from '../../../electron/services/provider-settings.ts';
import { createChats } from '../../../electron/chats/chats.ts';
import { openWorkbench } from '../../../electron/services/workbench.ts';
import type { Attachment, StoredEvent } from '../../../shared/domain/chat.ts';
import type { Notices } from '../../../shared/ipc/contract.ts';
import { providerPresets, type ServiceId } from '../../../shared/domain/provider-presets.ts';
import type { ProviderKind } from '../../../shared/domain/providers.ts';
import { listRegularFiles } from '../files/byte-search.ts';
import type { Tree } from '../files/tree.ts';
import type { HostState } from '../models/self-hosted.ts';
import { startModelServer } from '../models/server.ts';
import { createTempWorkspace } from './temp-workspace.ts';

export { PROVIDER_KINDS } from '../../../shared/domain/providers.ts';
export const API_KEY = 'sk-typed-by-the-person';

/** Starts a model server that is closed when the test ends. */
export async function startTempServer(...options: Parameters<typeof startModelServer>) {
  const server = await startModelServer(...options);
  onTestFinished(() => server.close());
  return server;
}

/** Starts a loopback server with a custom `listener`, for responses that no model API sends. Returns its base URL. */
export async function startHttpServer(listener: RequestListener): Promise<string> {
  const server = createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
}

/** Creates an AES-GCM cipher with a random key, so that no other instance can decrypt its output. */
export function createTempKeychain(): Cipher {
  const [secret, iv] = [randomBytes(32), randomBytes(12)];
  return {
    async encrypt(text) {
      const cipher = createCipheriv('aes-256-gcm', secret, iv);
      return Buffer.concat([cipher.update(text), cipher.final(), cipher.getAuthTag()]);
    },
    async decrypt(bytes) {
      const decipher = createDecipheriv('aes-256-gcm', secret, iv).setAuthTag(bytes.subarray(-16));
      return Buffer.concat([decipher.update(bytes.subarray(0, -16)), decipher.final()]).toString();
    },
  };
}

/** Returns the bytes of all files in the data directory as Latin-1, including the write-ahead log. */
export function readDataBytes(directory: string): string {
  const files = listRegularFiles(directory);
  return files.map((path) => readFileSync(path, 'latin1')).join('');
}

/** Sends the requests for `baseUrl` to `serverUrl`, and refuses any that would leave loopback. */
export function createLoopbackTransport(baseUrl: string, serverUrl: string): typeof fetch {
  return async (input, init) => {
    const url = (input as string)
      .replace(baseUrl, serverUrl)
      .replace(new URL(baseUrl).origin, new URL(serverUrl).origin);
    if (new URL(url).hostname !== '127.0.0.1') throw new Error(`Unexpected request to ${url}`);
    return fetch(url, init);
  };
}

interface ChatOptions {
  kind?: ProviderKind;
  /** The service that the server imitates. The provider is saved with its preset's address, if it has one. */
  service?: ServiceId;
  /** Defaults to the preset's address. `'loopback'` saves the server's own, as for a gateway. */
  baseUrl?: string;
  modelId?: string;
  host?: Partial<HostState>;
  tree?: Tree;
  /** The ids of the roots to enable. */
  enabledRootIds?: string[];
  contextWindow?: number;
  workers?: Parameters<typeof openWorkbench>[3];
}

/** Creates the app's services without a window: a workspace, a loopback provider, and one empty chat. */
export async function createTempChat({
  service,
  modelId = 'test-model',
  host,
  tree = {},
  enabledRootIds = [],
  contextWindow,
  workers,
  ...options
}: ChatOptions = {}) {
  const { locations, workspace } = createTempWorkspace(tree);
  const server = await startTempServer(undefined, { apiKey: API_KEY, service, host });
  const preset = service && providerPresets.find((candidate) => candidate.service === service);
  const kind = options.kind ?? preset?.kind ?? 'openai-compatible';
  const baseUrl = (options.baseUrl !== 'loopback' && (options.baseUrl ?? preset?.baseUrl)) || server.url;
  const transport = createLoopbackTransport(baseUrl, server.url);
  const cipher = createTempKeychain();
  const notices: { name: keyof Notices; payload: unknown }[] = [];

  /** Opens the services. Another call simulates a restart on the same data directory. */
  function startServices() {
    const workbench = openWorkbench(locations, undefined, undefined, workers);
    const { store, getSkillCatalog } = workbench;
    const providers = createProviderSettings({ store, cipher, transport });
    const notify = (name: keyof Notices, payload: unknown) => void notices.push({ name, payload });
    const chats = createChats({ ...workbench, providers, notify });
    const quit = () =>
      workbench
        .closeSessions()
        .then(() => chats.close())
        .finally(workbench.close);
    onTestFinished(quit);
    chats.recoverInterruptedRuns();

    /** Calls `startRun`, and resolves to the events of that run. */
    async function collectRunEvents(startRun: () => void | Promise<void>): Promise<StoredEvent[]> {
      const initialEventCount = chats.listEvents(chatId).length;
      await startRun();
      const hasEnded = () => chats.list(workspace.id).some(({ id, running }) => id === chatId && !running);
      await vi.waitUntil(hasEnded);
      return chats.listEvents(chatId).slice(initialEventCount);
    }
    const sendMessage = (text: string, replaces?: number, attachments?: Attachment[]) =>
      collectRunEvents(() => chats.sendWithAttachments({ chatId, text, replaces, attachments }));
    const resumeTurn = () => collectRunEvents(() => chats.resume(chatId));
    return {
      workbench,
      store,
      providers,
      chats,
      skills: getSkillCatalog(workspace.id),
      sendMessage,
      resumeTurn,
      quit,
    };
  }

  const app = startServices();
  const models = contextWindow ? [{ id: modelId, contextWindow }] : [];
  const provider = await app.providers.save({ kind, name: 'Test', baseUrl, apiKey: API_KEY, models });
  app.store.settings.update({ model: { providerId: provider.id, modelId } });
  await app.skills.setEnablement('root', enabledRootIds, true);
  const chatId = app.chats.create(workspace.id).id;
  return { ...app, start: startServices, chatId, provider, server, notices, locations, workspace };
}

export function filterEvents<Type extends StoredEvent['type']>(events: StoredEvent[], type: Type) {
  return events.filter((event): event is StoredEvent & { type: Type } => event.type === type);
}

export function getReplyText(events: StoredEvent[]): string {
  return filterEvents(events, 'text')
    .map(({ text }) => text)
    .join('');
}

export const createToolCall = (tool: string, input: unknown) => ({ tool, input });

/** The results of the main agent's calls, in the order of the calls. */
export function getToolResults(events: StoredEvent[]) {
  const results = filterEvents(events, 'tool-result');
  return filterEvents(events, 'tool-call')
    .filter(({ agent }) => !agent)
    .flatMap(({ callId }) => results.filter((result) => result.callId === callId));
}
