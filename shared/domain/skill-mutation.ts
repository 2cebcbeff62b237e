import { copyFrontmatterField, getFieldSource } from './frontmatter-edit.ts';
import { isWithin } from './ids.ts';

/** A top-level skill, nested skill, directory or file. */
export interface MutationEndpoint {
  /** Valid in the event's workspace. A `user/` id is valid in every workspace. */
  id: string;
  /** The real path, which is valid in every workspace. For a skill, it is the skill's directory. */
  path: string;
}

interface MutationBase {
  workspaceId: number;
  from: MutationEndpoint;
  /** False for a nested skill, directory or file. */
  isTopLevel: boolean;
  /** Only the symbolic link in a root is moved or removed. The directory at `from.path` is unchanged. */
  isLinkOnly: boolean;
}

/** The change of `name` in the `SKILL.md` of a renamed skill or nested skill. */
export interface NameRewrite {
  /** The real path of that `SKILL.md` after the move. */
  path: string;
  oldName: string;
  newName: string;
  /** The digests of the file's bytes, as in `DiskText`. */
  oldDigest: string;
  newDigest: string;
  /** The decoded text with LF line endings, as in `DiskText`. */
  oldText: string;
  newText: string;
}

/** A move, which includes a rename, or a removal. It applies to everything at or below `from`. */
export type SkillMutationEvent = MutationBase &
  ({ kind: 'moved'; to: MutationEndpoint; nameRewrite?: NameRewrite } | { kind: 'removed' });

/** Returns `id` after `event`: unchanged if it is unaffected, and undefined if it was removed. */
export function mapMutatedId(event: SkillMutationEvent, id: string): string | undefined {
  if (!isWithin(id, event.from.id)) return id;
  return event.kind === 'moved' ? event.to.id + id.slice(event.from.id.length) : undefined;
}

/** Returns the real path `path` after `event`: unchanged if it is unaffected, and undefined if it was removed. */
export function mapMutatedPath(event: SkillMutationEvent, path: string): string | undefined {
  const suffix = path.slice(event.from.path.length);
  if (event.isLinkOnly || !path.startsWith(event.from.path) || !/^(?:$|[\\/])/.test(suffix)) return path;
  return event.kind === 'moved' ? event.to.path + suffix : undefined;
}

/** Applies `rewrite` to the text and the base of `draft`. A `name` that the user has edited is unchanged. */
export function applyNameRewrite<Draft extends { text: string; baseText: string; baseDigest: string | null }>(
  draft: Draft,
  { oldText, newText, oldDigest, newDigest }: NameRewrite,
): Draft {
  function rewriteName(text: string): string {
    if (text === oldText) return newText;
    const hasOldName = getFieldSource(text, 'name') === getFieldSource(oldText, 'name');
    return hasOldName ? copyFrontmatterField(text, newText, 'name') : text;
  }
  return {
    ...draft,
    text: rewriteName(draft.text),
    baseText: rewriteName(draft.baseText),
    baseDigest: draft.baseDigest === oldDigest ? newDigest : draft.baseDigest,
  };
}
