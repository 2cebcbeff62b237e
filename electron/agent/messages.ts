import type { AssistantContent, FilePart, ModelMessage, TextPart, ToolResultPart } from 'ai';
import type { Attachment, Json, StoredEvent, ToolCall } from '../../shared/domain/chat.ts';
import type { ModelTier } from '../../shared/domain/models.ts';
import { isAborted } from '../../shared/domain/tool-results.ts';
import { maskJson, maskSecrets } from '../platform/secrets/masking.ts';
import type { Model } from '../providers/model.ts';
import { formatSkillMatches } from '../search/matches.ts';
import smallModelReminder from '../../resources/prompts/small-model-reminder.md?raw';
import { formatAttachmentList } from './attachments.ts';
import { getAttachments, parseSkillLoad, type ModelContext, type Turn } from './context.ts';
import { formatEventNotice, RESUME_NOTICE } from './notices.ts';
import { wrapInTag } from './prompt.ts';
import { stringifyOutput, type ToolOutcome } from './tool-support/define-tool.ts';
import { globTool } from './tools/glob.ts';
import { skillTool } from './tools/skill.ts';

type Recipient = Pick<Model, 'id' | 'provider' | 'acceptsResultImages'> & {
  /** The base64 data of the tool results' images that are sent, by call id. */
  resultImages?: Map<string, string>;
  acceptsImages: boolean;
  tier: ModelTier;
  /** The ids of the skills that may currently be sent as matches. */
  matchableSkills: Pick<ReadonlySet<string>, 'has'>;
};
type AssistantPart = Exclude<AssistantContent, string>[number];
type UserPart = string | FilePart;
type StoredCall = ToolCall & { seq: number };
type FinishedCall = ToolOutcome & { call: StoredCall };

/** Providers reject a call without a result, which an abort or a failure during a reply leaves in the log. */
const ABANDONED_OUTCOME: ToolOutcome = {
  status: 'cancelled',
  output: 'This call was not run, because the reply that made it was cut off.',
};

const maskedOutcomes = new WeakMap<ToolOutcome, ToolOutcome>();

export function toModelMessages(
  { compactedHistory, turns, matchesByMessage }: ModelContext,
  recipient: Recipient,
): ModelMessage[] {
  const messages: ModelMessage[] = [];
  // Everything between two replies is sent as one message, since many local models require alternating roles.
  let userParts: UserPart[] = compactedHistory ? formatCompactedContext(compactedHistory) : [];
  for (const turn of turns) {
    const [firstEvent] = turn;
    const notice = formatEventNotice(firstEvent);
    if (notice) userParts.push(notice);
    else if (firstEvent.type === 'user') {
      const attachmentParts = getAttachments(firstEvent).map((file) => formatAttachment(file, recipient));
      const matches = matchesByMessage
        .get(firstEvent.seq)
        ?.skills.filter(({ id }) => recipient.matchableSkills.has(id));
      // A small model answers from a tool result, but tries to `read` a skill that is quoted in a message.
      const quotedCalls = recipient.tier === 'capable' ? getFinishedCalls(turn) : [];
      userParts.push(
        maskSecrets(formatSkillMatches(matches ?? [])),
        ...quotedCalls.flatMap((call) => [formatUserCall(call), formatResultImage(call, recipient) ?? '']),
        formatAttachmentList(getAttachments(firstEvent)),
        ...attachmentParts,
        firstEvent.text,
      );
      const callMessages = recipient.tier === 'capable' ? [] : toReplyMessages(turn, recipient);
      if (callMessages.length === 0) continue;
      messages.push(...toUserMessages(userParts), ...callMessages);
      userParts = getDetachedImages(turn, recipient);
    } else {
      const reply = toReplyMessages(turn, recipient);
      if (reply.length === 0) continue;
      messages.push(...toUserMessages(userParts), ...reply);
      userParts = [...getDetachedImages(turn, recipient), needsResumeNotice(turn) ? RESUME_NOTICE : ''];
    }
  }
  return [...messages, ...toUserMessages(userParts)];
}

