// The tool calls that a user message makes: `/skill` and `@path`.
import { readdirSync, readSync } from 'node:fs';
import { basename } from 'node:path';
import type { Attachment } from '../../shared/domain/chat.ts';
import { serializeError } from '../../shared/domain/errors.ts';
import {
  CJK_LETTERS,
  findMentions,
  findSkillCallProblems,
  findSkillCalls,
  isLikelyTypo,
  mayCallSkills,
  type LineRange,
  type Mention,
  type SkillCall,
} from '../../shared/domain/message-syntax.ts';
import type { Message, MessageCode } from '../../shared/i18n/messages.ts';
import type { SkillCatalog } from '../library/skill-catalog.ts';
import { computeDigest, tryLstat } from '../platform/file-system.ts';
import { decodeText } from '../platform/text.ts';
import type { WorkspaceScan } from '../skills/workspace-scan.ts';
import { MAX_FILE_MB, MEGABYTE, readBytes } from '../skills/skill-files.ts';
import type { Agent } from './agent.ts';
import { detectMediaKind } from './media/decoder.ts';
import { createUserCall, runToolCalls, type FinishedCall } from './tool-calls.ts';
import { runMasked } from './tool-support/define-tool.ts';
import { readPage } from './tool-support/text-pages.ts';
import {
  isChatAliasPath,
  MAX_PAGE_CHARACTERS,
  readWorkspaceFile,
  resolveFilePath,
  type FileRoots,
  type WorkspacePath,
} from './tool-support/workspace-files.ts';
import { globTool } from './tools/glob.ts';
import { MAX_READ_MB, readTool, SAMPLE_BYTES } from './tools/read.ts';
import { skillTool } from './tools/skill.ts';

/** Loads each distinct skill that `message` invokes with `/`. */
export async function loadCalledSkills(
  message: string,
  skills: SkillCatalog,
  scan?: WorkspaceScan,
): Promise<FinishedCall[]> {
  if (!mayCallSkills(message)) return [];
  const calls = findSkillCalls(message, (await skills.getEnabledLibrary(scan)).skills);
  const argumentText = removeSkillCalls(calls, message);
  return Promise.all(
    [...new Set(calls.map(({ id }) => id))].map(async (id): Promise<FinishedCall> => ({
      call: createUserCall(skillTool.name, { id }),
      ...(await runMasked(() => skills.load(id, { caller: 'user', argumentText }))),
    })),
  );
}

function removeSkillCalls(calls: SkillCall[], message: string): string {
  return calls
    .reduceRight((text, { from, to }) => text.slice(0, from) + text.slice(to).replace(/^ /, ''), message)
    .trim();
}

/**
 * Returns a problem for each call in `message` that loads no skill. Disabled roots are scanned only if a slash is
 * unresolved.
 */
export async function findCallProblems(message: string, skills: SkillCatalog): Promise<Message[]> {
  if (!mayCallSkills(message)) return [];
  const calls = findSkillCalls(message, (await skills.getEnabledLibrary()).skills);
  if (!mayCallSkills(removeSkillCalls(calls, message))) return [];
  return findSkillCallProblems(message, (await skills.getLibrary()).skills);
}

/**
 * Reads the files and lists the directories that `message` mentions. The tools do both, so their secret policy
 * applies. Resolves to whether any tool ran.
 */
export async function readMentions(
  agent: Agent,
  message: string,
  attachments: Attachment[] = [],
): Promise<boolean> {
  const { targets } = resolveMentions(agent, message, attachments);
  const calls = targets.map(({ path, lines, isDirectory }) =>
    isDirectory
      ? createUserCall(globTool.name, { pattern: '**', path })
      : createUserCall(readTool.name, {
          path,
          ...(lines && { offset: lines.first, limit: countLines(lines) }),
        }),
  );
  for (const call of calls) agent.emit(call);
  await runToolCalls(agent, calls);
  return calls.length > 0;
}

/** Returns a user-facing problem for each mention in `message` that `readMentions` would not send in full. */
export function findMentionProblems(
  workspace: string,
  message: string,
  attachments: Attachment[] = [],
): Message[] {
  const { targets, problems } = resolveMentions({ workspace }, message, attachments);
  return [...problems, ...targets.flatMap((target) => findReadProblem(target) ?? [])];
}

interface MentionTarget extends Pick<Mention, 'path' | 'lines'> {
  /** The mention as written. */
  text: string;
  entry: WorkspacePath;
  isDirectory: boolean;
}

const countLines = (lines?: LineRange): number => (lines ? lines.last - lines.first + 1 : Infinity);

/** Returns what `message` mentions, without duplicates and without the files that are also in `attachments`. */
function resolveMentions(roots: FileRoots, message: string, attachments: Attachment[]) {
  const mentionsByText = new Map(
    findMentions(message).map((mention) => [message.slice(mention.from, mention.to), mention]),
  );
  const targets: MentionTarget[] = [];
  const problems: Message[] = [];
  let topLevelNames: string[] | undefined;
  for (const [text, { path, lines }] of mentionsByText) {
    // A draft is checked without its chat's directory.
    if (!roots.chatDirectory && isChatAliasPath(path)) continue;
    try {
      const entry = resolveFilePath(roots, path);
      const stats = tryLstat(entry.realPath);
      if (stats) {
        const isDirectory = stats.isDirectory();
        targets.push({ text, path, lines: isDirectory ? undefined : lines, entry, isDirectory });
      } else if (isLikelyPath(text, path, (topLevelNames ??= readdirSync(roots.workspace)))) {
        problems.push({ code: 'mention-missing', params: { mention: text } });
      }
    } catch (error) {
      problems.push(toMentionProblem(text, error));
    }
  }
  const targetsByFile = Map.groupBy(targets, ({ entry }) => entry.realPath);
  const distinctTargets = [...targetsByFile.values()].flatMap(mergeOverlappingTargets);
  return { targets: distinctTargets.filter((target) => !isAttached(target, attachments)), problems };
}

