import { randomUUID } from 'node:crypto';
import PQueue from 'p-queue';
import type { Json, ToolCall } from '../../shared/domain/chat.ts';
import { AppError } from '../../shared/domain/errors.ts';
import type { SkillResult } from '../../shared/domain/skills.ts';
import { getErrorStatus, getSkillDetails } from '../../shared/domain/tool-results.ts';
import { countTokens, estimateTokens, truncateToTokens } from '../platform/tokens.ts';
import { getLoadSource } from '../skills/lookup.ts';
import tooManyFilesNote from '../../resources/prompts/skills-too-many-files.md?raw';
import type { Agent } from './agent.ts';
import { parseSkillLoad, isInContext, type SkillLoad } from './context.ts';
import { stringifyOutput, runMasked, type ToolOutcome } from './tool-support/define-tool.ts';
import { estimateResultImageTokens } from './tool-support/image-snapshots.ts';
import { isMutatingTool } from './tools/registry.ts';

/**
 * Fractions of the context window. The results of one reply may use `usableFraction` minus the retained tokens,
 * clamped to `perReply`.
 */
const CONTEXT_SHARE = { perResult: 1 / 3, perReply: { min: 1 / 10, max: 1 / 2 }, usableFraction: 0.9 };
/** Bounds on the token limit of one result. `min` is reserved for each call, and fits an error message. */
const RESULT_TOKENS = { min: 200, max: 50_000 };
/** The estimated size of a call and of its ids, without its result. */
const CALL_TOKENS = 50;
/** A reply may make this many calls even if the context is nearly full. */
const MIN_CALLS_PER_REPLY = 4;

/** Returns the tokens that the next reply and its results may use, given `retainedTokens` that stay in the context. */
export function getReplyTokenBudget({ limits }: Agent, retainedTokens = 0): number {
  const { contextWindow, windowSource } = limits;
  const { perReply, usableFraction } = CONTEXT_SHARE;
  const freeShare = usableFraction - retainedTokens / contextWindow;
  // If the server accepts such a request, the assumed size is too low to limit anything.
  if (freeShare < 0 && windowSource === 'assumed') return contextWindow * perReply.max;
  return contextWindow * Math.min(Math.max(freeShare, perReply.min), perReply.max);
}

/** Returns how many calls can each get a result within `tokenBudget` tokens. */
export function getMaxCallCount(tokenBudget: number): number {
  return Math.max(Math.floor(tokenBudget / (RESULT_TOKENS.min + CALL_TOKENS)), MIN_CALLS_PER_REPLY);
}

export interface FinishedCall extends ToolOutcome {
  call: ToolCall;
}

/** Creates a call that is attached to a request, as opposed to one that the model makes. */
export function createUserCall(tool: string, input: Json): ToolCall {
  return { type: 'tool-call', callId: randomUUID(), tool, input, by: 'person' };
}

/**
 * Runs `calls` concurrently, and records each result when it is ready. A mutating call runs exclusively:
 * after all earlier calls, and before all later ones.
 */
export async function runToolCalls(agent: Agent, calls: ToolCall[], tokenBudget?: number): Promise<void> {
  const recordResult = createResultRecorder(agent, calls.length, tokenBudget);
  for (const batch of groupConcurrentCalls(calls))
    await Promise.all(batch.map(async (call) => recordResult(call, await runToolCall(agent, call))));
}

function groupConcurrentCalls(calls: ToolCall[]): ToolCall[][] {
  const batches: ToolCall[][] = [[]];
  for (const call of calls) {
    if (isMutatingTool(call.tool)) batches.push([call], []);
    else batches.at(-1)?.push(call);
  }
  return batches;
}

/** Emits the result of `call`, the first of a reply's `count` calls that exceed a limit and are not run. */
export async function rejectExcessCalls(agent: Agent, call: ToolCall, count: number): Promise<void> {
  const { message: output, reason } = new AppError('calls-over-limit', { laterCount: count - 1 });
  await createResultRecorder(agent, 1)(call, { status: getErrorStatus(reason), output, reason });
}

export async function recordFinishedCalls(agent: Agent, finishedCalls: FinishedCall[]): Promise<void> {
  const recordResult = createResultRecorder(agent, finishedCalls.length);
  for (const { call, ...outcome } of finishedCalls) {
    agent.emit(call);
    await recordResult(call, outcome);
  }
}

