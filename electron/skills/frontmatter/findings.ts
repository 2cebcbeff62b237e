import type { MessageCode, MessageParams } from '../../../shared/i18n/messages.ts';
import { normalizeUnicode } from '../../../shared/domain/ids.ts';
import type { Finding } from '../../../shared/domain/skills.ts';
import type { Block, Field } from '../../../shared/domain/frontmatter-block.ts';
import { readFlag, type FieldReader } from './metadata.ts';
import { NOT_A_STRING, type ValueReader } from './values.ts';

interface FrontmatterSource {
  text: string;
  directoryName: string;
  block: Block;
  values: ValueReader;
  readFieldText: FieldReader;
}

/** The format's limits, in characters. */
export const MAX_LENGTHS = { name: 64, description: 1024, compatibility: 500 };
const TEXT_KEYS = new Set(['name', 'description', 'when_to_use', 'argument-hint']);
const FLAG_KEYS = new Set(['disable-model-invocation', 'user-invocable']);
/** A `# comment`, a block sequence or a null. Quoting would turn it into part of the text. */
const DELIBERATE_YAML = /(?:^|\s)#\s|^[ \t]*[\r\n]\s*- |^(?:null|~)\s*$/i;
const WELL_FORMED_NAME = /^[\p{L}\p{M}\p{N}]+(?:-[\p{L}\p{M}\p{N}]+)*$/u;

const createFindingFactory =
  (severity: Finding['severity']) =>
  (line: number, code: MessageCode, params?: MessageParams, fix?: Finding['fix']): Finding => ({
    line,
    severity,
    message: { code, params },
    ...(fix && { fix }),
  });
const createError = createFindingFactory('error');
export const createWarning = createFindingFactory('warning');

export const createMissingFrontmatterFinding = (): Finding => createError(1, 'frontmatter-missing');

export function checkFrontmatter(source: FrontmatterSource): Finding[] {
  return [
    ...checkFences(source),
    ...checkDelimiters(source),
    ...checkDuplicates(source.block.fields),
    ...source.block.fields.flatMap((field) => [...checkField(source, field)]),
    ...checkFormat(source),
  ].sort((a, b) => a.line - b.line);
}

