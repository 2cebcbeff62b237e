import { z } from 'zod';
import { CHAT_MODES } from '../domain/approvals.ts';
import { IMAGE_TYPES, MAX_ATTACHMENTS, MAX_IMAGE_BYTES, MAX_TEXT_BYTES } from '../domain/attachments.ts';
import { isChatDirectoryPath } from '../domain/chat-files.ts';
import type { Attachment, ChatDraft, Chat } from '../domain/chat.ts';
import type { ChatHit } from '../domain/search.ts';
import type { ChatSkillUsage, SkillUsage, BudgetUsage } from '../domain/skill-usage.ts';
import type { Message } from '../i18n/messages.ts';
import {
  approvalAnswerSchema,
  modelChoiceSchema,
  noInputSchema,
  request,
  workspaceSchema,
} from './define-request.ts';

const attachmentBaseSchema = z.object({
  name: z.string(),
  file: z
    .object({
      mediaType: z.string(),
      size: z.int().nonnegative(),
      digest: z.string(),
      stagedId: z.uuid().optional(),
      path: z
        .string()
        .refine((path) => isChatDirectoryPath(path) && !path.split(/[/\\]/).includes('..'))
        .optional(),
      isSecret: z.literal(true).optional(),
    })
    .optional(),
});

const attachmentSchema = z.discriminatedUnion('kind', [
  attachmentBaseSchema.extend({
    kind: z.literal('image'),
    mediaType: z.enum(IMAGE_TYPES),
    data: z.string().max(Math.ceil(MAX_IMAGE_BYTES / 3) * 4),
  }),
  attachmentBaseSchema.extend({ kind: z.literal('text'), text: z.string().max(MAX_TEXT_BYTES) }),
  attachmentBaseSchema.extend({ kind: z.literal('file') }),
]) satisfies z.ZodType<Attachment>;

const attachmentsSchema = z.array(attachmentSchema).max(MAX_ATTACHMENTS);

const chatSchema = z.object({ chatId: z.string() });

export const chatRequests = {
  /** Most recently active first. */
  'chats.list': request.immediate(workspaceSchema).output<Chat[]>(),
  'chats.create': request
    .write(
      workspaceSchema.extend({ mode: z.enum(CHAT_MODES).optional(), model: modelChoiceSchema.optional() }),
    )
    .output<Chat>(),
  /** Takes effect immediately, also during a run. */
  'chats.setMode': request.write(chatSchema.extend({ mode: z.enum(CHAT_MODES) })).output(),
  /** Applies from the chat's next message, and makes `model` the default for new chats. */
  'chats.setModel': request.write(chatSchema.extend({ model: modelChoiceSchema })).output(),
  'chats.answer': request.write(chatSchema.extend(approvalAnswerSchema.shape)).output(),
  'chats.search': request
    .immediate(workspaceSchema.extend({ query: z.string().max(1000) }))
    .output<ChatHit[]>(),
  /** Saves the chat as Markdown to a path from a dialog. Returns the path, or `undefined` if cancelled. */
  'chats.export': request.immediate(chatSchema).output<string | undefined>(),
  'chats.rename': request.write(chatSchema.extend({ title: z.string().trim().min(1) })).output(),
  'chats.delete': request.write(chatSchema).output(),
  'chats.restore': request.write(chatSchema).output(),
  /** A JSON array of `StoredEvent`. IPC and the context bridge copy one string far faster than thousands of objects. */
  'chats.events': request.immediate(chatSchema).output<string>(),
  /**
   * Resolves once the message is stored; the reply follows as `chat.events`. If it rejects, nothing was
   * stored. `replaces` is the `seq` of a user message to rewind first, as Retry does.
   */
  'chats.send': request
    .write(
      chatSchema.extend({
        text: z.string(),
        attachments: attachmentsSchema.optional(),
        replaces: z.int().optional(),
      }),
    )
    .output(),
  /** Continues the last turn, which failed, was stopped or reached `TURN_LIMITS`, without a new message. */
  'chats.resume': request.write(chatSchema).output(),
  'chats.stop': request.immediate(chatSchema).output(),
  /** Reverts a turn's writes and edits. The files in `skippedPaths` have changed since, and are not reverted. */
  'chats.revertFileChanges': request.write(chatSchema.extend({ turn: z.int() })).output<{
    restoredPaths: string[];
    skippedPaths: string[];
    /** Set if files that commands had changed were copied before they were reverted. */
    copyDirectory?: string;
  }>(),
  'chatDrafts.list': request.immediate(noInputSchema).output<ChatDraft[]>(),
  'chatDrafts.save': request
    .immediate(
      z.object({
        key: z.string().regex(/^[\w -]{1,100}$/),
        text: z.string().optional(),
        attachments: attachmentsSchema.optional(),
      }),
    )
    .output(),
  /** Removes the browser storage in which version 0.1.0 stored drafts. */
  'chatDrafts.removeLegacyStorage': request.immediate(noInputSchema).output(),
  /** The file paths that best match `query`, for `@` completion. */
  'files.find': request.immediate(workspaceSchema.extend({ query: z.string() })).output<string[]>(),
  /** Explains the `@` mentions in `text` that would not be sent in full. */
  'mentions.check': request
    .immediate(workspaceSchema.extend({ text: z.string(), attachments: attachmentsSchema }))
    .output<Message[]>(),
  /** Appends a chunk to the staged file `stagedId`. For a file that has no path, such as a pasted one. */
  'attachments.upload': request
    .immediate(z.object({ stagedId: z.uuid(), bytes: z.instanceof(Uint8Array) }))
    .output(),
  /** Copies the file at `path`, or completes an upload. An image is returned as a `file`. */
  'attachments.stage': request
    .immediate(
      z.object({
        name: z.string(),
        source: z.union([z.object({ path: z.string() }), z.object({ stagedId: z.uuid() })]),
      }),
    )
    .output<Attachment>(),
  'attachments.discard': request.immediate(z.object({ stagedIds: z.array(z.uuid()) })).output(),
  /** The bytes in all chat directories and staged attachments. */
  'attachments.measureStorage': request.immediate(noInputSchema).output<number>(),
};

export const usageRequests = {
  'usage.ofChat': request.immediate(workspaceSchema.extend({ chatId: z.string() })).output<ChatSkillUsage>(),
  /** Only the skills that have been used. */
  'usage.bySkill': request.immediate(workspaceSchema).output<SkillUsage[]>(),
};

export const routingRequests = {
  /** The budget usage for the default model. */
  'skills.budget': request.immediate(workspaceSchema).output<BudgetUsage>(),
  /** Preloads the tokenizer, the skills section and the SDK packages for `model`. */
  'chats.prepare': request.immediate(workspaceSchema.extend({ model: modelChoiceSchema })).output(),
};
