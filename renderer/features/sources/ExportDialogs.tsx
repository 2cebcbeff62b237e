import i18next from 'i18next';
import { Share } from 'lucide-react';
import { useTranslation } from 'react-i18next';
import {
  formatSecretLocation,
  type SecretLocation,
  type ExportResult,
} from '../../../shared/domain/sources.ts';
import { sendRequest } from '../../ipc/client.ts';
import { listUnsavedFileIds, saveFiles } from '../../state/documents.ts';
import { Button } from '../../ui/Button.tsx';
import { Dialog, showDialog } from '../../ui/Dialog.tsx';
import { EscapedText } from '../../ui/EscapedText.tsx';
import { PaginatedItems } from '../../ui/Layout.tsx';
import { MenuItem } from '../../ui/Menu.tsx';
import { reportRejection, toastManager } from '../../ui/toasts.ts';
import { ExcludedPathList } from './ExcludedPathList.tsx';
import styles from './sources.module.css';

export function ExportMenuItem({ workspaceId, id }: { workspaceId: number; id: string }) {
  const { t } = useTranslation();
  return (
    <MenuItem icon={Share} onClick={() => reportRejection(exportSkill(workspaceId, id))}>
      {t('sources.exportItem')}
    </MenuItem>
  );
}

async function exportSkill(workspaceId: number, id: string): Promise<void> {
  const unsavedIds = await listUnsavedFileIds(workspaceId, id);
  if (unsavedIds.length === 0) return exportSavedFiles(workspaceId, id);
  async function confirmExport(shouldSave: boolean): Promise<void> {
    if (!shouldSave || (await saveFiles(workspaceId, unsavedIds))) await exportSavedFiles(workspaceId, id);
  }
  showDialog((onClose) => (
    <UnsavedFilesDialog
      paths={unsavedIds.map((fileId) => fileId.slice(id.length + 1))}
      onConfirm={(shouldSave) => {
        onClose();
        reportRejection(confirmExport(shouldSave));
      }}
      onClose={onClose}
    />
  ));
}

async function exportSavedFiles(workspaceId: number, id: string): Promise<void> {
  const secrets = await sendRequest('skills.exportSecrets', { workspaceId, id });
  if (secrets.length === 0) return saveArchive(workspaceId, id, []);
  showDialog((onClose) => (
    <ExportSecretsDialog
      secrets={secrets}
      onConfirm={() => reportRejection(saveArchive(workspaceId, id, secrets))}
      onClose={onClose}
    />
  ));
}

async function saveArchive(
  workspaceId: number,
  id: string,
  confirmedSecrets: SecretLocation[],
): Promise<void> {
  const result = await sendRequest('skills.export', { workspaceId, id, confirmedSecrets });
  if (!result) return;
  if (result.excludedPaths.length > 0)
    showDialog((onClose) => <ExportResultDialog {...result} onClose={onClose} />);
  else
    toastManager.add({
      description: i18next.t('sources.exported', { count: result.fileCount, file: result.file }),
    });
}

interface UnsavedFilesDialogProps {
  /** Relative to the skill's directory. */
  paths: string[];
  onConfirm: (shouldSave: boolean) => void;
  onClose: () => void;
}

function UnsavedFilesDialog({ paths, onConfirm, onClose }: UnsavedFilesDialogProps) {
  const { t } = useTranslation();
  return (
    <Dialog title={t('sources.unsavedTitle')} onClose={onClose}>
      <p className="muted">{t('sources.unsavedHint')}</p>
      <ul className={`${styles.plainList} selectable`}>
        {paths.map((path) => (
          <li key={path}>
            <code>
              <EscapedText text={path} />
            </code>
          </li>
        ))}
      </ul>
      <div className="dialog-actions">
        <Button onClick={onClose}>{t('common.cancel')}</Button>
        <Button onClick={() => onConfirm(false)}>{t('sources.exportSaved')}</Button>
        <Button variant="primary" onClick={() => onConfirm(true)}>
          {t('sources.saveAndExport')}
        </Button>
      </div>
    </Dialog>
  );
}

interface ExportSecretsDialogProps {
  secrets: SecretLocation[];
  onConfirm: () => void;
  onClose: () => void;
}

function ExportSecretsDialog({ secrets, onConfirm, onClose }: ExportSecretsDialogProps) {
  const { t } = useTranslation();
  return (
    <Dialog title={t('sources.secretsTitle')} onClose={onClose}>
      <p className="muted">{t('sources.secretsHint')}</p>
      <ul className={`${styles.plainList} selectable`}>
        <PaginatedItems items={secrets}>
          {(location) => (
            <li key={location.path}>
              <code>
                <EscapedText text={formatSecretLocation(location)} />
              </code>
            </li>
          )}
        </PaginatedItems>
      </ul>
      <div className="dialog-actions">
        <Button onClick={onClose}>{t('common.cancel')}</Button>
        <Button
          variant="danger"
          onClick={() => {
            onClose();
            onConfirm();
          }}
        >
          {t('sources.exportAnyway')}
        </Button>
      </div>
    </Dialog>
  );
}

function ExportResultDialog({
  file,
  fileCount,
  excludedPaths,
  onClose,
}: ExportResult & { onClose: () => void }) {
  const { t } = useTranslation();
  return (
    <Dialog title={t('sources.exportedTitle')} onClose={onClose}>
      <p className="selectable">{t('sources.exported', { count: fileCount, file })}</p>
      <h3 className="caption">{t('sources.excludedPaths')}</h3>
      <ExcludedPathList paths={excludedPaths} />
      <div className="dialog-actions">
        <Button variant="primary" onClick={onClose}>
          {t('common.close')}
        </Button>
      </div>
    </Dialog>
  );
}
