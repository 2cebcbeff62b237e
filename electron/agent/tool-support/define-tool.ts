import { z } from 'zod';
import type { ExtraAccess, ToolAction } from '../../../shared/domain/approvals.ts';
import type { ChatEvent, Json, StoredEvent, ToolResult } from '../../../shared/domain/chat.ts';
import { AppError } from '../../../shared/domain/errors.ts';
import type { VersionReason } from '../../../shared/domain/history.ts';
import { tryParseJson } from '../../../shared/domain/json.ts';
import { getErrorStatus, type ToolDetails } from '../../../shared/domain/tool-results.ts';
import type { SkillCatalog } from '../../library/skill-catalog.ts';
import type { PreviousFile } from '../../library/snapshot.ts';
import { maskJson } from '../../platform/secrets/masking.ts';
import type { FinishedCommand } from '../../platform/shell-process.ts';

/** One pass for a JSON-encoded input, one for its properties, and one for the items of an array. */
const MAX_PASSES = 3;

export interface ToolContext {
  callId: string;
  /** The workspace's real path. */
  workspace: string;
  /** The real path of `$CHAT_DIR`. */
  chatDirectory: string;
  /** The `$CHAT_DIR/<path>` of each attachment of the chat, including those of rewound messages. */
  attachmentPaths?: string[];
  skills: SkillCatalog;
  /** Whether a search waits for the index of skill bodies. */
  waitsForIndex?: boolean;
  signal: AbortSignal;
  /** Returns this agent's events, except rewound ones. */
  getEvents: () => StoredEvent[];
  /** The events of the lead agent. In a sub-agent's own events, the `user` is a model. */
  getLeadEvents?: () => StoredEvent[];
  emit: (event: ChatEvent) => void;
  /**
   * Resolves once `action` is allowed, which may need the user's answer. Rejects with an `AppError` if it is
   * denied.
   */
  requestApproval: (action: ToolAction) => Promise<ExtraAccess | void>;
  /** Reads and hashes a large skill on another thread. Await it before `recordVersion`. */
  prefetchVersion?: (directory: string) => Promise<void>;
  /** Resolves once `backUpFile` and `recordVersion` would not wait for another process. */
  waitUntilWritable?: () => Promise<void>;
  /** Call it before a file is written, so that the change can be reverted even after a crash. */
  backUpFile: (change: FileChange) => void;
  /** Adds the current contents of a skill directory to its version history. */
  recordVersion: (
    directory: string,
    reason: VersionReason,
    previousFiles?: Map<string, PreviousFile>,
  ) => unknown;
  /** Detects the files that a command changes. Without it, none are reported. */
  commandTracker?: { start: StartTracking };
}

/** The subset of `ToolContext` that the skill tools need, so that they also run outside a chat. */
export interface SkillToolContext {
  skills: Pick<SkillCatalog, 'load' | 'search'>;
  waitsForIndex?: ToolContext['waitsForIndex'];
  getLeadEvents?: ToolContext['getLeadEvents'];
}

export interface FileChange {
  path: string;
  /** Absent for a new file. */
  before?: Uint8Array;
  digestAfter: string;
  /** The original `st_mode`, if a command changed it, or if `before` is the target of a symbolic link. */
  modeBefore?: number;
}

export type BackgroundProcesses = Pick<FinishedCommand, 'terminate' | 'terminated'>;

export interface TrackedCommand extends Pick<ToolContext, 'callId' | 'emit' | 'signal'> {
  command: string;
  mayWriteWorkspace: boolean;
  /** It runs in the sandbox without network access. */
  isIsolated: boolean;
}

/**
 * Call it directly before the command starts. Call the returned function when the command has ended, for any reason:
 * it emits `command-changes`, and resolves to a summary for the model, which is empty or starts with a line break.
 * With `backgroundProcesses`, later changes are reported too, until the run ends and terminates them.
 */
type StartTracking = (
  command: TrackedCommand,
) => Promise<(backgroundProcesses?: BackgroundProcesses) => Promise<string>>;

export type ToolOutcome = Pick<ToolResult, 'output' | 'status' | 'details' | 'reason'>;

export interface Tool<Context = ToolContext> {
  name: string;
  description: string;
  input: z.ZodType;
  /** Never rejects: a failure is an outcome that the model can act on. */
  call(input: Json, context: Context): Promise<ToolOutcome>;
}

