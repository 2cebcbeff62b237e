import {
  getRewoundSequences,
  type Attachment,
  type StoredEvent,
  type ToolCall,
} from '../../shared/domain/chat.ts';
import { AppError, serializeError } from '../../shared/domain/errors.ts';
import { formatMessage, type Catalog, type Language } from '../../shared/i18n/messages.ts';
import { RESERVED_ON_WINDOWS } from '../../shared/domain/file-names.ts';
import { writeFileAtomically } from '../platform/save-file.ts';
import { MASK, maskJson, maskSecrets } from '../platform/secrets/masking.ts';
import { isSecretPath } from '../platform/secrets/paths.ts';

const LABELS = {
  untitled: { en: 'Chat', zh: '对话' },
  user: { en: 'You', zh: '你' },
  agent: { en: 'Agent', zh: '智能体' },
  ranker: { en: 'loaded by the ranker', zh: '由排序器加载' },
  subAgent: { en: 'by a sub-agent', zh: '来自子智能体' },
  failed: { en: 'failed', zh: '失败' },
  denied: { en: 'refused', zh: '已拒绝' },
  cancelled: { en: 'stopped', zh: '已停止' },
  interruptedCall: { en: 'interrupted', zh: '已中断' },
  notRun: { en: 'not run', zh: '未运行' },
  exitCode: { en: 'exit code', zh: '退出码' },
  signal: { en: 'ended by', zh: '终止信号' },
  timedOut: { en: 'timed out', zh: '已超时' },
  resumed: { en: 'Continued', zh: '已继续' },
  reverted: { en: 'Changes undone:', zh: '已撤销更改：' },
  created: { en: 'Created:', zh: '已创建：' },
  modified: { en: 'Modified:', zh: '已修改：' },
  deleted: { en: 'Deleted:', zh: '已删除：' },
  omittedFiles: { en: 'Other changed files:', zh: '其他已更改的文件数：' },
  incompleteScan: { en: 'More files may have changed', zh: '可能还有其他文件被更改' },
  stopped: { en: 'Stopped', zh: '已停止' },
  interrupted: { en: 'Interrupted', zh: '已中断' },
  'step-limit': { en: 'Reached the step limit', zh: '已达到步数上限' },
} satisfies Catalog;

/** File names are limited to 255 bytes, and a character takes up to 4. */
const MAX_NAME_CHARACTERS = 60;
const MAX_INPUT_CHARACTERS = 300;

