import { join } from 'node:path';
import type { ChatEvent } from '../../shared/domain/chat.ts';
import { AppError } from '../../shared/domain/errors.ts';
import type { Message } from '../../shared/i18n/messages.ts';
import { MAX_CALLS_PER_RUN, type TriggerAttempt, type NamedSkill } from '../../shared/domain/triggers.ts';
import { startRun } from '../agent/start-run.ts';
import type { Model } from '../providers/model.ts';
import { skillSearchTool } from '../agent/tools/skill-search.ts';
import { createUnattendedApprovalHandler } from '../agent/approvals/approval-handler.ts';
import type { Authoring } from '../library/authoring.ts';
import { tryRealPath } from '../platform/file-system.ts';
import type { DiscoveredSkill } from '../skills/directory-scan.ts';
import { estimateTokens } from '../platform/tokens.ts';
import type { TestLibrary } from './test-library.ts';
import { startRunTimeout } from './stop-conditions.ts';

/** A longer reply with no tool call counts as the final answer, and is aborted. Reasoning tokens don't count. */
const MAX_REPLY_TOKENS = 300;
const RUN_TIMEOUT_MS = 5 * 60_000;

export interface AttemptOptions {
  authoring: Authoring;
  library: TestLibrary;
  /** The skill under test. */
  skill: DiscoveredSkill;
  model: Model;
  rankerLoads?: boolean;
  timeoutMs?: number;
  signal: AbortSignal;
}

/**
 * Sends `query` as the first message of a chat, and records which skills the model loads. The model may search and
 * read first; no write or command is executed. Returns `undefined` if `signal` aborts the run.
 */
export async function runTriggerAttempt(
  options: AttemptOptions,
  query: string,
): Promise<TriggerAttempt | undefined> {
  const { authoring, library, skill, model, signal, rankerLoads, timeoutMs = RUN_TIMEOUT_MS } = options;
  const timeout = startRunTimeout(timeoutMs);
  const earlyStopController = new AbortController();
  const loadedSkills = new Map<string, NamedSkill>();
  let callCount = 0;
  let hasRequestedMutation = false;
  let lastToolName: string | undefined;
  let replyText = '';
  let isRankerDecision = false;
  let error: Message | undefined;

  const events = startRun(authoring, {
    model: {
      ...model,
      // Called before every request, so none is sent once the outcome is known.
      async getCallSettings() {
        if (loadedSkills.size > 0 || hasRequestedMutation || callCount === MAX_CALLS_PER_RUN)
          earlyStopController.abort();
        earlyStopController.signal.throwIfAborted();
        callCount++;
        [replyText, lastToolName] = ['', undefined];
        return model.getCallSettings();
      },
    },
    skills: library.createRunCatalog(tryRealPath(join(skill.directory, 'evals')), ({ id, metadata }) =>
      loadedSkills.set(id, { id, name: metadata.name }),
    ),
    request: { message: query },
    rankerLoads,
    approvalHandler: createUnattendedApprovalHandler([]),
    async refuseMutatingCall() {
      hasRequestedMutation = true;
      throw new AppError('approval-read-only');
    },
    signal: AbortSignal.any([signal, earlyStopController.signal, timeout.signal]),
  });

  for await (const event of events) {
    if (event.type === 'tool-call') lastToolName = event.tool;
    if (event.type === 'text' && !event.agent) replyText += event.text;
    if (!lastToolName && estimateTokens(replyText) > MAX_REPLY_TOKENS) earlyStopController.abort();
    if (event.type === 'run-end' && event.error) {
      error = event.error;
      break;
    }
    if (isDecidedByRanker(event)) isRankerDecision = true;
    // With an empty shortlist the model has no skill to load, so its reply can't change the result.
    if (isRankerDecision && event.type === 'matches') earlyStopController.abort();
  }
  timeout.stop();
  if (error) return { error };
  if (signal.aborted && !earlyStopController.signal.aborted) return undefined;
  if (timeout.signal.aborted && !earlyStopController.signal.aborted) return { error: timeout.error };
  const result = { took: [...loadedSkills.values()], hit: loadedSkills.has(skill.id) };
  if (isRankerDecision) return { ...result, by: 'ranker' };
  if (callCount === 0) return { error: { code: 'triggers-called-by-name' } };
  if (
    loadedSkills.size === 0 &&
    callCount === MAX_CALLS_PER_RUN &&
    earlyStopController.signal.aborted &&
    lastToolName === skillSearchTool.name
  )
    return { error: { code: 'triggers-undecided', params: { calls: callCount } } };
  return result;
}

/** Whether `event` shows that the ranker loaded a skill for a small model, or offered it none. */
function isDecidedByRanker(event: ChatEvent): boolean {
  if (event.type === 'tool-call') return event.by === 'ranker';
  return event.type === 'matches' && event.shortlist === true && event.skills.length === 0;
}
