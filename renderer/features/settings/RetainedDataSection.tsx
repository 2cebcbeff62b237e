import { useEffect, useState, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { formatFileSize } from '../../../shared/domain/previews.ts';
import { onNotice, sendRequest } from '../../ipc/client.ts';
import { useApp } from '../../state/app.ts';
import { getChatTitle, eraseDeletedChats, restoreChat } from '../../state/chats.ts';
import { Button } from '../../ui/Button.tsx';
import { confirmErasure } from '../../ui/confirm-erasure.tsx';
import { ErrorNotice } from '../../ui/Feedback.tsx';
import { Section } from '../../ui/Layout.tsx';
import { useAsyncValue } from '../../ui/useAsyncValue.ts';

const loadRetainedData = () => sendRequest('erasure.list');
const measureStorage = () => sendRequest('attachments.measureStorage');

/** Shows the disk space that attachments and chat directories use. */
export function StorageSection() {
  const { t } = useTranslation();
  const [changeCount, setChangeCount] = useState(0);
  const { value: byteCount, error } = useAsyncValue(measureStorage, changeCount);
  useEffect(() => onNotice('chats.changed', () => setChangeCount((count) => count + 1)), []);
  return (
    <Section title={t('erasure.storageTitle')}>
      {error && <ErrorNotice error={error} />}
      <div className="card">
        <div className="card-row">
          <div className="grow">
            <p>{t('erasure.chatFiles')}</p>
            <p className="muted small">{t('erasure.chatFilesHint')}</p>
          </div>
          {byteCount !== undefined && <p>{formatFileSize(byteCount)}</p>}
        </div>
      </div>
    </Section>
  );
}

/** Lists the data that is retained after a deletion, with an erase action for each entry. */
export function RetainedDataSection() {
  const { t, i18n } = useTranslation();
  const [changeCount, setChangeCount] = useState(0);
  const workspaceIds = useApp((state) => state.workspaces.map(({ id }) => id).join());
  const { value, error } = useAsyncValue(loadRetainedData, `${changeCount} ${workspaceIds}`);
  const reloadRetainedData = () => setChangeCount((count) => count + 1);
  useEffect(() => onNotice('chats.changed', () => setChangeCount((count) => count + 1)), []);

  const { deletedChats = [], forgottenWorkspaces = [], databaseCopies = [] } = value ?? {};
  const isEmpty = deletedChats.length + forgottenWorkspaces.length + databaseCopies.length === 0;
  const formatDate = (time: number) =>
    new Date(time).toLocaleDateString(i18n.language, { dateStyle: 'medium' });

  function eraseAllChats(): void {
    const chatIds = deletedChats.map(({ id }) => id);
    confirmErasure(t('erasure.allTitle', { count: chatIds.length }), t('erasure.chatsHint'), () =>
      eraseDeletedChats(chatIds),
    );
  }

  return (
    <Section
      title={t('erasure.title')}
      hint={t('erasure.hint')}
      trailingContent={
        deletedChats.length > 1 && <Button onClick={eraseAllChats}>{t('erasure.eraseAll')}</Button>
      }
    >
      {error && <ErrorNotice error={error} />}
      {value && (
        <div className="card">
          {isEmpty && <p className="card-row muted">{t('erasure.empty')}</p>}
          {deletedChats.map((chat) => (
            <RetainedRow
              key={chat.id}
              name={getChatTitle(chat)}
              detail={`${t('erasure.expires', { date: formatDate(chat.expiresAt) })} · ${chat.workspacePath}`}
              hint={t('erasure.chatHint')}
              eraseData={() => eraseDeletedChats([chat.id])}
            >
              <Button variant="quiet" onClick={() => restoreChat(chat.id)}>
                {t('erasure.restore')}
              </Button>
            </RetainedRow>
          ))}
          {forgottenWorkspaces.map(({ id: workspaceId, path, chatCount }) => (
            <RetainedRow
              key={workspaceId}
              name={path}
              detail={t('erasure.forgottenWorkspace', { count: chatCount })}
              title={t('erasure.workspaceTitle', { count: chatCount, path })}
              hint={t('erasure.chatsHint')}
              eraseData={() => sendRequest('erasure.eraseWorkspaceChats', { workspaceId })}
            />
          ))}
          {databaseCopies.map(({ name, kind }) => (
            <RetainedRow
              key={name}
              name={name}
              detail={t(`erasure.${kind}`)}
              hint={t('erasure.copyHint')}
              eraseData={() => sendRequest('erasure.eraseDatabaseCopy', { name }).finally(reloadRetainedData)}
            />
          ))}
        </div>
      )}
    </Section>
  );
}

interface RetainedRowProps {
  name: string;
  detail: string;
  /** The title of the confirmation dialog. It defaults to one that quotes `name`. */
  title?: string;
  /** The text of the confirmation dialog. */
  hint: string;
  eraseData: () => Promise<void>;
  children?: ReactNode;
}

function RetainedRow({ name, detail, title, hint, eraseData, children }: RetainedRowProps) {
  const { t } = useTranslation();
  return (
    <div className="card-row" role="group" aria-label={name}>
      <div className="grow">
        <p className="truncate" title={name}>
          {name}
        </p>
        <p className="muted small">{detail}</p>
      </div>
      {children}
      <Button onClick={() => confirmErasure(title ?? t('erasure.confirmTitle', { name }), hint, eraseData)}>
        {t('erasure.eraseNow')}
      </Button>
    </div>
  );
}
