import { getCaptureRange, isPlaceholder, isRandomValue, type SecretMatch } from './match.ts';

/** In descending order of certainty. The less certain the class, the more random its value must look. */
type NameClass = 'password' | 'credential' | 'token' | 'ambiguous' | 'key';

const NAME_SUFFIX =
  /(_?\d+|_(prod|production|dev|staging|live|old|new|value|b64|base64|data|base|hex)){1,2}$/;
const NAME_CLASSES: [NameClass, RegExp][] = [
  ['password', /(pass_?(word|wd|phrase)|[a-z]_(pass|pwd)|^pwd|密码|口令)$/],
  ['credential', /(secret|credentials?|authorization|_pat|密钥|令牌)$/],
  [
    'credential',
    /(api|access|secret|private|auth|signing|encryption|master|account|client|subscription)_?key$/,
  ],
  ['credential', /(api|access|refresh|auth|bearer|bot|session|private|secret|id|app)_?token$/],
  ['token', /token$/],
  ['ambiguous', /((^|_)(auth|pass|sig)|cookie|[a-z]_key|(secret|private_key)_id)$/],
  ['key', /^key$/],
];
const PUBLIC_NAME =
  /(public|pub|publishable|site|cache|primary|foreign|sort|partition|row|object|file|idempotency|gpg|config)_?key$|(page|next|continuation)_?token$|(first|second|last|next|render)_pass$/;

/** Classifies a variable, field or option name in any naming convention. */
export function classifyName(name: string): NameClass | undefined {
  const snakeName = name
    .replace(/([a-z\d])([A-Z])/g, '$1_$2')
    .replace(/[.-]/g, '_')
    .toLowerCase()
    .replace(NAME_SUFFIX, '');
  if (PUBLIC_NAME.test(snakeName) || name === 'PWD') return undefined;
  const nameClass = NAME_CLASSES.find(([, pattern]) => pattern.test(snakeName))?.[0];
  // In an environment variable, `_KEY` and `_TOKEN` are rarely anything but credentials.
  return (nameClass === 'token' || nameClass === 'ambiguous') && /^[A-Z\d]+_[A-Z\d_]+$/.test(name)
    ? 'credential'
    : nameClass;
}

/** Starts at a keyword, which is several times faster than trying a name at each word. Quantifiers are bounded. */
const NAME_END =
  /(?:pass|pwd|secret|token|key|credential|auth|cookie|sig|_pat|密码|口令|密钥|令牌)[\w.-]{0,40}/gi;
const MAX_NAME_PREFIX_LENGTH = 60;
/** A value is classified by this many of its first characters. */
const MAX_EXAMINED_LENGTH = 200;
const OPERATOR = new RegExp(
  [
    // A type before `=`, and `=`, `:`, `:=` or `=>` after any closing quote, bracket or emphasis. The value may be on the next line.
    String.raw`(?:: ?&?(?:'static )?| )(?:str|[sS]tring) ?= ?`,
    String.raw`(?:\\?["']\]?|\*\*)?[ \t]{0,40}(?:[:?]=|=>|=(?!=)|:(?!:)|：)(?:\*\*(?= ))?[ \t]{0,40}(?:(?:[|>]-?\r?\n|\r?\n(?= {1,40}["'])) {1,40})?`,
    // A name and its value as two fields, as in Kubernetes and .NET, and the content of an XML element.
    String.raw`["']?,?\s{1,40}["']?value["']?[:=] ?`,
    String.raw`>(?=[^<\s]{1,200}</)`,
  ].join('|'),
  'y',
);
const QUOTED_VALUE =
  /\\"([^"\\\n]*)|[br]?"(?:"")?((?:[^"\\\n]|\\.){0,8192})|[br]?'(?:'')?([^'\n]*)|`([^`\n]*)/dy;