function* checkFences({ text, block, values }: FrontmatterSource): Generator<Finding> {
  const { opening, language, yaml } = block;
  if (/[^\uFEFF]/.test(text.slice(0, opening.from))) {
    yield createWarning(1, 'frontmatter-not-first', {}, moveBannerBelow(text, block));
  }
  if (!/^(?:ya?ml)?$/i.test(language)) yield createError(opening.line, 'frontmatter-language', { language });

  if (!block.isClosed) {
    const lineEnd = /\r\n?|\n/.exec(text)?.[0] ?? '\n';
    const missingLineEnd = /[\r\n]/.test(text.charAt(yaml.to - 1)) ? '' : lineEnd;
    const fix = { from: yaml.to, to: yaml.to, insert: `${missingLineEnd}---${lineEnd}` };
    yield createError(opening.line, 'frontmatter-unclosed', {}, block.fields.length > 0 ? fix : undefined);
  }

  const linesAboveKeys = text.slice(yaml.from, block.fields[0]?.from ?? yaml.to).split(/\r\n?|\n/);
  const nonCommentIndex = linesAboveKeys.findIndex((line) => !/^\s*(?:#|$)/.test(line));
  if (nonCommentIndex >= 0 && 'error' in values.parseBlock())
    yield createWarning(opening.line + 1 + nonCommentIndex, 'frontmatter-stray-text');
}

/** Removes the whitespace above the frontmatter, and moves any other text there to the start of the body. */
function moveBannerBelow(text: string, { opening, bodyStart }: Block): Finding['fix'] {
  const banner = text.slice(0, opening.from).trim();
  if (!banner) return { from: 0, to: opening.from, insert: '' };
  const lineEnd = /\r\n?|\n/.exec(text)?.[0] ?? '\n';
  const frontmatter = text.slice(opening.from, bodyStart).trimEnd();
  return { from: 0, to: bodyStart, insert: frontmatter + lineEnd + banner + lineEnd };
}

/** Other parsers accept only `---`, where this one also accepts `---yaml` and more dashes. */
function* checkDelimiters({ text, block }: FrontmatterSource): Generator<Finding> {
  const { opening, language, yaml, isClosed, bodyStart } = block;
  const getLine = (from: number, to: number) => text.slice(from, to).trimEnd();
  function reportDelimiter(line: number, from: number, delimiter: string): Finding {
    const fix = { from, to: from + delimiter.length, insert: '---' };
    return createWarning(line, 'frontmatter-delimiter', { delimiter: delimiter.slice(0, 20) }, fix);
  }

  if (/^ya?ml$/i.test(language))
    yield reportDelimiter(opening.line, opening.from, getLine(opening.from, opening.to));
  const closingDelimiter = isClosed ? getLine(yaml.to, bodyStart) : '---';
  if (closingDelimiter !== '---')
    yield reportDelimiter(text.slice(0, yaml.to).split(/\r\n?|\n/).length, yaml.to, closingDelimiter);
}

function* checkDuplicates(fields: Field[]): Generator<Finding> {
  const lines = new Map<string, number>();
  for (const { key, line } of fields) {
    const firstLine = lines.get(key);
    if (firstLine) yield createWarning(line, 'key-duplicate', { key, first: firstLine });
    else lines.set(key, line);
  }
}

function* checkField({ text, values }: FrontmatterSource, field: Field): Generator<Finding> {
  const { key, line } = field;
  const separator = text.slice(field.separator.from, field.separator.to);
  const rawValue = text.slice(field.value.from, field.value.to);
  // A no-break or ideographic space resembles a space, but is not whitespace in YAML.
  const to = field.value.from + rawValue.search(/[\S\r\n]|$/);
  const colonFix = { from: field.separator.from, to, insert: ': ' };
  if (separator.includes('：')) yield createWarning(line, 'colon-full-width', { key }, colonFix);
  else if (separator.endsWith(':') && /^[^\r\n]/.test(rawValue)) {
    yield createWarning(line, 'colon-without-space', { key }, colonFix);
  }

  const value = values.readValue(field);
  // A JSON string is a YAML string too.
  const quotedText = JSON.stringify(value.text);
  const insert = /^[\r\n]/.test(rawValue) && separator.endsWith(':') ? ` ${quotedText}` : quotedText;
  const quoteFix = DELIBERATE_YAML.test(rawValue) ? undefined : { ...field.value, insert };

  if (typeof value.strictDifference === 'object') {
    // Quoting what may be a mistyped list or mapping would change its meaning.
    const isText = TEXT_KEYS.has(key) || !/^[[{]|[\r\n]/.test(rawValue);
    yield createWarning(
      line,
      'yaml-invalid',
      { key, reason: value.strictDifference.error },
      isText ? quoteFix : undefined,
    );
  } else if (value.strictDifference === 'comment' && TEXT_KEYS.has(key)) {
    yield createWarning(line, 'value-has-comment', { key }, quoteFix);
  } else if (value.strictDifference === 'marker' && TEXT_KEYS.has(key)) {
    yield createWarning(line, 'value-has-marker', { key }, quoteFix);
  } else if (value.strictDifference === 'typed' && TEXT_KEYS.has(key) && key !== 'argument-hint') {
    yield createWarning(line, 'value-not-text', { key }, quoteFix);
  } else if (value.strictDifference === 'typed' && key === 'compatibility' && value.text !== '') {
    yield createWarning(line, 'value-not-text', { key }, /[\r\n]/.test(rawValue) ? undefined : quoteFix);
  }
  if (FLAG_KEYS.has(key) && readFlag(value.text) === undefined)
    yield createWarning(line, 'value-not-boolean', { key });
}

const isWellFormed = (name: string) => WELL_FORMED_NAME.test(name) && name === name.toLowerCase();
const normalizeName = (name: string) => name.toLowerCase().replace(/[^\p{L}\p{M}\p{N}]/gu, '');

/** Sets `name` to `directoryName`, if that is well formed. */
function createNameFix({ text, block, directoryName }: FrontmatterSource): Finding['fix'] {
  const [firstField] = block.fields;
  if (!firstField || !isWellFormed(directoryName)) return undefined;
  const name = NOT_A_STRING.test(directoryName) ? `"${directoryName}"` : directoryName;
  const field = block.fields.findLast(({ key }) => key === 'name');
  if (field) return { from: field.separator.from, to: field.to, insert: `: ${name}` };
  // The line ending and indentation that precede the first key.
  const linePrefix = /(?:\r\n?|\n)[ \t]*$/.exec(text.slice(0, firstField.from))?.[0];
  // A miscased `Name:` needs correcting, not a second key.
  if (!linePrefix || block.fields.some(({ key }) => normalizeName(key) === 'name')) return undefined;
  return { from: firstField.from, to: firstField.from, insert: `name: ${name}${linePrefix}` };
}

function* checkFormat(source: FrontmatterSource): Generator<Finding> {
  const { block, readFieldText, directoryName } = source;
  const getKeyLine = (key: string) =>
    block.fields.findLast((field) => field.key === key)?.line ?? block.opening.line;

  const name = readFieldText('name');
  if (!name)
    yield createWarning(getKeyLine('name'), 'name-missing', { folder: directoryName }, createNameFix(source));
  else if (!isWellFormed(name)) {
    // A different name is not fixed automatically, because users invoke the skill by it.
    const fix = normalizeName(name) === normalizeName(directoryName) ? createNameFix(source) : undefined;
    yield createWarning(getKeyLine('name'), 'name-format', undefined, fix);
  } else if (normalizeUnicode(name, 'NFKC') !== directoryName.normalize('NFKC')) {
    yield createWarning(getKeyLine('name'), 'name-not-folder', { name, folder: directoryName });
  }
  if (!readFieldText('description')) yield createError(getKeyLine('description'), 'description-missing');

  for (const [key, limit] of Object.entries(MAX_LENGTHS)) {
    const value = readFieldText(key);
    const length = value.length > limit ? Array.from(value).length : value.length;
    if (length > limit) yield createWarning(getKeyLine(key), 'value-too-long', { key, length, limit });
  }
}
