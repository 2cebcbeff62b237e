import { posix } from 'node:path';
import { forEachChild, parse, type SyntaxNode, type Command, type Redirection } from 'unbash';
import { SKILL_DIR_VARIABLES } from '../../platform/shell-environment.ts';

const SKILL_DIR_EXPANSIONS = SKILL_DIR_VARIABLES.flatMap((name) => [`$${name}`, `\${${name}}`]);

/** Node types with a static meaning. Globs, variables, substitutions, loops and here-documents are dynamic. */
const STATIC_NODE_TYPES = new Set<SyntaxNode['type']>([
  'Script',
  'Statement',
  'CompoundList',
  'AndOr',
  'Pipeline',
  'Negation',
  'Time',
  'Subshell',
  'BraceGroup',
  'Command',
  'Assignment',
  'Redirected',
  'Redirect',
  'FileDescriptor',
  'Word',
  'Literal',
  'SingleQuoted',
  'DoubleQuoted',
]);

/**
 * Control and format characters. They are invisible, and Bash and the parser may split words differently at
 * them.
 */
const INVISIBLE_CHARACTER = /[^\P{C}\t\n]/u;

const EVALUATING_COMMAND = /^(eval|xargs|parallel|watch|trap|alias|read|mapfile|readarray|let|enable)$/;
const SHELL_STATE_COMMAND =
  /^(cd|pushd|popd|export|unset|set|shopt|source|\.|hash|declare|typeset|readonly|umask|exec)$/;
const WRAPPER_COMMAND =
  /^(sudo|doas|env|command|builtin|exec|nohup|nice|time|timeout|setsid|stdbuf|uv|npx|busybox)$/;