/**
 * Whether `turn` was resumed after its reply or one of its calls was interrupted. If it was resumed after a failed
 * request, that request is sent again unchanged.
 */
function needsResumeNotice(turn: Turn): boolean {
  if (!turn.some(({ type }) => type === 'resume')) return false;
  const calls = getFinishedCalls(turn);
  return calls.length === 0 || calls.some(({ status }) => isAborted(status));
}

function formatCompactedContext({
  summary,
  skills,
  unloaded,
}: NonNullable<ModelContext['compactedHistory']>): string[] {
  const notice = `These skills no longer fit. Load one again if you need it: ${JSON.stringify(unloaded)}`;
  return [
    ...skills.map(({ result }) => wrapInTag('loaded_skill', JSON.stringify(maskJson(result)))),
    wrapInTag('chat_summary', maskSecrets(summary)),
    unloaded.length > 0 ? wrapInTag('app_notice', notice) : '',
  ];
}

/**
 * Formats a call that the model did not make as text, since some providers reject calls without their
 * signature.
 */
export function formatUserCall({ call, output, status }: ToolOutcome & { call: ToolCall }): string {
  const hasFailed = status !== 'completed';
  if (call.tool === skillTool.name) {
    const tag = call.by === 'ranker' ? 'loaded_skill' : 'called_skill';
    return wrapInTag(tag, JSON.stringify(hasFailed ? { error: output } : output));
  }
  const { path } = call.input as { path: string };
  const tag = call.tool === globTool.name ? 'mentioned_directory' : 'mentioned_file';
  return wrapInTag(tag, `${hasFailed ? 'Not read: ' : ''}${stringifyOutput(output)}`, path);
}

function formatAttachment(file: Attachment, { acceptsImages }: Recipient): UserPart {
  if (file.kind === 'file') return '';
  if (file.kind === 'text')
    return wrapInTag('attached_file', maskSecrets(file.text, { path: file.name }), file.name);
  if (acceptsImages)
    return { type: 'file', mediaType: file.mediaType, data: { type: 'data', data: file.data } };
  const name = JSON.stringify(file.name);
  return wrapInTag(
    'app_notice',
    `The image ${name} was attached, but you can't be shown it. Say so if it matters.`,
  );
}

function toUserMessages(allParts: UserPart[]): ModelMessage[] {
  const userParts = allParts.filter((userPart) => typeof userPart !== 'string' || userPart.trim());
  if (userParts.length === 0) return [];
  if (userParts.every((userPart) => typeof userPart === 'string'))
    return [{ role: 'user', content: userParts.join('\n\n') }];
  const content = userParts.map((userPart): TextPart | FilePart =>
    typeof userPart === 'string' ? { type: 'text', text: userPart } : userPart,
  );
  return [{ role: 'user', content }];
}

function toReplyMessages(turn: Turn, recipient: Recipient): ModelMessage[] {
  // Reasoning and signatures are valid only in a complete reply, and only for the model that generated them.
  const isOwnReply = turn.some(
    (event) =>
      event.type === 'step-end' && event.model === recipient.id && event.provider === recipient.provider,
  );
  const parts = turn.flatMap((event) => toAssistantParts(event, isOwnReply));
  if (parts.every(({ type }) => type === 'reasoning')) return [];

  const results = getFinishedCalls(turn).map((finishedCall): ToolResultPart => ({
    type: 'tool-result',
    ...getCallIdentifiers(finishedCall.call, isOwnReply),
    output: toResultOutput(finishedCall, recipient),
  }));
  const reply: ModelMessage = { role: 'assistant', content: parts };
  return results.length > 0 ? [reply, { role: 'tool', content: results }] : [reply];
}

