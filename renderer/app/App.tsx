import { CSPProvider } from '@base-ui/react/csp-provider';
import { lazy, useEffect } from 'react';
import { useTranslation } from 'react-i18next';
import type { Workspace } from '../../shared/domain/workspaces.ts';
import { ChatView } from '../features/chat/ChatView.tsx';
import { deleteEntry } from '../features/editor/entry-actions.ts';
import { FileTree } from '../features/editor/FileTree.tsx';
import { ReplayBar } from '../features/editor/ReplayBar.tsx';
import { TestsTab } from '../features/evals/TestsTab.tsx';
import { LibraryView } from '../features/library/LibraryView.tsx';
import type { LibrarySlots } from '../features/library/slots.ts';
import { SettingsView } from '../features/settings/SettingsView.tsx';
import { ExportMenuItem } from '../features/sources/ExportDialogs.tsx';
import { ImportMenuItem, startImport } from '../features/sources/ImportDialog.tsx';
import { sendRequest } from '../ipc/client.ts';
import { useApp, useWorkspace } from '../state/app.ts';
import { useLibrary } from '../state/library.ts';
import { Button } from '../ui/Button.tsx';
import { DialogHost } from '../ui/Dialog.tsx';
import { Notice, ErrorBoundary } from '../ui/Feedback.tsx';
import { loadMarkdown } from '../ui/markdown/Markdown.tsx';
import { Toaster } from '../ui/Toaster.tsx';
import { reportRejection } from '../ui/toasts.ts';
import { useViewFocus } from './focus.ts';
import { Sidebar } from './Sidebar.tsx';
import { Welcome } from './Welcome.tsx';
import { WindowDropZone } from './WindowDropZone.tsx';
import styles from './app.module.css';

const LIBRARY_SLOTS: LibrarySlots = {
  EditTab: lazy(async () => ({ default: (await import('../features/editor/EditTab.tsx')).EditTab })),
  TestsTab,
  FileTree,
  ReplayBar,
  ImportMenuItem,
  ExportMenuItem,
  deleteEntry,
  startImport,
};

export function App() {
  const view = useApp((state) => state.view);
  const workspace = useWorkspace();
  const hasLibrary = useLibrary((state) => state.library !== undefined);

  useViewFocus();
  useEffect(() => {
    if (hasLibrary) requestIdleCallback(loadMarkdown);
  }, [hasLibrary]);

  return (
    <CSPProvider disableStyleElements>
      <WindowDropZone>
        <Sidebar />
        <main className="pane">
          {workspace?.missing && <MissingWorkspaceNotice workspace={workspace} />}
          <ErrorBoundary key={view === 'settings' ? view : `${view} ${workspace?.id}`}>
            {view === 'settings' && <SettingsView />}
            {view !== 'settings' && !workspace && <Welcome />}
            {view === 'skills' && workspace && <LibraryView slots={LIBRARY_SLOTS} />}
            {view === 'chats' && workspace && <ChatView onboarding={<Welcome />} />}
          </ErrorBoundary>
        </main>
      </WindowDropZone>
      <DialogHost />
      <Toaster />
    </CSPProvider>
  );
}

function MissingWorkspaceNotice({ workspace }: { workspace: Workspace }) {
  const { t } = useTranslation();
  const relocateWorkspace = () =>
    reportRejection(sendRequest('workspaces.relocate', { workspaceId: workspace.id }));
  return (
    <div className={styles.banner}>
      <Notice variant="warning" action={<Button onClick={relocateWorkspace}>{t('app.relocate')}</Button>}>
        {t('app.directoryMissingHint', { path: workspace.path })}
      </Notice>
    </div>
  );
}