const BARE_VALUE =
  /((?:(?:Bearer|Basic|Token) )?(?:(?![\s"'`<\\]|[&;,][\w-]{1,40}(?: \w{1,20})?=)[!-~]){1,8192})/dy;
const AUTHORIZATION_SCHEME = /^(Bearer|Basic|Token) /i;

/** Syntax in which the position alone identifies a credential. The last capture group is the value. */
const POSITIONAL_PATTERNS = [
  /:\/\/[^\s:/@"'<>]{0,100}:([^\s/"'<>]{3,300})@[\w[]/dg,
  /:\/\/((?=[a-z-]{0,40}\d)[\w-]{24,300})@[\w[]/dgi,
  /\bmysql(?:dump|admin)? [^\n]{0,200}?(?<= )-p["']?([^\s"'`]{4,200})/dg,
  /\bsshpass -p ?["']?([^\s"'`]{4,200})/dg,
  /\b(?:PASSWORD|IDENTIFIED BY|with password|identified by) '([^'\s]{4,200})'/dg,
  /\bpassword is:? ["'`]?((?=[a-z]{1,40}[\d!@#])[^\s"'`]{5,200}[^\s"'`.,])/dgi,
  /\bBearer ((?=[a-z_.-]{0,40}\d)[\w.~+/-]{16,8192}=*)/dgi,
  /\blogin[ \t]+\S{1,100}\s{1,20}password[ \t]+((?=[a-z]{0,40}[^a-z\s.,])\S{6,200})/dg,
  /(?:\bcurl [^\n]{0,200}?(?:-u|--user) ["']?[\w.@-]{1,100}:|--password ["']?)([^\s"'`|-][^\s"'`]{5,200})/dg,
  /\b(?:define|setdefault|setenv|getenv|get)\( ?["'][A-Z_]{0,40}(?:PASSWORD|SECRET|SECRET_KEY|API_KEY|TOKEN)["'], ?["']([^"'\s]{6,200})["']/dg,
];

/** A name and a value with no operator: an option, a directive, a table row, a property list or a sentence. */
const ADJACENT_VALUE =
  /(?:(?:api|access|secret|private)[ _-]?key|token|secret|password|requirepass)(?: is|<\/key>\s{0,40}<string>)?(?:[ \t:|*"'`]{1,20}|(?<=>))([\w+/=-]{16,8192})(?![\w+/=(-]|\.[\w.])/dgi;

const CONFIGURATION_FILE =
  /\.(ini|cfg|cnf|conf|properties|toml|ya?ml|env)(\.|$)|(^|\/)(\.\w+rc|config|credentials)$/i;
/** A value that consists of these words describes a secret or its type. */
const DESCRIPTIVE_WORD =
  /^(my|the|a|an|new|old|some|here|test|user|username|api|access|refresh|auth|bearer|client|private|key|token|secret|secrets|pass|password|passwd|pwd|credentials?|value|string|str|text|bytes|boolean|number|required|optional|true|false|null|none|nil|undefined|hidden|include|omit|same|origin|inherit|write|read|env|)$/i;
/** A path, a URL, a reference into a secret store, a version range, or the name of an environment variable. */
const REFERENCE =
  /^(~|\.{1,2})?\/[\w.-]+(\/[\w.-]*)*$|^[a-z]+:\/\/|^(arn|env|file|vault):|^[~^]?\d{1,3}\.\d{1,3}\.\d{1,3}(-[\w.]+)?$|^([A-Z]+_)+(KEY|TOKEN|PASSWORD|SECRET|HERE)$/;
/** A call, a subscript, a member access, a generic type, or a variable with a sigil. */
const EXPRESSION = /^[!&*@$(]|^[\w.?!:>-]+[([<]|^[a-z_$]\w*([?!]?(\.|::|->)[a-z_$]\w*)+!?$/i;

/** Finds the values in `text` that a name or their position marks as secret. `path` is the text's file, if any. */
export function findAssignedSecrets(text: string, path = ''): SecretMatch[] {
  const matches = POSITIONAL_PATTERNS.flatMap((pattern) =>
    Array.from(text.matchAll(pattern), getCaptureRange),
  )
    .concat(findAdjacentValues(text))
    .filter(({ start, end }) => !isDescription(text.slice(start, end)));
  const isConfiguration = CONFIGURATION_FILE.test(path);
  let scanEndIndex = 0;
  for (const { 0: nameEnd, index } of text.matchAll(NAME_END)) {
    OPERATOR.lastIndex = index + nameEnd.length;
    const operator = index >= scanEndIndex && OPERATOR.exec(text)?.[0];
    if (!operator) continue;
    const name = text.slice(findNameStart(text, index), index + nameEnd.length);
    const nameClass = classifyName(name);
    const value = nameClass && readValue(text, OPERATOR.lastIndex);
    if (!value) continue;
    const isLiteral = value.isQuoted || isConfiguration || isShellAssignment(name, operator);
    const endsLine = /^(\r?\n|$| +#)/.test(text.slice(value.end, value.end + 4));
    const content = text.slice(value.start, Math.min(value.end, value.start + MAX_EXAMINED_LENGTH));
    const isSecret =
      !(operator.startsWith(' ') && !isConfiguration && isLookupKey(name, content)) &&
      (isLiteral || isBareLiteral(content, nameClass, endsLine)) &&
      isSecretValue(content, nameClass);
    if (isSecret) matches.push({ start: value.start, end: value.end });
    // A short rejected value may contain another assignment. Rescanning long ones would be quadratic.
    if (isSecret || content.length === MAX_EXAMINED_LENGTH) scanEndIndex = value.end;
  }
  return matches;
}

function findAdjacentValues(text: string): SecretMatch[] {
  return Array.from(text.matchAll(ADJACENT_VALUE), getCaptureRange).filter(({ start, end }) => {
    const value = text.slice(start, end);
    return isRandomValue(value) && !/^[\w-]{1,40}=[^=]/.test(value);
  });
}

/** A constant such as `STORAGE_KEY = "todo-items"`, which only its upper case classifies as a credential. */
function isLookupKey(name: string, value: string): boolean {
  return (
    classifyName(name.toLowerCase()) === 'ambiguous' &&
    /^[a-z_.:/-]+(v\d)?$/i.test(value) &&
    !isRandomValue(value)
  );
}

function findNameStart(text: string, keywordIndex: number): number {
  const limit = Math.max(keywordIndex - MAX_NAME_PREFIX_LENGTH, 0);
  let start = keywordIndex;
  while (start > limit && /[\w.-]/.test(text.charAt(start - 1))) start--;
  return start;
}

/** `NAME=value`, `--name=value`, and the `Name=value` of a connection string. */
function isShellAssignment(name: string, operator: string): boolean {
  return (operator === '=' && /^[A-Z-]/.test(name)) || /value|^>/.test(operator);
}

function readValue(text: string, index: number) {
  QUOTED_VALUE.lastIndex = BARE_VALUE.lastIndex = index;
  const quotedMatch = QUOTED_VALUE.exec(text);
  const match = quotedMatch ?? BARE_VALUE.exec(text);
  if (!match) return undefined;
  let { start, end } = getCaptureRange(match);
  if (!quotedMatch) while (end > start && ',;)}]'.includes(text.charAt(end - 1))) end--;
  start += AUTHORIZATION_SCHEME.exec(text.slice(start, end))?.[0].length ?? 0;
  return { start, end, isQuoted: quotedMatch !== null };
}

/** Distinguishes an unquoted literal from an identifier or an expression in source code. */
function isBareLiteral(value: string, nameClass: NameClass, endsLine: boolean): boolean {
  if (EXPRESSION.test(value)) return isRandomValue(value) && !/[([]/.test(value);
  if (isRandomValue(value)) return true;
  if (nameClass === 'password' && /^[A-Za-z][a-z-]{7,}$/.test(value)) return endsLine;
  // The last test excludes identifiers such as `Uint8Array` and `b64_secret`.
  return (
    /[\d@#%^+/=!]/.test(value) &&
    (endsLine || nameClass === 'password') &&
    !/^[a-z_]+(8|16|32|64|256)[a-z_]*$/i.test(value)
  );
}

function isDescription(value: string): boolean {
  return (
    isPlaceholder(value) ||
    (REFERENCE.test(value) &&
      !(value.startsWith('/') && /^[\w/]{32,}$/.test(value) && isRandomValue(value))) ||
    value
      .replace(/^String!$/, '')
      .split(/[\s_.:-]|(?<=[a-z])(?=[A-Z])/)
      .every((word) => DESCRIPTIVE_WORD.test(word))
  );
}

function isSecretValue(value: string, nameClass: NameClass): boolean {
  if (value.length < (nameClass === 'password' ? 4 : 6) || isDescription(value)) return false;
  if (nameClass === 'password') {
    // A label or a sentence, or the code between two string literals.
    const isProse = /^[A-Z][a-z]* |^\W? |pass ?wor[dt]\b.* | .*pass ?wor[dt]|^Passwor\D*$|^\P{ASCII}+$/u;
    return !isProse.test(value) && !/^[a-z_.]+\(.*\)$|^[,)][ .;,)]/.test(value);
  }
  if (/\s|\P{ASCII}|^[a-z_.]+\(/u.test(value)) return false;
  if (nameClass === 'credential') return value.length >= 8 || /\d/.test(value);
  if (nameClass === 'token')
    return isRandomValue(value) || (value.length >= 8 && /^(?=.*\d)(?=.*[a-z])(?!0x)/i.test(value));
  // A lower-case hexadecimal `key` is usually a digest.
  return (
    value.length >= 16 &&
    isRandomValue(value) &&
    (nameClass === 'ambiguous' || /^(?=.*[A-Z])[\w+/=-]{32,}$/.test(value))
  );
}
