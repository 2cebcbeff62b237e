import { createRequire } from 'node:module';
import type GrayMatter from 'gray-matter';
import type * as JsYaml from 'js-yaml';

export type YamlResult = { data: Record<string, unknown> } | { error: string };

const MAX_LINES = 2000;
const MAX_BLANK_LINES = 100;
const MAX_ALIASES = 100;

// Most frontmatter never needs the parser, so a command doesn't wait for it to load.
// Not named `require`: the build declares one of its own in any file that calls that name.
const requireModule = createRequire(import.meta.url);
const loadParser = (): { matter: typeof GrayMatter; yaml: typeof JsYaml } => ({
  matter: requireModule('gray-matter'),
  yaml: requireModule('js-yaml'),
});
let parser: ReturnType<typeof loadParser> | undefined;

/** Parses a mapping with every scalar as a string, so that `1.10` does not become 1.1. */
export function readYaml(source: string): YamlResult {
  if (source.split(/\r\n?|\n/, MAX_LINES + 1).length > MAX_LINES)
    return { error: `more than ${MAX_LINES} lines` };
  if (hasLongBlankRun(source)) return { error: `more than ${MAX_BLANK_LINES} consecutive blank lines` };
  const { matter, yaml } = (parser ??= loadParser());
  const parseMapping = (text: string) => ({
    // Aliases share their target rather than copy it, and nothing here walks the result.
    value: yaml.load(`${text}\n`, { schema: yaml.FAILSAFE_SCHEMA, maxAliases: MAX_ALIASES }),
  });
  try {
    // The file's opening line is never passed in, so it cannot select the JavaScript engine. Passing options
    // also disables gray-matter's cache.
    const { value = {} } = matter(`---\n${source}\n---`, {
      engines: { yaml: parseMapping, javascript: () => ({}) },
    }).data;
    return typeof value === 'object' && value && !Array.isArray(value)
      ? { data: value }
      : { error: 'expected "key: value" lines' };
  } catch (error) {
    return { error: error instanceof yaml.YAMLException ? error.reason : String(error) };
  }
}

/** gray-matter rescans a run of whitespace from each line ending in it, and U+2028 and U+2029 count as such. */
function hasLongBlankRun(source: string): boolean {
  const whitespaceRuns = source.match(/\s{2,}/g) ?? [];
  return whitespaceRuns.some((run) => run.split(/\r\n?|[\n\u2028\u2029]/).length > MAX_BLANK_LINES + 2);
}
