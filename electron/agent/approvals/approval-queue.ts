import type {
  ApprovalAnswer,
  PermissionRule,
  RuleScope,
  ToolAction,
} from '../../../shared/domain/approvals.ts';
import { AppError } from '../../../shared/domain/errors.ts';
import { createDenialError, type ApprovalHandler } from './approval-handler.ts';
import type { PermissionDecision } from './permissions.ts';

/** A chat, with its sub-agents, or a test job. */
export interface ApprovalRequester {
  id: string;
  /** Called again whenever the mode or the rules may have changed. */
  evaluate: (action: ToolAction) => PermissionDecision;
  /** Stores the rules of a `chat` or `always` answer. */
  saveRules?: (rules: PermissionRule[], scope: RuleScope) => void;
  /** Called when one of its requests opens or closes. */
  onChange: () => void;
}

interface PendingApproval {
  requester: ApprovalRequester;
  callId: string;
  action: ToolAction;
  rules: PermissionRule[];
  /** Emits `answer`, then resumes the tool call, or rejects it with `denialError` if that is set. */
  applyAnswer: (answer: ApprovalAnswer, denialError?: AppError) => void;
}

export type ApprovalQueue = ReturnType<typeof createApprovalQueue>;

/** Holds every request of this process that waits for the user's answer, oldest first. */
export function createApprovalQueue() {
  const pendingApprovals = new Set<PendingApproval>();
  const listPending = (requesterId: string) =>
    [...pendingApprovals].filter(({ requester }) => requester.id === requesterId);

  function createHandler(requester: ApprovalRequester): ApprovalHandler {
    return async (action, { callId, emit, signal }) => {
      if (signal.aborted) throw new AppError('approval-stopped');
      const decision = requester.evaluate(action);
      if (decision.verdict === 'deny') throw new AppError('approval-read-only');
      if (decision.verdict !== 'ask') return decision.extraAccess;

      const { rules } = decision;
      await new Promise<void>((resolve, reject) => {
        const onAbort = () => closeApproval(new AppError('approval-stopped'));
        function closeApproval(denialError?: AppError): void {
          pendingApprovals.delete(approval);
          signal.removeEventListener('abort', onAbort);
          if (denialError) reject(denialError);
          else resolve();
          requester.onChange();
        }
        function applyAnswer(answer: ApprovalAnswer, denialError?: AppError): void {
          emit({ type: 'answer', callId, answer });
          closeApproval(denialError);
        }
        const approval = { requester, callId, action, rules, applyAnswer };
        pendingApprovals.add(approval);
        signal.addEventListener('abort', onAbort);
        emit({ type: 'approval', callId, action, rules });
        requester.onChange();
      });
      return undefined;
    };
  }

  /** Resolves each pending request that its requester now allows or denies. */
  function resolveDecidedApprovals(allowVerdict: 'once' | RuleScope): void {
    for (const { requester, action, applyAnswer } of pendingApprovals) {
      const { verdict } = requester.evaluate(action);
      if (verdict === 'allow') applyAnswer({ verdict: allowVerdict });
      if (verdict === 'deny') applyAnswer({ verdict: 'no' }, new AppError('approval-read-only'));
    }
  }

  return {
    createHandler,
    reevaluate: (): void => resolveDecidedApprovals('once'),
    listPending: (requesterId: string): Pick<PendingApproval, 'callId' | 'action'>[] =>
      listPending(requesterId).map(({ callId, action }) => ({ callId, action })),

    answer(requesterId: string, callId: string, answer: ApprovalAnswer): void {
      const approval = listPending(requesterId).find((candidate) => candidate.callId === callId);
      if (!approval) throw new AppError('approval-closed');
      const { requester, rules, applyAnswer } = approval;

      if (answer.verdict === 'no') {
        const reason = answer.reason?.trim();
        applyAnswer({ verdict: 'no', ...(reason && { reason }) }, createDenialError(reason));
      } else if (answer.verdict !== 'once' && rules.length > 0) {
        requester.saveRules?.(rules, answer.verdict);
        applyAnswer(answer);
        resolveDecidedApprovals(answer.verdict);
      } else applyAnswer({ verdict: 'once' });
    },
  };
}
