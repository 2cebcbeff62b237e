import { useVirtualizer } from '@tanstack/react-virtual';
import { Download, Ellipsis, Eraser, LoaderCircle, Pencil, Trash2 } from 'lucide-react';
import { useRef, useState } from 'react';
import { useTranslation } from 'react-i18next';
import type { Chat } from '../../../shared/domain/chat.ts';
import { sendRequest } from '../../ipc/client.ts';
import { useApp } from '../../state/app.ts';
import { deleteChat, eraseChat, exportChat, openChat, getChatTitle, useChats } from '../../state/chats.ts';
import { IconButton } from '../../ui/Button.tsx';
import { confirmErasure } from '../../ui/confirm-erasure.tsx';
import { PromptDialog } from '../../ui/Dialog.tsx';
import { handleKeys } from '../../ui/events.ts';
import { ContextMenu, Menu, MenuItem } from '../../ui/Menu.tsx';
import { reportRejection } from '../../ui/toasts.ts';
import { AlertIndicator } from '../../widgets/AlertIndicator.tsx';
import { ChatSearch } from './ChatSearch.tsx';
import styles from './chat.module.css';

const ROW_HEIGHT_PX = 31;

export function ChatList() {
  const { t } = useTranslation();
  const workspaceId = useChats((state) => state.chats[0]?.workspaceId);
  const recentChats = <RecentChats />;
  return (
    <section className={styles.chatList} aria-label={t('chat.recentChats')}>
      {workspaceId === undefined ? (
        recentChats
      ) : (
        <ChatSearch key={workspaceId} workspaceId={workspaceId}>
          {recentChats}
        </ChatSearch>
      )}
    </section>
  );
}

function RecentChats() {
  const { t } = useTranslation();
  const chats = useChats((state) => state.chats);
  const [renameTarget, setRenameTarget] = useState<Chat>();
  const scrollRef = useRef<HTMLDivElement>(null);
  const virtualizer = useVirtualizer({
    count: chats.length,
    getScrollElement: () => scrollRef.current,
    estimateSize: () => ROW_HEIGHT_PX,
    overscan: 8,
  });
  // Roving tabindex: one chat is a tab stop, and the arrow keys move the focus to the others.
  const [focusedId, setFocusedId] = useState<string>();
  const items = virtualizer.getVirtualItems();
  const tabStopIndex =
    items.find(({ index }) => chats[index]?.id === focusedId)?.index ?? virtualizer.range?.startIndex;

  return (
    <>
      <h2 className="caption">{t('chat.recentChats')}</h2>
      {chats.length === 0 && <p className="muted small">{t('chat.noChats')}</p>}
      <div ref={scrollRef} className="scroll">
        <div className="virtual-list" style={{ height: virtualizer.getTotalSize() }}>
          {items.map(({ index, start }) => {
            const chat = chats[index];
            return (
              chat && (
                <ChatItem
                  key={chat.id}
                  chat={chat}
                  top={start}
                  tabIndex={index === tabStopIndex ? 0 : -1}
                  onFocus={() => setFocusedId(chat.id)}
                  onRename={() => setRenameTarget(chat)}
                />
              )
            );
          })}
        </div>
      </div>
      {renameTarget && (
        <PromptDialog
          title={t('chat.rename')}
          label={t('chat.title')}
          initialValue={renameTarget.title}
          submitLabel={t('common.save')}
          onSubmit={(title) => sendRequest('chats.rename', { chatId: renameTarget.id, title })}
          onClose={() => setRenameTarget(undefined)}
        />
      )}
    </>
  );
}

interface ChatItemProps {
  chat: Chat;
  top: number;
  tabIndex: number;
  onFocus: () => void;
  onRename: () => void;
}

const focusChat = (item: Element | null | undefined) => item?.querySelector('button')?.focus();

function ChatItem({ chat, top, tabIndex, onFocus, onRename }: ChatItemProps) {
  const { t } = useTranslation();
  const isActive = useChats((state) => state.activeId === chat.id);
  const isChatViewVisible = useApp((state) => state.view === 'chats');
  const title = getChatTitle(chat);
  const items = (
    <>
      <MenuItem icon={Pencil} onClick={onRename}>
        {t('chat.rename')}
      </MenuItem>
      <MenuItem icon={Download} onClick={() => reportRejection(exportChat(chat.id))}>
        {t('composer.export')}
      </MenuItem>
      <MenuItem icon={Trash2} onClick={() => reportRejection(deleteChat(chat))}>
        {t('chat.delete')}
      </MenuItem>
      <MenuItem
        icon={Eraser}
        onClick={() =>
          confirmErasure(t('erasure.confirmTitle', { name: title }), t('erasure.chatHint'), () =>
            eraseChat(chat.id),
          )
        }
      >
        {t('erasure.eraseNow')}
      </MenuItem>
    </>
  );

  return (
    <div className={styles.chatItem} data-chat-item style={{ top }} onFocus={onFocus}>
      <ContextMenu
        trigger={
          <button
            type="button"
            className="sidebar-item"
            aria-current={isActive && isChatViewVisible && 'page'}
            title={title}
            onClick={() => openChat(chat.id)}
            onDoubleClick={onRename}
            tabIndex={tabIndex}
            onKeyDown={(event) => {
              const item = event.currentTarget.parentElement;
              handleKeys(event, {
                ArrowDown: () => focusChat(item?.nextElementSibling),
                ArrowUp: () => focusChat(item?.previousElementSibling),
              });
            }}
          >
            <span className="grow truncate">{title}</span>
            <AlertIndicator predicate={({ kind, id }) => kind === 'chat' && id === chat.id} />
            {chat.running && !chat.waiting && (
              <LoaderCircle className="spin" role="img" aria-label={t('chat.running')} />
            )}
          </button>
        }
      >
        {items}
      </ContextMenu>
      <Menu trigger={<IconButton label={t('chat.actions', { title })} icon={Ellipsis} tabIndex={tabIndex} />}>
        {items}
      </Menu>
    </div>
  );
}
