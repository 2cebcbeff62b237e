import { z } from 'zod';
import type { Message } from '../i18n/messages.ts';
import { request } from './define-request.ts';

const chatFileSchema = z.object({ chatId: z.string(), path: z.string().min(1).max(4096) });

/** `path` is `$CHAT_DIR/<path>`, or relative to the chat's workspace. */
export type ChatFileReference = z.infer<typeof chatFileSchema>;

export interface ChatFileInfo {
  /** In bytes. */
  size: number;
  /** Changes whenever the file does. */
  revision: string;
  /** Why `chatFiles.open` would refuse the file. */
  openRefusal?: Message;
}

/** Each `chatFiles` request fails for a path that resolves outside its directory, and for anything but a regular file. */
export const chatFileRequests = {
  /** Returns `undefined` if the file does not exist. The other requests then fail with `chat-file-missing`. */
  'chatFiles.stat': request.immediate(chatFileSchema).output<ChatFileInfo | undefined>(),
  /** Fails for a file above the `MAX_PREVIEW_MB` of its type. */
  'chatFiles.read': request.immediate(chatFileSchema).output<Uint8Array<ArrayBuffer>>(),
  /** Opens a document in its default application. Fails with the file's `openRefusal`, if it has one. */
  'chatFiles.open': request.immediate(chatFileSchema).output(),
  /** Also accepts a directory. */
  'chatFiles.reveal': request.immediate(chatFileSchema).output(),
  /** Shows the directory with the copies that Undo made of the chat's files. */
  'chatFiles.revealUndoCopies': request.immediate(chatFileSchema.pick({ chatId: true })).output(),
  /** Copies the file to a path from a dialog. Returns the path, or `undefined` if cancelled. */
  'chatFiles.saveAs': request.immediate(chatFileSchema).output<string | undefined>(),
  /** Returns a URL for an isolated frame, which serves an HTML file and the web assets below its directory. */
  'chatFiles.host': request.immediate(chatFileSchema).output<string>(),
  /** Like `chatFiles.host`, for `files` in memory, keyed by path. The URL is that of `index.html`. */
  'frames.host': request
    .immediate(z.object({ files: z.record(z.string(), z.instanceof(Uint8Array)) }))
    .output<string>(),
  /** Stops serving a hosted URL. */
  'frames.release': request.immediate(z.object({ url: z.string() })).output(),
};
