import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { shell, app, clipboard } from 'electron';
import { AppError, serializeError } from '../../shared/domain/errors.ts';
import type { desktopRequests, RevealTarget } from '../../shared/ipc/app.ts';
import type { AppState } from '../../shared/ipc/contract.ts';
import type { mcpRequests } from '../../shared/ipc/settings.ts';
import { createFileFinder } from '../agent/tool-support/file-finder.ts';
import { readWorkspaceInstructions } from '../agent/workspace-instructions.ts';
import type { Chats } from '../chats/chats.ts';
import { getExportFileName, saveMarkdown, formatChatAsMarkdown } from '../chats/export.ts';
import type { Jobs } from '../evals/jobs.ts';
import { buildClientConfigurations } from '../mcp/configuration.ts';
import type { LocalModelRegistry } from '../services/local-model-registry.ts';
import type { ProviderSettings } from '../services/provider-settings.ts';
import type { SampleWorkspace } from '../services/sample-workspace.ts';
import { getSandboxStatus } from '../sandbox/status.ts';
import type { Workbench } from '../services/workbench.ts';
import type { Workers } from '../workers/workers.ts';
import { createChatFileHandlers } from './chat-file-handlers.ts';
import {
  createAttachmentHandlers,
  createErasureHandlers,
  createUsageHandlers,
  createRoutingHandlers,
} from './chat-handlers.ts';
import { createEditorHandlers, createLintHandlers } from './editor-handlers.ts';
import { createEvalHandlers, createTriggerHandlers } from './eval-handlers.ts';
import type { Handlers } from './ipc.ts';
import type { Label } from './labels.ts';
import type { LibraryFeed } from './library-feed.ts';
import {
  createAuthoringHandlers,
  createChangeLibrary,
  createHistoryHandlers,
  createSearchHandlers,
} from './library-handlers.ts';
import type { NotifyingAlerts } from './notifications.ts';
import { createSourceHandlers } from './source-handlers.ts';
import type { MainWindow } from './window.ts';

interface HandlerOptions {
  workbench: Workbench;
  providers: ProviderSettings;
  localModels: LocalModelRegistry;
  chats: Chats;
  jobs: Jobs;
  window: MainWindow;
  workers: Workers;
  feed: LibraryFeed;
  sample: SampleWorkspace;
  alerts: NotifyingAlerts;
  getState: () => AppState;
  /** Sends the current state to the renderer, and updates the file watcher. */
  publishState: () => void;
}

/** Other URL schemes can launch programs or mount network shares. */
const LINK_PROTOCOLS = ['http:', 'https:', 'mailto:'];

