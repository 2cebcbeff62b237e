import { createRequire } from 'node:module';
import type * as Preset from '@secretlint/secretlint-rule-preset-recommend';
import type { SecretLintRuleContext, SecretLintSourceCode } from '@secretlint/types';
import { getCaptureRange, isPlaceholder, type SecretMatch } from './match.ts';

/**
 * `filter-comments` lets a text disable detection, and `gcp` reads files. The others report a range that is not the
 * value's, or need a complete key block; `assignments.ts` and `findPrivateKeys` cover their formats.
 */
const EXCLUDED_RULE = /^(filter-comments|gcp|aws|basicauth|database-connection-string|privatekey)$/;

/** Formats that the preset lacks, or accepts at one exact length only. */
const TOKEN_FORMATS = {
  Anthropic: String.raw`sk-ant-[\w-]{20,}`,
  OpenAI: String.raw`sk-(?:proj|svcacct|admin)-[\w-]{20,}`,
  API: String.raw`sk-(?:or-v1-)?[A-Za-z\d]{20,}`,
  AWS: String.raw`A[KS]IA[A-Z\d]{16}\b`,
  GitHub: String.raw`gh[pousr]_[A-Za-z\d]{20,}|github_pat_\w{22,}`,
  GitLab: String.raw`gl(?:pat|rt|dt|ptt)-[\w-]{20,}`,
  Google: String.raw`AIza[\w-]{35,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}|1//0[\w-]{30,}`,
  HuggingFace: String.raw`hf_[A-Za-z\d]{30,}`,
  npm: String.raw`npm_[A-Za-z\d]{36,}`,
  PyPI: String.raw`pypi-AgE[\w-]{50,}`,
  Stripe: String.raw`whsec_[A-Za-z\d]{24,}`,
  Discord: String.raw`discord(?:app)?\.com/api/webhooks/\d{15,22}/[\w-]{40,}`,
  Telegram: String.raw`\d{8,10}:AA[\w-]{33}`,
  xAI: String.raw`xai-[A-Za-z\d]{40,}`,
  Slack: String.raw`xapp-\d-[\w-]{30,}`,
  Atlassian: String.raw`ATATT3[\w=-]{50,}`,
  DigitalOcean: String.raw`do[opr]_v1_[a-f\d]{64}`,
  Doppler: String.raw`dp\.(?:pt|st|sa|ct)\.[\w.-]{40,}`,
  Postman: String.raw`PMAK-[a-f\d]{24}-[a-f\d]{34}`,
  Supabase: String.raw`sbp_[a-f\d]{40}|sb_secret_[\w-]{30,}`,
  Alibaba: String.raw`LTAI[A-Za-z\d]{16,}`,
  Tencent: String.raw`AKID[A-Za-z\d]{32,}`,
  NVIDIA: String.raw`nvapi-[\w-]{50,}`,
  Perplexity: String.raw`pplx-[A-Za-z\d]{40,}`,
  Cerebras: String.raw`csk-[a-z\d]{40,}`,
  Replicate: String.raw`r8_[A-Za-z\d]{37}`,
  Tavily: String.raw`tvly-(?:dev-|prod-)?[A-Za-z\d]{32,}`,
  age: String.raw`AGE-SECRET-KEY-1[A-Z\d]{50,}`,
  JWT: String.raw`eyJ(?<![\w-]eyJ)[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}`,
};
const ISSUERS = Object.keys(TOKEN_FORMATS);
const TOKEN_PATTERN = new RegExp(String.raw`\b(?:(${Object.values(TOKEN_FORMATS).join(')|(')}))`, 'g');

/** No token is longer, and a counted quantifier overflows the regex stack on a word of several megabytes. */
const MAX_WORD_LENGTH = 16_384;
/** 20 or more characters. V8 matches the unrolled form twice as fast as a counted quantifier. */
const LONG_RUN = new RegExp(`${'[\\w+-]'.repeat(20)}+`, 'g');
const WORD_CHARACTER = /[\w+./:=-]/;

