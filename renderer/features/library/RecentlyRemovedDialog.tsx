import { ArchiveRestore, Trash2 } from 'lucide-react';
import { useCallback, useState } from 'react';
import { useTranslation } from 'react-i18next';
import { serializeError } from '../../../shared/domain/errors.ts';
import type { RemovedSkill } from '../../../shared/domain/history.ts';
import { getLastSegment, getParentId } from '../../../shared/domain/ids.ts';
import type { Message } from '../../../shared/i18n/messages.ts';
import { sendRequest } from '../../ipc/client.ts';
import { restoreRemovedSkill, formatDateTime } from '../../state/history.ts';
import { useLibrary } from '../../state/library.ts';
import { Button, IconButton } from '../../ui/Button.tsx';
import { Dialog, showDialog } from '../../ui/Dialog.tsx';
import { ErrorNotice } from '../../ui/Feedback.tsx';
import { PaginatedItems } from '../../ui/Layout.tsx';
import { MenuItem } from '../../ui/Menu.tsx';
import { useAsyncValue } from '../../ui/useAsyncValue.ts';
import styles from './history.module.css';

export function RecentlyRemovedMenuItem({ workspaceId }: { workspaceId: number }) {
  const { t } = useTranslation();
  const showRemovedSkills = () =>
    showDialog((onClose) => <RecentlyRemovedDialog workspaceId={workspaceId} onClose={onClose} />);
  return (
    <MenuItem icon={ArchiveRestore} onClick={showRemovedSkills}>
      {t('history.recentlyRemovedItem')}
    </MenuItem>
  );
}

function RecentlyRemovedDialog({ workspaceId, onClose }: { workspaceId: number; onClose: () => void }) {
  const { t } = useTranslation();
  const library = useLibrary((state) => state.library);
  const loadRemovedSkills = useCallback(() => sendRequest('removed.list', { workspaceId }), [workspaceId]);
  const { value: removedSkills, error: loadError } = useAsyncValue(loadRemovedSkills, library);
  const [{ isBusy, error = loadError }, setActionState] = useState<{ isBusy?: boolean; error?: Message }>({});

  function trackAction(action: Promise<unknown>): void {
    setActionState({ isBusy: true });
    action.then(
      () => setActionState({}),
      (caughtError: unknown) => setActionState({ error: serializeError(caughtError) }),
    );
  }

  return (
    <Dialog title={t('history.recentlyRemoved')} onClose={onClose}>
      <p className="muted">
        {t(removedSkills?.length === 0 ? 'history.nothingRemoved' : 'history.recentlyRemovedHint')}
      </p>
      {error && <ErrorNotice error={error} />}
      {removedSkills && removedSkills.length > 0 && (
        <ul className={`card ${styles.removedSkills}`}>
          <PaginatedItems items={removedSkills}>
            {({ backupId, ...removedSkill }) => (
              <li key={backupId} className="card-row">
                <RemovedSkillSummary {...removedSkill} />
                <Button
                  disabled={isBusy}
                  title={removedSkill.isPathOccupied ? t('history.replaceWithBackupHint') : undefined}
                  onClick={() =>
                    trackAction(
                      restoreRemovedSkill(workspaceId, backupId, removedSkill.isPathOccupied).then(onClose),
                    )
                  }
                >
                  {t(removedSkill.isPathOccupied ? 'history.replaceWithBackup' : 'history.restoreBackup')}
                </Button>
                <IconButton
                  disabled={isBusy}
                  label={t(removedSkill.linked ? 'common.remove' : 'history.moveToTrash')}
                  icon={Trash2}
                  onClick={() => trackAction(sendRequest('removed.trash', { workspaceId, backupId }))}
                />
              </li>
            )}
          </PaginatedItems>
        </ul>
      )}
      <div className="dialog-actions">
        <Button onClick={onClose}>{t('common.close')}</Button>
      </div>
    </Dialog>
  );
}

function RemovedSkillSummary({ id, reason, linked, at: removedAt }: Omit<RemovedSkill, 'backupId'>) {
  const { t } = useTranslation();
  return (
    <div className="grow" title={id}>
      <div className="row">
        <b className="truncate">{getLastSegment(id)}</b>
        <span className="badge">{t(`history.${reason}`)}</span>
        {linked && <span className="badge">{t('history.linkOnly')}</span>}
      </div>
      <div className="truncate small muted">
        {formatDateTime(removedAt)} · {getParentId(id)}
      </div>
    </div>
  );
}