function toResultOutput(finishedCall: FinishedCall, recipient: Recipient): ToolResultPart['output'] {
  const { call, output, status } = finishedCall;
  const text = stringifyOutput(addReminder(call, output, recipient));
  const image = formatResultImage(finishedCall, recipient);
  if (typeof image === 'string') return { type: 'text', value: `${text}\n${image}` };
  const textPart = { type: 'text', text } as const;
  if (image && recipient.acceptsResultImages) return { type: 'content', value: [textPart, image] };
  return { type: status === 'completed' ? 'text' : 'error-text', value: text };
}

/** Returns the image of a result, or a notice if it is not sent, or undefined if the result has none. */
function formatResultImage({ call, details }: FinishedCall, { acceptsImages, resultImages }: Recipient) {
  if (details?.kind !== 'image') return undefined;
  const data = resultImages?.get(call.callId);
  if (data) return { type: 'file', mediaType: details.mediaType, data: { type: 'data', data } } as const;
  const notice = acceptsImages
    ? 'This image is no longer in your context. Read it again if you need it.'
    : "You can't be shown images, so don't read this one again. Go on without it, and say so if it matters.";
  return wrapInTag('app_notice', notice);
}

/** Returns the images of the results in `turn` for the next user message, if a result cannot contain them. */
function getDetachedImages(turn: Turn, recipient: Recipient): UserPart[] {
  if (recipient.acceptsResultImages || !recipient.resultImages) return [];
  return getFinishedCalls(turn).flatMap((finishedCall) => {
    const image = formatResultImage(finishedCall, recipient);
    if (typeof image !== 'object') return [];
    const label = `This image is from a tool result above, not from the user: ${JSON.stringify(finishedCall.output)}`;
    return [wrapInTag('app_notice', label), image];
  });
}

/** Without a reminder after a skill's text, a small model copies that text into its reply. */
function addReminder(call: ToolCall, output: Json, { tier }: Recipient): Json {
  const result = tier === 'capable' ? undefined : parseSkillLoad(call, output)?.result;
  return result?.type === 'skill' ? { ...result, next: smallModelReminder.trim() } : output;
}

function toAssistantParts(event: StoredEvent, isOwnReply: boolean): AssistantPart[] {
  const providerOptions = isOwnReply && 'providerData' in event ? event.providerData : undefined;
  switch (event.type) {
    case 'text':
      return event.text.trim() ? [{ type: 'text', text: event.text, providerOptions }] : [];
    case 'reasoning':
      return isOwnReply ? [{ type: 'reasoning', text: event.text, providerOptions }] : [];
    case 'tool-call':
      return [
        {
          type: 'tool-call',
          ...getCallIdentifiers(event, isOwnReply),
          input: toInputObject(event.input),
          providerOptions,
        },
      ];
    default:
      return [];
  }
}

/**
 * Providers reject each other's call ids, and malformed tool names. All accept an id of nine alphanumeric
 * characters.
 */
function getCallIdentifiers({ callId, tool, seq }: StoredCall, isOwnReply: boolean) {
  return {
    toolCallId: isOwnReply ? callId : `call${seq.toString(36).padStart(5, '0')}`,
    toolName: tool.replace(/[^\w-]/g, '_').slice(0, 64) || 'unnamed',
  };
}

function getFinishedCalls(turn: Turn): FinishedCall[] {
  const results = turn.filter((event) => event.type === 'tool-result');
  return turn
    .filter((event) => event.type === 'tool-call')
    .map((call) => ({
      call,
      ...maskOutcome(results.find(({ callId }) => callId === call.callId) ?? ABANDONED_OUTCOME),
    }));
}

/** Masks `outcome`, since chats stored by version 0.1.0 have unmasked results. The result is memoized. */
function maskOutcome(outcome: ToolOutcome): ToolOutcome {
  const maskedOutcome = maskedOutcomes.get(outcome) ?? { ...outcome, output: maskJson(outcome.output) };
  maskedOutcomes.set(outcome, maskedOutcome);
  return maskedOutcome;
}

/** Malformed input is stored unchanged, but providers accept only an object. */
function toInputObject(input: Json): Json {
  return typeof input === 'object' && input !== null && !Array.isArray(input) ? input : {};
}
