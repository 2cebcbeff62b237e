import { useCallback, useMemo } from 'react';
import { foldName } from '../../../shared/domain/ids.ts';
import {
  findSkillCalls,
  findPartialSkillCall,
  formatSkillCall,
  findPartialMention,
  formatMention,
} from '../../../shared/domain/message-syntax.ts';
import type { Skill } from '../../../shared/domain/skills.ts';
import { sendRequest } from '../../ipc/client.ts';
import { useWorkspace } from '../../state/app.ts';
import { getSkillsByIds, useSkills } from '../../state/library.ts';
import { useAsyncValue } from '../../ui/useAsyncValue.ts';

const MAX_COMPLETIONS = 8;

export interface Completion {
  kind: 'skill' | 'file';
  key: string;
  /** The displayed text. It defaults to `insertText`. */
  label?: string;
  /** Replaces the text from `from` to the caret. */
  insertText: string;
  from: number;
  hint?: string;
  detail: string;
  /** Enter accepts this completion only after the user has highlighted it. */
  isLowConfidence?: boolean;
}

/**
 * Returns the skill completions for `textBeforeCaret`. `rankedSkills` arrives asynchronously, so it only
 * adds low-confidence completions and never changes the effect of Enter.
 */
function getSkillCompletions(textBeforeCaret: string, skills: Skill[], rankedSkills: Skill[]): Completion[] {
  const from = findPartialSkillCall(textBeforeCaret);
  if (from === undefined) return [];
  const query = textBeforeCaret.slice(from + 1).toLowerCase();
  const invocableSkills = skills.filter(({ enabled, userInvocable }) => enabled && userInvocable);
  const [call] = findSkillCalls(textBeforeCaret.slice(from), skills);
  const isAtMessageStart = textBeforeCaret.slice(0, from).trim() === '';
  const substringMatches = invocableSkills.filter(({ id, name }) =>
    `${id} ${name}`.toLowerCase().includes(query),
  );
  const confidentMatches = new Set([
    // Enter accepts the first completion, so a fully typed skill must sort first.
    ...invocableSkills.filter(({ id }) => id === call?.id && from + call.to === textBeforeCaret.length),
    ...substringMatches.filter(({ name }) => name.toLowerCase() === query),
    ...substringMatches.filter(({ name }) => name.toLowerCase().startsWith(query)),
    // Within a sentence, `/work` is more likely a path than a substring of `workspace/…` or `network`.
    ...substringMatches.filter(
      ({ id }) => isAtMessageStart || (query.includes('/') && id.toLowerCase().startsWith(query)),
    ),
  ]);
  const fallbackMatches = isAtMessageStart ? rankedSkills : substringMatches;
  const matches = confidentMatches.size > 0 ? [...confidentMatches] : fallbackMatches;
  return matches.slice(0, MAX_COMPLETIONS).map((skill) => ({
    isLowConfidence: !confidentMatches.has(skill),
    kind: 'skill',
    key: skill.id,
    insertText: formatSkillCall(skill, skills),
    from,
    hint: skill.argumentHint,
    detail: skill.description,
  }));
}

/** Returns skill completions after a `/`, or workspace file completions after an `@`. */
export function useCompletions(textBeforeCaret: string): Completion[] {
  const skills = useSkills();
  const workspaceId = useWorkspace()?.id;
  const mention = useMemo(() => findPartialMention(textBeforeCaret), [textBeforeCaret]);
  const query = mention?.query;
  const { value: fileResult } = useAsyncValue(
    useCallback(async () => {
      if (query === undefined || workspaceId === undefined) return undefined;
      return { query, paths: await sendRequest('files.find', { workspaceId, query }) };
    }, [query, workspaceId]),
  );
  const rankedIds = useRankedSkillIds(textBeforeCaret, workspaceId);
  const skillCompletions = useMemo(
    () => getSkillCompletions(textBeforeCaret, skills, getSkillsByIds(rankedIds ?? [], skills)),
    [textBeforeCaret, skills, rankedIds],
  );
  if (!mention || !fileResult) return skillCompletions;

  // While a search is pending, drop stale paths that no longer match, so that Enter can't accept one.
  const matchesQuery = (path: string) =>
    fileResult.query === query || path.toLowerCase().includes(mention.query.toLowerCase());
  return fileResult.paths.filter(matchesQuery).map((path) => ({
    kind: 'file',
    key: path,
    label: getEntryName(path),
    isLowConfidence: !matchesAtWordStart(path, mention.query),
    insertText: formatMention(path),
    from: mention.from,
    detail: path === getEntryName(path) ? '' : path,
  }));
}

/** Keeps the trailing slash of a directory. */
const getEntryName = (path: string): string => path.slice(path.lastIndexOf('/', path.length - 2) + 1);

/** Excludes fuzzy matches, so that Enter after `@ann` sends the message and doesn't insert `planning.md`. */
function matchesAtWordStart(path: string, query: string): boolean {
  const normalizePath = (text: string) =>
    `/${foldName(text).replace(/^\.\//, '')}`.replaceAll(/[^a-z\d]+/g, '/');
  return normalizePath(path).includes(normalizePath(query));
}

/** Returns the ranked skill ids for the text after the `/`. A result stays valid while the user extends its query. */
function useRankedSkillIds(textBeforeCaret: string, workspaceId?: number): string[] | undefined {
  const from = findPartialSkillCall(textBeforeCaret);
  const query = from === undefined ? '' : textBeforeCaret.slice(from + 1);
  const { value } = useAsyncValue(
    useCallback(async () => {
      if (!query || workspaceId === undefined) return undefined;
      return {
        query,
        ids: await sendRequest('search.skills', {
          workspaceId,
          query,
          scope: 'user',
          limit: MAX_COMPLETIONS,
        }),
      };
    }, [query, workspaceId]),
  );
  return value && query.startsWith(value.query) ? value.ids : undefined;
}
