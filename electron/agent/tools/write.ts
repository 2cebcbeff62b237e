import { z } from 'zod';
import description from '../../../resources/prompts/tools/write.md?raw';
import type { StoredEvent } from '../../../shared/domain/chat.ts';
import { AppError } from '../../../shared/domain/errors.ts';
import { matchLineEndings } from '../../platform/save-file.ts';
import { changeFile } from '../tool-support/file-changes.ts';
import { defineTool } from '../tool-support/define-tool.ts';

export const writeTool = defineTool({
  name: 'write',
  description,
  input: z.object({ path: z.string(), content: z.string() }),
  run: (input, context) =>
    changeFile(input.path, context, (text, { path }) => {
      if (text && !hasReadFile(path, context.getEvents())) throw new AppError('file-not-read', { path });
      return matchLineEndings(text ?? '', input.content);
    }),
});

/**
 * Whether the agent has read or written `path`. An `edit` does not count: it needs only a line that
 * `grep` found.
 */
function hasReadFile(path: string, events: StoredEvent[]): boolean {
  const editCallIds = new Set(
    events.flatMap((event) => (event.type === 'tool-call' && event.tool === 'edit' ? event.callId : [])),
  );
  return events.some(
    (event) => event.type === 'file' && event.path === path && !editCallIds.has(event.callId),
  );
}
