import {
  Check,
  ChevronDown,
  Folder,
  FolderOpen,
  FolderX,
  X,
  BookOpen,
  Command,
  MessagesSquare,
  Settings,
  SquarePen,
  type LucideIcon,
} from 'lucide-react';
import { useMemo, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { ChatList } from '../features/chat/ChatList.tsx';
import { sendRequest } from '../ipc/client.ts';
import { useApp, useWorkspace, removeWorkspace, openWorkspace, showView, type View } from '../state/app.ts';
import { useChats } from '../state/chats.ts';
import { useSkills } from '../state/library.ts';
import { IconButton } from '../ui/Button.tsx';
import { Menu, MenuItem, MenuSeparator } from '../ui/Menu.tsx';
import { reportRejection } from '../ui/toasts.ts';
import { AlertIndicator, useVisibleAlertTarget } from '../widgets/AlertIndicator.tsx';
import { RevealMenuItem } from '../widgets/RevealMenuItem.tsx';
import { commandHandlers } from './commands.tsx';
import { formatShortcut } from './shortcuts.ts';
import styles from './app.module.css';

export function Sidebar() {
  const { t } = useTranslation();
  const workspace = useWorkspace();
  const skills = useSkills();
  const isChatView = useApp((state) => state.view === 'chats');
  const activeChatId = useChats((state) => state.activeId);
  useVisibleAlertTarget('chat', workspace?.id, isChatView ? activeChatId : undefined);
  const enabledCount = useMemo(() => skills.filter(({ enabled }) => enabled).length, [skills]);

  return (
    <nav className={styles.sidebar} aria-label={t('app.navigation')}>
      <div className={styles.sidebarHeader}>
        <WorkspaceSwitcher />
        {workspace && (
          <IconButton label={t('chat.newChat')} icon={SquarePen} onClick={commandHandlers['new-chat']} />
        )}
      </div>
      <ViewLink view="chats" icon={MessagesSquare} />
      <ViewLink view="skills" icon={BookOpen}>
        <AlertIndicator
          predicate={({ kind, workspaceId }, isVisible) =>
            kind === 'tests' && workspaceId === workspace?.id && !isVisible
          }
        />
        {skills.length > 0 && (
          <span className="metric">{t('app.enabledCount', { count: enabledCount })}</span>
        )}
      </ViewLink>
      {workspace ? <ChatList /> : <div className="grow" />}
      <button type="button" className="sidebar-item" onClick={commandHandlers.palette}>
        <Command />
        <span className="grow truncate">{t('desktop.commands')}</span>
        <kbd className="shortcut">{formatShortcut('palette')}</kbd>
      </button>
      <ViewLink view="settings" icon={Settings} />
    </nav>
  );
}

function WorkspaceSwitcher() {
  const { t } = useTranslation();
  const workspaces = useApp((state) => state.workspaces);
  const activeWorkspace = useWorkspace();

  return (
    <Menu
      trigger={
        <button
          type="button"
          className={`sidebar-item ${styles.workspaceSwitcher}`}
          data-workspace-switcher
          title={t('app.switchWorkspace')}
        >
          <span className="truncate">{activeWorkspace?.name ?? t('app.noWorkspace')}</span>
          <AlertIndicator predicate={({ workspaceId }) => workspaceId !== activeWorkspace?.id} />
          <ChevronDown />
        </button>
      }
    >
      {workspaces.map(({ id, name, path, missing }) => (
        <MenuItem
          key={id}
          icon={missing ? FolderX : id === activeWorkspace?.id ? Check : Folder}
          onClick={() => reportRejection(sendRequest('workspaces.activate', { workspaceId: id }))}
        >
          {name} {missing && <span className="badge">{t('app.directoryMissing')}</span>}
          <AlertIndicator predicate={({ workspaceId }) => workspaceId === id} />
          <div className="muted small truncate">{path}</div>
        </MenuItem>
      ))}
      {workspaces.length > 0 && <MenuSeparator />}
      <MenuItem icon={FolderOpen} onClick={() => openWorkspace()}>
        {t('app.openDirectory')}
      </MenuItem>
      {activeWorkspace && !activeWorkspace.missing && <RevealMenuItem workspaceId={activeWorkspace.id} />}
      {activeWorkspace && (
        <MenuItem icon={X} onClick={() => reportRejection(removeWorkspace(activeWorkspace))}>
          {t('app.forget', { name: activeWorkspace.name })}
        </MenuItem>
      )}
    </Menu>
  );
}

function ViewLink({ view, icon: Icon, children }: { view: View; icon: LucideIcon; children?: ReactNode }) {
  const { t } = useTranslation();
  const isCurrent = useApp((state) => state.view === view);
  return (
    <button
      type="button"
      className="sidebar-item"
      aria-current={isCurrent && 'page'}
      onClick={() => showView(view)}
    >
      <Icon />
      <span className="grow truncate">{t(`app.${view}`)}</span>
      {children}
    </button>
  );
}
