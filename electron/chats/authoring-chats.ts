import { MAX_TEXT_BYTES } from '../../shared/domain/attachments.ts';
import { AUTHORING_GUIDE_ID } from '../../shared/domain/skills.ts';
import type { Attachment, Chat, StoredEvent } from '../../shared/domain/chat.ts';
import { AppError } from '../../shared/domain/errors.ts';
import { formatMessage, type Language } from '../../shared/i18n/messages.ts';
import type { Authoring } from '../library/authoring.ts';
import { getRelativeSegments } from '../platform/file-system.ts';
import { formatInlineCode, formatChatAsMarkdown } from './export.ts';
import type { Chats } from './chats.ts';

interface AuthoringChatContext {
  authoring: Authoring;
  chats: Chats;
  language: Language;
}

/** Starts a chat in which the agent improves skill `id`. Returns the new chat's id. */
export async function startImproveSkillChat(context: AuthoringChatContext, id: string): Promise<string> {
  const { authoring, language } = context;
  await requireAuthoringGuide(authoring);
  const skill = authoring.locateId(id);
  if (!skill.writable) throw new AppError('skill-outside-workspace');
  const directory = formatWorkspacePath(authoring, skill.directory);
  const text = formatMessage({ code: 'ask-improve-skill', params: { folder: directory } }, language);
  return startChat(
    context,
    formatMessage({ code: 'title-improve-skill', params: { id: skill.topLevelId } }, language),
    text,
  );
}

/** Starts a chat in which the agent turns chat `chatId` into a skill in `rootId`. Returns the new chat's id. */
export async function startSkillFromChat(
  context: AuthoringChatContext,
  chatId: string,
  rootId: string,
): Promise<string> {
  const { authoring, chats, language } = context;
  await requireAuthoringGuide(authoring);
  const { title = '', model } = authoring.store.chats.get(chatId) ?? {};
  const transcript = truncateTranscript(
    formatChatAsMarkdown(title, chats.listEvents(chatId).map(removeImages), language),
    language,
  );
  const directory = formatWorkspacePath(authoring, await authoring.ensureRoot(rootId));
  const text = formatMessage({ code: 'ask-skill-from-chat', params: { folder: directory } }, language);
  return startChat(
    context,
    formatMessage({ code: 'title-skill-from-chat', params: { title } }, language),
    text,
    {
      attachments: [{ kind: 'text', name: 'chat.md', text: transcript }],
      // The default model may belong to a provider that has never received this transcript.
      model,
    },
  );
}

async function requireAuthoringGuide({ skills }: Authoring): Promise<void> {
  const guide = (await skills.getEnabledLibrary()).skills.find(({ id }) => id === AUTHORING_GUIDE_ID);
  if (!guide?.enabled) throw new AppError('guide-off', { id: AUTHORING_GUIDE_ID });
}

/**
 * Formats `path` relative to the workspace, as inline code so that it is not parsed as a skill call or a
 * mention.
 */
function formatWorkspacePath({ workspace }: Authoring, path: string): string {
  const segments = getRelativeSegments(workspace.path, path);
  if (!segments) throw new AppError('skill-outside-workspace');
  return formatInlineCode(segments.join('/') || '.');
}

async function startChat(
  { authoring, chats }: AuthoringChatContext,
  title: string,
  text: string,
  { attachments, model }: { attachments?: Attachment[]; model?: Chat['model'] } = {},
) {
  const { id: chatId } = chats.create(authoring.workspace.id, 'ask', model);
  try {
    chats.rename(chatId, title);
    await chats.sendWithAttachments({ chatId, text: `/${AUTHORING_GUIDE_ID} ${text}`, attachments });
    return chatId;
  } catch (error) {
    await chats.delete(chatId);
    throw error;
  }
}

function removeImages(event: StoredEvent): StoredEvent {
  if (event.type !== 'user') return event;
  return { ...event, attachments: event.attachments?.filter(({ kind }) => kind !== 'image') };
}

/** Removes the middle of a long transcript: the start contains the request, and the end the solution. */
function truncateTranscript(text: string, language: Language): string {
  if (text.length <= MAX_TEXT_BYTES) return text;
  const headLength = MAX_TEXT_BYTES / 4;
  const omissionMarker = formatMessage({ code: 'chat-middle-left-out' }, language);
  return `${text.slice(0, headLength)}\n\n${omissionMarker}\n\n${text.slice(-2 * headLength)}`.toWellFormed();
}