/** An extension of five letters or more counts only after a slash, because `@ann.smith` is a user name. */
const PATH_SYNTAX = /^\.|\.[a-z][a-z\d]{0,3}$|[/\\].*\.[a-z]\w*$|[/\\]$/i;
const CJK_LETTER = new RegExp(`[${CJK_LETTERS}]`, 'u');

/** Distinguishes a mistyped path from ordinary text, such as `@someone` or the package `@types/node`. */
function isLikelyPath(text: string, path: string, topLevelNames: string[]): boolean {
  if (text !== `@${path}` || PATH_SYNTAX.test(path)) return true;
  const [typedName = ''] = path.toLowerCase().split(/[/\\]/);
  return topLevelNames.some((entryName) => {
    const name = entryName.toLowerCase();
    // Without spaces, the rest of a CJK sentence is parsed as part of the name.
    if (typedName.startsWith(name) && CJK_LETTER.test(typedName.charAt(name.length))) return true;
    if (typedName === name || typedName === name.replace(/\.\w+$/, '')) return true;
    return typedName.length >= 3 && !CJK_LETTER.test(typedName) && isLikelyTypo(typedName, name);
  });
}

/** `targets` are of one file. A mention of the whole file replaces those of its lines. */
function mergeOverlappingTargets(targets: MentionTarget[]): MentionTarget[] {
  const wholeFile = targets.find(({ lines }) => !lines);
  if (wholeFile) return [wholeFile];
  const mergedTargets: MentionTarget[] = [];
  for (const target of targets.toSorted((a, b) => (a.lines?.first ?? 0) - (b.lines?.first ?? 0))) {
    const previousLines = mergedTargets.at(-1)?.lines;
    if (previousLines && target.lines && target.lines.first <= previousLines.last)
      previousLines.last = Math.max(previousLines.last, target.lines.last);
    else mergedTargets.push(target);
  }
  return mergedTargets;
}

/** Whether `entry` is sent inline as an attachment. That has no workspace path, so its name and content identify it. */
function isAttached({ entry }: MentionTarget, attachments: Attachment[]): boolean {
  const names = [basename(entry.requestedPath), basename(entry.path)];
  return attachments.some((attachment) => {
    try {
      const bytes = names.includes(attachment.name) && readWorkspaceFile(entry);
      if (!bytes || attachment.kind === 'file') return false;
      if (attachment.file) return attachment.file.digest === computeDigest(bytes);
      return attachment.kind === 'text'
        ? attachment.text === decodeText(bytes)
        : attachment.data === bytes.toString('base64');
    } catch {
      // The read tool reports the error.
      return false;
    }
  });
}

function findReadProblem({ text: mention, entry, lines, isDirectory }: MentionTarget): Message | undefined {
  try {
    const stats = isDirectory ? undefined : tryLstat(entry.realPath);
    if (!stats) return undefined;
    const buffer = Buffer.alloc(SAMPLE_BYTES);
    const readSample = (descriptor: number) => buffer.subarray(0, readSync(descriptor, buffer));
    const sample = readBytes(entry.realPath, stats, MAX_READ_MB, readSample);
    // Decoding a PDF or an image is too slow for a draft. The result of `read` reports its problems.
    if (detectMediaKind(sample)) return undefined;
    if (stats.size > MAX_FILE_MB * MEGABYTE) {
      decodeText(sample, { partial: true });
      return lines ? undefined : { code: 'mention-partial-start', params: { mention } };
    }
    const bytes = readWorkspaceFile(entry);
    if (!bytes) return undefined;
    const firstLineNumber = lines?.first ?? 1;
    const { truncation, lastLineNumber, lineCount } = readPage(entry.path, bytes, {
      first: firstLineNumber,
      count: countLines(lines),
    });
    if (truncation === 'characters')
      return {
        code: 'mention-partial-line',
        params: { mention, first: firstLineNumber, limit: MAX_PAGE_CHARACTERS },
      };
    return (
      truncation && {
        code: 'mention-partial',
        params: { mention, first: firstLineNumber, last: lastLineNumber, count: lineCount },
      }
    );
  } catch (error) {
    return toMentionProblem(mention, error);
  }
}

/** Maps tool error codes, whose text is for a model and may omit the path, to user-facing codes. */
const PROBLEM_CODES: Partial<Record<MessageCode, MessageCode>> = {
  'path-outside': 'mention-outside',
  'text-binary': 'mention-binary',
  'text-encoding': 'mention-encoding',
  'file-too-large': 'mention-too-large',
  'read-past-end': 'mention-past-end',
};

function toMentionProblem(mention: string, error: unknown): Message {
  const { code, params } = serializeError(error);
  return { code: PROBLEM_CODES[code] ?? 'mention-unreadable', params: { ...params, mention } };
}