const PRIVATE_KEY_HEADER = /BEGIN [A-Z\d ]{0,16}PRIVATE KEY(?: BLOCK)?-----/g;
/** One line of a key, after a line break and any quoting, diff marker, line number or encryption header. */
const PRIVATE_KEY_LINE =
  /(?:[\s"',>#*+-]|\\{1,2}[nr]|\d{1,7}[\t:]|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{1,80}(?=[\n\\])){1,100}?((?:[A-Za-z\d/][A-Za-z\d+/]{15,16384}|[A-Za-z\d+/]{1,15}(?==|(?:\s|\\n){1,20}-----END))={0,2})/dy;

let presetScanner: ((text: string) => SecretMatch[]) | undefined;

/**
 * Runs the rules of secretlint's recommended preset. They are synchronous, whereas `@secretlint/core` wraps them in
 * promises, which lint rules and stream callbacks cannot await.
 */
function createPresetScanner(): (text: string) => SecretMatch[] {
  const { rules } = createRequire(import.meta.url)(
    '@secretlint/secretlint-rule-preset-recommend',
  ) as typeof Preset;
  let matches: SecretMatch[] = [];
  const handlers = rules.flatMap((rule) => {
    const issuer = rule.meta.id.replace('@secretlint/secretlint-rule-', '');
    if (EXCLUDED_RULE.test(issuer)) return [];
    const context: Pick<SecretLintRuleContext, 'report' | 'createTranslator'> = {
      createTranslator: () => () => ({ message: '', messageId: '', data: undefined }),
      report: ({ range: [start, end] }) => void matches.push({ start, end, issuer }),
    };
    return rule.create(context as SecretLintRuleContext, {});
  });
  return (content) => {
    matches = [];
    for (const handler of handlers) void handler.file?.({ content, ext: '' } as SecretLintSourceCode);
    return matches;
  };
}

/** Finds the secrets in `text` that are recognisable by their own format. Matches may overlap. */
export function findFormattedSecrets(text: string): SecretMatch[] {
  return [...findTokens(text), ...findPrivateKeys(text)];
}

/** Each rule makes one pass, so they are run on only the few words that can contain a token. */
function findTokens(text: string): SecretMatch[] {
  const words = findCandidateWords(text);
  if (words.length === 0) return [];
  const joinedWords = words.map(({ start, end }) => text.slice(start, end)).join('\n');
  const tokens = Array.from(joinedWords.matchAll(TOKEN_PATTERN), (match) => ({
    start: match.index,
    end: match.index + match[0].length,
    issuer: ISSUERS.find((_issuer, index) => match[index + 1]),
  }));
  presetScanner ??= createPresetScanner();
  const matches = [...tokens, ...presetScanner(joinedWords)]
    .filter(({ start, end }) => !isPlaceholder(joinedWords.slice(start, end)))
    .sort((a, b) => a.start - b.start);

  let [wordIndex, wordOffset] = [0, 0];
  return matches.map(({ start, end, issuer }) => {
    let word = words[wordIndex] as SecretMatch;
    while (start > wordOffset + word.end - word.start) {
      wordOffset += word.end - word.start + 1;
      word = words[++wordIndex] as SecretMatch;
    }
    return { start: word.start + start - wordOffset, end: word.start + end - wordOffset, issuer };
  });
}

/** Returns the ranges of ASCII words with a long run that is neither a lower-case phrase nor a constant's name. */
function findCandidateWords(text: string): SecretMatch[] {
  const words: SecretMatch[] = [];
  let previousEnd = 0;
  for (const { 0: run, index } of text.matchAll(LONG_RUN)) {
    if (index < previousEnd || !/\d|[a-z_][A-Z][a-z]?[A-Z]|^A[KS]IA|^[a-z]{2,6}_[A-Za-z]{30}/.test(run))
      continue;
    let [start, end] = [index, index + run.length];
    while (start > previousEnd && WORD_CHARACTER.test(text.charAt(start - 1))) start--;
    while (WORD_CHARACTER.test(text.charAt(end))) end++;
    // Skips the letter of an escape sequence such as `\n`.
    if (text[start - 1] === '\\' && /[nt]/.test(text.charAt(start))) start++;
    words.push({ start, end: Math.min(end, start + MAX_WORD_LENGTH) });
    previousEnd = end;
  }
  return words;
}

/** Needs no footer, since output such as that of `head` ends inside the key. */
function findPrivateKeys(text: string): SecretMatch[] {
  const matches: SecretMatch[] = [];
  for (const { 0: header, index } of text.matchAll(PRIVATE_KEY_HEADER)) {
    PRIVATE_KEY_LINE.lastIndex = index + header.length;
    for (let line = PRIVATE_KEY_LINE.exec(text); line; line = PRIVATE_KEY_LINE.exec(text))
      matches.push({ ...getCaptureRange(line), issuer: 'PEM' });
  }
  return matches;
}
