import i18next from 'i18next';
import { Download, FileArchive, FolderOpen, LoaderCircle } from 'lucide-react';
import { useCallback, useState, useEffect, type ReactNode, type DragEvent } from 'react';
import { useTranslation } from 'react-i18next';
import { serializeError } from '../../../shared/domain/errors.ts';
import {
  dedupeByDirectoryName,
  ZIP_NAME_ENCODINGS,
  type ImportPreview,
  type ZipNameEncoding,
} from '../../../shared/domain/sources.ts';
import type { Message } from '../../../shared/i18n/messages.ts';
import { sendRequest, getFilePath } from '../../ipc/client.ts';
import { getActiveWorkspaceId, showNeedsWorkspaceToast } from '../../state/app.ts';
import { openSkill } from '../../state/library.ts';
import { Button } from '../../ui/Button.tsx';
import { Dialog, showDialog } from '../../ui/Dialog.tsx';
import { acceptFileDrag } from '../../ui/events.ts';
import { ErrorNotice } from '../../ui/Feedback.tsx';
import { SelectField, TextField } from '../../ui/Field.tsx';
import { Collapsible } from '../../ui/Layout.tsx';
import { MenuItem } from '../../ui/Menu.tsx';
import { toastManager, reportRejection } from '../../ui/toasts.ts';
import { useAsyncValue } from '../../ui/useAsyncValue.ts';
import { RootSelect } from '../../widgets/RootSelect.tsx';
import { ExcludedPathList } from './ExcludedPathList.tsx';
import { CandidateDetail, CandidateList, isImportable, type ComparedCandidate } from './ImportCandidates.tsx';
import styles from './sources.module.css';

export function ImportMenuItem() {
  const { t } = useTranslation();
  return (
    <MenuItem icon={Download} onClick={() => startImport()}>
      {t('sources.importItem')}
    </MenuItem>
  );
}

/** Opens an import dialog for each of `sources` in sequence, or prompts for a source if it is empty. */
export function startImport(sources: string[] = []): void {
  const workspaceId = getActiveWorkspaceId();
  if (workspaceId === undefined) {
    showNeedsWorkspaceToast(i18next.t('sources.needsWorkspace'));
    return;
  }
  const [firstSource, ...remainingSources] = sources;
  showDialog((onClose) => (
    <ImportDialog
      key={crypto.randomUUID()}
      workspaceId={workspaceId}
      source={firstSource}
      onClose={remainingSources.length > 0 ? () => startImport(remainingSources) : onClose}
    />
  ));
}

interface ImportDialogProps {
  workspaceId: number;
  source?: string;
  onClose: () => void;
}

interface PreviewRequest {
  previewId: string;
  source: string;
  zipNames: ZipNameEncoding;
}

const createPreviewRequest = (
  source: string,
  zipNames: ZipNameEncoding = ZIP_NAME_ENCODINGS[0],
): PreviewRequest => ({
  previewId: crypto.randomUUID(),
  source,
  zipNames,
});

