import { randomUUID } from 'node:crypto';
import { Readable } from 'node:stream';
import type { Attachment, ChatEvent, StoredEvent } from '../../shared/domain/chat.ts';
import { LOCAL_PROVIDER_ID } from '../../shared/domain/local-models.ts';
import { isAborted } from '../../shared/domain/tool-results.ts';
import type { WorkspaceScan } from '../skills/workspace-scan.ts';
import type { Agent, RunContext } from './agent.ts';
import { getCurrentTurn, isModelOutput } from './context.ts';
import { TurnBudget } from './turn-budget.ts';
import { loadCalledSkills, readMentions } from './user-calls.ts';
import { recordFinishedCalls, type FinishedCall } from './tool-calls.ts';
import { appendEvent, getAgentEvents } from './event-log.ts';
import { getModelTier, parseParameterCount } from '../../shared/domain/models.ts';
import { resolveContextWindow } from '../providers/context-window.ts';
import { guardAgainstRunaway } from '../providers/runaway-guard.ts';
import { runAgentLoop } from './loop.ts';
import { createSubAgentRunner } from './sub-agents.ts';
import { capableModelTools } from './tools/registry.ts';
import { createTaskTool } from './tools/task.ts';

export interface TurnOptions extends RunContext {
  /** The chat's events before the run. */
  history: StoredEvent[];
}

export interface TurnRequest {
  message: string;
  attachments?: Attachment[];
  /** Finished calls that are attached to `message`, like those of skills invoked with `/`. */
  initialCalls?: FinishedCall[];
}

/**
 * Runs the agent on `options.message`. The first event is that message, and the last is the only `run-end`
 * without an `agent`. It never throws, and aborts every request and tool when it ends.
 */
export function startTurn(options: TurnOptions & TurnRequest): AsyncGenerator<ChatEvent, void> {
  const { message, attachments, initialCalls, ...turnOptions } = options;
  const userEvent: ChatEvent = { type: 'user', text: message, ...(attachments?.length && { attachments }) };
  return runTurn(turnOptions, userEvent, (leadAgent) =>
    runUserCalls(leadAgent, { message, attachments, initialCalls }),
  );
}

/**
 * Continues the last turn of `options.history` with its next request, and repeats no finished tool call. The
 * first event is `resume`; later events are as in `startTurn`. Check `findResumableTurn` first.
 */
export function resumeTurn(options: TurnOptions): AsyncGenerator<ChatEvent, void> {
  return runTurn(options, { type: 'resume' }, async (leadAgent) => {
    const [request, ...events] = getCurrentTurn(leadAgent.getEvents());
    if (request?.type !== 'user' || events.some(isModelOutput)) return undefined;
    // The message's `/` and `@` calls are read-only, so they are repeated if the previous run interrupted them.
    const results = events.filter((event) => event.type === 'tool-result');
    const areCallsFinished = results.length > 0 && !results.some(({ status }) => isAborted(status));
    return areCallsFinished
      ? undefined
      : runUserCalls(leadAgent, { message: request.text, attachments: request.attachments });
  });
}

/** Runs the calls that `message` makes with `/` and `@`. Resolves to its scan, if that is still fresh. */
async function runUserCalls(leadAgent: Agent, { message, attachments, initialCalls = [] }: TurnRequest) {
  const scan = await leadAgent.skills.scanEnabledRoots();
  await recordFinishedCalls(leadAgent, [
    ...initialCalls,
    ...(await loadCalledSkills(message, leadAgent.skills, scan)),
  ]);
  // Reading a file may wait for an approval, which makes the scan stale.
  return (await readMentions(leadAgent, message, attachments)) ? undefined : scan;
}

async function* runTurn(
  options: TurnOptions,
  firstEvent: ChatEvent,
  prepareRun: (leadAgent: Agent) => Promise<WorkspaceScan | void>,
): AsyncGenerator<ChatEvent, void> {
  const { history, ...runContext } = options;
  const endController = new AbortController();
  const log = [...history];
  const output = new Readable({ objectMode: true, read: () => {} });

  function recordEvent(event: ChatEvent): void {
    if (endController.signal.aborted) return;
    appendEvent(log, event);
    output.push(event);
  }

  const limits = { ...resolveContextWindow(options.model, history), acceptsImages: true };
  const budget = new TurnBudget();
  /** Replaced once the model is loaded, and its size is known. */
  let modelState: Pick<Agent, 'model' | 'tier'> = { model: options.model, tier: 'capable' };
  // All agents share this signal, which is also the key of the run's file change queues.
  const signal = AbortSignal.any([options.signal, endController.signal]);
  const createAgent = (taskCallId?: string): Agent => ({
    ...runContext,
    signal,
    ...modelState,
    isSubAgent: taskCallId !== undefined,
    tools:
      taskCallId === undefined
        ? [...capableModelTools, createTaskTool(createSubAgentRunner(createAgent))]
        : capableModelTools,
    limits,
    budget,
    getEvents: () => getAgentEvents(log, taskCallId),
    getLeadEvents: () => getAgentEvents(log, undefined),
    emit: (event) => recordEvent(taskCallId === undefined ? event : { ...event, agent: taskCallId }),
    ensureUniqueCallId: (id) =>
      !id || log.some((event) => 'callId' in event && event.callId === id) ? randomUUID() : id,
  });

  const leadAgent = createAgent();
  leadAgent.emit(firstEvent);
  const completion = runAgentLoop(leadAgent, async () => {
    const { model } = options;
    const { contextWindow, parameterCount = parseParameterCount(model.id) } =
      (await model.load?.(signal)) ?? {};
    if (contextWindow) [limits.contextWindow, limits.windowSource] = [contextWindow, 'stated'];
    const tier = getModelTier(parameterCount);
    const needsGuard = tier !== 'capable' || model.provider === LOCAL_PROVIDER_ID;
    modelState = { model: needsGuard ? guardAgainstRunaway(model, tier) : model, tier };
    Object.assign(leadAgent, modelState);
    return prepareRun(leadAgent);
  }).finally(() => {
    endController.abort();
    output.push(null);
  });

  try {
    yield* output as AsyncIterable<ChatEvent>;
  } finally {
    endController.abort();
    await completion;
  }
}
