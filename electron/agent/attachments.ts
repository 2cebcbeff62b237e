// How a model receives attachments: each one's path, and the content of those that fit.
import type { Attachment, StoredEvent } from '../../shared/domain/chat.ts';
import { wrapInTag } from './prompt.ts';

/** Lists the copies of `attachments` in the chat's directory. Attachments that were stored without one are omitted. */
export function formatAttachmentList(attachments: Attachment[]): string {
  const lines = attachments.flatMap(({ kind, file }) =>
    file?.path
      ? JSON.stringify({
          path: file.path,
          type: file.mediaType,
          bytes: file.size,
          ...(kind === 'file' && { contentIncluded: false }),
        })
      : [],
  );
  if (lines.length === 0) return '';
  return wrapInTag(
    'app_notice',
    ['The attached files are saved at these paths, for tools and commands:', ...lines].join('\n'),
  );
}

/** Applies the `attachments-omitted` events among `events` to the messages that they follow. */
export function omitInlineContent(events: StoredEvent[]): StoredEvent[] {
  if (!events.some(({ type }) => type === 'attachments-omitted')) return events;
  const result = [...events];
  let messageIndex = -1;
  for (const [index, event] of events.entries()) {
    if (event.type === 'user') messageIndex = index;
    const message = result[messageIndex];
    if (event.type !== 'attachments-omitted' || message?.type !== 'user') continue;
    const attachments = message.attachments?.map((attachment): Attachment => {
      const { name, file } = attachment;
      return file?.path && event.paths.includes(file.path) ? { kind: 'file', name, file } : attachment;
    });
    result[messageIndex] = { ...message, attachments };
  }
  return result;
}