function ImportDialog({ workspaceId, source, onClose }: ImportDialogProps) {
  const { t } = useTranslation();
  const [sourceText, setSourceText] = useState(source ?? '');
  const [previewRequest, setPreviewRequest] = useState(() =>
    source ? createPreviewRequest(source) : undefined,
  );
  // Stored here because changing the encoding remounts `SourcePreview`.
  const [rootId, setRootId] = useState<string>();

  function openSource(path: string | undefined): void {
    if (!path) return;
    setSourceText(path);
    setPreviewRequest(createPreviewRequest(path));
  }

  /** Closes the preview, which would otherwise import a source other than the one in the field. */
  function editSource(text: string): void {
    setSourceText(text);
    setPreviewRequest(undefined);
  }

  const pickSource = (kind: 'file' | 'directory') => sendRequest('import.pick', { kind }).then(openSource);

  function handleDrop(event: DragEvent): void {
    const [file] = event.dataTransfer.files;
    if (acceptFileDrag(event) && file) openSource(getFilePath(file));
  }

  return (
    <Dialog title={t('sources.title')} onClose={onClose}>
      <div className={`stack ${styles.importForm}`} onDragOver={acceptFileDrag} onDrop={handleDrop}>
        <form
          className={styles.importSource}
          onSubmit={(event) => {
            event.preventDefault();
            // Explorer's "Copy as path" adds quotes.
            openSource(sourceText.trim().replace(/^"(.*)"$/, '$1'));
          }}
        >
          <TextField
            label={t('sources.source')}
            placeholder={t('sources.sourcePlaceholder')}
            value={sourceText}
            onChange={editSource}
          />
          <Button type="submit" disabled={!sourceText.trim()}>
            {t('sources.preview')}
          </Button>
          <Button icon={FileArchive} onClick={() => pickSource('file')}>
            {t('sources.pickFile')}
          </Button>
          <Button icon={FolderOpen} onClick={() => pickSource('directory')}>
            {t('sources.pickDirectory')}
          </Button>
        </form>
        {previewRequest ? (
          <SourcePreview
            key={previewRequest.previewId}
            {...{ workspaceId, previewRequest, rootId, onClose }}
            onRootChange={setRootId}
            onEncodingChange={(zipNames) =>
              setPreviewRequest(createPreviewRequest(previewRequest.source, zipNames))
            }
          />
        ) : (
          <>
            <p className="muted">{t('sources.sourceHint')}</p>
            <CancelFooter onClose={onClose} />
          </>
        )}
      </div>
    </Dialog>
  );
}

interface SourcePreviewProps extends ImportDialogProps {
  previewRequest: PreviewRequest;
  rootId: string | undefined;
  onRootChange: (rootId: string) => void;
  onEncodingChange: (zipNames: ZipNameEncoding) => void;
}

function SourcePreview({ previewRequest, onEncodingChange, ...selectionProps }: SourcePreviewProps) {
  const { t } = useTranslation();
  const { previewId, zipNames } = previewRequest;
  const { value: preview, error } = useAsyncValue(
    useCallback(() => sendRequest('import.open', previewRequest), [previewRequest]),
  );
  useEffect(() => () => reportRejection(sendRequest('import.close', { previewId })), [previewId]);

  const encodingField = (
    <SelectField
      label={t('sources.zipNames')}
      hint={preview?.legacyName && t('sources.zipNamesHint', { name: preview.legacyName })}
      value={zipNames}
      options={ZIP_NAME_ENCODINGS.map((value) => ({ value, label: t(`sources.${value}`) }))}
      onChange={onEncodingChange}
    />
  );
  if (preview)
    return (
      <ImportSelection {...selectionProps} previewId={previewId} preview={preview}>
        {preview.legacyName && encodingField}
      </ImportSelection>
    );
  // A wrong encoding can also make two names collide, or decode part of a character as a path separator.
  const mayBeEncodingError =
    error && (error.code === 'archive-names-unreadable' || zipNames !== ZIP_NAME_ENCODINGS[0]);
  return (
    <>
      {error ? (
        <ErrorNotice error={error} />
      ) : (
        <p className="row muted" role="status">
          <LoaderCircle className="spin" />
          {t('sources.reading')}
        </p>
      )}
      {mayBeEncodingError && encodingField}
      <CancelFooter onClose={selectionProps.onClose} />
    </>
  );
}

function CancelFooter({ onClose }: { onClose: () => void }) {
  const { t } = useTranslation();
  return (
    <div className="dialog-actions">
      <Button onClick={onClose}>{t('common.cancel')}</Button>
    </div>
  );
}

interface ImportSelectionProps {
  workspaceId: number;
  previewId: string;
  preview: ImportPreview;
  rootId: string | undefined;
  onRootChange: (rootId: string) => void;
  onClose: () => void;
  /** Rendered next to the root selector. */
  children: ReactNode;
}

