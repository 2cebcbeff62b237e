import type { Finding } from '../../../shared/domain/skills.ts';
import { findBlock, skipComments, type Field } from '../../../shared/domain/frontmatter-block.ts';
import { checkFrontmatter, createMissingFrontmatterFinding } from './findings.ts';
import { readMetadata, createFieldReader, type SkillMetadata } from './metadata.ts';
import { createValueReader } from './values.ts';

export { findFrontmatterEnd } from '../../../shared/domain/frontmatter-block.ts';
export type { SkillMetadata };

export interface SkillFile extends SkillMetadata {
  /** Everything after the frontmatter, exactly as written. */
  body: string;
  bodyStart: number;
  /** The text above the frontmatter, without leading HTML comments. It may contain instructions. */
  preamble: string;
  fields: Field[];
  findings: Finding[];
}

/** Parses a `SKILL.md` leniently. Never throws and never executes code. */
export function parseSkillFile(text: string, directoryName: string): SkillFile {
  const source = parseFrontmatter(text);
  const bodyStart = source?.block.bodyStart ?? 0;
  return {
    ...readMetadata(source?.readFieldText ?? readEmptyField, directoryName),
    body: text.slice(bodyStart),
    bodyStart,
    preamble: source ? text.slice(skipComments(text), source.block.opening.from).trimStart() : '',
    fields: source?.block.fields ?? [],
    findings: source
      ? checkFrontmatter({ ...source, text, directoryName })
      : [createMissingFrontmatterFinding()],
  };
}

/**
 * Like `parseSkillFile`, but reads only the metadata, for scans. `text` may be a prefix of the file for which
 * `findFrontmatterEnd` is defined.
 */
export function parseSkillMetadata(text: string, directoryName: string): SkillMetadata {
  return readMetadata(parseFrontmatter(text)?.readFieldText ?? readEmptyField, directoryName);
}

/** Returns the value of `key` as text, or '' if it is absent. */
export function readField(text: string, key: string): string {
  return parseFrontmatter(text)?.readFieldText(key) ?? '';
}

const readEmptyField = () => '';

function parseFrontmatter(text: string) {
  const block = findBlock(text);
  if (!block) return undefined;
  const values = createValueReader(text, block);
  return { block, values, readFieldText: createFieldReader(block, values) };
}
