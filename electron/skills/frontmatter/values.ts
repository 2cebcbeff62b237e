import type { Block, Field, Range } from '../../../shared/domain/frontmatter-block.ts';
import { parseSimpleScalar, SPECIAL_CHARACTER } from '../../../shared/domain/frontmatter-edit.ts';
import { readYaml, type YamlResult } from './yaml.ts';

/** A field's value as text, and how a strict YAML reader would differ. */
export interface FieldValue {
  text: string;
  /**
   * A strict parser would drop a `comment` or a leading `marker` (`&` or `!`), return a `typed` value such as a
   * number or a list, or fail.
   */
  strictDifference?: 'comment' | 'marker' | 'typed' | { error: string };
}

export interface ValueReader {
  readValue(field: Field): FieldValue;
  /** Parses the entire block strictly. */
  parseBlock(): YamlResult;
}

export const NOT_A_STRING =
  /^(?:true|false|null|~|[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|0x[\da-f]+|\d{4}-\d\d-\d\d)$/i;

const BLOCK_HEADER = /^([|>])(-?)$/;
const STRING_WITH_ESCAPED_QUOTES = /^"[^"\\]*(?:\\"[^"\\]*){1,100}"$/;

/** Fast path for the common forms of a long scalar: evenly indented lines, or escaped quotes. */
export function parseLongScalar(rawValue: string): string | undefined {
  const [firstLine = '', ...continuationLines] = rawValue.split(/\r?\n/);
  if (continuationLines.length === 0) {
    const isEscaped = STRING_WITH_ESCAPED_QUOTES.test(firstLine) && !SPECIAL_CHARACTER.test(firstLine);
    return isEscaped ? firstLine.slice(1, -1).replaceAll('\\"', '"') : undefined;
  }
  const indent = /^ */.exec(continuationLines[0] ?? '')?.[0] ?? '';
  const lines = continuationLines.map((line) =>
    indent && line.startsWith(indent) ? line.slice(indent.length) : '',
  );
  if (lines.some((line) => line === '' || line !== line.trim() || SPECIAL_CHARACTER.test(line)))
    return undefined;
  const header = BLOCK_HEADER.exec(firstLine);
  if (header) return lines.join(header[1] === '|' ? '\n' : ' ') + (header[2] ? '' : '\n');
  const plainLines = [firstLine, ...lines];
  return plainLines.every((line) => line !== '' && parseSimpleScalar(line) === line)
    ? plainLines.join(' ')
    : undefined;
}

/** Parses each field separately, so that an invalid field does not affect the others. */
export function createValueReader(text: string, block: Block): ValueReader {
  const sliceRange = ({ from, to }: Range) => text.slice(from, to);
  let blockResult: YamlResult | undefined;
  const parseBlock = () => (blockResult ??= readYaml(sliceRange(block.yaml)));

  function parseField(field: Field): { value: unknown } | { error: string } {
    const fieldResult = readYaml(`value: ${sliceRange(field.value)}`);
    if ('data' in fieldResult) return { value: fieldResult.data.value };
    // An alias needs the field that defines its anchor.
    const parsedBlock = parseBlock();
    return 'data' in parsedBlock ? { value: parsedBlock.data[field.key] } : fieldResult;
  }

  let aliasNames: Set<string> | undefined;

  /** A real tag, or an anchor that an alias uses, rather than text that starts with `!` or `&`. */
  function isYamlMarker(rawValue: string): boolean {
    if (rawValue.startsWith('!')) return rawValue.startsWith('!!str');
    aliasNames ??= new Set(sliceRange(block.yaml).match(/(?<=\*)[^\s,[\]{}]+/g));
    return aliasNames.has(rawValue.slice(1).split(/\s/, 1).join());
  }

  function readValue(field: Field): FieldValue {
    const rawValue = sliceRange(field.value).trim();
    const strictDifference = NOT_A_STRING.test(rawValue) ? 'typed' : undefined;
    const simpleValue = parseSimpleScalar(rawValue);
    if (simpleValue !== undefined && !/^[ \t]*[\r\n]\S/.test(sliceRange(field.value)))
      return { text: simpleValue, strictDifference };

    const longValue = parseLongScalar(sliceRange(field.value));
    if (longValue !== undefined) return { text: longValue };

    const parseResult = parseField(field);
    if ('error' in parseResult) return { text: recoverInvalidValue(rawValue), strictDifference: parseResult };
    if (typeof parseResult.value !== 'string')
      return { text: foldLines(rawValue), strictDifference: 'typed' };
    if (/^[&!]/.test(rawValue) && !isYamlMarker(rawValue))
      return { text: foldLines(rawValue), strictDifference: 'marker' };
    const losesText = !/^["'|>&*!]/.test(rawValue) && /(?:^|\s)#/.test(rawValue);
    return losesText
      ? { text: foldLines(rawValue), strictDifference: 'comment' }
      : { text: parseResult.value, strictDifference };
  }

  return { readValue, parseBlock };
}

/** Returns the most likely intended text of a value that is invalid YAML. */
function recoverInvalidValue(rawValue: string): string {
  const blockHeader = /^[|>][-+]?(?=\s)/.exec(rawValue);
  if (blockHeader) return foldLines(rawValue.slice(blockHeader[0].length).trim());
  const quote = rawValue[0];
  if ((quote !== '"' && quote !== "'") || rawValue.length < 2 || !rawValue.endsWith(quote))
    return foldLines(rawValue);
  // In `"a" or "b"` the first quote closes early; in `"try "two" first"` it encloses the entire value.
  const innerText = rawValue.slice(1, -1);
  const nextQuoteIndex = innerText.indexOf(quote);
  const closesEarly =
    nextQuoteIndex > 0 && /^[^\s\\].[\s,]/.test(innerText.slice(nextQuoteIndex - 1, nextQuoteIndex + 2));
  return foldLines(closesEarly ? rawValue : innerText.replaceAll(quote === '"' ? '\\"' : "''", quote));
}

/** YAML line folding: a line ending becomes a space, and a blank line becomes a line ending. */
function foldLines(rawValue: string): string {
  return rawValue
    .split(/\r\n?|\n/)
    .map((line) => line.trim())
    .join('\n')
    .replace(/\n+/g, (lineEndings) => lineEndings.slice(1) || ' ');
}
