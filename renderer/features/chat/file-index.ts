// The files that a chat's events name, and the files that a link in a reply can refer to.
import { CHAT_DIRECTORY_ALIAS, isChatDirectoryPath } from '../../../shared/domain/chat-files.ts';
import type { Attachment, StoredEvent } from '../../../shared/domain/chat.ts';
import { getLinkPath } from '../../../shared/domain/ids.ts';
import { getChangesByTurn, type TurnFile } from '../../../shared/domain/turn-changes.ts';

export interface FileIndex {
  chatId: string;
  workspacePath: string;
  /** Each file once, oldest first. Those of earlier attempts are included, because they remain on disk. */
  attachments: Attachment[];
  /** The latest change to each file, oldest first. */
  changedFiles: TurnFile[];
  /** For each path, the `seq` of every turn that attached or changed it, in ascending order. */
  turnsByPath: Map<string, number[]>;
}

/** Whether `event` can change the index or a file's contents. Streamed text can't. */
export const affectsFiles = (event: StoredEvent): boolean =>
  event.type === 'file'
    ? event.diff !== undefined
    : event.type === 'user'
      ? event.attachments !== undefined
      : event.type === 'command-changes' || event.type === 'put-back';

export function buildFileIndex(chatId: string, workspacePath: string, events: StoredEvent[]): FileIndex {
  const attachments = new Map<string, Attachment>();
  const changedFiles = new Map<string, TurnFile>();
  const turnsByPath = new Map<string, number[]>();
  const addTurn = (path: string, seq: number) =>
    turnsByPath.set(path, [...(turnsByPath.get(path) ?? []), seq]);
  const changesByTurn = getChangesByTurn(events);

  for (const event of events) {
    if (event.type !== 'user') continue;
    for (const attachment of event.attachments ?? []) {
      const path = attachment.file?.path;
      attachments.set(path ?? attachment.name, attachment);
      if (path) addTurn(path, event.seq);
    }
    for (const file of changesByTurn.get(event.seq)?.files ?? []) {
      addTurn(file.path, event.seq);
      if (file.undoStatus === 'undone') continue;
      changedFiles.delete(file.path);
      changedFiles.set(file.path, file);
    }
  }
  return {
    chatId,
    workspacePath,
    attachments: [...attachments.values()],
    changedFiles: [...changedFiles.values()],
    turnsByPath,
  };
}

/** Returns `changedFiles` with the latest turn first. The files of one turn keep their order. */
export function listFilesByRecency({ changedFiles, turnsByPath }: FileIndex): TurnFile[] {
  const getLatestTurn = ({ path }: TurnFile) => turnsByPath.get(path)?.at(-1) ?? 0;
  return changedFiles.toSorted((a, b) => getLatestTurn(b) - getLatestTurn(a));
}

/** The path of a file within its root directory. */
export const getDisplayPath = (path: string): string =>
  isChatDirectoryPath(path) ? path.slice(CHAT_DIRECTORY_ALIAS.length + 1) : path;

/**
 * Returns the paths that `href`, in the reply at `replySeq`, can refer to, most likely first. Each is in the chat's
 * directory or its workspace, so the list is empty for any other location.
 */
export function listLinkTargets(index: FileIndex, href: string, replySeq: number): string[] {
  const isSandboxUrl = /^sandbox:/i.test(href);
  const location = href.replace(/^(?:sandbox:(?:\/\/)?|file:(?:\/\/(?:localhost(?=\/))?)?)/i, '');
  const path = getLinkPath(location);
  // `#` and `?` can be part of a name, and `:12` is a line number.
  const spellings = [
    path,
    getLinkPath(location.replace(/[#?]/g, encodeURIComponent)),
    path.replace(/(:\d+){1,2}$/, ''),
  ];
  const targets = [...new Set(spellings)].flatMap((spelling) => resolvePath(index, spelling, isSandboxUrl));
  const getLatestTurn = (target: string) =>
    index.turnsByPath.get(target)?.findLast((seq) => seq <= replySeq) ?? -1;
  return [...new Set(targets)].toSorted((a, b) => getLatestTurn(b) - getLatestTurn(a));
}

function resolvePath(
  { chatId, workspacePath, turnsByPath }: FileIndex,
  path: string,
  isSandboxUrl: boolean,
): string[] {
  const chatRelativePath =
    /^\/?\$(?:CHAT_DIR|\{CHAT_DIR\})\/(.*)/.exec(path)?.[1] ?? path.split(`/chats/${chatId}/`)[1];
  if (chatRelativePath !== undefined) return joinSegments([CHAT_DIRECTORY_ALIAS], chatRelativePath);

  const workspacePrefix = workspacePath.replaceAll('\\', '/').replace(/\/?$/, '/');
  const nativePath = path.replace(/^\/(?=[a-z]:\/)/i, '');
  if (nativePath.startsWith(workspacePrefix))
    return joinSegments([], nativePath.slice(workspacePrefix.length));

  // Models that were trained with another sandbox link to its output directory.
  const relativePath = path.replace(isSandboxUrl ? /^\/(?:mnt\/data\/)?/ : /^\/mnt\/data\//, '');
  if (/^(?:\/|~\/|[a-z][a-z\d+.-]*:)/i.test(relativePath)) return [];
  return joinSegments([], relativePath).flatMap((normalizedPath) => [
    `${CHAT_DIRECTORY_ALIAS}/${normalizedPath}`,
    normalizedPath,
    // A reply often omits the subdirectory of a file that it made.
    ...(turnsByPath.has(normalizedPath) || turnsByPath.has(`${CHAT_DIRECTORY_ALIAS}/${normalizedPath}`)
      ? []
      : turnsByPath
          .keys()
          .filter((knownPath) => knownPath.endsWith(`/${normalizedPath}`))
          .take(1)),
  ]);
}

/** Returns the normalized path as a list of one, or an empty list if `relativePath` is not below the root. */
function joinSegments(rootSegments: string[], relativePath: string): string[] {
  const segments: string[] = [];
  for (const segment of relativePath.split('/')) {
    if (segment === '..' && segments.pop() === undefined) return [];
    if (!['', '.', '..'].includes(segment)) segments.push(segment);
  }
  return segments.length > 0 ? [[...rootSegments, ...segments].join('/')] : [];
}
