import type { Finding } from '../../shared/domain/skills.ts';
import { findSecrets } from '../platform/secrets/detection.ts';
import { maskSecrets } from '../platform/secrets/masking.ts';
import { isRandomValue } from '../platform/secrets/match.ts';
import type { LintSource } from './context.ts';

// Only home directories are reported: `/usr/bin` and `/tmp` are the same on every machine.
const HOME_PATH = /(?:\/home\/|[\\/]Users[\\/]{1,2})(?<user>[\p{L}\p{N}_][\p{L}\p{N}_.-]{0,40})(?=[\\/])/gu;
/** Matches the text before an absolute path, as opposed to a segment of a URL or of another path. */
const ABSOLUTE_PATH_PREFIX =
  /(?:^|[\s"'`=(,:[<>|，：（「]|file:\/\/|\b[a-z]:\\?|\/mnt\/[a-z]|[\p{sc=Han}\p{sc=Hiragana}])$/iu;

/** Placeholder names, and the default accounts of containers and hosted machines. */
const GENERIC_USER_NAME = new RegExp(
  `^(?:${[
    'your.*|my.*|.*user.*|.*name|you|me|someone|example|test|demo|dev|developer|foo|x+|alice|bob|john|jane|j?doe',
    '用户名?|ユーザー?名?|public|shared|default|admin|administrator',
    'ubuntu|node|app|runner|vscode|jovyan|linuxbrew|claude|agent|sandbox|site|pi|vagrant|deploy|git|jenkins',
  ].join('|')})$`,
  'i',
);

export function* checkHomePaths({ text, createWarning }: LintSource): Generator<Finding> {
  for (const { 0: path, groups, index } of text.matchAll(HOME_PATH)) {
    if (
      GENERIC_USER_NAME.test(groups?.user ?? '') ||
      !ABSOLUTE_PATH_PREFIX.test(text.slice(Math.max(index - 8, 0), index))
    )
      continue;
    yield createWarning(index, 'path-absolute', { path });
  }
}

/** Findings must not depend on the environment that lint runs in. */
const DETECTION_OPTIONS = { knownValues: [] };

const SAMPLE_VALUE = /sample|dummy|fake|test|0{6}|abcde|12345|a1b2c3/i;
const MIN_RANDOM_VALUE_LENGTH = 20;
const MIN_DISTINCT_CHARACTERS = 6;

/** Reports the masked values that are unlikely to be samples, at most one for each line or private key. */
export function* checkSecrets({ text, createWarning }: LintSource): Generator<Finding> {
  let previousMatch = { line: 0, issuer: '' };
  for (const { start, end, issuer = '' } of findSecrets(text, DETECTION_OPTIONS)) {
    const value = text.slice(start, end);
    const isUrlPassword = text[end] === '@';
    const isLikelyReal = issuer
      ? new Set(value.slice(-16)).size >= MIN_DISTINCT_CHARACTERS
      : isRandomValue(value) && (isUrlPassword || value.length >= MIN_RANDOM_VALUE_LENGTH);
    if (!isLikelyReal || SAMPLE_VALUE.test(value)) continue;
    const finding = issuer
      ? createWarning(start, 'secret-key', { kind: issuer })
      : createWarning(start, 'secret-value');
    const continuesKey =
      issuer === 'PEM' && previousMatch.issuer === 'PEM' && finding.line === previousMatch.line + 1;
    if (finding.line !== previousMatch.line && !continuesKey) yield finding;
    previousMatch = { line: finding.line, issuer };
  }
}

/** Other rules quote names, keys and links, and their messages are written to CI logs and prompts. */
export function maskFindingSecrets<MaskedFinding extends Pick<Finding, 'message'>>(
  finding: MaskedFinding,
): MaskedFinding {
  const { code, params } = finding.message;
  if (!params) return finding;
  const maskedEntries = Object.entries(params).map(([name, value]) => [
    name,
    typeof value === 'string' ? maskSecrets(value, DETECTION_OPTIONS) : value,
  ]);
  return { ...finding, message: { code, params: Object.fromEntries(maskedEntries) } };
}
