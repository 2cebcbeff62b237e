import type { PermissionRule } from '../../shared/domain/approvals.ts';
import { isChatDirectoryPath } from '../../shared/domain/chat-files.ts';
import type { ApprovalRequester } from '../agent/approvals/approval-queue.ts';
import { evaluatePermission } from '../agent/approvals/permissions.ts';
import type { ChatRow } from '../store/chats.ts';
import type { Store } from '../store/store.ts';

/** The requester reads the chat's current mode and rules, which may have changed since the run started. */
export function createChatRequester(
  store: Store,
  { id, workspaceId }: Pick<ChatRow, 'id' | 'workspaceId'>,
  onChange: () => void,
): ApprovalRequester {
  return {
    id,
    evaluate: (action) =>
      evaluatePermission(action, store.chats.get(id)?.mode ?? 'read-only', [
        ...store.rules.list(workspaceId),
        ...store.chatRules.list(id),
      ]),
    saveRules(rules, scope) {
      // In another chat, a path in `$CHAT_DIR` names another file.
      const isChatRule = (rule: PermissionRule) =>
        scope === 'chat' || ('path' in rule && isChatDirectoryPath(rule.path));
      store.chatRules.add(id, rules.filter(isChatRule));
      store.rules.add(
        workspaceId,
        rules.filter((rule) => !isChatRule(rule)),
      );
    },
    onChange,
  };
}
