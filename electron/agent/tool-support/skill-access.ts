import { basename, join, sep } from 'node:path';
import { AUTHORING_GUIDE_ID } from '../../../shared/domain/skills.ts';
import type { StoredEvent } from '../../../shared/domain/chat.ts';
import { IMAGE_SNAPSHOT_DIRECTORY, isChatDirectoryPath } from '../../../shared/domain/chat-files.ts';
import { AppError } from '../../../shared/domain/errors.ts';
import { foldName } from '../../../shared/domain/ids.ts';
import { escapeRegExp } from '../../../shared/domain/search.ts';
import { getChatsDirectory } from '../../platform/chat-directories.ts';
import { getRelativeSegments, tryRealPath } from '../../platform/file-system.ts';
import { isHidden } from '../../skills/roots.ts';
import { findEvalsOwner } from '../../skills/visibility.ts';
import type { WorkspacePath } from './workspace-files.ts';
import type { ToolContext } from './define-tool.ts';

/** The ids of the skills that the user invoked with `/`. */
export function getUserInvokedIds(leadEvents: StoredEvent[] = []): string[] {
  return leadEvents.flatMap((event) => {
    if (event.type !== 'tool-call' || event.by !== 'person' || event.tool !== 'skill') return [];
    return [(event.input as { id: string }).id];
  });
}

/**
 * Returns a predicate for the real paths that the file tools omit: the tests of a skill that the user
 * has not asked to edit, the paths that a test run hides, and other chats' files. It is valid for one tool call.
 */
export function createHiddenPathFilter(context: ToolContext): (path: string) => boolean {
  const scanContext = context.skills.getContext();
  const isEditedByDirectory = new Map<string, boolean>();
  const isInOtherChat = createOtherChatFilter(context);
  const chatPrefix = context.chatDirectory + sep;
  return (path) => {
    if (path.startsWith(chatPrefix)) return path.startsWith(chatPrefix + IMAGE_SNAPSHOT_DIRECTORY + sep);
    if (isHidden(scanContext, path) || isInOtherChat(path)) return true;
    const ownerDirectory = findEvalsOwner(scanContext, path);
    // The workspace itself may be a directory below some skill's `evals/`, and the user chose to open it.
    if (ownerDirectory === undefined || !getRelativeSegments(context.workspace, ownerDirectory)) return false;
    if (!isEditedByDirectory.has(ownerDirectory))
      isEditedByDirectory.set(ownerDirectory, isEditRequested(context, ownerDirectory));
    return !isEditedByDirectory.get(ownerDirectory);
  };
}

/** Returns a predicate for the real paths in other chats' directories, which a workspace can contain. */
function createOtherChatFilter({ workspace, chatDirectory, skills }: ToolContext): (path: string) => boolean {
  const { data } = skills.getContext().locations;
  const defaultPath = getChatsDirectory({ data: tryRealPath(data) ?? data });
  const chatsDirectory = tryRealPath(defaultPath) ?? defaultPath;
  if (!getRelativeSegments(workspace, chatsDirectory)) return () => false;
  return (path) => !!getRelativeSegments(chatsDirectory, path) && !getRelativeSegments(chatDirectory, path);
}

export function assertNotInOtherChat(file: WorkspacePath, context: ToolContext): void {
  if (createOtherChatFilter(context)(file.realPath)) throw new AppError('path-outside');
}

/** Throws if the file tools omit `file`. */
export function assertVisible(file: WorkspacePath, context: ToolContext): void {
  assertNotInOtherChat(file, context);
  if (isChatDirectoryPath(file.path)) return;
  if (isHidden(context.skills.getContext(), file.realPath))
    throw new AppError('path-missing', { path: file.requestedPath });
  if (createHiddenPathFilter(context)(file.realPath)) throw new AppError('skill-evals-withheld');
}

/**
 * True if the user approved a change in the skill, or named the skill and either mentioned `evals` or
 * has the authoring guide in the chat. Each case needs an action of the user.
 */
function isEditRequested(context: ToolContext, skillDirectory: string): boolean {
  const { workspace, skills, getEvents, getLeadEvents = getEvents } = context;
  const leadEvents = getLeadEvents();
  const hasChange = [...leadEvents, ...getEvents()].some(
    (event) =>
      event.type === 'file' &&
      event.diff &&
      !isChatDirectoryPath(event.path) &&
      getRelativeSegments(skillDirectory, join(workspace, event.path)),
  );
  if (hasChange) return true;

  const userText = leadEvents.flatMap((event) => (event.type === 'user' ? [event.text] : [])).join('\n');
  const names = [basename(skillDirectory), skills.getContext().files.getMetadata(skillDirectory)?.name];
  if (skillDirectory !== workspace && !names.some((name) => name && containsName(userText, name)))
    return false;
  const hasGuide = leadEvents.some(
    (event) =>
      event.type === 'tool-result' && (event.output as { id?: unknown } | null)?.id === AUTHORING_GUIDE_ID,
  );
  return hasGuide || containsName(userText, 'evals');
}

/** `release` does not match inside `release-notes`. Chinese text needs no spaces around a name. */
function containsName(text: string, name: string): boolean {
  const escapedName = escapeRegExp(foldName(name));
  return new RegExp(`(?<![\\w-])${escapedName}(?![\\w-])`).test(foldName(text));
}