/** Derives from `title` a file name that is valid on every platform. */
export function getExportFileName(title: string): string {
  const sanitizedTitle = maskSecrets(title)
    .replace(/[\s\p{Cc}<>:"/\\|?*]+/gu, ' ')
    .replace(/^[. ]+/, '');
  const name = truncateCharacters(sanitizedTitle, MAX_NAME_CHARACTERS).replace(/[. …]+$/, '') || 'chat';
  return `${name.replace(RESERVED_ON_WINDOWS, '$1_$2')}.md`;
}

export function saveMarkdown(path: string, markdown: string): void {
  try {
    writeFileAtomically(path, Buffer.from(markdown));
  } catch (error) {
    throw new AppError('export-failed', { path, detail: String(serializeError(error).params?.cause) });
  }
}

/**
 * Formats messages, attachments, tool calls and file changes, with secrets masked. Omits reasoning, tool
 * output and rewound events.
 */
export function formatChatAsMarkdown(title: string, log: StoredEvent[], language: Language): string {
  const getLabel = (name: keyof typeof LABELS) => LABELS[name][language];
  const rewoundSequences = getRewoundSequences(log);
  const results = new Map(
    log.filter((event) => event.type === 'tool-result').map((result) => [result.callId, result]),
  );
  const lastRunEndSeq = log.findLastIndex(({ type, agent }) => type === 'run-end' && !agent);
  /**
   * Link reference definitions. They go at the end of the file, so that base64 data does not interrupt the
   * text.
   */
  const imageDefinitions: string[] = [];

  function formatAttachment(attachment: Attachment): string {
    if (attachment.kind === 'file') return formatInlineCode(attachment.name);
    if (attachment.kind === 'text')
      return `${formatInlineCode(attachment.name)}\n\n${formatCodeBlock(maskSecrets(attachment.text, { path: attachment.name }))}`;
    const reference = `[image-${imageDefinitions.length + 1}]`;
    imageDefinitions.push(`${reference}: data:${attachment.mediaType};base64,${attachment.data}`);
    return `![${escapeMarkdown(attachment.name)}]${reference}`;
  }

  /** Returns an empty string for a call that succeeded, or that is still running. */
  function describeResult({ callId, seq }: ToolCall & { seq: number }): string {
    const result = results.get(callId);
    if (!result) return seq < lastRunEndSeq ? getLabel('notRun') : '';
    const { status, details, reason } = result;
    if (details?.kind === 'command') {
      if (details.exitCode) return `${getLabel('exitCode')} ${details.exitCode}`;
      if (details.signal) return `${getLabel('signal')} ${details.signal}`;
      if (details.timedOut) return getLabel('timedOut');
    }
    if (reason?.code === 'approval-refused-because')
      return `${getLabel('denied')}: ${escapeMarkdown(maskSecrets(String(reason.params?.reason)))}`;
    return status === 'completed' ? '' : getLabel(status === 'interrupted' ? 'interruptedCall' : status);
  }

  function formatEvent(event: StoredEvent): string[] {
    // Of a sub-agent's events, only file changes and commands are exported.
    const isSideEffect =
      event.type === 'file' ||
      event.type === 'command-changes' ||
      (event.type === 'tool-call' && event.tool === 'shell');
    if (rewoundSequences.has(event.seq) || (event.agent && !isSideEffect)) return [];
    switch (event.type) {
      case 'user': {
        const quotedText = event.text.trim() && maskSecrets(event.text).trimEnd().replace(/^/gm, '> ');
        return [
          `## ${getLabel('user')}`,
          quotedText,
          ...(event.attachments ?? []).map(formatAttachment),
          `## ${getLabel('agent')}`,
        ];
      }
      case 'text':
        return [closeOpenFence(maskSecrets(event.text).trim())];
      case 'tool-call': {
        const input = JSON.stringify(maskJson(event.input));
        const truncatedInput = truncateCharacters(input, MAX_INPUT_CHARACTERS);
        const description = describeResult(event);
        const outcome = description ? ` (${description})` : '';
        const originLabel = event.agent ? 'subAgent' : event.by === 'ranker' && 'ranker';
        const origin = originLabel ? ` (${getLabel(originLabel)})` : '';
        return [
          `- **${escapeMarkdown(event.tool)}** ${formatInlineCode(truncatedInput === input ? input : `${truncatedInput}…`)}${origin}${outcome}`,
        ];
      }
      case 'file':
        return event.diff
          ? [formatInlineCode(event.path), formatCodeBlock(maskDiff(event.path, event.diff.text), 'diff')]
          : [];
      case 'command-changes':
        return [
          ...(['created', 'modified', 'deleted'] as const).map((change) => {
            const paths = event.files.filter((file) => file.change === change).map(({ path }) => path);
            return paths.length > 0 ? `${getLabel(change)} ${formatPaths(paths)}` : '';
          }),
          event.omittedCount ? `${getLabel('omittedFiles')} ${event.omittedCount}` : '',
          event.isIncomplete ? `*${getLabel('incompleteScan')}*` : '',
        ];
      case 'resume':
        return [`*${getLabel('resumed')}*`];
      case 'put-back':
        if (event.paths.length === 0) return [];
        return [`${getLabel('reverted')} ${formatPaths(event.paths)}`];
      case 'run-end':
        if (event.outcome === 'done') return [];
        return [
          `*${escapeMarkdown(event.error ? maskSecrets(formatMessage(event.error, language)) : getLabel(event.outcome))}*`,
        ];
      default:
        return [];
    }
  }

  const blocks = [
    `# ${escapeMarkdown(maskSecrets(title) || getLabel('untitled'))}`,
    ...log.flatMap(formatEvent),
    ...imageDefinitions,
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}

/** Every line of a secret file is masked, whether or not a rule recognises it. */
function maskDiff(path: string, diff: string): string {
  return isSecretPath(path) ? diff.replace(/^([-+ ]).+/gm, `$1${MASK}`) : maskSecrets(diff, { path });
}

/** A command can create a file whose name has a line break, which would end the inline code. */
const formatPaths = (paths: string[]): string =>
  paths.map((path) => formatInlineCode(maskSecrets(path).replace(/[\r\n]/g, ' '))).join(', ');

const truncateCharacters = (text: string, count: number): string =>
  Iterator.from(text).take(count).toArray().join('');

const escapeMarkdown = (text: string): string =>
  text.replace(/\s+/g, ' ').replace(/[\\`*_[\]<>#&~]/g, '\\$&');

/**
 * Returns at least `minLength` backticks, and more than the longest run in `text`, so that `text` cannot
 * close them.
 */
function getBacktickDelimiter(text: string, minLength: number): string {
  return '`'.repeat(
    (text.match(/`+/g) ?? []).reduce((maxLength, run) => Math.max(maxLength, run.length + 1), minLength),
  );
}

export function formatInlineCode(text: string): string {
  const delimiter = getBacktickDelimiter(text, 1);
  const padding = text.includes('`') ? ' ' : '';
  return `${delimiter}${padding}${text}${padding}${delimiter}`;
}

function formatCodeBlock(text: string, language = ''): string {
  const delimiter = getBacktickDelimiter(text, 3);
  return `${delimiter}${language}\n${text.replace(/\r?\n$/, '')}\n${delimiter}`;
}

/**
 * Closes an unterminated code fence, as in a stopped reply. It would otherwise extend to the end of the file.
 */
function closeOpenFence(text: string): string {
  let openFence: { indent: string; delimiter: string } | undefined;
  for (const [, indent = '', delimiter = '', infoString = ''] of text.matchAll(
    /^( *)(`{3,}|~{3,})([^`\n]*)$/gm,
  )) {
    if (!openFence) openFence = { indent, delimiter };
    else if (delimiter.startsWith(openFence.delimiter) && !infoString.trim()) openFence = undefined;
  }
  return openFence ? `${text}\n${openFence.indent}${openFence.delimiter}` : text;
}
