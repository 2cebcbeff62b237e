import type { Job } from '../../shared/domain/evals.ts';
import { mapMutatedId, type SkillMutationEvent } from '../../shared/domain/skill-mutation.ts';
import { DEFAULT_RUNS, type Query, type Suggestion } from '../../shared/domain/triggers.ts';
import type { SavedFile } from '../../shared/ipc/editor.ts';
import { onNotice, sendRequest } from '../ipc/client.ts';
import { reportRejection, showErrorToast } from '../ui/toasts.ts';
import { showSkillTab } from './editor.ts';
import type { SkillRef } from './history.ts';
import { openSkill } from './library.ts';
import { createGlobalStore } from './stores.ts';
import { createWorkspaceStore, onWorkspaceMutation } from './workspace-scope.ts';

const useJobs = createGlobalStore<{ jobs: Job[] }>(() => ({ jobs: [] }));

export function subscribeToEvals(): void {
  onWorkspaceMutation(applyMutation);
  onNotice('evals.jobs', (jobs) => useJobs.setState({ jobs }));
  reportRejection(sendRequest('evals.jobs').then((jobs) => useJobs.setState({ jobs })));
}

const findJob = (jobs: Job[], { workspaceId, id }: SkillRef) =>
  jobs.find((job) => job.workspaceId === workspaceId && job.id === id);

/** Returns the running job of any kind for the skill `id`. A job continues while the Tests tab is closed. */
export function useJob(workspaceId: number, id: string): Job | undefined {
  return useJobs(({ jobs }) => findJob(jobs, { workspaceId, id }));
}

/**
 * Calls `runJob`, which settles when the job of `skill` ends. Resolves as soon as that job is listed, so that it
 * can be cancelled. An earlier failure rejects, and a later one is shown as a toast.
 */
export async function startJob(skill: SkillRef, runJob: () => Promise<unknown>): Promise<void> {
  const completion = runJob();
  let unsubscribe: (() => void) | undefined;
  await new Promise<unknown>((resolve, reject) => {
    unsubscribe = useJobs.subscribe(({ jobs }) => findJob(jobs, skill) && resolve(undefined));
    completion.then(resolve, reject);
  }).finally(unsubscribe);
  reportRejection(completion);
}

export function openTestsTab(id: string): void {
  showSkillTab('tests');
  openSkill(id);
}

/** The unsubmitted input of a form in a skill's table of trigger tests. */
interface QueryInput extends Query {
  skillId: string;
  /** The row that the form edits. Undefined for the form that adds a test. */
  rowKey?: string;
}

interface TriggerState {
  queryInputs: QueryInput[];
  runCount: number;
  /** The suggested descriptions that the user has neither accepted nor discarded. */
  suggestions: { skillId: string; suggestion: Suggestion }[];
}

const { useActiveStore: useTriggers, getStore } = createWorkspaceStore<TriggerState>(() => ({
  runCount: DEFAULT_RUNS,
  queryInputs: [],
  suggestions: [],
}));

export const useRunCount = (): number => useTriggers((state) => state.runCount);

export const setRunCount = (runCount: number): void => getStore().setState({ runCount });

const isInForm = (input: QueryInput, id: string, rowKey?: string) =>
  input.skillId === id && input.rowKey === rowKey;

export const getQueryInput = ({ workspaceId, id }: SkillRef, rowKey?: string): QueryInput | undefined =>
  getStore(workspaceId)
    .getState()
    .queryInputs.find((input) => isInForm(input, id, rowKey));

export const useQueryInput = (skill: SkillRef, rowKey?: string): QueryInput | undefined =>
  useTriggers(() => getQueryInput(skill, rowKey));

const isRowInput = (input: QueryInput, id: string) => input.skillId === id && input.rowKey !== undefined;

export const useEditedRowKey = (id: string): string | undefined =>
  useTriggers(({ queryInputs }) => queryInputs.find((input) => isRowInput(input, id))?.rowKey);

export function setQueryInput(
  { workspaceId, id }: SkillRef,
  { query, shouldTrigger }: Query,
  rowKey?: string,
): void {
  getStore(workspaceId).setState(({ queryInputs }) => ({
    queryInputs: [
      ...queryInputs.filter((input) => !isInForm(input, id, rowKey)),
      { skillId: id, rowKey, query, shouldTrigger },
    ],
  }));
}

export function closeRowEditor({ workspaceId, id }: SkillRef): void {
  getStore(workspaceId).setState(({ queryInputs }) => ({
    queryInputs: queryInputs.filter((input) => !isRowInput(input, id)),
  }));
}

export const useSuggestion = (id: string): Suggestion | undefined =>
  useTriggers(({ suggestions }) => suggestions.find(({ skillId }) => skillId === id)?.suggestion);

export function dismissSuggestion({ workspaceId, id }: SkillRef): void {
  getStore(workspaceId).setState(({ suggestions }) => ({
    suggestions: suggestions.filter(({ skillId }) => skillId !== id),
  }));
}

/** The result is stored under the id that the skill has when the job ends. */
export async function requestSuggestion({ workspaceId, id }: SkillRef): Promise<void> {
  const store = getStore(workspaceId);
  let skillId: string | undefined = id;
  const unsubscribe = onWorkspaceMutation((mutatedWorkspaceId, event) => {
    if (mutatedWorkspaceId === workspaceId) skillId &&= mapMutatedId(event, skillId);
  });
  const input = { workspaceId, id, runs: store.getState().runCount };
  const suggestion = await sendRequest('triggers.suggest', input).finally(unsubscribe);
  if (!skillId || !suggestion) return;
  dismissSuggestion({ workspaceId, id: skillId });
  store.setState({ suggestions: [...store.getState().suggestions, { skillId, suggestion }] });
}

function applyMutation(workspaceId: number, event: SkillMutationEvent): void {
  const mapSkillIds = <Entry extends { skillId: string }>(entries: Entry[]): Entry[] =>
    entries.flatMap((entry) => {
      const skillId = mapMutatedId(event, entry.skillId);
      return skillId ? [{ ...entry, skillId }] : [];
    });
  getStore(workspaceId).setState(({ queryInputs, suggestions }) => ({
    queryInputs: mapSkillIds(queryInputs),
    suggestions: mapSkillIds(suggestions),
  }));
}

/** Waits for `pendingSave`, and shows an error toast if no version was recorded. */
export async function waitForSave(pendingSave: Promise<SavedFile>): Promise<void> {
  const { versionWarning: versioningError } = await pendingSave;
  if (versioningError) showErrorToast(versioningError);
}
