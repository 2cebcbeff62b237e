import { isDeepStrictEqual } from 'node:util';
import type { Attachment, ChatEvent, RunOutcome, ToolCall } from '../../shared/domain/chat.ts';
import { AppError, serializeError } from '../../shared/domain/errors.ts';
import type { MessageCode } from '../../shared/i18n/messages.ts';
import type { PromptSection } from '../skills/prompt-section.ts';
import type { WorkspaceScan } from '../skills/workspace-scan.ts';
import type { Agent } from './agent.ts';
import { getMaxCallCount, getReplyTokenBudget, rejectExcessCalls, runToolCalls } from './tool-calls.ts';
import {
  compactContext,
  estimatePromptTokens,
  estimateRetainedTokens,
  exceedsContext,
  needsCompaction,
} from './compaction.ts';
import {
  buildModelContext,
  estimateAttachmentTokens,
  estimateEventTokens,
  getAttachments,
  getCurrentTurn,
  groupIntoTurns,
} from './context.ts';
import { buildInstructions } from './prompt.ts';
import { toModelMessages } from './messages.ts';
import { getListedSkillIds, recordSkillMatches } from './skill-matches.ts';
import { streamReply } from './reply.ts';
import { routeMessage, selectTools } from './small-model.ts';
import { loadResultImages } from './tool-support/image-snapshots.ts';
import { skillSearchTool } from './tools/skill-search.ts';

/** An overflow is attributed to a message's attachments if they are at least this fraction of the request. */
const MIN_ATTACHMENT_SHARE = 1 / 3;
/** Attachments are sent inline only while the part of a request that can't be compacted is below this fraction. */
const MAX_RETAINED_SHARE = 0.8;
/** An attachment below this fraction of the context is always tried inline. */
const MIN_OMITTED_SHARE = 0.02;

type RunEnd = Extract<ChatEvent, { type: 'run-end' }>;

interface RequestContext {
  instructions: string;
  budget: number;
  matchableSkills: PromptSection['matchableSkills'];
  listedIds: string[];
}

interface ReplyCalls {
  calls: ToolCall[];
  /** The calls beyond the turn's budget or the reply's tokenBudget. Only the first is emitted, and none is run. */
  excessCalls: ToolCall[];
  /** The tokens that the results of `calls` may use. */
  resultAllowance: number;
}

/**
 * Runs `agent` until it emits `run-end`, and never rejects. `prepareRun` emits the events that accompany the
 * request. If it returns a fresh scan, the first step uses that instead of scanning again.
 */
export async function runAgentLoop(
  agent: Agent,
  prepareRun: () => Promise<WorkspaceScan | void>,
): Promise<RunEnd> {
  let runEnd: RunEnd;
  try {
    const scan = (await prepareRun()) ?? undefined;
    runEnd = { type: 'run-end', outcome: await runSteps(agent, scan) };
  } catch (error) {
    runEnd = agent.signal.aborted
      ? { type: 'run-end', outcome: 'stopped' }
      : { type: 'run-end', outcome: 'failed', error: serializeError(error) };
  }
  if (!agent.isSubAgent) await agent.commandTracker?.close().catch(console.error);
  agent.emit(runEnd);
  return runEnd;
}

async function runSteps(agent: Agent, scan?: WorkspaceScan): Promise<RunOutcome> {
  let hasCompactionFailed = false;
  for (let step = 0; agent.budget.tryConsumeStep(); step++) {
    const requestContext = await prepareRequest(agent, step === 0 ? scan : undefined);
    const { instructions } = requestContext;
    if (step === 0) fitAttachmentsToContext(agent, instructions);
    // A failed compaction leaves the context unchanged. It is tried again only once the request no longer fits.
    if (
      needsCompaction(agent, instructions) &&
      (!hasCompactionFailed || exceedsContext(agent, instructions))
    ) {
      await compactContext(agent).catch((error: unknown) => {
        if (exceedsContext(agent, instructions)) throw error;
        hasCompactionFailed = true;
      });
    }
    const { calls, excessCalls, resultAllowance } = await requestWithFittingAttachments(
      agent,
      requestContext,
    );
    if (calls.length + excessCalls.length === 0) return 'done';
    await runToolCalls(agent, calls, resultAllowance);
    if (excessCalls[0]) await rejectExcessCalls(agent, excessCalls[0], excessCalls.length);
    agent.signal.throwIfAborted();
  }
  return 'step-limit';
}

