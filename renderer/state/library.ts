import { useCallback, useMemo } from 'react';
import type { EnablementChange } from '../../shared/domain/library-changes.ts';
import type { IndexProgress } from '../../shared/domain/search.ts';
import type { BudgetUsage } from '../../shared/domain/skill-usage.ts';
import { mapMutatedId, type SkillMutationEvent } from '../../shared/domain/skill-mutation.ts';
import type { Library, Skill } from '../../shared/domain/skills.ts';
import type { Message } from '../../shared/i18n/messages.ts';
import { onNotice, sendRequest } from '../ipc/client.ts';
import { reportRejection } from '../ui/toasts.ts';
import { useAsyncValue } from '../ui/useAsyncValue.ts';
import { getActiveWorkspaceId, onWorkspaceChange, showView, useApp, useWorkspaceId } from './app.ts';
import { createLibraryCache } from './library-cache.ts';
import {
  getGroupKey,
  getRootKey,
  findContainingSkill,
  getSkillKey,
  type LibraryRow,
} from './library-rows.ts';
import type { SortOrder } from './sort-order.ts';
import { createWorkspaceResource, createWorkspaceStore, onWorkspaceMutation } from './workspace-scope.ts';

interface LibraryState {
  /** Undefined until the workspace's first scan arrives. */
  library?: Library;
  error?: Message;
  /** Replaced on each `library.changed` notice, which precedes the updated `library`. */
  changeToken?: object;
  /** The id of the selected skill, nested skill or file. */
  selectedId?: string;
  /** Whether the problems pane is shown instead of the selected entry. */
  showsProblems: boolean;
  query: string;
  sortOrder: SortOrder;
  /** The user's overrides of the default expansion state, by row key. */
  expandedRows: Record<string, boolean>;
  /** The matching skill ids in rank order, and the query that produced them. */
  searchResult?: { query: string; ids: string[] };
  indexProgress?: IndexProgress;
  /** The key of the tree row that has keyboard focus. */
  activeRowKey?: string;
}

const { useActiveStore, getStore } = createWorkspaceStore<LibraryState>(() => ({
  showsProblems: false,
  query: '',
  sortOrder: 'directory',
  expandedRows: {},
}));

export const useLibrary = useActiveStore;

const NO_SKILLS: Skill[] = [];

export const useSkills = (): Skill[] => useLibrary((state) => state.library?.skills ?? NO_SKILLS);

/** Counts the skills in workspace and repo roots, excluding built-in and user roots. */
export function getWorkspaceSkillCounts(library: Library | undefined) {
  const roots = library?.roots.filter(({ scope }) => scope === 'workspace' || scope === 'repo') ?? [];
  const rootIds = new Set(roots.map(({ id }) => id));
  const skills = library?.skills.filter(({ rootId }) => rootIds.has(rootId)) ?? [];
  return {
    rootIds: [...rootIds],
    skillCount: skills.length,
    enabledCount: skills.filter(({ enabled }) => enabled).length,
  };
}

export function selectEntry(id: string, workspaceId?: number): void {
  getStore(workspaceId).setState({ selectedId: id, showsProblems: false });
}

/**
 * Selects the skill, nested skill or file `id`, and reveals its top-level skill's row. The view changes only
 * if `workspaceId` is the active workspace, which is the default.
 */
export function openSkill(id: string, workspaceId = getActiveWorkspaceId()): void {
  selectEntry(id, workspaceId);
  if (workspaceId === getActiveWorkspaceId()) showView('skills');
  const store = getStore(workspaceId);
  const { library, expandedRows, searchResult } = store.getState();
  const skill = library && findContainingSkill(id, library.skills);
  const root = library?.roots.find((candidate) => candidate.id === skill?.rootId);
  if (!skill || !root) return;
  store.setState({
    ...(!searchResult?.ids.includes(skill.id) && { query: '', searchResult: undefined }),
    expandedRows: { ...expandedRows, [getGroupKey(root)]: true, [getRootKey(root)]: true },
    activeRowKey: getSkillKey(skill),
  });
}

/** Refreshes the library before opening `id`, a skill that was just created or moved. */
export async function openNewSkill(workspaceId: number, id: string): Promise<void> {
  selectEntry(id, workspaceId);
  await getLoader(workspaceId).cache.refresh();
  if (getStore(workspaceId).getState().selectedId === id) openSkill(id, workspaceId);
}

export const focusRow = (row: LibraryRow): void => getStore().setState({ activeRowKey: row.key });

export function activateRow(row: LibraryRow): void {
  focusRow(row);
  if (row.kind === 'skill') selectEntry(row.skill.id);
}

export function setRowExpanded({ key }: LibraryRow, isExpanded: boolean): void {
  getStore().setState(({ expandedRows }) => ({ expandedRows: { ...expandedRows, [key]: isExpanded } }));
}

export function setSortOrder(sortOrder: SortOrder): void {
  getStore().setState({ sortOrder, activeRowKey: undefined });
}

export function setQuery(query: string): void {
  const workspaceId = getActiveWorkspaceId();
  if (workspaceId === undefined) return;
  getStore().setState({ query, activeRowKey: undefined });
  reportRejection(getLoader(workspaceId).runSearch());
  const { selectedId, showsProblems } = getStore().getState();
  // Keeps the selected skill visible after the query is cleared.
  if (query === '' && selectedId !== undefined && !showsProblems) openSkill(selectedId);
}

