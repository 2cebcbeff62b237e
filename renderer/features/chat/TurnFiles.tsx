import { ChevronRight, Undo2 } from 'lucide-react';
import { useMemo } from 'react';
import { useTranslation } from 'react-i18next';
import { canUndoFile, type TurnChanges, type TurnFile } from '../../../shared/domain/turn-changes.ts';
import { focusComposer, useActiveChat } from '../../state/chats.ts';
import { Button } from '../../ui/Button.tsx';
import { DiffCounts, DiffView } from '../../ui/DiffView.tsx';
import { useMarkdownReferences } from '../../ui/markdown/Markdown.tsx';
import { undoTurn } from '../../widgets/RestartDialog.tsx';
import { useChatFiles, useFileStatus } from './chat-files-context.ts';
import { useCardExpansion } from './expanded-cards.ts';
import { getDisplayPath, listLinkTargets } from './file-index.ts';
import { layOutTurnFiles, type FileSplit } from './file-layout.ts';
import { FileList } from './FileList.tsx';
import { FileRow } from './FileRow.tsx';
import { ImageFrame } from './ReplyFiles.tsx';
import type { RowOf } from './transcript-rows.ts';
import cardStyles from './cards.module.css';
import styles from './files.module.css';

const MAX_NAMED_PATHS = 3;

/** Lists the files that the turn ending at `row` created, changed or deleted. */
export function TurnFiles({
  row,
  turnSeq,
  changes,
}: {
  row: RowOf<'end'>;
  turnSeq: number;
  changes: TurnChanges;
}) {
  const { t } = useTranslation();
  const { index } = useChatFiles();
  const references = useMarkdownReferences(row.answer ?? row.reply);
  const layout = useMemo(() => {
    if (!references) return undefined;
    const resolvePaths = (hrefs: string[]) =>
      new Set(hrefs.flatMap((href) => listLinkTargets(index, href, row.seq).slice(0, 1)));
    return layOutTurnFiles(changes.files, {
      embeddedPaths: resolvePaths(references.images),
      linkedPaths: resolvePaths(references.links),
    });
  }, [references, index, row.seq, changes]);
  if (!layout) return null;
  const { images, results, workspace } = layout;

  return (
    <div className={styles.turnFiles}>
      {images.length > 0 && (
        <div className={styles.imageGrid}>
          {images.map((file) => (
            <ImageCard key={file.path} file={file} />
          ))}
        </div>
      )}
      {results.leadingFiles.length + results.remainingFiles.length > 0 && (
        <div className={styles.fileCard} role="group" aria-label={t('files.results')}>
          <FileList {...results} expansionKey={`${turnSeq}/results`}>
            {(file) => <FileRow file={file} />}
          </FileList>
        </div>
      )}
      {workspace.leadingFiles.length > 0 && (
        <WorkspaceChanges turnSeq={turnSeq} split={workspace} hasRunCommands={row.hasRunCommands} />
      )}
      {changes.omittedCount > 0 && (
        <p className="muted small">{t('files.omitted', { count: changes.omittedCount })}</p>
      )}
      {changes.isIncomplete && <p className="muted small">{t('files.incomplete')}</p>}
    </div>
  );
}

function ImageCard({ file }: { file: TurnFile }) {
  const status = useFileStatus([file.path]);
  return (
    <div className={styles.fileCard}>
      {(!status || status.info) && (
        <ImageFrame path={file.path} alt={getDisplayPath(file.path)} status={status} />
      )}
      <FileRow file={file} />
    </div>
  );
}

interface WorkspaceChangesProps {
  turnSeq: number;
  split: FileSplit;
  hasRunCommands: boolean;
}

function WorkspaceChanges({ turnSeq, split, hasRunCommands }: WorkspaceChangesProps) {
  const { t } = useTranslation();
  const { chatId } = useChatFiles().index;
  const isRunning = useActiveChat()?.running;
  const files = [...split.leadingFiles, ...split.remainingFiles];
  const title = t('files.workspaceChanges', { count: files.length });
  const wasUndoUsed = files.some(({ undoStatus }) => undoStatus);
  const filesByReason = Map.groupBy(files, ({ irreversibleReason }) => irreversibleReason);

  async function undoChanges(): Promise<void> {
    focusComposer();
    await undoTurn(chatId, turnSeq);
  }

  function formatPaths(namedFiles: TurnFile[]): string {
    const paths = namedFiles
      .slice(0, MAX_NAMED_PATHS)
      .map(({ path }) => path)
      .join(t('steps.nameSeparator'));
    const total = namedFiles.length - MAX_NAMED_PATHS;
    return total > 0 ? t('files.andMore', { paths, total }) : paths;
  }

  const limitations: string[] = [...filesByReason].flatMap(([reason, namedFiles]) =>
    reason ? t('files.cannotUndo', { paths: formatPaths(namedFiles), reason: t(`files.${reason}`) }) : [],
  );
  if (hasRunCommands) limitations.push(t('files.undoScope'));

  return (
    <div className={styles.fileCard} role="group" aria-label={title}>
      <div className={`row ${styles.cardHeader}`}>
        <span className="grow truncate">{title}</span>
        {files.some(canUndoFile) && (
          <Button icon={Undo2} disabled={isRunning} onClick={undoChanges}>
            {t('files.undo')}
          </Button>
        )}
      </div>
      <FileList {...split} expansionKey={`${turnSeq}/workspace`}>
        {(file) => <WorkspaceFile turnSeq={turnSeq} file={file} wasUndoUsed={wasUndoUsed} />}
      </FileList>
      {limitations.length > 0 && (
        <div className={`${styles.cardFooter} muted small selectable`}>
          {limitations.map((text) => (
            <p key={text}>{text}</p>
          ))}
        </div>
      )}
    </div>
  );
}

function WorkspaceFile({
  turnSeq,
  file,
  wasUndoUsed,
}: {
  turnSeq: number;
  file: TurnFile;
  wasUndoUsed: boolean;
}) {
  const { t } = useTranslation();
  const { path, diffs, change, undoStatus, isChangedByCommand } = file;
  const [isExpanded, toggleExpanded] = useCardExpansion(`${turnSeq}/diff/${path}`);
  const sumLineCounts = (field: 'added' | 'removed') => diffs.reduce((sum, diff) => sum + diff[field], 0);
  const outcome = undoStatus ?? (wasUndoUsed ? 'notUndone' : undefined);
  return (
    <>
      <FileRow file={file}>
        {outcome && (
          <span className="badge" data-outcome={outcome}>
            {t(`files.${outcome}`)}
          </span>
        )}
        {!outcome && change !== 'deleted' && diffs.length === 0 && (
          <span className="metric">{t(`files.${change}`)}</span>
        )}
        {diffs.length > 0 && (
          <button
            type="button"
            className={`disclosure ${styles.diffToggle}`}
            title={t('files.showDiff')}
            aria-expanded={isExpanded}
            onClick={toggleExpanded}
          >
            <DiffCounts added={sumLineCounts('added')} removed={sumLineCounts('removed')} />
            <ChevronRight className="chevron" />
          </button>
        )}
      </FileRow>
      {isExpanded && (
        <div className={cardStyles.toolBody} tabIndex={0}>
          {diffs.map(({ text }, index) => (
            <DiffView key={index} text={text} />
          ))}
          {isChangedByCommand && (
            <p className={`${styles.cardFooter} muted small`}>{t('files.partialDiff')}</p>
          )}
        </div>
      )}
    </>
  );
}
