import { Menu as Base } from '@base-ui/react/menu';
import { ArrowDownWideNarrow, Check, X } from 'lucide-react';
import { useCallback, useMemo } from 'react';
import { useTranslation } from 'react-i18next';
import type { Message } from '../../../shared/i18n/messages.ts';
import { useMessageFormatter } from '../../i18n/i18n.ts';
import { sendRequest } from '../../ipc/client.ts';
import { useWorkspace } from '../../state/app.ts';
import { useChats } from '../../state/chats.ts';
import { setSortOrder, useLibrary } from '../../state/library.ts';
import { SORT_ORDERS, type SortOrder } from '../../state/sort-order.ts';
import { IconButton } from '../../ui/Button.tsx';
import { Menu } from '../../ui/Menu.tsx';
import { useAsyncValue } from '../../ui/useAsyncValue.ts';
import styles from './library.module.css';

/** Requests usage statistics only while the sort order needs them. */
export function useSortOrder() {
  const workspaceId = useWorkspace()?.id;
  const sortOrder = useLibrary((state) => state.sortOrder);
  const changeToken = useLibrary((state) => state.changeToken);
  const chats = useChats((state) => state.chats);
  const needsUsage = sortOrder !== 'directory';
  const loadUsage = useCallback(async () => {
    if (!needsUsage || workspaceId === undefined) return undefined;
    return new Map((await sendRequest('usage.bySkill', { workspaceId })).map((usage) => [usage.id, usage]));
  }, [needsUsage, workspaceId]);
  const { value, error } = useAsyncValue(
    loadUsage,
    useMemo(() => [changeToken, chats], [changeToken, chats]),
  );
  return { sortOrder, usageById: needsUsage ? value : undefined, error };
}

export function SortMenu({ sortOrder }: { sortOrder: SortOrder }) {
  const { t } = useTranslation();
  return (
    <Menu trigger={<IconButton label={t('usage.sortMenu')} icon={ArrowDownWideNarrow} />}>
      <Base.RadioGroup value={sortOrder} onValueChange={setSortOrder}>
        {SORT_ORDERS.map((option) => (
          <Base.RadioItem key={option} value={option} className="option" closeOnClick>
            <span className="grow">{t(`usage.${option}`)}</span>
            {option === sortOrder && <Check />}
          </Base.RadioItem>
        ))}
      </Base.RadioGroup>
    </Menu>
  );
}

export function SortSummaryRow({
  sortOrder,
  skillCount,
  error,
}: {
  sortOrder: SortOrder;
  skillCount: number;
  error?: Message;
}) {
  const { t } = useTranslation();
  const formatMessage = useMessageFormatter();
  return (
    <div className={`${styles.sortStatus} row small`}>
      <span className="grow muted">{error ? formatMessage(error) : t(`usage.${sortOrder}`)}</span>
      <span className="metric">{t('skills.total', { total: skillCount })}</span>
      <IconButton label={t('usage.resetSortOrder')} icon={X} onClick={() => setSortOrder('directory')} />
    </div>
  );
}
