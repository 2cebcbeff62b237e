import { type Completion, type CompletionSource } from '@codemirror/autocomplete';
import { t } from 'i18next';
import { findBlock } from '../../../shared/domain/frontmatter-block.ts';
import { getParentId } from '../../../shared/domain/ids.ts';
import type { SkillEntry } from '../../../shared/domain/skills.ts';

const FRONTMATTER_KEYS = [
  'name',
  'description',
  'license',
  'compatibility',
  'metadata',
  'allowed-tools',
  'when_to_use',
  'argument-hint',
  'disable-model-invocation',
  'user-invocable',
] as const;

/** The text inserted after the colon, for keys that have only one useful continuation. */
const DEFAULT_VALUES: Record<string, string> = {
  metadata: '\n  ',
  'disable-model-invocation': ' true',
  'user-invocable': ' false',
};

const MAX_FRONTMATTER_CHARACTERS = 20_000;

/** Completes the frontmatter keys that the file doesn't have yet. */
export const completeFrontmatterKey: CompletionSource = ({ state, pos, explicit }) => {
  const line = state.doc.lineAt(pos);
  const keyPrefixPattern = explicit ? /^(\w[\w-]*)?$/ : /^\w[\w-]*$/;
  if (pos > MAX_FRONTMATTER_CHARACTERS || !keyPrefixPattern.test(line.text)) return null;
  // A placeholder key replaces the line, because the parser may treat a line without a colon as body text.
  const block = findBlock(
    `${state.sliceDoc(0, line.from)}key:${state.sliceDoc(line.to, MAX_FRONTMATTER_CHARACTERS)}`,
  );
  if (!block || line.from < block.yaml.from || line.from >= block.yaml.to) return null;
  const options = FRONTMATTER_KEYS.filter((key) => !block.fields.some((field) => field.key === key)).map(
    (key, index): Completion => ({
      label: key,
      detail: t(`editor.key.${key}`),
      apply: `${key}:${DEFAULT_VALUES[key] ?? ' '}`,
      boost: -index,
    }),
  );
  return { from: line.from, to: line.to, options };
};

function getRelativePath(directoryId: string, id: string): string {
  return id.startsWith(`${directoryId}/`) || directoryId === ''
    ? id.slice(directoryId.length + 1)
    : `../${getRelativePath(getParentId(directoryId), id)}`;
}

/** Percent-encodes the characters that would end a Markdown link destination or change its meaning. */
const escapeLinkPath = (path: string) =>
  path.replaceAll(/[ ()<>#?%]/g, (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`);

/** Completes the relative paths of the skill's other files after the `](` of a link. */
export function createLinkCompletionSource(fileId: string, entries: SkillEntry[]): CompletionSource {
  return (context) => {
    const linkPrefix = context.matchBefore(/\]\((\.\/)?[^\s():]*/);
    if (!linkPrefix) return null;
    const closingParenthesis = /^[^\s(]*\)/.test(context.state.sliceDoc(context.pos, context.pos + 200))
      ? ''
      : ')';
    const options = entries
      .filter(({ id, kind }) => id !== fileId && (kind === 'text' || kind === 'binary'))
      .map(({ id }) => getRelativePath(getParentId(fileId), id))
      .map((path) => ({ label: path, apply: escapeLinkPath(path) + closingParenthesis }));
    return { from: linkPrefix.from + (linkPrefix.text.startsWith('](./') ? 4 : 2), options };
  };
}