export const setShowsProblems = (showsProblems: boolean): void => getStore().setState({ showsProblems });

export function setEnablement(kind: EnablementChange['kind'], ids: string[], enabled: boolean): void {
  const workspaceId = getActiveWorkspaceId();
  if (workspaceId !== undefined)
    reportRejection(getLoader(workspaceId).cache.setEnablement({ kind, ids, enabled }));
}

/** Reloads when the library or the settings (budget, default model) change. Undefined until loaded. */
export function useBudgetUsage(): BudgetUsage | undefined {
  const workspaceId = useWorkspaceId();
  const library = useLibrary((state) => state.library);
  const settings = useApp((state) => state.settings);
  const isReady = library !== undefined && !library.isSearching;
  const loadBudget = useCallback(
    async () =>
      isReady && workspaceId !== undefined ? sendRequest('skills.budget', { workspaceId }) : undefined,
    [workspaceId, isReady],
  );
  const revision = useMemo(() => [library, settings], [library, settings]);
  return useAsyncValue(loadBudget, revision).value;
}

export const MAX_SEARCH_RESULTS = 100;

/** Debounces indexing, so that rendering and a burst of changes finish before skill bodies are read. */
const INDEX_DELAY_MS = 300;

const skillMapCache = new WeakMap<Skill[], Map<string, Skill>>();

export function getSkillsByIds(ids: string[], skills: Skill[]): Skill[] {
  const skillsById = skillMapCache.get(skills) ?? new Map(skills.map((skill) => [skill.id, skill]));
  skillMapCache.set(skills, skillsById);
  return ids.flatMap((id) => skillsById.get(id) ?? []);
}

/** Loads a workspace's library and search results into its store. */
const getLoader = createWorkspaceResource((workspaceId: number, signal) => {
  const store = getStore(workspaceId);
  let latestSearchId = 0;
  let latestIndexRunId = 0;
  let indexTimer: ReturnType<typeof setTimeout> | undefined;
  signal.addEventListener('abort', () => clearTimeout(indexTimer));

  /** Keeps the previous `searchResult` until the reply arrives, so that the list does not flicker. */
  async function runSearch(): Promise<void> {
    const searchId = ++latestSearchId;
    const { query } = store.getState();
    if (query.trim() === '') return store.setState({ searchResult: undefined });
    const ids = await sendRequest('search.skills', {
      workspaceId,
      query,
      scope: 'all',
      limit: MAX_SEARCH_RESULTS,
    });
    // Searches are asynchronous in the main process, so an earlier one can finish last.
    if (searchId === latestSearchId && query === store.getState().query)
      store.setState({ searchResult: { query, ids } });
  }

  async function updateIndex(): Promise<void> {
    // The main process indexes one workspace at a time, so this would cancel the active workspace's run.
    if (workspaceId !== getActiveWorkspaceId()) return;
    const indexRunId = ++latestIndexRunId;
    // The library view already shows the cause of a failure, such as a missing workspace.
    await sendRequest('search.index', { workspaceId }).catch(() => {});
    if (indexRunId !== latestIndexRunId || signal.aborted) return;
    store.setState({ indexProgress: undefined });
    await runSearch();
  }

  const cache = createLibraryCache(workspaceId, (update) => {
    if (signal.aborted) return;
    store.setState(update);
    if (!update.library || update.error) return;
    reportRejection(runSearch());
    if (update.library.isSearching) return;
    clearTimeout(indexTimer);
    indexTimer = setTimeout(() => reportRejection(updateIndex()), INDEX_DELAY_MS);
  });

  return { cache, runSearch };
});

/** Moves the selection with its entry. If an entry inside a skill is removed, that skill is selected. */
function applyMutation(workspaceId: number, event: SkillMutationEvent): void {
  const store = getStore(workspaceId);
  const { selectedId, library, activeRowKey } = store.getState();
  if (selectedId === undefined) return;
  const skill = findContainingSkill(selectedId, library?.skills ?? []);
  // A whole-directory skill can contain the ids of other top-level skills.
  if (event.isTopLevel && skill && skill.id.length > event.from.id.length) return;
  const skillId = skill && mapMutatedId(event, skill.id);
  // A nested skill's id is that of its directory, but it exists only with its `SKILL.md`.
  const isSkillFileRemoved = event.kind === 'removed' && event.from.id === `${selectedId}/SKILL.md`;
  const mappedId = isSkillFileRemoved ? undefined : mapMutatedId(event, selectedId);
  store.setState({ selectedId: mappedId ?? (event.isTopLevel ? undefined : skillId) });
  if (skill && skillId && activeRowKey === getSkillKey(skill))
    store.setState({ activeRowKey: getSkillKey({ id: skillId }) });
}

export function subscribeToLibrary(): void {
  onWorkspaceChange((workspace) => {
    if (workspace) void getLoader(workspace.id).cache.refresh();
  });
  onNotice('library.changed', ({ workspaceId }) => {
    // An inactive workspace is refreshed when it is activated.
    if (workspaceId !== getActiveWorkspaceId()) return;
    getStore(workspaceId).setState({ changeToken: {} });
    void getLoader(workspaceId).cache.refresh();
  });
  onWorkspaceMutation(applyMutation);
  onNotice('search.progress', ({ workspaceId, ...indexProgress }) =>
    getStore(workspaceId).setState({ indexProgress }),
  );
}
