import { Trash2, X, FolderOpen, Cpu } from 'lucide-react';
import { useState, useEffect, useRef, type ComponentProps } from 'react';
import { useTranslation } from 'react-i18next';
import { serializeError } from '../../shared/domain/errors.ts';
import {
  formatSize,
  LOCAL_PROVIDER_ID,
  type DownloadableModelStatus,
  type DownloadProgress,
  type LocalModelsState,
} from '../../shared/domain/local-models.ts';
import { isSameModel } from '../../shared/domain/models.ts';
import type { ModelChoice } from '../../shared/domain/settings.ts';
import type { Message } from '../../shared/i18n/messages.ts';
import { sendRequest } from '../ipc/client.ts';
import { useApp } from '../state/app.ts';
import { useModelSelection } from '../state/model-selection.ts';
import { Button, IconButton } from '../ui/Button.tsx';
import { ConfirmDialog, Dialog } from '../ui/Dialog.tsx';
import { ErrorNotice } from '../ui/Feedback.tsx';
import { restoreLostFocus } from '../ui/focus.ts';
import { showErrorToast } from '../ui/toasts.ts';
import { focusMirrorField, isHubError, MirrorField, showHubError } from './MirrorField.tsx';
import styles from './local-models.module.css';

/** Reports a rejection of `action`, and selects the model that it resolves to, if any. */
type RunAction = (action: Promise<ModelChoice | void>) => void;

interface RowProps {
  runAction: RunAction;
  /** Moves the focus out of the row, if the removal left no element with the focus. */
  onRemoved: () => void;
}

/** Returns the model that is being downloaded, if any. */
const useDownloadingModel = (): DownloadableModelStatus | undefined =>
  useApp((state) =>
    state.localModels.downloadableModels.find(({ download }) => download && download.phase !== 'paused'),
  );

export function LocalModelsDialog({ onClose }: { onClose: () => void }) {
  const { t } = useTranslation();
  return (
    <Dialog title={t('localModels.title')} onClose={onClose}>
      <p className="muted">{t('localModels.hint')}</p>
      <LocalModelList />
      <div className="dialog-actions">
        <Button onClick={onClose}>{t('common.close')}</Button>
      </div>
    </Dialog>
  );
}

/** The button that opens the local models dialog. Its label shows the progress of an active download. */
export function LocalModelsButton(props: ComponentProps<typeof Button>) {
  const { t } = useTranslation();
  const downloadableModel = useDownloadingModel();

  function formatLabel(): string {
    if (!downloadableModel?.download) return t('localModels.open');
    const { phase, done, total } = downloadableModel.download;
    if (phase === 'preparing' || phase === 'checking') return t(`localModels.${phase}`);
    return t('localModels.activeDownload', {
      name: downloadableModel.name,
      percent: Math.floor((100 * done) / total),
    });
  }

  return (
    <Button icon={Cpu} {...props}>
      {formatLabel()}
    </Button>
  );
}

/** Lists the downloadable models and the model files that the user added. */
export function LocalModelList() {
  const { t } = useTranslation();
  const { downloadableModels, models, memoryGb } = useApp((state) => state.localModels);
  const { selectModel } = useModelSelection();
  const [error, setError] = useState<Message>();
  const listRef = useRef<HTMLDivElement>(null);
  const addButtonRef = useRef<HTMLButtonElement>(null);

  useEffect(() => {
    if (error) listRef.current?.nextElementSibling?.scrollIntoView({ block: 'nearest' });
  }, [error]);

  /** If `action` settles after the list is unmounted, no model is selected and an error is shown as a toast. */
  function runAction(action: Promise<ModelChoice | void>): void {
    setError(undefined);
    action
      .then((model) => (model && listRef.current ? selectModel(model) : undefined))
      .catch((rejection: unknown) => {
        const reason = serializeError(rejection);
        if (listRef.current) setError(reason);
        else if (isHubError(reason)) showHubError(reason);
        else showErrorToast(reason);
      });
  }

  const rowProps = { runAction, onRemoved: () => restoreLostFocus(addButtonRef.current) };

  return (
    <>
      <div className="card" ref={listRef}>
        {downloadableModels.map((downloadableModel) => (
          <DownloadableModelRow
            key={downloadableModel.id}
            downloadableModel={downloadableModel}
            {...rowProps}
          />
        ))}
        {models.map(
          (model) => !model.offerId && <UserModelRow key={model.path} model={model} {...rowProps} />,
        )}
      </div>
      {error && (
        <ErrorNotice
          error={error}
          action={
            isHubError(error) && <Button onClick={focusMirrorField}>{t('localModels.setMirror')}</Button>
          }
        />
      )}
      <div className="row">
        <p className="grow muted small">{t('localModels.memory', { memoryGb })}</p>
        <Button
          ref={addButtonRef}
          icon={FolderOpen}
          onClick={() => runAction(sendRequest('localModels.addFile'))}
        >
          {t('localModels.addFile')}
        </Button>
      </div>
      <MirrorField />
    </>
  );
}

