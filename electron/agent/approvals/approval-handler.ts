import type { CommandAction, ExtraAccess, ToolAction } from '../../../shared/domain/approvals.ts';
import { isChatDirectoryPath } from '../../../shared/domain/chat-files.ts';
import type { ChatEvent } from '../../../shared/domain/chat.ts';
import { AppError } from '../../../shared/domain/errors.ts';

/** The tool call that requests an approval. */
export interface ApprovalCall {
  callId: string;
  emit: (event: ChatEvent) => void;
  signal: AbortSignal;
}

/** Resolves once `action` is allowed. Rejects with an `AppError` if it is denied or `call.signal` aborts. */
export type ApprovalHandler = (action: ToolAction, call: ApprovalCall) => Promise<ExtraAccess | void>;

/** Creates the error that tells the model that the user denied an action, with `userReason` if it is not blank. */
export function createDenialError(userReason?: string): AppError {
  const reason = userReason?.trim();
  return reason ? new AppError('approval-refused-because', { reason }) : new AppError('approval-refused');
}

export type AllowedActionKind = 'write' | 'sandbox' | 'shell';

/**
 * Returns the handler for a non-interactive run. It ignores stored rules, and denies secret reads and guarded
 * writes.
 */
export function createUnattendedApprovalHandler(allowedKinds: readonly AllowedActionKind[]): ApprovalHandler {
  return async (action) => {
    if (action.kind === 'read') throw new AppError('unattended-secret');
    if (action.kind === 'shell') return authorizeCommand(action, allowedKinds);
    if (isChatDirectoryPath(action.path)) return undefined;
    if (!allowedKinds.includes('write')) throw new AppError('unattended-refused', { kind: 'write' });
    if (action.guarded) throw new AppError('unattended-guarded');
    return undefined;
  };
}

/** Throws unless `allowedKinds` permits the command. `shell` runs every command unconfined. */
function authorizeCommand(
  { confinement, guarded, sandboxProblem }: CommandAction,
  allowedKinds: readonly AllowedActionKind[],
): ExtraAccess | undefined {
  if (allowedKinds.includes('shell')) {
    if (guarded) throw new AppError('unattended-guarded');
    return 'unconfined';
  }
  if (!allowedKinds.includes('sandbox')) throw new AppError('unattended-command');
  if (sandboxProblem) throw new AppError('unattended-no-sandbox');
  if (!confinement || confinement.hosts.length > 0) throw new AppError('unattended-confined-only');
  if (confinement.writesWorkspace && !allowedKinds.includes('write'))
    throw new AppError('unattended-refused', { kind: 'write' });
  return undefined;
}
