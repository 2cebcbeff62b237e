import {
  Bot,
  BookOpen,
  FilePen,
  FilePlus,
  FileText,
  FolderSearch,
  Search,
  SquareTerminal,
  Wrench,
} from 'lucide-react';
import type { Json, ToolCall } from '../../../shared/domain/chat.ts';
import { getLastSegment } from '../../../shared/domain/ids.ts';
import type { ToolStatus } from '../../../shared/domain/tool-results.ts';
import { isAwaitingApproval, type RowOf } from './transcript-rows.ts';

/** `subject` is the input field that the card's header shows. */
const KNOWN_TOOLS = [
  { name: 'read', icon: FileText, subject: 'path' },
  { name: 'glob', icon: FolderSearch, subject: 'pattern' },
  { name: 'grep', icon: Search, subject: 'pattern' },
  { name: 'write', icon: FilePlus, subject: 'path' },
  { name: 'edit', icon: FilePen, subject: 'path' },
  { name: 'shell', icon: SquareTerminal, subject: 'command' },
  { name: 'task', icon: Bot, subject: 'prompt' },
  { name: 'skill', icon: BookOpen, subject: 'id' },
  { name: 'skill_search', icon: Search, subject: 'query' },
] as const;

function getStringProperty(value: Json | undefined, key: string): string | undefined {
  const property: unknown = value && typeof value === 'object' ? Reflect.get(value, key) : undefined;
  return typeof property === 'string' ? property : undefined;
}

export const formatJsonValue = (value: Json): string =>
  typeof value === 'string' ? value : JSON.stringify(value, null, 2);

/** Returns the path of a mention with its line range, if it has one. */
function formatMentionSubject(input: Json): string | undefined {
  const { path, offset, limit = 1 } = input as { path?: string; offset?: number; limit?: number };
  return offset === undefined ? path : `${path}#L${offset}${limit > 1 ? `-${offset + limit - 1}` : ''}`;
}

/** Returns the icon, label key and subject of a call. `tool` and `input` come from the model and are not validated. */
export function describeCall({ tool, input, by }: ToolCall) {
  const knownTool = KNOWN_TOOLS.find(({ name }) => name === tool);
  if (!knownTool) return { icon: Wrench, labelKey: 'cards.other', subject: tool } as const;
  return {
    icon: knownTool.icon,
    labelKey: `cards.${knownTool.name}`,
    subject:
      (by === 'person' && formatMentionSubject(input)) || (getStringProperty(input, knownTool.subject) ?? ''),
  } as const;
}

export function getCallStatus(row: RowOf<'tool'>): ToolStatus | 'running' | 'waiting' {
  if (row.result) return row.result.status;
  if (row.isAbandoned) return 'cancelled';
  const isWaiting =
    isAwaitingApproval(row) || row.rows.some((step) => step.kind === 'tool' && isAwaitingApproval(step));
  return isWaiting ? 'waiting' : 'running';
}

interface SkillLoad {
  id: string;
  /** The name of the skill or file. */
  label: string;
  isFile: boolean;
}

/** Describes the skill or file that a `skill` call loaded or, until it has a result, requested. */
export function describeSkillLoad({ call, result }: RowOf<'tool'>): SkillLoad {
  const details = result?.details?.kind === 'skill' ? result.details : undefined;
  const id = details?.id ?? getStringProperty(call.input, 'id') ?? call.tool;
  return { id, label: details?.name ?? getLastSegment(id), isFile: details?.type === 'file' };
}