/** Returns the latest message's largest inline attachments, or none if its attachments are a small part of the request. */
function findLargeAttachments(agent: Agent, instructions: string): Attachment[] {
  const events = agent.getEvents();
  const attachments = getCurrentTurn(events)
    .flatMap(getAttachments)
    .filter(({ kind }) => kind !== 'file');
  if (attachments.length === 0) return [];
  const totalSize = attachments.reduce((sum, file) => sum + estimateAttachmentTokens(file), 0);
  const requestSize =
    estimatePromptTokens(agent, instructions) + estimateEventTokens(buildModelContext(events).turns.flat());
  if (totalSize < requestSize * MIN_ATTACHMENT_SHARE) return [];
  // Files below half the mean size are excluded, since removing them frees few tokens.
  return attachments.filter((file) => estimateAttachmentTokens(file) >= totalSize / attachments.length / 2);
}

/** Stops sending the content of those `attachments` that have a path. Returns whether there is any. */
function omitAttachments(agent: Agent, attachments: Attachment[]): boolean {
  const paths = attachments.flatMap(({ file }) => file?.path ?? []);
  if (paths.length > 0) agent.emit({ type: 'attachments-omitted', paths });
  return paths.length > 0;
}

/** If the context size is known, omits the latest message's largest attachments until the rest fit. */
function fitAttachmentsToContext(agent: Agent, instructions: string): void {
  const { contextWindow, windowSource } = agent.limits;
  if (windowSource === 'assumed') return;
  const attachments = getCurrentTurn(agent.getEvents())
    .flatMap(getAttachments)
    .filter(({ kind }) => kind !== 'file');
  for (const attachment of attachments.sort(
    (a, b) => estimateAttachmentTokens(b) - estimateAttachmentTokens(a),
  )) {
    const isSmall = estimateAttachmentTokens(attachment) < contextWindow * MIN_OMITTED_SHARE;
    if (isSmall || estimateRetainedTokens(agent, instructions) <= contextWindow * MAX_RETAINED_SHARE) return;
    omitAttachments(agent, [attachment]);
  }
}

/** Retries with paths instead of content while the server rejects the request because of its attachments' size. */
async function requestWithFittingAttachments(
  agent: Agent,
  requestContext: RequestContext,
): Promise<ReplyCalls> {
  try {
    return await requestWithRecovery(agent, requestContext);
  } catch (error) {
    const { code, params } = serializeError(error);
    if (code !== 'context-overflow' && code !== 'request-exceeds-rate-limit') throw error;
    agent.signal.throwIfAborted();
    const attachments = findLargeAttachments(agent, requestContext.instructions);
    if (attachments.length === 0) throw error;
    // An attachment stored by version 0.1.0 has no path.
    if (!omitAttachments(agent, attachments))
      throw new AppError('attachments-overflow', {
        ...params,
        names: attachments.map(({ name }) => name).join(', '),
      });
    emitRetry(agent, 'retry-without-attachments');
    return requestWithFittingAttachments(agent, await prepareRequest(agent));
  }
}

