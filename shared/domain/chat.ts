import type { Message } from '../i18n/messages.ts';
import type { ToolAction, ApprovalAnswer, ChatMode, Diff, PermissionRule } from './approvals.ts';
import type { ChangedFile } from './chat-files.ts';
import type { ModelChoice } from './settings.ts';
import type { SideEffects } from './side-effects.ts';
import type { ListedSkill } from './skill-usage.ts';
import type { ToolDetails, ToolStatus } from './tool-results.ts';

export interface Chat {
  id: string;
  workspaceId: number;
  /** Empty until it is derived from the first message. */
  title: string;
  updatedAt: number;
  mode: ChatMode;
  /** Receives the next message. It is kept when its provider or file is removed. */
  model: ModelChoice | null;
  running: boolean;
  /** An approval request is pending. */
  waiting: boolean;
}

export type Json = string | number | boolean | null | readonly Json[] | { [key: string]: Json | undefined };

/** Provider metadata that must be sent back with the next request, such as a reasoning signature. */
export type ProviderData = Record<string, Record<string, Json | undefined>>;

export interface Usage {
  inputTokens: number;
  cachedTokens: number;
  outputTokens: number;
}

/** The source of the context size: the user or the model list, a server's overflow error, or a default. */
export type ContextWindowSource = 'stated' | 'overflow' | 'assumed';

/** The limits for one message or one Continue, shared by the main agent and its sub-agents. */
export const TURN_LIMITS = { steps: 100, toolCalls: 500 };

/** `step-limit`: one of `TURN_LIMITS` was reached. */
export type RunOutcome = 'done' | 'stopped' | 'failed' | 'interrupted' | 'step-limit';

/** The version of a skill's file when it was loaded. It is displayed to the user, and never sent to a model. */
export interface LoadSource {
  digest: string;
  savedAt: number;
}

/** The copy of an attached file. It has `stagedId` in a draft, and `path` once it is sent. */
export interface AttachedFile {
  mediaType: string;
  /** In bytes. */
  size: number;
  /** The SHA-256 of the content when it was attached. */
  digest: string;
  stagedId?: string;
  /** `$CHAT_DIR/<path>`. */
  path?: string;
  /** The source's location marks it as a credential, which its name alone may not. */
  isSecret?: true;
}

/**
 * `kind` is the content that is sent inline, and is `file` for none. An image's `data` is base64, and may be
 * downscaled. Attachments stored by version 0.1.0 have no `file`.
 */
export type Attachment = { name: string; file?: AttachedFile } & (
  | { kind: 'image'; mediaType: string; data: string }
  | { kind: 'text'; text: string }
  | { kind: 'file' }
);

/** The state of a model request while it produces no text. */
export type Activity =
  | { kind: 'reading-prompt'; evaluatedTokens: number; totalTokens: number }
  | { kind: 'writing-call'; tool: string; characterCount: number }
  /** `server` is idle. The request is cancelled at `timeoutAt` unless it resumes. */
  | { kind: 'waiting'; server: string; timeoutAt: number }
  /** Ends `waiting`. A text event can't, because text that continues an earlier block is merged into that event. */
  | { kind: 'resumed' }
  /** The request failed with `error`, and is sent again at `retryAt`, in milliseconds since the epoch. */
  | { kind: 'retrying'; retryAt: number; error: Message };

/**
 * The agent loop's only output. A chat is an append-only log of these events, from which both the transcript
 * and the model's messages are derived.
 */
export type ChatEvent = EventBody & {
  /** On a sub-agent's events: the `callId` of the `task` call that started it. */
  agent?: string;
};

