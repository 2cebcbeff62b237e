import {
  File,
  FileArchive,
  FileCode,
  FileImage,
  FileSpreadsheet,
  FileText,
  Folder,
  Link,
  Presentation,
} from 'lucide-react';
import { getFileExtension, isImagePath } from '../../../shared/domain/previews.ts';
import type { TurnFile } from '../../../shared/domain/turn-changes.ts';

type ListedFile = Pick<TurnFile, 'path' | 'kind'> & Partial<Pick<TurnFile, 'change'>>;

/** A lower `rank` is listed first. */
const RANKS = { document: 0, media: 1, other: 2, auxiliary: 3 };

const FILE_TYPES = [
  { pattern: /^(xls[xmb]?|ods|[ct]sv)$/, icon: FileSpreadsheet, rank: RANKS.document },
  { pattern: /^(pdf|doc[xm]?|odt|rtf|epub|md|markdown|html?)$/, icon: FileText, rank: RANKS.document },
  { pattern: /^(ppt[xm]?|odp)$/, icon: Presentation, rank: RANKS.document },
  { pattern: /^(zip|tar|t?gz|xz|7z|skill)$/, icon: FileArchive, rank: RANKS.media },
  { pattern: /^(mp[34]|m4a|wav|mov|webm)$/, icon: File, rank: RANKS.media },
  { pattern: /^(py|[cm]?[jt]sx?|sh|bash|ps1|bat|rb|pl|r)$/, icon: FileCode, rank: RANKS.auxiliary },
  { pattern: /^(pyc|log|lock|tmp|aux)$/, icon: File, rank: RANKS.auxiliary },
];

export function getFileType({ path, kind }: ListedFile) {
  if (kind)
    return { icon: kind === 'link' ? Link : kind === 'directory' ? Folder : File, rank: RANKS.auxiliary };
  if (isImagePath(path)) return { icon: FileImage, rank: RANKS.media };
  const extension = getFileExtension(path);
  return FILE_TYPES.find(({ pattern }) => pattern.test(extension)) ?? { icon: File, rank: RANKS.other };
}

function getRank(file: ListedFile): number {
  const isHidden = /(^|\/)\./.test(file.path);
  return isHidden || file.change === 'deleted' ? RANKS.auxiliary : getFileType(file).rank;
}

/** Sorts the files in `linkedPaths` first, then documents, and scripts last. Equal ranks keep their order. */
export function sortFiles<File extends ListedFile>(files: File[], linkedPaths?: Set<string>): File[] {
  return files
    .map((file) => ({ file, rank: linkedPaths?.has(file.path) ? -1 : getRank(file) }))
    .toSorted((a, b) => a.rank - b.rank)
    .map(({ file }) => file);
}

/** Whether `file` is a script, a log, a hidden or deleted file, or not a regular file. */
export const isAuxiliaryFile = (file: ListedFile): boolean => getRank(file) === RANKS.auxiliary;
