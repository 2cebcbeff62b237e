import { AppError } from '../../shared/domain/errors.ts';
import type { Language } from '../../shared/i18n/messages.ts';
import type { Notify } from '../../shared/ipc/contract.ts';
import type { authoringRequests, historyRequests, searchRequests } from '../../shared/ipc/library.ts';
import { startImproveSkillChat, startSkillFromChat } from '../chats/authoring-chats.ts';
import type { Chats } from '../chats/chats.ts';
import type { Authoring } from '../library/authoring.ts';
import { createSkill } from '../library/create.ts';
import { createEntry, deleteEntry, moveEntry } from '../library/entries.ts';
import { computeFileDiff } from '../library/file-diff.ts';
import { copySkill, moveSkill } from '../library/move.ts';
import { listRemovedSkills, removeSkill, restoreSkill } from '../library/remove.ts';
import { requireWritable } from '../library/skill-location.ts';
import type { Workbench } from '../services/workbench.ts';
import type { Handlers } from './ipc.ts';

export type ChangeLibrary = ReturnType<typeof createChangeLibrary>;

/**
 * Returns a function that runs `mutate` and sends `library.changed`, even after a failure, which may be
 * partial.
 */
export function createChangeLibrary({ getAuthoring }: Workbench, notify: Notify) {
  return async <Value>(workspaceId: number, mutate: (authoring: Authoring) => Value | Promise<Value>) => {
    try {
      return await mutate(getAuthoring(workspaceId));
    } finally {
      notify('library.changed', { workspaceId });
    }
  };
}

interface AuthoringHandlerOptions {
  workbench: Workbench;
  chats: Chats;
  getState: () => { language: Language };
}

export function createAuthoringHandlers(
  options: AuthoringHandlerOptions,
  changeLibrary: ChangeLibrary,
): Pick<Handlers, keyof typeof authoringRequests> {
  const { workbench, chats, getState } = options;
  const createChatContext = (authoring: Authoring) => ({ authoring, chats, language: getState().language });

  return {
    'roots.destinations': ({ workspaceId }) => workbench.getAuthoring(workspaceId).listDestinations(),
    'skills.create': ({ workspaceId, ...skill }) =>
      changeLibrary(workspaceId, (authoring) => createSkill(authoring, skill)),
    'skills.copy': ({ workspaceId, id, ...destination }) =>
      changeLibrary(workspaceId, (authoring) => copySkill(authoring, id, destination)),
    'skills.move': ({ workspaceId, id, ...destination }) =>
      changeLibrary(workspaceId, (authoring) => moveSkill(authoring, id, destination)),
    'entries.create': ({ workspaceId, id, kind }) =>
      changeLibrary(workspaceId, (authoring) => createEntry(authoring, id, kind)),
    'entries.move': ({ workspaceId, id, to: destination }) =>
      changeLibrary(workspaceId, (authoring) => moveEntry(authoring, id, destination)),
    'entries.delete': ({ workspaceId, id }) =>
      changeLibrary(workspaceId, (authoring) => deleteEntry(authoring, id)),
    'chats.improveSkill': ({ workspaceId, id }) =>
      startImproveSkillChat(createChatContext(workbench.getAuthoring(workspaceId)), id),
    'chats.makeSkill': ({ workspaceId, chatId, rootId }) =>
      changeLibrary(workspaceId, (authoring) =>
        startSkillFromChat(createChatContext(authoring), chatId, rootId),
      ),
  };
}

export function createHistoryHandlers(
  { getAuthoring }: Workbench,
  changeLibrary: ChangeLibrary,
): Pick<Handlers, keyof typeof historyRequests> {
  function locateHistory(workspaceId: number, id: string) {
    const { history, locateId } = getAuthoring(workspaceId);
    return { history, directory: locateId(id).directory };
  }

  return {
    'history.list': async ({ workspaceId, id }) => {
      const { history, directory } = locateHistory(workspaceId, id);
      await history.prefetchDigests(directory);
      return {
        versions: history.listVersions(directory),
        currentDigest: history.getCurrentDigest(directory),
      };
    },
    'history.compare': ({ workspaceId, id, version, diffBase }) => {
      const { history, directory } = locateHistory(workspaceId, id);
      return history.listChanges(directory, version, diffBase);
    },
    'history.omissions': ({ workspaceId, id, version }) => {
      const { history, directory } = locateHistory(workspaceId, id);
      return history.getOmissions(directory, version);
    },
    'history.diff': ({ workspaceId, id, version, diffBase, path }) => {
      const { history, directory } = locateHistory(workspaceId, id);
      return computeFileDiff(...history.readFileVersions(directory, version, diffBase, path));
    },
    'history.restore': ({ workspaceId, id, version, path }) =>
      changeLibrary(workspaceId, async ({ history, locateId }) => {
        const { directory, isWholeDirectory } = requireWritable(locateId(id));
        if (isWholeDirectory && !path) throw new AppError('restore-whole-folder');
        await history.prefetchVersion(directory);
        return history.restoreVersion(directory, version, path);
      }),

    'skills.remove': ({ workspaceId, id }) =>
      changeLibrary(workspaceId, (authoring) => removeSkill(authoring, id)),
    'removed.list': ({ workspaceId }) => listRemovedSkills(getAuthoring(workspaceId)),
    'removed.restore': ({ workspaceId, backupId, replace }) =>
      changeLibrary(workspaceId, (authoring) => restoreSkill(authoring, backupId, { replace })),
    'removed.trash': ({ workspaceId, backupId }) =>
      changeLibrary(workspaceId, ({ backups, transactions }) =>
        transactions.runExclusive(() => backups.sendToTrash(backups.getBackup(backupId))),
      ),
  };
}

export function createSearchHandlers(
  { getSession, getSkillCatalog }: Workbench,
  notify: Notify,
): Pick<Handlers, keyof typeof searchRequests> {
  let indexingController: AbortController | undefined;

  return {
    async 'search.skills'({ workspaceId, query, ...options }) {
      const hits = await getSkillCatalog(workspaceId).search(query, { ...options, isPartialQuery: true });
      return hits.map(({ id }) => id);
    },

    'search.index'({ workspaceId }) {
      indexingController?.abort();
      indexingController = new AbortController();
      const { skills, tasks } = getSession(workspaceId);
      return skills.indexLibrary(
        (progress) => notify('search.progress', { workspaceId, ...progress }),
        AbortSignal.any([indexingController.signal, tasks.signal]),
      );
    },
  };
}