export function createHandlers(options: HandlerOptions): Handlers {
  const { workbench, providers, localModels, chats, jobs, window, feed, getState, publishState } = options;
  const { store, workspaces, userDirectories, getSkillCatalog } = workbench;
  const findFiles = createFileFinder();

  /** Runs `action`, and publishes the state even if it throws. */
  async function changeState<Value>(action: () => Value | Promise<Value>): Promise<Value> {
    try {
      return await action();
    } finally {
      publishState();
    }
  }

  const changeLibrary = createChangeLibrary(workbench, window.notify);

  async function withPickedDirectory(
    titleLabel: Label,
    action: (directory: string) => void | Promise<void>,
  ): Promise<void> {
    const directory = await window.pickDirectory(titleLabel);
    if (directory !== undefined)
      await store.writeLock.runWhenAvailable(() => changeState(() => action(directory)));
  }

  /** The provider is already saved or removed, so a failure here is a notice and does not fail the request. */
  const eraseOldKey = () =>
    chats.erasure.flush().catch((error: unknown) => window.notify('app.failed', serializeError(error)));

  async function exportChat(chatId: string): Promise<string | undefined> {
    const title = store.chats.get(chatId)?.title ?? '';
    const markdown = formatChatAsMarkdown(title, chats.listEvents(chatId), getState().language);
    const path = await window.pickNewFile('exportChat', getExportFileName(title), {
      name: 'Markdown',
      extensions: ['md'],
    });
    if (path !== undefined) saveMarkdown(path, markdown);
    return path;
  }

  return {
    'app.state': () => {
      window.markRendererReady();
      return getState();
    },
    'app.openLink': ({ url }) => {
      const link = URL.parse(url);
      if (!link || !LINK_PROTOCOLS.includes(link.protocol)) throw new AppError('link-refused', { url });
      return shell.openExternal(link.href);
    },
    'app.copyText': ({ text }) => clipboard.writeText(text),
    'settings.update': (changes) => changeState(() => store.settings.update(changes)),
    'userDirectories.add': () =>
      withPickedDirectory('pickUserDirectory', (directory) => userDirectories.add(directory)),
    'userDirectories.remove': ({ name }) => changeState(() => userDirectories.remove(name)),

    'workspaces.open': ({ path }) =>
      path === undefined
        ? withPickedDirectory('pickWorkspace', workspaces.open)
        : changeState(() => workspaces.open(path)),
    'workspaces.activate': ({ workspaceId }) => changeState(() => workspaces.activate(workspaceId)),
    'workspaces.forget': ({ workspaceId }) => changeState(() => workspaces.unlist(workspaceId)),
    'workspaces.relocate': ({ workspaceId }) =>
      withPickedDirectory('pickWorkspaceLocation', async (directory) => {
        await workspaces.relocate(workspaceId, directory);
        window.notify('chats.changed', { workspaceId });
      }),

    'instructions.get': ({ workspaceId }) => {
      const instructions = readWorkspaceInstructions(workspaces.get(workspaceId).path);
      return instructions && { ...instructions, enabled: store.instructions.isEnabled(workspaceId) };
    },
    'instructions.setEnabled': ({ workspaceId, enabled }) =>
      store.instructions.setEnabled(workspaceId, enabled),

    'library.get': ({ workspaceId }) => getSkillCatalog(workspaceId).getLibrary(),
    'library.update': ({ workspaceId, since }) => feed.getUpdate(workspaceId, since),
    'library.setEnablement': ({ workspaceId, kind, ids, enabled }) =>
      changeLibrary(workspaceId, ({ skills }) => skills.setEnablement(kind, ids, enabled)),
    'library.fixProblem': ({ workspaceId, id }) =>
      changeLibrary(workspaceId, ({ skills }) => skills.fixProblem(id)),
    'skills.document': ({ workspaceId, id }) => getSkillCatalog(workspaceId).openDocument(id),
    'skills.mutability': ({ workspaceId, id }) => {
      const { writable, isWholeDirectory, linked } = workbench.getAuthoring(workspaceId).locateId(id);
      return { writable, isWholeDirectory, linked };
    },
    'skills.modelView': ({ workspaceId, id }) => getSkillCatalog(workspaceId).getModelView(id),

    ...createAuthoringHandlers(options, changeLibrary),
    ...createChatFileHandlers(workbench, window),
    ...createDesktopHandlers(options),
    ...createLintHandlers(workbench, changeLibrary),
    ...createSourceHandlers(workbench, window, changeLibrary),
    ...createEvalHandlers(workbench, providers, jobs),
    ...createHistoryHandlers(workbench, changeLibrary),
    ...createEditorHandlers(workbench, changeLibrary),
    ...createAttachmentHandlers(store, chats, options.workers),
    ...createErasureHandlers(store, chats),
    ...createUsageHandlers(workbench, chats),
    ...createTriggerHandlers(options, changeLibrary),
    ...createRoutingHandlers(workbench, providers),
    ...createMcpHandlers(workbench),
    ...createSearchHandlers(workbench, window.notify),

    'providers.save': (draft) => changeState(() => providers.save(draft)).finally(eraseOldKey),
    'providers.remove': ({ id }) => changeState(() => providers.remove(id)).finally(eraseOldKey),
    'providers.test': (draft) => providers.testConnection(draft),

    'localModels.download': ({ offerId }) => changeState(() => localModels.download(offerId)),
    'localModels.cancel': () => changeState(localModels.cancel),
    'localModels.setMirror': ({ address }) => changeState(() => localModels.setMirror(address)),
    'localModels.delete': ({ offerId }) => changeState(() => localModels.delete(offerId)),
    'localModels.forget': ({ path }) => changeState(() => localModels.unregister(path)),
    'localModels.addFile': async () => {
      const path = await window.pickFile('pickModelFile', { name: 'GGUF', extensions: ['gguf'] });
      return path === undefined
        ? undefined
        : store.writeLock.runWhenAvailable(() => changeState(() => localModels.addFile(path)));
    },

    async 'sandbox.status'() {
      const status = await getSandboxStatus();
      return status.isAvailable ? {} : { problem: status.reason };
    },
    'chatRules.list': ({ workspaceId }) => store.chatRules.listByWorkspace(workspaceId),
    'chatRules.remove': ({ id }) => store.chatRules.remove(id),
    'rules.list': ({ workspaceId }) => store.rules.list(workspaceId),
    'rules.remove': ({ workspaceId, id }) => store.rules.remove(workspaceId, id),

    'chats.list': ({ workspaceId }) => chats.list(workspaceId),
    'chats.create': ({ workspaceId, mode, model }) => chats.create(workspaceId, mode, model),
    'chats.setMode': ({ chatId, mode }) => chats.setMode(chatId, mode),
    'chats.setModel': ({ chatId, model }) => changeState(() => chats.setModel(chatId, model)),
    'chats.answer': ({ chatId, callId, answer }) => chats.answerApproval(chatId, callId, answer),
    'chats.search': ({ workspaceId, query }) => options.workers.searchChats(store.path, workspaceId, query),
    'chats.export': ({ chatId }) => exportChat(chatId),
    'chats.rename': ({ chatId, title }) => chats.rename(chatId, title),
    'chats.delete': ({ chatId }) => chats.delete(chatId),
    'chats.restore': ({ chatId }) => chats.restore(chatId),
    'chats.events': ({ chatId }) => JSON.stringify(chats.listEvents(chatId)),
    'chats.send': (input) => chats.sendWithAttachments(input),
    'chats.resume': ({ chatId }) => chats.resume(chatId),
    'chats.stop': ({ chatId }) => chats.stop(chatId),
    'chats.revertFileChanges': ({ chatId, turn }) => chats.revertFileChanges(chatId, turn),
    'files.find': ({ workspaceId, query }) => findFiles(workspaces.get(workspaceId).path, query),
    'mentions.check': async ({ workspaceId, text, attachments }) => {
      const { findMentionProblems } = await import('../agent/user-calls.ts');
      return findMentionProblems(workspaces.get(workspaceId).path, text, attachments);
    },
  };
}