/** Returns the props of the button that selects the model at `path`, or undefined if `path` is undefined. */
function useSelectButtonProps(
  path: string | undefined,
  runAction: RunAction,
): ComponentProps<typeof Button> | undefined {
  const { t } = useTranslation();
  const { model, selectModel } = useModelSelection();
  if (path === undefined) return undefined;
  const choice = { providerId: LOCAL_PROVIDER_ID, modelId: path };
  if (isSameModel(model, choice))
    return {
      children: t('localModels.inUse'),
      variant: 'quiet',
      className: styles.activeModelButton,
      'aria-disabled': true,
    };
  return {
    children: t('localModels.use'),
    onClick: () => runAction(selectModel(choice)),
  };
}

function DownloadableModelRow({
  downloadableModel,
  runAction,
  onRemoved,
}: RowProps & { downloadableModel: DownloadableModelStatus }) {
  const { t } = useTranslation();
  const { id: offerId, name, download, recommended } = downloadableModel;
  const { models, memoryGb } = useApp((state) => state.localModels);
  const model = models.find((installedModel) => installedModel.offerId === offerId);
  const selectButtonProps = useSelectButtonProps(model?.missing ? undefined : model?.path, runAction);
  const downloadingModel = useDownloadingModel();
  const [isConfirmingDelete, setIsConfirmingDelete] = useState(false);
  const isRunning = downloadingModel?.id === offerId;
  const buttonRef = useRef<HTMLButtonElement>(null);

  async function deleteModel(): Promise<void> {
    await sendRequest('localModels.delete', { offerId });
    restoreLostFocus(buttonRef.current);
    onRemoved();
  }

  const downloadButtonProps: ComponentProps<typeof Button> = isRunning
    ? {
        children: t('common.cancel'),
        onClick: () => runAction(sendRequest('localModels.cancel')),
      }
    : {
        children: t(download ? 'localModels.resume' : 'localModels.download'),
        variant: recommended ? 'primary' : 'plain',
        disabled: downloadingModel !== undefined,
        onClick: () => runAction(sendRequest('localModels.download', { offerId })),
      };

  return (
    <div className={`card-row ${styles.localModel}`} role="group" aria-label={name}>
      <div className="grow">
        <p className="row">
          <span title={downloadableModel.repository}>{name}</span>
          {downloadableModel.isBasic && <span className="badge">{t('localModels.basic')}</span>}
          {recommended && (
            <span className={`badge ${styles.recommendedBadge}`}>{t('localModels.recommended')}</span>
          )}
          {downloadableModel.memoryGb > memoryGb && (
            <span className={`badge ${styles.warningBadge}`}>{t('localModels.insufficientMemory')}</span>
          )}
          {model?.missing && (
            <span className={`badge ${styles.warningBadge}`}>{t('localModels.missing')}</span>
          )}
        </p>
        <p className="muted small">
          {t('localModels.specifications', {
            size: formatSize(downloadableModel.bytes),
            memoryGb: downloadableModel.memoryGb,
            licence: downloadableModel.licence,
          })}
        </p>
        {downloadableModel.isBasic && <p className="muted small">{t('localModels.basicHint')}</p>}
        {download && <DownloadProgressBar name={name} progress={download} />}
      </div>
      {(model ?? download) && !isRunning && (
        <IconButton
          label={t('localModels.delete', { name })}
          icon={Trash2}
          onClick={() => setIsConfirmingDelete(true)}
        />
      )}
      {/* The same element is used in every state, so that it keeps the focus. */}
      <Button ref={buttonRef} {...(selectButtonProps ?? downloadButtonProps)} />
      {isConfirmingDelete && (
        <ConfirmDialog
          title={t('localModels.deleteTitle', { name })}
          confirmLabel={t('localModels.deleteAction')}
          onClose={() => setIsConfirmingDelete(false)}
          onConfirm={() => runAction(deleteModel())}
        >
          {t('localModels.deleteHint', {
            size: formatSize(download?.done ?? (model && !model.missing ? model.bytes : 0)),
          })}
        </ConfirmDialog>
      )}
    </div>
  );
}

function DownloadProgressBar({
  name,
  progress: { phase, done, total },
}: {
  name: string;
  progress: DownloadProgress;
}) {
  const { t } = useTranslation();
  return (
    <p className={`row ${styles.downloadProgress} muted small`} data-phase={phase}>
      <progress aria-label={name} value={done} max={total} />
      {t(`localModels.${phase}`, { done: formatSize(done), total: formatSize(total) })}
    </p>
  );
}

function UserModelRow({
  model,
  runAction,
  onRemoved,
}: RowProps & { model: LocalModelsState['models'][number] }) {
  const { t } = useTranslation();
  const { name, path, bytes, missing } = model;
  const selectButtonProps = useSelectButtonProps(missing ? undefined : path, runAction);
  return (
    <div className={`card-row ${styles.localModel}`} role="group" aria-label={name}>
      <div className="grow">
        <p className="row">
          <span className="truncate">{name}</span>
          {missing && <span className={`badge ${styles.warningBadge}`}>{t('localModels.missing')}</span>}
        </p>
        <p className="muted small truncate" title={path}>
          {formatSize(bytes)} · {path}
        </p>
      </div>
      <IconButton
        label={t('localModels.forget', { name })}
        icon={X}
        onClick={() => runAction(sendRequest('localModels.forget', { path }).then(onRemoved))}
      />
      {selectButtonProps && <Button {...selectButtonProps} />}
    </div>
  );
}
