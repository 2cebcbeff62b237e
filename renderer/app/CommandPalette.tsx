import { Dialog } from '@base-ui/react/dialog';
import i18next from 'i18next';
import { BookOpen, ChevronRight, Folder, MessageSquare, Search, type LucideIcon } from 'lucide-react';
import { useCallback, useEffect, useId, useRef, useState } from 'react';
import { flushSync } from 'react-dom';
import { useTranslation } from 'react-i18next';
import { COMMANDS, type Command } from '../../shared/domain/commands.ts';
import { matchesWords } from '../../shared/domain/search.ts';
import { useMessageFormatter } from '../i18n/i18n.ts';
import { sendRequest } from '../ipc/client.ts';
import { getActiveWorkspaceId, useApp } from '../state/app.ts';
import { openChat, getChatTitle, useChats } from '../state/chats.ts';
import { getSkillsByIds, openSkill, useLibrary } from '../state/library.ts';
import { handleKeys } from '../ui/events.ts';
import { restoreLostFocus } from '../ui/focus.ts';
import { reportRejection } from '../ui/toasts.ts';
import { useAsyncValue } from '../ui/useAsyncValue.ts';
import { findViewFocusTarget } from './focus.ts';
import { formatShortcut } from './shortcuts.ts';
import styles from './palette.module.css';

const MAX_ITEMS_PER_GROUP = 6;

/** `undo` and `redo` act on the focused element, and `palette` opens the palette itself. */
const UNLISTED_COMMANDS = new Set<Command>(['undo', 'redo', 'palette']);

export type RunCommand = (command: Command) => void;

interface PaletteItem {
  group: string;
  icon: LucideIcon;
  name: string;
  detail?: string;
  shortcut?: string;
  /** Whether the item opens something in the view, which then takes the focus. */
  movesFocus?: boolean;
  onSelect: () => void;
}

/** Also matches English names, so that the user need not switch input method. */
function findCommandItems(query: string, runCommand: RunCommand): PaletteItem[] {
  const { language } = useApp.getState();
  return (Object.keys(COMMANDS) as Command[])
    .filter(
      (id) =>
        !UNLISTED_COMMANDS.has(id) && matchesWords(`${COMMANDS[id][language]} ${COMMANDS[id].en}`, query),
    )
    .map((id) => ({
      group: i18next.t('desktop.commands'),
      icon: ChevronRight,
      name: COMMANDS[id][language],
      shortcut: formatShortcut(id),
      onSelect: () => runCommand(id),
    }));
}

async function findSkillItems(query: string): Promise<PaletteItem[]> {
  const workspaceId = getActiveWorkspaceId();
  const { library, error } = useLibrary.getState();
  if (workspaceId === undefined || !library || error || query.trim() === '') return [];
  const ids = await sendRequest('search.skills', {
    workspaceId,
    query,
    scope: 'all',
    limit: MAX_ITEMS_PER_GROUP,
  });
  return getSkillsByIds(ids, library.skills).map(({ id, name, rootId }) => ({
    group: i18next.t('app.skills'),
    icon: BookOpen,
    name,
    detail: rootId,
    movesFocus: true,
    onSelect: () => openSkill(id),
  }));
}

function findChatItems(query: string): PaletteItem[] {
  return useChats
    .getState()
    .chats.filter((chat) => matchesWords(getChatTitle(chat), query))
    .slice(0, MAX_ITEMS_PER_GROUP)
    .map((chat) => ({
      group: i18next.t('app.chats'),
      icon: MessageSquare,
      name: getChatTitle(chat),
      movesFocus: true,
      onSelect: () => openChat(chat.id),
    }));
}

function findWorkspaceItems(query: string): PaletteItem[] {
  return useApp
    .getState()
    .workspaces.filter(({ id, name }) => id !== getActiveWorkspaceId() && matchesWords(name, query))
    .slice(0, MAX_ITEMS_PER_GROUP)
    .map(({ id, name, path }) => ({
      group: i18next.t('desktop.workspaces'),
      icon: Folder,
      name,
      detail: path,
      onSelect: () => reportRejection(sendRequest('workspaces.activate', { workspaceId: id })),
    }));
}

