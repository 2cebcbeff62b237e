import type { Message, MessageCode } from '../i18n/messages.ts';
import type { SkillResult } from './skills.ts';

/**
 * - `completed`: the tool ran to completion. For a command, `details` has the exit code, which may be non-zero.
 * - `failed`: the input was invalid, or the tool reported an error.
 * - `denied`: the user, the chat's mode, the CLI's `--allow` or a limit on calls refused it, so it did not run.
 * - `cancelled`: the run was stopped.
 * - `interrupted`: the app exited before the result was stored.
 */
export type ToolStatus = 'completed' | 'failed' | 'denied' | 'cancelled' | 'interrupted';

/** Present if the command was started. With none of the optional fields, it was stopped or interrupted. */
export interface CommandDetails {
  kind: 'command';
  exitCode?: number;
  /** The name of the signal that terminated the shell. */
  signal?: string;
  timedOut?: true;
}

/** The image that the model receives with a result. `digest` names its snapshot in the chat's directory. */
export interface ImageDetails {
  kind: 'image';
  digest: string;
  mediaType: string;
  byteCount: number;
  width: number;
  height: number;
}

/** Structured data about a result for the transcript and exports. They are never sent to a model as text. */
export type ToolDetails =
  | CommandDetails
  | ImageDetails
  /** A page limit or the context size omitted some of the requested text. */
  | { kind: 'partial' }
  | { kind: 'skill'; id: string; type: SkillResult['type']; name?: string };

const STATUS_BY_ERROR_CODE: Partial<Record<MessageCode, ToolStatus>> = {
  'approval-refused': 'denied',
  'approval-refused-because': 'denied',
  'approval-read-only': 'denied',
  'unattended-refused': 'denied',
  'unattended-command': 'denied',
  'unattended-confined-only': 'denied',
  'unattended-no-sandbox': 'denied',
  'unattended-secret': 'denied',
  'unattended-guarded': 'denied',
  'calls-over-limit': 'denied',
  'task-stopped': 'cancelled',
  'approval-stopped': 'cancelled',
  'shell-stopped': 'cancelled',
  'file-work-stopped': 'cancelled',
};

export function getErrorStatus(error: Message | undefined): ToolStatus {
  return (error && STATUS_BY_ERROR_CODE[error.code]) ?? 'failed';
}

/** Whether the call ended early because its run was cancelled or interrupted. */
export const isAborted = (status: ToolStatus): boolean => status === 'cancelled' || status === 'interrupted';

export function getSkillDetails(result: SkillResult): ToolDetails {
  const { id, type } = result;
  return { kind: 'skill', id, type, ...(type === 'skill' && { name: result.name }) };
}