const SHELL_COMMAND = /^((ba|da|z|k|fi|t?c)?sh|pwsh|powershell|cmd)$/;
const INTERPRETER_COMMAND = /^(python[\d.]*|py|node|deno|bun|ruby|perl|php|lua|osascript|source|\.)$/;
const READ_ONLY_COMMAND =
  /^(cat|head|tail|ls|wc|grep|rg|jq|stat|file|test|\[|diff|echo|printf|which|cd|pushd|git (status|ls-files|add|blame|diff|log|show))( (?!.*--output)|$)|^sed (?!(.* )?(-\w*i|--in-place))|^find (?!.*-(exec|ok|delete|fprint|fls))/s;

interface SimpleCommand {
  /** The source text of each word, including quotes, variable assignments and redirections to files. */
  words: string[];
  isRedirected: boolean;
}

/** Returns the syntax nodes of `command` in source order, or none if its nesting overflows the stack. */
export function parseSyntaxNodes(command: string): SyntaxNode[] {
  const nodes: SyntaxNode[] = [];
  function visit(node: SyntaxNode): void {
    nodes.push(node);
    forEachChild(node, visit);
  }
  try {
    visit(parse(command));
    return nodes;
  } catch (error) {
    if (error instanceof RangeError) return [];
    throw error;
  }
}

/** Whether `node` expands one of `SKILL_DIR_VARIABLES`, without an operator. */
export function isSkillDirExpansion(node: SyntaxNode): boolean {
  const isExpansion = node.type === 'SimpleExpansion' || node.type === 'ParameterExpansion';
  return isExpansion && SKILL_DIR_EXPANSIONS.includes(node.text);
}

export function expandSkillDir(text: string, directory: string): string {
  return SKILL_DIR_EXPANSIONS.reduce(
    (expandedText, expansion) => expandedText.replaceAll(expansion, () => directory),
    text,
  );
}

/** Returns the simple commands that `source` runs, or `undefined` if they cannot be determined statically. */
export function parseSimpleCommands(source: string): SimpleCommand[] | undefined {
  const nodes = INVISIBLE_CHARACTER.test(source) ? [] : parseSyntaxNodes(source);
  const commands = nodes.filter((node) => node.type === 'Command');
  if (commands.length === 0 || !nodes.every(isStaticNode)) return undefined;

  const stdinReaders = nodes.flatMap(getStdinReaders);
  const readsStdin = (command: Command) =>
    stdinReaders.some(({ pos, end }) => pos <= command.pos && command.end <= end);
  if (commands.some((command) => runsDynamicCode(command, readsStdin(command)))) return undefined;

  // `cd` and `export` change the effect of later commands, so one rule must match the whole of `source`.
  const redirectsGroup = nodes.some((node) => node.type === 'Redirected' && node.redirects.some(opensFile));
  if (redirectsGroup || commands.some(changesShellState))
    return [{ words: [source.trim()], isRedirected: true }];

  return commands.map(({ prefix, name, suffix, redirects }) => ({
    words: [...prefix, ...(name ? [name] : []), ...suffix]
      .filter((part) => part.type !== 'Redirect' || opensFile(part))
      .map(({ pos, end }) => source.slice(pos, end)),
    isRedirected: redirects.some(opensFile),
  }));
}

/**
 * Returns the words of `source` that may name a file which it writes: redirection targets, and the arguments of any
 * program that is not known to be read-only.
 */
export function listWritablePaths(source: string): string[] {
  const directories = ['.'];
  const words = parseSyntaxNodes(source).flatMap((node) => {
    if (node.type === 'Redirect')
      return node.operator.includes('>') && opensFile(node) && node.target?.type === 'Word'
        ? node.target.value
        : [];
    if (node.type !== 'Command') return [];
    const { program = '', operands = [] } = getPrograms(node)[0] ?? {};
    if (/^(cd|pushd)$/.test(program))
      directories.push(posix.join(directories.at(-1) ?? '.', operands.at(-1) ?? '.'));
    if (READ_ONLY_COMMAND.test([program, ...operands].join(' '))) return [];
    // The value of `--output=path` or `of=path`.
    return operands
      .map((word) => word.replace(/^[\w-]+=/, ''))
      .filter((word) => /^[^-\n][^\n]{0,1023}$/.test(word));
  });
  return directories.flatMap((directory) =>
    words.map((word) => (posix.isAbsolute(word) ? word : posix.join(directory, word))),
  );
}

function isStaticNode(node: SyntaxNode): boolean {
  if (node.type === 'Script') return !node.errors?.length;
  if (node.type === 'Word' && /^~|[=:]~/.test(node.text)) return false;
  return STATIC_NODE_TYPES.has(node.type) || isSkillDirExpansion(node);
}

/** Whether `redirect` opens a file. It is false for `2>&1` and `>/dev/null`. */
function opensFile(redirect: Redirection): boolean {
  if (redirect.type !== 'Redirect') return true;
  const target = redirect.target?.text ?? '';
  return target !== '/dev/null' && !(redirect.operator === '>&' && /^[12]$/.test(target));
}

function getStdinReaders(node: SyntaxNode): readonly SyntaxNode[] {
  if (node.type === 'Pipeline') return node.commands.slice(1);
  if (node.type !== 'Command' && node.type !== 'Redirected') return [];
  return node.redirects.some(({ operator }) => operator.startsWith('<')) ? [node] : [];
}

/**
 * Returns each possible program of a command. After a wrapper such as `env` or `timeout`, any word may be
 * one.
 */
function getPrograms({ name, args }: Command): { program: string; operands: string[] }[] {
  const words = [...(name ? [name] : []), ...args].map((word) =>
    word.type === 'Word' ? word.value : word.text,
  );
  const names = words.map((word) => word.toLowerCase().replace(/^.*[/\\]|\.exe$/g, ''));
  const programs = WRAPPER_COMMAND.test(names[0] ?? '') ? names : names.slice(0, 1);
  return programs.map((program, index) => ({ program, operands: words.slice(index + 1) }));
}

function runsDynamicCode(command: Command, hasStdin: boolean): boolean {
  return getPrograms(command).some(({ program, operands }) => {
    if (EVALUATING_COMMAND.test(program)) return true;
    const hasScript = /^(?!-|\/dev\/|\/proc\/)./.test(operands[0] ?? '');
    if (hasScript && program !== 'cmd') return false;
    if (!SHELL_COMMAND.test(program)) return hasStdin && INTERPRETER_COMMAND.test(program);
    return hasStdin || operands.some((word) => /^(-\w*c\w*|\/+c)$/i.test(word));
  });
}

function changesShellState(command: Command): boolean {
  return !command.name || getPrograms(command).some(({ program }) => SHELL_STATE_COMMAND.test(program));
}
