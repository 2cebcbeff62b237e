import { serializeError } from '../../shared/domain/errors.ts';
import type { SkillFindings } from '../../shared/domain/skills.ts';
import type { Message } from '../../shared/i18n/messages.ts';
import type { Input } from '../../shared/ipc/contract.ts';
import { sendRequest } from '../ipc/client.ts';
import { createWorkspaceStore } from './workspace-scope.ts';

export const DIAGNOSTIC_FILTERS = ['all', 'errors', 'fixable'] as const;
export type DiagnosticFilter = (typeof DIAGNOSTIC_FILTERS)[number];

interface ProblemsState {
  query: string;
  filter: DiagnosticFilter;
  /** The result of the latest lint run. Both are undefined until it arrives. */
  reports?: SkillFindings[];
  error?: Message;
  /** Identifies the latest lint run, so that the result of an earlier one is discarded. */
  lintRunId: number;
  /**
   * By the id of the fixed file or problem. A fix invalidates the offsets of every finding in its file, so the
   * entry blocks further fixes until a later lint run has replaced them.
   */
  fixes: Record<string, 'pending' | 'applied'>;
}

const { useActiveStore, getStore } = createWorkspaceStore<ProblemsState>(() => ({
  query: '',
  filter: 'all',
  lintRunId: 0,
  fixes: {},
}));

export const useProblems = useActiveStore;

export function updateProblemFilter(changes: Partial<Pick<ProblemsState, 'query' | 'filter'>>): void {
  getStore().setState(changes);
}

const omitFixes = (fixes: ProblemsState['fixes'], ids: string[]) =>
  Object.fromEntries(Object.entries(fixes).filter(([id]) => !ids.includes(id)));

/** Keeps the previous `reports` until the reply arrives, so that the list does not flicker. */
export async function lintWorkspace(workspaceId: number): Promise<void> {
  const store = getStore(workspaceId);
  const { fixes, lintRunId: previousRunId } = store.getState();
  const lintRunId = previousRunId + 1;
  store.setState({ lintRunId });
  const result = await sendRequest('lint.workspace', { workspaceId }).then(
    (reports) => ({ reports, error: undefined }),
    (error: unknown) => ({ reports: undefined, error: serializeError(error) }),
  );
  if (store.getState().lintRunId !== lintRunId) return;
  const appliedIds = Object.keys(fixes).filter((id) => fixes[id] === 'applied');
  store.setState((state) => ({ ...result, fixes: omitFixes(state.fixes, appliedIds) }));
}

/** Called when the problems pane closes, because `reports` is updated only while it is shown. */
export function discardReports(workspaceId: number): void {
  getStore(workspaceId).setState(({ lintRunId }) => ({
    reports: undefined,
    error: undefined,
    lintRunId: lintRunId + 1,
  }));
}

/** Applies the lint `fix` to the file `id`. Without `fix`, repairs the load problem `id`. */
export async function applyFix(
  workspaceId: number,
  id: string,
  fix?: Input<'lint.fix'>['fix'],
): Promise<void> {
  const store = getStore(workspaceId);
  if (store.getState().fixes[id]) return;
  store.setState(({ fixes }) => ({ fixes: { ...fixes, [id]: 'pending' } }));
  try {
    await (fix
      ? sendRequest('lint.fix', { workspaceId, id, fix })
      : sendRequest('library.fixProblem', { workspaceId, id }));
    store.setState(({ fixes }) => ({ fixes: { ...fixes, [id]: 'applied' } }));
  } catch (error) {
    store.setState(({ fixes }) => ({ fixes: omitFixes(fixes, [id]) }));
    throw error;
  }
}
