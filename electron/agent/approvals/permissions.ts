import { isDeepStrictEqual } from 'node:util';
import type {
  ToolAction,
  ChatMode,
  Confinement,
  ExtraAccess,
  PermissionRule,
} from '../../../shared/domain/approvals.ts';
import { isChatDirectoryPath } from '../../../shared/domain/chat-files.ts';
import { coversHost } from './hosts.ts';
import { parseSimpleCommands } from './shell-syntax.ts';

/** `rules` are those that a `chat` or `always` answer would add. If it is empty, the action can be allowed only once. */
export type PermissionDecision =
  | { verdict: 'allow'; extraAccess?: ExtraAccess }
  | { verdict: 'deny' }
  | { verdict: 'ask'; rules: PermissionRule[] };

/**
 * Commands whose rule covers any operands and the options in `safeOption`, none of which writes, runs a program or
 * prints a file's content. `git status -v` prints diffs, and `git ls-files -X` reads any file.
 */
const PREFIX_RULE_COMMANDS = [
  {
    prefix: ['git', 'status'],
    safeOption:
      /^(--|-[sbz]+|-[sbz]*u(no|normal|all)?|--(short|branch|long|show-stash|porcelain|untracked-files|ignored|ignore-submodules|(no-)?(renames|column|ahead-behind))(=\w+)?)$/,
  },
  {
    prefix: ['git', 'ls-files'],
    safeOption:
      /^(--|-[cdmoiskutvfz]+|--(cached|deleted|modified|others|ignored|stage|unmerged|directory|exclude-standard|full-name|error-unmatch|eol))$/,
  },
  { prefix: ['which'], safeOption: /^-[as]+$/ },
];

/** A denial by `mode` takes precedence over `rules`. The default verdict is `ask`. */
export function evaluatePermission(
  action: ToolAction,
  mode: ChatMode,
  rules: readonly PermissionRule[],
): PermissionDecision {
  if (mode === 'read-only' && action.kind !== 'read') return { verdict: 'deny' };
  if (action.kind === 'write' && isChatDirectoryPath(action.path)) return { verdict: 'allow' };
  if (mode === 'accept-edits' && action.kind === 'write' && !action.guarded) return { verdict: 'allow' };

  const decision = matchRules(getRequiredRules(action), rules);
  if (action.kind !== 'shell' || !action.confinement) return decision;
  // A `shell` rule always means unconfined, so the command has the access with which it was approved.
  if (decision.verdict === 'allow') return { verdict: 'allow', extraAccess: 'unconfined' };
  return matchRules(getConfinementRules(action.confinement, mode), rules);
}

function getConfinementRules({ writesWorkspace, hosts }: Confinement, mode: ChatMode): PermissionRule[] {
  const hostRules = hosts.map((host): PermissionRule => ({ kind: 'host', host }));
  return writesWorkspace && mode !== 'accept-edits' ? [{ kind: 'write-workspace' }, ...hostRules] : hostRules;
}

function matchRules(
  requiredRules: PermissionRule[] | undefined,
  rules: readonly PermissionRule[],
): PermissionDecision {
  if (!requiredRules) return { verdict: 'ask', rules: [] };
  const missingRules: PermissionRule[] = [];
  for (const requiredRule of requiredRules) {
    if (![...rules, ...missingRules].some((rule) => coversRule(rule, requiredRule)))
      missingRules.push(requiredRule);
  }
  return missingRules.length === 0 ? { verdict: 'allow' } : { verdict: 'ask', rules: missingRules };
}

/** Returns the rules that together cover `action`, a command as unconfined, or `undefined` if no rule may. */
function getRequiredRules(action: ToolAction): PermissionRule[] | undefined {
  if (action.kind === 'read') return action.paths.map((path) => ({ kind: 'read', path }));
  if (action.kind === 'write') return action.guarded ? undefined : [{ kind: 'write', path: action.path }];

  if (action.powershell || action.guarded) return undefined;
  const { id, digest } = action.skill ?? {};
  const skillBinding = id !== undefined && digest !== undefined ? { skill: { id, digest } } : undefined;
  if (action.skill && !skillBinding) return undefined;

  return parseSimpleCommands(action.command)?.map(({ words, isRedirected }) => {
    const prefix = findRulePrefix(words);
    return prefix && !isRedirected
      ? { kind: 'shell', words: prefix, anyArguments: true, ...skillBinding }
      : { kind: 'shell', words, anyArguments: false, ...skillBinding };
  });
}

function findRulePrefix(words: string[]): string[] | undefined {
  // Quotes and backslashes do not stop a word from being an option.
  const options = words.map((word) => word.replace(/["'\\\n]/g, '')).filter((word) => word.startsWith('-'));
  return PREFIX_RULE_COMMANDS.find(
    ({ prefix, safeOption }) =>
      prefix.every((word, index) => word === words[index]) &&
      options.every((option) => safeOption.test(option)),
  )?.prefix;
}

function coversRule(rule: PermissionRule, requiredRule: PermissionRule): boolean {
  if (rule.kind === 'host' && requiredRule.kind === 'host') return coversHost(rule.host, requiredRule.host);
  return rule.kind === requiredRule.kind && isDeepStrictEqual(getRuleKey(rule), getRuleKey(requiredRule));
}

function getRuleKey(rule: PermissionRule): unknown {
  if (rule.kind === 'shell') return [rule.words, rule.anyArguments, rule.skill];
  return 'path' in rule ? rule.path : undefined;
}