async function findPaletteItems(query: string, runCommand: RunCommand): Promise<PaletteItem[]> {
  const skillItems = await findSkillItems(query);
  return [
    ...findCommandItems(query, runCommand),
    ...skillItems,
    ...findChatItems(query),
    ...findWorkspaceItems(query),
  ];
}

export function CommandPalette({ runCommand, onClose }: { runCommand: RunCommand; onClose: () => void }) {
  const { t, i18n } = useTranslation();
  const formatMessage = useMessageFormatter();
  const id = useId();
  const [query, setQuery] = useState('');
  const [activeIndex, setActiveIndex] = useState(0);
  const loadItems = useCallback(
    async () => ({ query, items: await findPaletteItems(query, runCommand) }),
    [query, runCommand],
  );
  const { value: result, error } = useAsyncValue(loadItems, i18n.language);
  const items = result?.items ?? [];
  const activeItem = items[activeIndex];
  /** The query for which Enter was pressed while its items were still loading. */
  const pendingEnterQuery = useRef<string>(undefined);

  function selectItem({ onSelect, movesFocus }: PaletteItem): void {
    onClose();
    // Deferred until the closing dialog has restored focus, so that `onSelect` can move the focus.
    setTimeout(() => {
      flushSync(onSelect);
      if (movesFocus) findViewFocusTarget()?.focus();
      else restoreLostFocus(findViewFocusTarget());
    });
  }

  function selectActiveItem(): void {
    const isResultCurrent = result?.query === query;
    pendingEnterQuery.current = isResultCurrent ? undefined : query;
    if (isResultCurrent && activeItem) selectItem(activeItem);
  }

  useEffect(() => {
    if (pendingEnterQuery.current === query) selectActiveItem();
    else pendingEnterQuery.current = undefined;
  });

  function moveActiveIndex(offset: number): void {
    const nextIndex = (activeIndex + offset + items.length) % (items.length || 1);
    setActiveIndex(nextIndex);
    document.getElementById(`${id}-${nextIndex}`)?.scrollIntoView({ block: 'nearest' });
  }

  return (
    <Dialog.Root open onOpenChange={onClose}>
      <Dialog.Portal>
        <Dialog.Backdrop className="backdrop" />
        <Dialog.Popup
          className={`dialog ${styles.palette}`}
          data-command-palette
          aria-label={t('desktop.palette')}
        >
          <label className="search">
            <Search />
            <input
              role="combobox"
              aria-expanded={items.length > 0}
              aria-controls={id}
              aria-activedescendant={activeItem && `${id}-${activeIndex}`}
              aria-label={t('desktop.search')}
              placeholder={t('desktop.search')}
              value={query}
              onChange={(event) => {
                setQuery(event.target.value);
                setActiveIndex(0);
              }}
              onKeyDown={(event) =>
                handleKeys(event, {
                  ArrowDown: () => moveActiveIndex(1),
                  ArrowUp: () => moveActiveIndex(-1),
                  Enter: selectActiveItem,
                })
              }
            />
          </label>
          <div
            key={result?.query}
            id={id}
            role="listbox"
            aria-label={t('desktop.palette')}
            hidden={items.length === 0}
          >
            {[...Map.groupBy(items.entries(), ([, { group }]) => group)].map(([group, groupItems]) => (
              <div key={group} role="group" aria-label={group}>
                <p className="caption" aria-hidden>
                  {group}
                </p>
                {groupItems.map(([index, item]) => (
                  <div
                    key={index}
                    id={`${id}-${index}`}
                    role="option"
                    className="option"
                    aria-selected={index === activeIndex}
                    data-highlighted={index === activeIndex || undefined}
                    // A stationary pointer must not change the item that Enter selects.
                    onPointerMove={({ movementX, movementY }) =>
                      (movementX || movementY) && setActiveIndex(index)
                    }
                    onClick={() => selectItem(item)}
                  >
                    <item.icon />
                    <span className="truncate">{item.name}</span>
                    <span className="grow truncate muted small">{item.detail}</span>
                    {item.shortcut && <kbd className="shortcut">{item.shortcut}</kbd>}
                  </div>
                ))}
              </div>
            ))}
          </div>
          <p role="status" className="muted">
            {error ? formatMessage(error) : result?.items.length === 0 && t('desktop.noMatch')}
          </p>
        </Dialog.Popup>
      </Dialog.Portal>
    </Dialog.Root>
  );
}