type EventBody =
  | { type: 'user'; text: string; attachments?: Attachment[] }
  /** The latest message's attachments at `paths` don't fit the context, so the model receives only their paths. */
  | { type: 'attachments-omitted'; paths: string[] }
  /** Starts a run that continues the latest turn, whose previous run did not finish. */
  | { type: 'resume' }
  /**
   * The skills matched to the latest message, when they don't all fit the budget. It replaces any earlier
   * `matches` event for that message. After an event with `alone`, earlier matches are no longer sent. With
   * `shortlist`, `skills` is all that a small model may choose from, and is empty if no skill matches.
   */
  | { type: 'matches'; skills: ListedSkill[]; tokens: number; alone?: true; shortlist?: true }
  /** A chunk of the reply or of its reasoning. Chunks of one `block` are joined when stored. `text` may be empty. */
  | { type: 'text' | 'reasoning'; block: string; text: string; providerData?: ProviderData }
  /**
   * `by: 'person'` is a skill called with `/` or named for a sub-agent, or a file mentioned with `@`.
   * `by: 'ranker'` is a skill that was loaded for a small model as the clear best match for the message.
   */
  | {
      type: 'tool-call';
      callId: string;
      tool: string;
      input: Json;
      by: 'model' | 'person' | 'ranker';
      providerData?: ProviderData;
    }
  /** `output` is for the model, and `tokens` is its token count. Unless the call completed, it is an error text. */
  | {
      type: 'tool-result';
      callId: string;
      output: Json;
      status: ToolStatus;
      details?: ToolDetails;
      tokens: number;
      /** The message that `output` was formatted from, for an expected failure. */
      reason?: Message;
      /** Set if the call loaded a skill, or a skill's file. */
      source?: LoadSource;
    }
  /** A reply finished. `provider` identifies the only server to which the reply's `providerData` is sent back. */
  | {
      type: 'step-end';
      model: string;
      provider?: string;
      usage: Usage;
      contextWindow?: number;
      windowSource?: ContextWindowSource;
      /** The ids in the instructions' skill list, if they differ from those of the previous reply. */
      listed?: string[];
    }
  /**
   * Applies until the agent's next event, and replaces an `activity` directly before it, unless that is a retry.
   * Never sent to a model.
   */
  | { type: 'activity'; activity: Activity }
  /** The usage of one summary request, whether or not the summary was used. */
  | { type: 'summary-usage'; usage: Usage }
  | { type: 'run-end'; outcome: RunOutcome; error?: Message }
  /** The latest output of a call that is still running. It replaces that call's earlier one. */
  | { type: 'tool-progress'; callId: string; text: string }
  /** The run waits for the user's approval. A `chat` or `always` answer stores `rules`, if there are any. */
  | { type: 'approval'; callId: string; action: ToolAction; rules: PermissionRule[] }
  | { type: 'answer'; callId: string; answer: ApprovalAnswer }
  /** The `digest` of a file after the agent read it or, with a `diff`, changed it. */
  | { type: 'file'; callId: string; path: string; digest: string; diff?: Diff; created?: boolean }
  /** The files that the command `callId` changed, or that its background processes did. `omittedCount` more are unlisted. */
  | {
      type: 'command-changes';
      callId: string;
      files: ChangedFile[];
      omittedCount?: number;
      /** A scan reached its limit or failed, so more files may have changed. */
      isIncomplete?: true;
      /** The command ran in the sandbox without network access, so it had no effect other than its file changes. */
      isIsolated?: true;
    }
  /**
   * The user reverted the changes to `paths` in the turn that began at `turn`. `kept` lists the files that had
   * changed since.
   */
  | { type: 'put-back'; turn: number; paths: string[]; kept?: string[] }
  /**
   * From this event on, `summary` is sent instead of the events before `upTo`. The current request and the
   * loaded skills remain, except the skills in `unloaded`, which together would fill half the context.
   */
  | { type: 'compaction'; summary: string; upTo: number; unloaded?: string[] }
  /**
   * Rewinds the events from `to` up to this one: they remain readable, and are no longer sent to the model, which
   * receives their `sideEffects` instead, if any remain.
   */
  | { type: 'rewind'; to: number; sideEffects?: SideEffects };

export type ToolCall = Extract<ChatEvent, { type: 'tool-call' }>;
export type ToolResult = Extract<ChatEvent, { type: 'tool-result' }>;

/** `seq` counts a chat's events from 0, without gaps. */
export type StoredEvent = ChatEvent & { seq: number; at: number };

/** Returns the `seq` of every rewound event. The range of a `rewind` event excludes that event. */
export function getRewoundSequences(events: StoredEvent[]): Set<number> {
  const seqs = new Set<number>();
  for (const event of events) {
    if (event.type !== 'rewind') continue;
    for (let seq = event.to; seq < event.seq; seq++) seqs.add(seq);
  }
  return seqs;
}

/** Returns the `seq` of the user message of the last turn, if its last run ended without finishing it. */
export function findResumableTurn(events: StoredEvent[]): number | undefined {
  const lastEvent = events.findLast(({ type }) => type !== 'put-back');
  if (lastEvent?.type !== 'run-end' || lastEvent.agent || lastEvent.outcome === 'done') return undefined;
  return events.findLast(({ type, agent }) => type === 'user' && !agent)?.seq;
}

/** The parts of a message that has not been sent. An empty part is deleted, and an omitted one is unchanged. */
export interface ChatDraft {
  key: string;
  text?: string;
  attachments?: Attachment[];
}

export const getDraftKey = (workspaceId: number | undefined, chatId: string | undefined): string =>
  chatId ?? `new in ${workspaceId}`;

/** The draft key for an edit of the sent message `seq`. */
export const getEditDraftKey = (chatId: string | undefined, seq: number): string => `${seq} in ${chatId}`;

/** The id of the chat that the draft `key` belongs to, or undefined for the draft of a new chat. */
export function getDraftChatId(key: string): string | undefined {
  return key.startsWith('new in ') ? undefined : key.replace(/^\d+ in /, '');
}