/** Compares the skills in `preview` with the root `rootId`, and imports the selected ones. */
function ImportSelection({
  workspaceId,
  previewId,
  preview,
  rootId,
  onRootChange,
  onClose,
  children,
}: ImportSelectionProps) {
  const { t } = useTranslation();
  const [installError, setInstallError] = useState<Message>();
  const [isBusy, setIsBusy] = useState(false);
  const [activePath, setActivePath] = useState<string>();
  const [selection, setSelection] = useState<{ rootId: string | undefined; paths: Set<string> }>();

  const compareCandidates = useCallback(async () => {
    if (rootId === undefined) return undefined;
    const destination = { workspaceId, previewId, rootId };
    const statuses = await sendRequest('import.compare', destination);
    const candidates = statuses.flatMap((status, index): ComparedCandidate[] => {
      const skill = preview.skills[index];
      return skill ? [{ ...skill, ...status }] : [];
    });
    return { destination, candidates };
  }, [workspaceId, previewId, preview, rootId]);
  // `installError` triggers a new comparison, because the root may have changed.
  const { value: comparison, error } = useAsyncValue(compareCandidates, installError);
  const { destination, candidates = [] } = comparison ?? {};

  const hasMultipleSkills = preview.skills.length > 1;
  // With multiple skills, an update is never preselected, because its diff may not be visible.
  const defaultSelection = dedupeByDirectoryName(candidates).filter(
    ({ state }) => !hasMultipleSkills || state === 'new',
  );
  const selectedPaths =
    selection && selection.rootId === destination?.rootId
      ? selection.paths
      : new Set(defaultSelection.map(({ path }) => path));
  const selectedCandidates = candidates.filter(
    (candidate) => selectedPaths.has(candidate.path) && isImportable(candidate),
  );
  const replacedCount = selectedCandidates.filter(({ state }) => state === 'update').length;
  const activeCandidate = candidates.find(({ path }) => path === activePath) ?? candidates[0];
  const visibleError = error ?? installError;

  async function installSelectedCandidates(): Promise<void> {
    const [firstCandidate] = selectedCandidates;
    if (!destination || !firstCandidate) return;
    setIsBusy(true);
    try {
      await sendRequest('import.install', {
        ...destination,
        selectedSkills: selectedCandidates.map(({ path, fingerprint }) => ({ path, fingerprint })),
      });
      toastManager.add({
        description: t(replacedCount > 0 ? 'sources.importedWithReplacement' : 'sources.imported', {
          count: selectedCandidates.length,
        }),
      });
      onClose();
      openSkill(firstCandidate.id, workspaceId);
    } catch (caughtError) {
      setInstallError(serializeError(caughtError));
      setIsBusy(false);
    }
  }

  return (
    <>
      <div className={`card ${styles.candidates}`}>
        {hasMultipleSkills && (
          <CandidateList
            {...{ candidates, selectedCandidates, activeCandidate }}
            onActivate={setActivePath}
            onSelectionChange={(nextCandidates) =>
              setSelection({
                rootId: destination?.rootId,
                paths: new Set(nextCandidates.map(({ path }) => path)),
              })
            }
          />
        )}
        {destination && activeCandidate && (
          <CandidateDetail
            key={`${activeCandidate.path} ${activeCandidate.fingerprint}`}
            candidate={activeCandidate}
            destination={destination}
          />
        )}
      </div>
      {preview.excludedPaths.length > 0 && (
        <div className={styles.excludedPaths}>
          <Collapsible label={t('sources.excludedItemCount', { count: preview.excludedPaths.length })}>
            <ExcludedPathList paths={preview.excludedPaths} />
          </Collapsible>
        </div>
      )}
      <div className={styles.importOptions}>
        <RootSelect workspaceId={workspaceId} value={rootId} onChange={onRootChange} />
        {children}
      </div>
      {visibleError && <ErrorNotice error={visibleError} />}
      <div className="dialog-actions">
        <p className="grow muted small">
          {replacedCount > 0
            ? t('sources.replacementHint', { count: replacedCount })
            : t('sources.noExecutionHint')}
        </p>
        <Button onClick={onClose}>{t('common.cancel')}</Button>
        <Button
          variant="primary"
          disabled={isBusy || selectedCandidates.length === 0 || destination?.rootId !== rootId}
          onClick={() => void installSelectedCandidates()}
        >
          {hasMultipleSkills
            ? t('sources.importMany', { count: selectedCandidates.length })
            : t(replacedCount > 0 ? 'sources.replace' : 'sources.import')}
        </Button>
      </div>
    </>
  );
}
