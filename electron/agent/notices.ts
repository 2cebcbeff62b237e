// Notices to the model about events outside its context: reverts, rewinds, resumed runs, unfinished tasks.
import type { StoredEvent } from '../../shared/domain/chat.ts';
import { collectSideEffects, type SideEffects } from '../../shared/domain/side-effects.ts';
import { getChangesByTurn } from '../../shared/domain/turn-changes.ts';
import type { MessageParams } from '../../shared/i18n/messages.ts';
import resumeNote from '../../resources/prompts/resume.md?raw';
import rewindNote from '../../resources/prompts/rewind.md?raw';
import { wrapInTag } from './prompt.ts';
import { formatList } from './tool-support/effect-lists.ts';

export const RESUME_NOTICE = wrapInTag('app_notice', resumeNote.trim());

/** Returns the notice for a `put-back` event, or for a `rewind` event with side effects. */
export function formatEventNotice(event: StoredEvent): string | undefined {
  if (event.type === 'put-back')
    return wrapInTag(
      'app_notice',
      `The person undid your changes to these files: [${formatList(event.paths)}]`,
    );
  if (event.type !== 'rewind' || !event.sideEffects) return undefined;
  const { files, commands } = formatSideEffects(event.sideEffects);
  const lines = [
    rewindNote.trim(),
    files && `Files still changed: ${files}`,
    commands && `Commands already run: ${commands}`,
  ];
  return wrapInTag('app_notice', lines.filter(Boolean).join('\n'));
}

/** Returns the `files` and `commands` parameters of the error for a sub-agent that did not finish. */
export function getUnfinishedTaskParams(subAgentEvents: StoredEvent[]): MessageParams {
  // The parent can reuse the files in `$CHAT_DIR`, so they are listed too.
  const paths = [...getChangesByTurn(subAgentEvents).values()].flatMap(({ files }) =>
    files.map(({ path }) => path),
  );
  return formatSideEffects({ ...collectSideEffects(subAgentEvents), paths });
}

function formatSideEffects({ paths, commands }: SideEffects) {
  return { files: formatList(paths), commands: formatList(commands) };
}
