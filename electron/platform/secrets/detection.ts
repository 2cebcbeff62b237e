import { findAssignedSecrets } from './assignments.ts';
import { findKnownValues, getKnownValues } from './environment.ts';
import { findFormattedSecrets } from './formats.ts';
import type { SecretMatch } from './match.ts';
import { isSecretPath } from './paths.ts';

export interface DetectionOptions {
  /** The file that the text comes from. In a configuration file, an unquoted value is a literal. */
  path?: string;
  /** Exact values to find. Defaults to `getKnownValues()`. */
  knownValues?: string[];
}

/** The shortest assignment, `pwd=abcd`. */
const MIN_TEXT_LENGTH = 8;

const GREP_MATCH_PREFIX = /^([\w./-]{1,300}):(?:\d+:|(?=[^\s\d]))/;
/** The prefix of a line that `grep -n -C` prints around a match. A date or a version in a file name is none. */
const GREP_CONTEXT_PREFIX = /^([\w./-]{1,300}?)-\d+-(?![\d.-]+\w*$)/;

/** Returns the secrets in `text`, sorted and disjoint, in time linear in its length. None spans a line break. */
export function findSecrets(text: string, options: DetectionOptions = {}): SecretMatch[] {
  if (text.length < MIN_TEXT_LENGTH) return [];
  const { path, knownValues = getKnownValues() } = options;
  return mergeMatches([
    ...findFormattedSecrets(text),
    // The tag of an existing mask resembles an assigned value, or the password of a URL.
    ...findAssignedSecrets(text, path).filter(({ start }) => !text.endsWith('[MASKED_SECRET:', start)),
    ...findKnownValues(text, knownValues),
  ]);
}

/** Like `findSecrets`, and also finds the content of secret files in the output of `git diff` and `grep -r`. */
export function findSecretsInOutput(output: string): SecretMatch[] {
  const matches = findSecrets(output);
  let isSecretDiff = false;
  let isInHunk = false;
  for (const { 0: line, index } of output.matchAll(/^.+/gm)) {
    let prefixLength: number | undefined;
    if (line.startsWith('diff ')) {
      isSecretDiff = line.slice(0, 2000).split(/[ "]/).some(isSecretPath);
      isInHunk = false;
    } else if (isSecretDiff && line.startsWith('@@')) {
      isInHunk = true;
      // The hunk header ends with a line of the file.
      prefixLength = /^@@+ [^@]*@@+ /.exec(line)?.[0].length;
    } else if (isInHunk && /^[-+ \\]/.test(line)) {
      if (!line.startsWith('\\')) prefixLength = 1;
    } else {
      isInHunk = false;
      const [prefix, path] = GREP_MATCH_PREFIX.exec(line) ?? GREP_CONTEXT_PREFIX.exec(line) ?? [];
      if (path && /[./]/.test(path) && isSecretPath(path)) prefixLength = prefix?.length;
    }
    if (prefixLength !== undefined && prefixLength < line.length)
      matches.push({ start: index + prefixLength, end: index + line.length });
  }
  return mergeMatches(matches);
}

function mergeMatches(matches: SecretMatch[]): SecretMatch[] {
  const mergedMatches: SecretMatch[] = [];
  for (const match of matches.sort((a, b) => a.start - b.start)) {
    const previousMatch = mergedMatches.at(-1);
    if (!previousMatch || match.start >= previousMatch.end) mergedMatches.push(match);
    else {
      previousMatch.end = Math.max(previousMatch.end, match.end);
      previousMatch.issuer ??= match.issuer;
    }
  }
  return mergedMatches;
}