/** Rebuilds the system prompt, the skill matches and the tool list from the current state of the disk. */
async function prepareRequest(agent: Agent, scan?: WorkspaceScan): Promise<RequestContext> {
  const { contextWindow, windowSource } = agent.limits;
  const section = await agent.skills.getPromptSection(
    windowSource === 'assumed' ? undefined : contextWindow,
    scan,
  );
  const { text, budget, matchableSkills, overflow } = section;
  const instructions = buildInstructions(agent, text);
  if (agent.tier !== 'capable') {
    await routeMessage(agent, section);
    agent.tools = selectTools(agent);
    // The shortlist is in the tool's description, so no match is sent with a message.
    return { instructions, budget, matchableSkills: new Map(), listedIds: [] };
  }
  await recordSkillMatches(agent, section);
  const tools = agent.tools.filter((tool) => tool !== skillSearchTool);
  agent.tools = overflow ? [...tools, skillSearchTool] : tools;
  const listedIds = overflow
    ? [...overflow.describedIds, ...overflow.undescribedIds]
    : section.usableSkills.map(({ id }) => id);
  return { instructions, budget, matchableSkills, listedIds };
}

/**
 * Retries at most once after a context overflow, by shrinking the request, and once without images if they
 * are rejected.
 */
async function requestWithRecovery(agent: Agent, initialContext: RequestContext): Promise<ReplyCalls> {
  const { limits } = agent;
  let requestContext = initialContext;
  let hasShrunk = false;
  for (;;) {
    try {
      return await requestCompletion(agent, requestContext);
    } catch (error) {
      const { code, params } = serializeError(error);
      if (
        code === 'images-refused' &&
        limits.acceptsImages &&
        buildModelContext(agent.getEvents()).hasImages
      ) {
        limits.acceptsImages = false;
        emitRetry(agent, 'retry-without-images');
      } else if (code === 'context-overflow' && !hasShrunk) {
        const limit = Number(params?.limit ?? Infinity);
        if (limit <= limits.contextWindow) [limits.contextWindow, limits.windowSource] = [limit, 'overflow'];
        requestContext = await prepareRequest(agent);
        hasShrunk =
          (await compactContext(agent)) ||
          (requestContext.budget < initialContext.budget &&
            requestContext.instructions !== initialContext.instructions);
        if (!hasShrunk) throw error;
        emitRetry(agent, 'retry-after-overflow');
      } else throw error;
    }
  }
}

function emitRetry({ emit }: Agent, code: MessageCode): void {
  emit({ type: 'activity', activity: { kind: 'retrying', retryAt: Date.now(), error: { code } } });
}

/** Requests one reply, emits its events, and resolves to its tool calls. */
async function requestCompletion(
  agent: Agent,
  { instructions, matchableSkills, listedIds }: RequestContext,
): Promise<ReplyCalls> {
  const { model, tools, limits, signal, tier } = agent;
  signal.throwIfAborted();
  const context = buildModelContext(agent.getEvents());
  const sendsImages = context.hasImages && limits.acceptsImages;
  const messages = toModelMessages(context, {
    ...model,
    resultImages: sendsImages ? await loadResultImages(agent, context.turns.flat()) : undefined,
    acceptsImages: limits.acceptsImages,
    matchableSkills,
    tier,
  });
  const tokenBudget = getReplyTokenBudget(agent, estimateRetainedTokens(agent, instructions));
  const maxCallCount = getMaxCallCount(tokenBudget);
  const calls: ToolCall[] = [];
  const excessCalls: ToolCall[] = [];
  for await (const event of streamReply({ model, instructions, messages, tools, signal })) {
    if (event.type === 'step-end') {
      event.contextWindow = limits.contextWindow;
      event.windowSource = limits.windowSource;
      if (!agent.isSubAgent && !isDeepStrictEqual(listedIds, getListedSkillIds(agent.getEvents())))
        event.listed = listedIds;
    }
    if (event.type === 'tool-call') {
      const isWithinLimits = calls.length < maxCallCount && agent.budget.tryConsumeToolCall();
      (isWithinLimits ? calls : excessCalls).push(event);
      // Each emitted call is sent back with a result, which for hundreds would overflow the context.
      if (excessCalls.length > 1) continue;
      event.callId = agent.ensureUniqueCallId(event.callId);
    }
    agent.emit(event);
  }
  const reply = groupIntoTurns(getCurrentTurn(agent.getEvents())).at(-1) ?? [];
  return { calls, excessCalls, resultAllowance: tokenBudget - estimateEventTokens(reply) };
}