async function runToolCall(agent: Agent, { callId, tool: name, input }: ToolCall): Promise<ToolOutcome> {
  const { tools, workspace, skills, signal, getEvents, emit, approvalHandler, backUpFile } = agent;
  if (signal.aborted) return runMasked(async () => signal.throwIfAborted());
  const tool = tools.find((candidate) => candidate.name === name);
  if (!tool) {
    const names = tools.map((candidate) => candidate.name).join(', ');
    return { status: 'failed', output: `There is no tool named "${name}". The tools are: ${names}.` };
  }
  if (agent.refuseMutatingCall && isMutatingTool(name)) return runMasked(agent.refuseMutatingCall);
  return tool.call(input, {
    callId,
    workspace,
    chatDirectory: agent.chatDirectory,
    attachmentPaths: agent.attachmentPaths,
    skills,
    signal,
    getEvents,
    emit,
    backUpFile,
    getLeadEvents: agent.getLeadEvents,
    prefetchVersion: agent.prefetchVersion,
    waitUntilWritable: agent.waitUntilWritable,
    recordVersion: agent.recordVersion,
    commandTracker: agent.commandTracker,
    waitsForIndex: agent.waitsForIndex,
    requestApproval: (action) => approvalHandler(action, { callId, emit, signal }),
  });
}

/** Returns a function that emits the results of `callCount` calls, truncated so that together they fit `tokenBudget`. */
function createResultRecorder(
  agent: Agent,
  callCount: number,
  tokenBudget = getReplyTokenBudget(agent),
): (call: ToolCall, outcome: ToolOutcome) => Promise<void> {
  const { contextWindow } = agent.limits;
  let unreservedTokens = tokenBudget - callCount * RESULT_TOKENS.min;
  // Results are recorded sequentially, since each depends on the tokenBudget and the loads of those before it.
  const queue = new PQueue({ concurrency: 1 });

  async function recordResult(
    call: ToolCall,
    { output: fullOutput, status, details, reason }: ToolOutcome,
  ): Promise<void> {
    unreservedTokens += RESULT_TOKENS.min;
    const maxTokens = Math.max(
      Math.min(unreservedTokens, contextWindow * CONTEXT_SHARE.perResult, RESULT_TOKENS.max),
      RESULT_TOKENS.min,
    );
    const load = parseSkillLoad(call, fullOutput);
    const output = load ? buildSkillOutput(agent, load, maxTokens) : truncateOutput(fullOutput, maxTokens);
    const source =
      load && parseSkillLoad(call, output) && getLoadSource(agent.skills.getContext(), load.result.id);
    const text = stringifyOutput(output);
    const imageTokens = agent.limits.acceptsImages ? estimateResultImageTokens(details) : 0;
    unreservedTokens -= estimateTokens(text) + imageTokens;
    const tokens = (await countTokens(text)) + imageTokens;
    agent.emit({
      type: 'tool-result',
      callId: call.callId,
      output,
      status,
      tokens,
      ...(output !== fullOutput && { details: { kind: 'partial' } }),
      ...(details && { details }),
      ...(load && { details: getSkillDetails(load.result) }),
      ...(reason && output === fullOutput && { reason }),
      ...(source && { source }),
    });
  }

  return (call, outcome) => queue.add(() => recordResult(call, outcome));
}

/** Truncates `output` to `maxTokens`. The end is kept too, since it has the exit status or the paging hint. */
export function truncateOutput<Output extends Json>(output: Output, maxTokens: number): Output | string {
  const text = stringifyOutput(output);
  if (estimateTokens(text) <= maxTokens) return output;
  const head = truncateToTokens(text, maxTokens * 0.7);
  const tailLength = Math.floor(maxTokens * 0.2);
  const tail = text.slice(-tailLength).toWellFormed();
  const omittedCount = text.length - head.length - tail.length;
  return `${head}\n[${omittedCount} characters omitted to fit the context window. Request a smaller range to read them.]\n${tail}`;
}

function buildSkillOutput(agent: Agent, load: SkillLoad, maxTokens: number): Json {
  // A skill that the user invokes is not truncated, since the model may not be allowed to load further pages.
  const isUserInvoked = load.by === 'person' && !agent.isSubAgent;
  const result = isUserInvoked ? load.result : truncateSkillResult(load, maxTokens);
  if (!isInContext(agent.getEvents(), [load, { ...load, result }])) return { ...result };
  const { id, type } = result;
  const name = type === 'skill' ? result.name : undefined;
  return { id, type, name, alreadyLoaded: true, note: 'Unchanged since it was loaded above. Use that.' };
}

function truncateSkillResult({ result, offset }: SkillLoad, maxTokens: number): SkillResult {
  const estimateJsonTokens = (value: unknown) => estimateTokens(JSON.stringify(value));
  if (estimateJsonTokens(result) <= maxTokens) return result;
  const page = { ...result, content: '' };
  if (page.type === 'skill' && estimateJsonTokens(page.children) > maxTokens / 3) {
    page.children = page.children.slice(
      0,
      (page.children.length * maxTokens) / 3 / estimateJsonTokens(page.children),
    );
    page.note = `${page.note ?? ''} ${tooManyFilesNote}`.trim();
  }
  // 10% is reserved for JSON escapes.
  page.content = truncateToTokens(
    result.content,
    Math.max(maxTokens - estimateJsonTokens(page), RESULT_TOKENS.min) * 0.9,
  );
  if (page.content === result.content) return page;
  return { ...page, truncated: true, nextOffset: offset + page.content.length };
}
