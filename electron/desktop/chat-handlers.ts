import { dirname } from 'node:path';
import { app, session } from 'electron';
import type { usageRequests, routingRequests } from '../../shared/ipc/chat.ts';
import { deriveTitle, type Chats } from '../chats/chats.ts';
import { buildChatSkillUsage, aggregateSkillUsage } from '../chats/skill-usage.ts';
import { getChatsDirectory, getStagingDirectory } from '../platform/chat-directories.ts';
import { getBudgetUsage, preloadPrompt } from '../services/prompt-preview.ts';
import type { ProviderSettings } from '../services/provider-settings.ts';
import type { Workbench } from '../services/workbench.ts';
import type { Store } from '../store/store.ts';
import type { Workers } from '../workers/workers.ts';
import type { Handlers } from './ipc.ts';
import { scheduleLegacyStorageRemoval } from './legacy-storage.ts';

export function createAttachmentHandlers(store: Store, { staging }: Chats, workers: Workers) {
  const locations = { data: dirname(store.path) };
  return {
    'attachments.upload': staging.upload,
    'attachments.stage': (input) => staging.stage(input),
    'attachments.discard': ({ stagedIds }) => staging.discard(stagedIds),
    'attachments.measureStorage': async () =>
      (await workers.bulkFiles.measureTreeSize(getChatsDirectory(locations))) +
      (await workers.bulkFiles.measureTreeSize(getStagingDirectory(locations))),
  } satisfies Partial<Handlers>;
}

export function createErasureHandlers(store: Store, { erasure }: Chats) {
  return {
    'erasure.list': () => erasure.listRetainedData(),
    'erasure.eraseChats': ({ chatIds }) => erasure.eraseChats(chatIds),
    'erasure.eraseWorkspaceChats': ({ workspaceId }) => erasure.eraseWorkspaceChats(workspaceId),
    'erasure.eraseDatabaseCopy': ({ name }) => erasure.eraseDatabaseCopy(name),

    'chatDrafts.list': () => store.chatDrafts.list(),
    'chatDrafts.save': (draft) => store.chatDrafts.save(draft),
    'chatDrafts.removeLegacyStorage': async () => {
      scheduleLegacyStorageRemoval(app.getPath('userData'));
      await session.defaultSession.clearStorageData({ storages: ['localstorage', 'indexdb'] });
    },
  } satisfies Partial<Handlers>;
}

export function createUsageHandlers(
  { store, getSkillCatalog }: Workbench,
  chats: Chats,
): Pick<Handlers, keyof typeof usageRequests> {
  return {
    'usage.ofChat': ({ workspaceId, chatId }) =>
      buildChatSkillUsage(
        chats.listEvents(chatId),
        getSkillCatalog(workspaceId).getContext(),
        store.skillUses.getTargetsBySequence(chatId),
      ),
    'usage.bySkill': ({ workspaceId }) =>
      aggregateSkillUsage(
        store.skillUses.listForWorkspace(workspaceId),
        getSkillCatalog(workspaceId).getContext(),
      ),
  };
}

export function createRoutingHandlers(
  { getSession }: Workbench,
  providers: ProviderSettings,
): Pick<Handlers, keyof typeof routingRequests> {
  return {
    'skills.budget': ({ workspaceId }) => getBudgetUsage(getSession(workspaceId)),

    async 'chats.prepare'({ workspaceId, model }) {
      // Warm-up: the first call loads the segmentation data of `Intl.Segmenter`.
      deriveTitle('ready');
      const workspaceSession = getSession(workspaceId);
      await Promise.all([preloadPrompt(workspaceSession, model), providers.preloadModel(model)]);
      const { prefetchSandboxPaths } = await import('../agent/tool-support/sandbox-paths.ts');
      const { workspace, skills } = workspaceSession.authoring;
      void prefetchSandboxPaths(workspace.path, skills.getContext());
    },
  };
}
