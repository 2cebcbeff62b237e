import type { SkillMutationEvent } from '../../shared/domain/skill-mutation.ts';

type Listener<Result> = (event: SkillMutationEvent) => Result;

export type MutationEvents = ReturnType<typeof createMutationEvents>;

/** Creates the subscriptions to the mutations that this process applies. Each returns its unsubscribe function. */
export function createMutationEvents() {
  const willMutateListeners = new Set<Listener<void | Promise<void>>>();
  const didMutateListeners = new Set<Listener<void>>();

  function addListener<Result>(listeners: Set<Listener<Result>>, listener: Listener<Result>): () => void {
    listeners.add(listener);
    return () => void listeners.delete(listener);
  }

  return {
    /**
     * `listener` is awaited after validation and before anything changes, so that a job can stop while its
     * directory still exists. The mutation may still fail. A rejection cancels it.
     */
    onWillMutate: (listener: Listener<void | Promise<void>>) => addListener(willMutateListeners, listener),
    /** `listener` is called after the mutation is committed, and before its caller resumes. */
    onSkillMutation: (listener: Listener<void>) => addListener(didMutateListeners, listener),

    async emitWillMutate(event: SkillMutationEvent): Promise<void> {
      await Promise.all([...willMutateListeners].map(async (listener) => listener(event)));
    },
    emitDidMutate(event: SkillMutationEvent): void {
      for (const listener of didMutateListeners) listener(event);
    },
  };
}
