/** The half-open range `[start, end)` of a secret value in a text. */
export interface SecretMatch {
  start: number;
  end: number;
  /** The issuer or format, if the value has a recognisable one. */
  issuer?: string;
}

/** Matches what replaces a secret, with or without the tag that identifies its value, and with a mistyped tag. */
export const MASK_PATTERN = /\[MASKED_SECRET[^\s\]]{0,20}\]/g;

/** Returns the range of the last capture group that participated in `match`. The pattern needs the `d` flag. */
export function getCaptureRange({ indices }: RegExpExecArray): SecretMatch {
  const [start = 0, end = 0] = indices?.findLast(Boolean) ?? [];
  return { start, end };
}

const PLACEHOLDER =
  /MASKED_SECRET|(^|[\W_])your(?!self)|example|placeholder|redacted|change.?(me|this)|replace.?(me|with)|x{4}|\*{3}|\.{3}|…|^(?<character>.)\k<character>*$/i;
/** Only well-formed syntax counts, since a generated password may contain any bracket or sigil. */
const INTERPOLATION =
  /^(<.*>|\{.*\}|\[.*\]|[<{[][\w .-]*)$|^\$[{(]|\$\{\w+[:}]|\{\{[ \w$.]|[{<][A-Za-z_][\w .-]{2,}[}>]|^\$([A-Z_\d]+|[A-Za-z_]+\$?|env:\w+)$|^%\(?\w+[%)]?s?$/;

/** Whether `value` stands for a secret in documentation or in a template. */
export function isPlaceholder(value: string): boolean {
  // A long random value contains a short word by chance.
  return value.length < 200 && (PLACEHOLDER.test(value) || INTERPOLATION.test(value));
}

/** Whether `value` alternates between letters and digits, or between cases, more often than an identifier does. */
export function isRandomValue(value: string): boolean {
  if (value.length < 12 || value.startsWith('0x')) return false;
  if ((value.match(/[a-z]\d|\d[a-z]/gi)?.length ?? 0) >= 3) return true;
  if (!/^[a-z\d]{16,}$/i.test(value)) return false;
  // An identifier of this length has words of several letters, and marks their boundaries.
  const wordLengths = value.match(/[a-z]+/g)?.map((word) => word.length) ?? [];
  const lowerCaseCount = wordLengths.reduce((sum, length) => sum + length, 0);
  return /^[a-z]{20,}\d*$/.test(value) || (wordLengths.length >= 3 && lowerCaseCount / value.length < 0.7);
}
