import type { Block } from '../../../shared/domain/frontmatter-block.ts';
import type { ValueReader } from './values.ts';
import { readYaml } from './yaml.ts';

/** The fields that the library and the prompt need. Its strings do not retain the file's text. */
export interface SkillMetadata {
  /** Defaults to the directory name. */
  name: string;
  /** Empty when the frontmatter has none. */
  description: string;
  whenToUse?: string;
  argumentHint?: string;
  modelInvocable: boolean;
  userInvocable: boolean;
}

/** Returns the trimmed value of `key`, or '' if it is absent. The last duplicate key wins. */
export type FieldReader = (key: string) => string;

export function createFieldReader(block: Block, values: ValueReader): FieldReader {
  return (key) => {
    const field = block.fields.findLast((candidate) => candidate.key === key);
    if (field) return values.readValue(field).text.trim();
    if (block.fields.length > 0) return '';
    // A mapping written as `{ name: meals }` has no key lines.
    const yamlResult = values.parseBlock();
    const value = 'data' in yamlResult ? yamlResult.data[key] : undefined;
    return typeof value === 'string' ? value.trim() : '';
  };
}

export function readMetadata(readFieldText: FieldReader, directoryName: string): SkillMetadata {
  const metadata: SkillMetadata = {
    name: copyString(readFieldText('name')) || directoryName,
    description: copyString(readFieldText('description')),
    modelInvocable: readFlag(readFieldText('disable-model-invocation')) !== true,
    userInvocable: readFlag(readFieldText('user-invocable')) !== false,
  };
  const whenToUse = readFieldText('when_to_use');
  if (whenToUse) metadata.whenToUse = copyString(whenToUse);
  const argumentHint = readFieldText('argument-hint');
  if (argumentHint) metadata.argumentHint = copyString(argumentHint);
  return metadata;
}

export function readFlag(text: string): boolean | undefined {
  const match = /^(?:(true|yes|on|1)|false|no|off|0)(?:\s+#|$)/i.exec(text);
  return match ? match[1] !== undefined : undefined;
}

/** In V8 a substring retains its entire source string. Concatenation forces a copy. */
const copyString = (text: string) => ` ${text}`.slice(1);

/** Codex's metadata file, relative to the skill directory. */
export const POLICY_FILE = 'agents/openai.yaml';

const POLICY_KEY = 'allow_implicit_invocation';
const POLICY_KEY_LINE = new RegExp(
  `^[^#\\r\\n]{0,100}\\b${POLICY_KEY}["']?[ \\t]*[:：][ \\t]*["']?(\\w+)`,
  'm',
);

/** Whether the text of `POLICY_FILE` lets a model invoke the skill. A `false` in invalid YAML also counts. */
export function allowsImplicitInvocation(text: string): boolean {
  if (!text.includes(POLICY_KEY)) return true;
  const yamlResult = readYaml(text.replace(/^---[ \t]*\r?$/m, ''));
  const value =
    'data' in yamlResult
      ? (yamlResult.data.policy as Record<string, unknown> | null | undefined)?.[POLICY_KEY]
      : POLICY_KEY_LINE.exec(text)?.[1];
  return typeof value !== 'string' || readFlag(value) !== false;
}
