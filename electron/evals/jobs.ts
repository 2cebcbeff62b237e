import { randomUUID } from 'node:crypto';
import type { ApprovalAnswer } from '../../shared/domain/approvals.ts';
import { AppError } from '../../shared/domain/errors.ts';
import type { Job } from '../../shared/domain/evals.ts';
import type { Notify } from '../../shared/ipc/contract.ts';
import { createRefusalError, type ApprovalHandler } from '../agent/approvals/approval-handler.ts';

/** Puts the requests of tests to the person, one at a time for each job. No stored rule applies. */
export function createJobApprovals() {
  const open = new Map<string, (refusal?: AppError) => void>();

  function createApprovalHandler({ update }: JobControl): ApprovalHandler {
    const ask: ApprovalHandler = async (action, { signal }) => {
      if (signal.aborted) throw new AppError('approval-stopped');
      // A model's own ids repeat from run to run.
      const callId = randomUUID();
      const { promise, resolve, reject } = Promise.withResolvers<void>();
      const stop = () => reject(new AppError('approval-stopped'));
      signal.addEventListener('abort', stop);
      open.set(callId, (refusal) => (refusal ? reject(refusal) : resolve()));
      update({ approval: { callId, action } });
      await promise.finally(() => {
        signal.removeEventListener('abort', stop);
        open.delete(callId);
        update({ approval: undefined });
      });
    };
    let last = Promise.resolve();
    return (action, call) => (last = last.catch(() => {}).then(() => ask(action, call)));
  }

  return {
    createApprovalHandler,
    answerApproval(callId: string, answer: ApprovalAnswer): void {
      const settle = open.get(callId);
      if (!settle) throw new AppError('approval-closed');
      settle(answer.verdict === 'no' ? createRefusalError(answer.reason) : undefined);
    },
  };
}

export interface JobControl {
  /** Aborts on Cancel and at quit. The work then stores and returns what it has finished. */
  signal: AbortSignal;
  update: (changes: Partial<Pick<Job, 'done' | 'total' | 'approval'>>) => void;
}

export type Jobs = ReturnType<typeof createJobs>;

/** The tests that are under way: one job a skill, which is known by its real folder. */
export function createJobs(notify: Notify) {
  const running = new Map<string, { job: Job; stopper: AbortController; ended: Promise<unknown> }>();
  const list = (): Job[] => [...running.values()].map(({ job }) => ({ ...job }));
  const changed = (): void => notify('evals.jobs', list());

  async function stop(matches: (job: Job) => boolean): Promise<void> {
    const chosen = [...running.values()].filter(({ job }) => matches(job));
    for (const { stopper } of chosen) stopper.abort();
    await Promise.allSettled(chosen.map(({ ended }) => ended));
  }

  return {
    list,

    /** Settles as the work does. */
    async run<Result>(
      folder: string,
      about: Pick<Job, 'workspaceId' | 'id' | 'kind' | 'total'>,
      work: (control: JobControl) => Promise<Result>,
    ): Promise<Result> {
      if (running.has(folder)) throw new AppError('eval-busy');
      const job: Job = { ...about, done: 0 };
      const stopper = new AbortController();
      const update: JobControl['update'] = (changes) => {
        Object.assign(job, changes);
        changed();
      };
      const ended = Promise.resolve().then(() => work({ signal: stopper.signal, update }));
      running.set(folder, { job, stopper, ended });
      changed();
      try {
        return await ended;
      } finally {
        running.delete(folder);
        changed();
      }
    },

    /** Resolves once the finished results are stored. */
    cancel: (workspaceId: number, id: string): Promise<void> =>
      stop((job) => job.workspaceId === workspaceId && job.id === id),
    /** Await it before closing the store. */
    close: (): Promise<void> => stop(() => true),
  };
}
