import { basename } from 'node:path';
import scriptsNote from '../../resources/prompts/skills-scripts.md?raw';
import callerShellNote from '../../resources/prompts/skills-scripts-own-shell.md?raw';
import tooManyFilesNote from '../../resources/prompts/skills-too-many-files.md?raw';
import { AppError } from '../../shared/domain/errors.ts';
import { getLastSegment } from '../../shared/domain/ids.ts';
import type { SkillChild, SkillResult } from '../../shared/domain/skills.ts';
import { maskSecrets } from '../platform/secrets/masking.ts';
import { joinChildPath, getRelativeSegments } from '../platform/file-system.ts';
import { readText, SKILL_FILE } from './skill-files.ts';
import { parseSkillFile } from './frontmatter/parse.ts';
import type { ScanContext } from './roots.ts';
import type { ResolvedTarget } from './resolve.ts';
import { isEvalsEntry, isModelInvocable, type TreeEntry } from './skill-tree.ts';

/** The maximum size of one result. */
export const PAGE_SIZE = { characters: 50_000, children: 200 };

const SCRIPT_PATH = /\.(py|sh|bash|zsh|[cm]?[jt]s|rb|pl|php|r|ps1|bat|cmd)$|\/scripts\//i;

export interface ReadOptions {
  offset?: number;
  /** Fills `$ARGUMENTS`. */
  argumentText?: string;
  /** The caller runs scripts in its own shell, so a skill's result includes its real directory. */
  callerHasShell?: boolean;
}

export function readSkillFile(directory: string) {
  const skill = parseSkillFile(readText(joinChildPath(directory, SKILL_FILE)), basename(directory));
  return { ...skill, body: skill.preamble + skill.body };
}

/**
 * Returns the `skill` tool's result. `offset` counts the text's characters, and then the children past the
 * first page.
 */
export async function readTarget(
  context: ScanContext,
  target: ResolvedTarget,
  options: ReadOptions,
): Promise<SkillResult> {
  const { id, metadata, path } = target;
  const { offset = 0, argumentText, callerHasShell } = options;
  if (!metadata) {
    // Masked before paging, so that no offset splits a secret.
    const text = maskSecrets(readText(path, target.stats), { path: id });
    assertValidOffset(offset, text.length);
    const end = findPageEnd(text, offset);
    return { id, type: 'file', content: text.slice(offset, end), ...getPagination(end, text.length) };
  }

  const { name, description, body: unmaskedBody } = readSkillFile(path);
  const body = maskSecrets(unmaskedBody);
  const { children, note } = await listChildren(
    context,
    target,
    callerHasShell ? callerShellNote : scriptsNote,
  );
  const totalLength = body.length + Math.max(children.length - PAGE_SIZE.children, 0);
  assertValidOffset(offset, totalLength);
  const skill = { id, type: 'skill', name, description, ...(callerHasShell && { folder: path }) } as const;

  if (offset > 0 && offset >= body.length) {
    const startIndex = PAGE_SIZE.children + offset - body.length;
    const page = children.slice(startIndex, startIndex + PAGE_SIZE.children);
    return { ...skill, content: '', children: page, ...getPagination(offset + page.length, totalLength) };
  }
  // The model cannot request further pages of a user-only skill.
  const end = metadata.modelInvocable ? findPageEnd(body, offset) : body.length;
  const text = body.slice(offset, end);
  return {
    ...skill,
    content: argumentText === undefined ? text : text.replaceAll('$ARGUMENTS', () => argumentText),
    children: offset === 0 ? children.slice(0, PAGE_SIZE.children) : [],
    ...(offset === 0 && note && { note }),
    ...getPagination(end, totalLength),
  };
}

/** Lists the entire subtree of a top-level skill, or the direct children of a nested skill. */
export async function listChildren(
  context: ScanContext,
  skill: Pick<ResolvedTarget, 'topLevelSkill' | 'id' | 'path'>,
  shellNote = scriptsNote,
): Promise<{ children: SkillChild[]; note: string }> {
  const isTopLevel = skill.id === skill.topLevelSkill.id;
  const { entries: allEntries, isTruncated } = await context.scanner.readSkillTree(context, skill, {
    scope: isTopLevel ? 'model' : 'children',
  });
  const userOnlySkills = allEntries.filter(
    (entry) => !isModelInvocable(entry) && !getRelativeSegments(entry.path, skill.path),
  );
  const entries = allEntries.filter(
    (entry) =>
      !isEvalsEntry(context, skill.topLevelSkill, entry) &&
      !userOnlySkills.some(({ path }) => getRelativeSegments(path, entry.path)),
  );
  const needsShell = entries.some(
    ({ id, kind }) => kind === 'binary' || SCRIPT_PATH.test(id.slice(skill.id.length)),
  );
  const notes = [needsShell ? shellNote : '', isTruncated ? tooManyFilesNote : ''];
  return { children: entries.flatMap(toChild), note: notes.join('').trim() };
}

function toChild({ id, kind, metadata }: TreeEntry): SkillChild[] {
  if (metadata?.modelInvocable)
    return [{ id, type: 'skill', name: metadata.name, description: metadata.description }];
  return kind === 'text' && getLastSegment(id) !== SKILL_FILE ? [{ id, type: 'file' }] : [];
}

/** Ends the page at a line ending if one is near, and never inside a surrogate pair. */
function findPageEnd(text: string, offset: number): number {
  const limit = offset + PAGE_SIZE.characters;
  if (limit >= text.length) return text.length;
  const lineEnd = text.lastIndexOf('\n', limit - 1) + 1;
  if (lineEnd > offset + PAGE_SIZE.characters / 2) return lineEnd;
  return (text.codePointAt(limit - 1) ?? 0) > 0xffff ? limit - 1 : limit;
}

function getPagination(
  nextOffset: number,
  totalLength: number,
): Pick<SkillResult, 'truncated' | 'nextOffset'> {
  return nextOffset < totalLength ? { truncated: true, nextOffset } : {};
}

function assertValidOffset(offset: number, totalLength: number): void {
  const maxOffset = Math.max(totalLength - 1, 0);
  if (!Number.isInteger(offset) || offset < 0 || offset > maxOffset)
    throw new AppError('skill-offset-invalid', { last: maxOffset });
}