function createDesktopHandlers(options: HandlerOptions): Pick<Handlers, keyof typeof desktopRequests> {
  const { workbench, sample, alerts, publishState } = options;

  async function resolveRevealPath(
    workspaceId: number,
    target: RevealTarget | undefined,
  ): Promise<string | undefined> {
    if (!target) return workbench.workspaces.get(workspaceId).path;
    if (target.kind === 'entry') return workbench.getAuthoring(workspaceId).locateId(target.id).path;
    const { roots } = await workbench.getSkillCatalog(workspaceId).getLibrary();
    return roots.find(({ id }) => id === target.id)?.path;
  }

  return {
    async 'app.reveal'({ workspaceId, target }) {
      const path = await resolveRevealPath(workspaceId, target);
      // `showItemInFolder` fails silently for a path that does not exist.
      if (path === undefined || !existsSync(path)) {
        throw new AppError('nothing-to-reveal', { name: path ?? target?.id ?? '' });
      }
      shell.showItemInFolder(path);
    },
    'workspaces.openSample': () => sample.open().finally(publishState),
    'alerts.list': alerts.list,
    'alerts.setVisible': ({ target }) => alerts.setVisibleTarget(target),
  };
}

function createMcpHandlers({ getSkillCatalog }: Workbench): Pick<Handlers, keyof typeof mcpRequests> {
  return {
    'mcp.configurations'({ workspaceId }) {
      const { locations, workspacePath } = getSkillCatalog(workspaceId).getContext();
      const cli = join(app.getAppPath(), 'out/main/cli.js');
      return buildClientConfigurations({ executable: process.execPath, cli }, locations, workspacePath);
    },
  };
}
