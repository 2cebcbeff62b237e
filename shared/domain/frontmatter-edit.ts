import { escapeCodeUnit } from './json.ts';
import { findBlock, type Field } from './frontmatter-block.ts';

/** Line endings, tabs, and the characters that YAML rejects or treats specially. */
export const SPECIAL_CHARACTER = /[\p{Cc}\p{Cs}\u2028\u2029\uFEFF\uFFFE\uFFFF]/u;
const NON_PLAIN_SCALAR = /^[-?:,[\]{}#&*!|>'"%@`]|: |:$| #/;
const QUOTED_WITHOUT_ESCAPES = /^(?:"[^"\\]*"|'[^']*')$/;
/** Includes the additional booleans of YAML 1.1, which Python tools parse. */
const YAML_KEYWORD = /^(?:true|false|null|yes|no|on|off|y|n)$/i;
/** Characters that JSON doesn't escape, and that YAML rejects or treats as a line break. */
const UNPRINTABLE_CHARACTER = /[\u007F-\u009F\u2028\u2029\uFEFF\uFFFE\uFFFF]/g;

/** Fast path for a single-line scalar that needs no YAML parser. Returns undefined for any other. */
export function parseSimpleScalar(rawValue: string): string | undefined {
  if (SPECIAL_CHARACTER.test(rawValue) || rawValue !== rawValue.trim()) return undefined;
  if (QUOTED_WITHOUT_ESCAPES.test(rawValue)) return rawValue.slice(1, -1);
  return NON_PLAIN_SCALAR.test(rawValue) ? undefined : rawValue;
}

/** Returns a single-line scalar that every YAML parser reads as exactly `text`. */
function formatYamlScalar(text: string): string {
  if (/^\p{L}/u.test(text) && parseSimpleScalar(text) === text && !YAML_KEYWORD.test(text)) return text;
  return JSON.stringify(text).replace(UNPRINTABLE_CHARACTER, escapeCodeUnit);
}

/** Sets a frontmatter key, adding it if it is missing, and changes nothing else. */
export function setFrontmatterField(text: string, key: string, value: string): string {
  const block = findBlock(text);
  const lineEnd = /\r\n?|\n/.exec(text)?.[0] ?? '\n';
  const assignment = `: ${formatYamlScalar(value)}`;
  if (!block) return ['---', key + assignment, '---', text].join(lineEnd);

  // For a duplicate key, the last occurrence applies.
  const field = block.fields.findLast((candidate) => candidate.key === key);
  if (field) return text.slice(0, field.separator.from) + assignment + text.slice(field.to);

  const lastField = block.fields.at(-1);
  if (!lastField)
    return text.slice(0, block.yaml.from) + key + assignment + lineEnd + text.slice(block.yaml.from);
  const indent = /[ \t]*$/.exec(text.slice(0, lastField.from))?.[0] ?? '';
  return text.slice(0, lastField.to) + lineEnd + indent + key + assignment + text.slice(lastField.to);
}

const findField = (text: string, key: string): Field | undefined =>
  findBlock(text)?.fields.findLast((field) => field.key === key);

/** Returns the YAML source of the field `key`, including the key, or '' if `text` has no such field. */
export function getFieldSource(text: string, key: string): string {
  const field = findField(text, key);
  return field ? text.slice(field.from, field.to) : '';
}

/** Replaces the field `key` of `text` with that of `sourceText`, verbatim. Removes it if `sourceText` has none. */
export function copyFrontmatterField(text: string, sourceText: string, key: string): string {
  const fieldSource = getFieldSource(sourceText, key);
  const target = findField(text, key) ? text : setFrontmatterField(text, key, '');
  const field = findField(target, key);
  if (!field) return text;
  if (fieldSource) return target.slice(0, field.from) + fieldSource + target.slice(field.to);
  if (target !== text) return text;
  const remainder = text.slice(0, field.from).replace(/(?:\r\n?|\n)[ \t]*$/, '') + text.slice(field.to);
  // `setFrontmatterField` adds a block to a text that has none.
  return findBlock(sourceText) ? remainder : remainder.replace(/^---\r?\n---\r?\n/, '');
}
