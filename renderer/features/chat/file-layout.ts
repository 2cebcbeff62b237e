import { isChatDirectoryPath } from '../../../shared/domain/chat-files.ts';
import { isImagePath } from '../../../shared/domain/previews.ts';
import type { TurnFile } from '../../../shared/domain/turn-changes.ts';
import { isAuxiliaryFile, sortFiles } from './file-types.ts';

const MAX_INLINE_IMAGES = 4;
const MAX_LEADING_FILES = 5;

/** `remainingFiles` are shown on request. */
export interface FileSplit {
  leadingFiles: TurnFile[];
  remainingFiles: TurnFile[];
}

interface ReplyReferences {
  /** The files that the reply shows as images. */
  embeddedPaths: Set<string>;
  linkedPaths: Set<string>;
}

function splitFiles(sortedFiles: TurnFile[], leadingCount: number): FileSplit {
  // A single further file would take as much space as the row that expands it.
  const count =
    leadingCount === MAX_LEADING_FILES + 1 ? leadingCount : Math.min(leadingCount, MAX_LEADING_FILES);
  return { leadingFiles: sortedFiles.slice(0, count), remainingFiles: sortedFiles.slice(count) };
}

export const splitWorkspaceFiles = (files: TurnFile[]): FileSplit =>
  splitFiles(sortFiles(files), files.length);

/** Auxiliary files lead only if the reply links to them, or if there is no other result. */
export function splitResults(
  files: TurnFile[],
  linkedPaths?: Set<string>,
  hasOtherResults = false,
): FileSplit {
  const resultCount = files.filter((file) => linkedPaths?.has(file.path) || !isAuxiliaryFile(file)).length;
  return splitFiles(
    sortFiles(files, linkedPaths),
    resultCount > 0 || hasOtherResults ? resultCount : files.length,
  );
}

/** Arranges a turn's files under its reply. A workspace file is always in `workspace`, even if it is in `images`. */
export function layOutTurnFiles(files: TurnFile[], { embeddedPaths, linkedPaths }: ReplyReferences) {
  const images = files
    .filter(
      (file) =>
        isImagePath(file.path) &&
        !isAuxiliaryFile(file) &&
        file.undoStatus !== 'undone' &&
        !embeddedPaths.has(file.path),
    )
    .slice(0, MAX_INLINE_IMAGES);
  const workspaceFiles = files.filter(({ path }) => !isChatDirectoryPath(path));
  const results = files.filter((file) => isChatDirectoryPath(file.path) && !images.includes(file));
  return {
    images,
    results: splitResults(results, linkedPaths, images.length + workspaceFiles.length > 0),
    workspace: splitWorkspaceFiles(workspaceFiles),
  };
}
