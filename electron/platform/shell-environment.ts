import { isProviderKeyVariable } from './secrets/environment.ts';

export const SKILL_DIR_VARIABLES = ['SKILL_DIR', 'CLAUDE_SKILL_DIR'];

const WITHHELD_PATTERNS = [
  'ELECTRON_\\w*|CHROME_DESKTOP',
  // These variables change how the shell evaluates a command.
  'BASH_ENV|CDPATH|PWD|OLDPWD',
  'CHAT_DIR',
  ...SKILL_DIR_VARIABLES,
];
const WITHHELD_NAME = new RegExp(`^(${WITHHELD_PATTERNS.join('|')})$`, 'i');

/** Disables colours, pagers, prompts and output buffering. */
const NON_INTERACTIVE_VARIABLES = {
  NO_COLOR: '1',
  PAGER: 'cat',
  GIT_TERMINAL_PROMPT: '0',
  PYTHONUNBUFFERED: '1',
  PYTHONIOENCODING: 'utf-8',
};

let activeKey: string | undefined;

/** Removes `apiKey` from the environment of later commands, whichever variables contain it. */
export function withholdKey(apiKey: string | undefined): void {
  activeKey = apiKey;
}

/** Builds a command's environment from `userEnvironment`, the result of `getUserEnvironment`. */
export function buildCommandEnvironment(
  { usesSkill, skillDir, chatDirectory }: { usesSkill?: boolean; skillDir?: string; chatDirectory?: string },
  userEnvironment: NodeJS.ProcessEnv,
): NodeJS.ProcessEnv {
  // A variable whose value is the key is also removed, unless the key is a short placeholder such as
  // `ollama`.
  const keys = [userEnvironment.SKILLWRIGHT_API_KEY?.trim(), activeKey].filter(
    (key) => key && key.length >= 10,
  );
  const inheritedEntries = Object.entries(userEnvironment).filter(
    ([name, value]) =>
      !WITHHELD_NAME.test(name) && !isProviderKeyVariable(name) && !keys.includes(value?.trim()),
  );
  const env: NodeJS.ProcessEnv = { ...Object.fromEntries(inheritedEntries), ...NON_INTERACTIVE_VARIABLES };

  if (chatDirectory) env.CHAT_DIR = chatDirectory;
  if (skillDir) for (const name of SKILL_DIR_VARIABLES) env[name] = skillDir;
  // A script that wrote bytecode beside itself would change its skill's digest.
  if (usesSkill) env.PYTHONDONTWRITEBYTECODE = '1';
  return env;
}