interface ToolDefinition<Input, Context> {
  name: string;
  description: string;
  input: z.ZodType<Input>;
  /** Resolves to text or to JSON data. The last `details` that it sets are kept even if it then throws. */
  run: (input: Input, context: Context, setDetails: (details: ToolDetails) => void) => Promise<unknown>;
}

export function defineTool<Input, Context = ToolContext>({
  name,
  description,
  input,
  run,
}: ToolDefinition<Input, Context>): Tool<Context> {
  return {
    name,
    description: description.trim(),
    input,
    async call(rawInput, context) {
      const parsed = parseToolInput(input, rawInput);
      if (!parsed.success) {
        const problems = z.prettifyError(parsed.error);
        return {
          status: 'failed',
          output: `Invalid input. Call ${name} again with a JSON object.\n${problems}`,
        };
      }
      let details: ToolDetails | undefined;
      const outcome = await runMasked(() => run(parsed.data, context, (value) => (details = value)));
      return details ? { ...outcome, details } : outcome;
    },
  };
}

/** Runs `operation` and returns its result or error, with secrets masked. Every tool result passes through here. */
export async function runMasked(operation: () => Promise<unknown>): Promise<ToolOutcome> {
  return maskJson(await captureOutcome(operation));
}

async function captureOutcome(operation: () => Promise<unknown>): Promise<ToolOutcome> {
  try {
    return { status: 'completed', output: (await operation()) as Json };
  } catch (error) {
    if (error instanceof AppError)
      return { status: getErrorStatus(error.reason), output: error.message, reason: error.reason };
    if (error instanceof Error && error.name === 'AbortError') {
      return { status: 'cancelled', output: 'The person stopped this call before it finished.' };
    }
    // Any other error may contain an absolute path, so it is logged and not sent to the model.
    console.error(error);
    return {
      status: 'failed',
      output: 'The tool failed unexpectedly. Tell the person, and go on without it.',
    };
  }
}

export function stringifyOutput(output: Json): string {
  return typeof output === 'string' ? output : JSON.stringify(output);
}

/**
 * Parses a model's tool input. A value of the wrong type is converted if it has exactly one interpretation, as
 * `"true"` has for a boolean. A value that `schema` accepts is never changed.
 */
export function parseToolInput<Input>(schema: z.ZodType<Input>, input: unknown): z.ZodSafeParseResult<Input> {
  let result = schema.safeParse(input);
  let coercedInput = input;
  for (let pass = 0; pass < MAX_PASSES && !result.success; pass++) {
    for (const issue of result.error.issues) {
      if (issue.code !== 'invalid_type') continue;
      coercedInput = updateAtPath(coercedInput, issue.path, (value) => coerceValue(value, issue.expected));
    }
    result = schema.safeParse(coercedInput);
  }
  return result;
}

/** Returns `undefined` for a value that means "omitted", and `value` itself if it can't be converted. */
function coerceValue(value: unknown, expectedType: string): unknown {
  if (value === null) return undefined;
  // JSON parsing has already dropped the trailing zeros of a fraction, so only an integer's text is known.
  if (expectedType === 'string') return Number.isSafeInteger(value) ? JSON.stringify(value) : value;
  if (expectedType === 'boolean' && (value === 0 || value === 1)) return value === 1;
  if (typeof value !== 'string') return value;

  const text = value.trim();
  if (text === '' || text === 'null') return undefined;
  const parsed = tryParseJson(expectedType === 'boolean' ? text.toLowerCase() : text);
  if (expectedType === 'array') {
    if (Array.isArray(parsed)) return parsed;
    // A comma or a bracket may or may not delimit items.
    return /[,[\n]/.test(text) ? value : [text];
  }
  return typeof parsed === expectedType ? parsed : value;
}

/** Returns a copy of `root` in which `update` has replaced the value at `path`. */
function updateAtPath(root: unknown, path: PropertyKey[], update: (value: unknown) => unknown): unknown {
  const [key, ...remainingPath] = path;
  if (key === undefined) return update(root);
  if (Array.isArray(root))
    return root.with(Number(key), updateAtPath(root[Number(key)], remainingPath, update));
  const record = root as Record<PropertyKey, unknown>;
  return { ...record, [key]: updateAtPath(record[key], remainingPath, update) };
}
