import type { evalRequests, triggerRequests } from '../../shared/ipc/evals.ts';
import { readCases } from '../evals/cases.ts';
import { openComparison } from '../evals/comparison.ts';
import { parseDescription } from '../evals/description.ts';
import type { Jobs } from '../evals/jobs.ts';
import { addQuery, changeQuery, readQueries } from '../evals/queries.ts';
import { planSuggestion, suggestDescription } from '../evals/suggest.ts';
import { rankQueries } from '../evals/test-library.ts';
import { openTriggerResult } from '../evals/triggers.ts';
import type { ProviderSettings } from '../services/provider-settings.ts';
import { planTests, runTests } from '../services/test-runs.ts';
import type { Workbench } from '../services/workbench.ts';
import type { Handlers } from './ipc.ts';
import type { ChangeLibrary } from './library-handlers.ts';

export function createEvalHandlers(
  { store, getSession, getAuthoring }: Workbench,
  providers: ProviderSettings,
  jobs: Jobs,
): Pick<Handlers, keyof typeof evalRequests> {
  const getSkillDirectory = (workspaceId: number, id: string) =>
    getAuthoring(workspaceId).locateId(id).directory;

  return {
    'evals.jobs': jobs.list,
    'evals.cancel': ({ workspaceId, id }) => jobs.cancel(workspaceId, id),
    'evals.answer': ({ callId, answer }) => jobs.answerApproval(callId, answer),
    'evals.scores': ({ workspaceId, id }) => store.evalResults.listScores(getSkillDirectory(workspaceId, id)),

    'comparison.cases': ({ workspaceId, id }) => readCases(getSkillDirectory(workspaceId, id)),
    'comparison.result': ({ workspaceId, id, runId }) => openComparison(getAuthoring(workspaceId), id, runId),
    'comparison.run': async ({ workspaceId, id }) => {
      const session = getSession(workspaceId);
      await runTests(jobs, session, planTests(session, id, 'comparison'), {
        model: providers.resolveModel(),
      });
    },
  };
}

export function createTriggerHandlers(
  {
    workbench: { getSession, getAuthoring },
    providers,
    jobs,
  }: { workbench: Workbench; providers: ProviderSettings; jobs: Jobs },
  changeLibrary: ChangeLibrary,
): Pick<Handlers, keyof typeof triggerRequests> {
  return {
    'triggers.list': ({ workspaceId, id }) => readQueries(getAuthoring(workspaceId), id),
    'triggers.add': ({ workspaceId, id, ...query }) =>
      changeLibrary(workspaceId, (authoring) => addQuery(authoring, id, query)),
    'triggers.change': ({ workspaceId, id, ...edit }) =>
      changeLibrary(workspaceId, (authoring) => changeQuery(authoring, id, edit)),
    'triggers.parseDescription': ({ text }) => parseDescription(text),

    'triggers.rank'({ workspaceId, id, description }) {
      const authoring = getAuthoring(workspaceId);
      return rankQueries(authoring.skills, id, readQueries(authoring, id).queries, description);
    },

    'triggers.result': ({ workspaceId, id, runId }) =>
      openTriggerResult(getAuthoring(workspaceId), id, runId),
    'triggers.suggestionSize': async ({ workspaceId, id }) =>
      (await planSuggestion(getAuthoring(workspaceId), id))?.queryCount,

    async 'triggers.run'({ workspaceId, id, runs }) {
      const session = getSession(workspaceId);
      await runTests(jobs, session, planTests(session, id, 'trigger'), {
        model: providers.resolveModel(),
        runs,
      });
    },

    'triggers.suggest'({ workspaceId, id, runs }) {
      const [session, model] = [getSession(workspaceId), providers.resolveModel()];
      return jobs.run(session, { id, kind: 'suggestion', total: 1 }, ({ signal, update }) =>
        suggestDescription(session.authoring, id, { signal, update, model, runs }),
      );
    },
  };
}
