import { classifyName } from './assignments.ts';
import { isRandomValue, type SecretMatch } from './match.ts';

/** Keys of other services are passed to commands, since skills use them. */
const MODEL_PROVIDERS = [
  'SKILLWRIGHT ANTHROPIC CLAUDE OPENAI CODEX AZURE GOOGLE GEMINI OPENROUTER AI_GATEWAY LITELLM LLM',
  'MISTRAL COHERE CO GROQ XAI PERPLEXITY TOGETHER TOGETHERAI FIREWORKS CEREBRAS DEEPINFRA SAMBANOVA NVIDIA',
  'DEEPSEEK MOONSHOT KIMI DASHSCOPE QWEN ZHIPU ZHIPUAI ZAI MINIMAX SILICONFLOW ARK OLLAMA LMSTUDIO VLLM',
].flatMap((line) => line.split(' '));

const PROVIDER_KEY_VARIABLE = new RegExp(
  `^((${MODEL_PROVIDERS.join('|')})(_\\w+)?_API_KEY|ANTHROPIC_AUTH_TOKEN|CLAUDE_CODE_OAUTH_TOKEN|OPENAI_(ADMIN_)?KEY|AWS_BEARER_TOKEN_BEDROCK)$`,
  'i',
);

const SECRET_KEYWORD = /KEY|TOKEN|SECRET|PASS|_PWD|CREDENTIAL|AUTH(?!OR(?!IZ))|COOKIE|_PAT(?!H)/i;
const MIN_VALUE_LENGTH = 8;
/** A shorter key is a placeholder for a server that needs none, such as `lm-studio`. */
const MIN_PROVIDER_KEY_LENGTH = 12;
/** A word such as `postgres`, or a path, also occurs in ordinary text. It is masked only next to its name. */
const COMMON_VALUE = /^[a-z]{1,11}$|^(~|[A-Za-z]:)?[\\/]([\w .-]{1,24}[\\/])+[\w .-]{0,40}$/;

const registeredValues = new Set<string>();

/** Whether the environment variable `name` conventionally contains a model provider's API key. */
export function isProviderKeyVariable(name: string): boolean {
  return PROVIDER_KEY_VARIABLE.test(name);
}

/** Masks `apiKey` wherever it occurs, for the lifetime of the process. */
export function registerProviderKey(apiKey: string): void {
  if (apiKey.length >= MIN_PROVIDER_KEY_LENGTH) registerSecretValue(apiKey);
}

function registerSecretValue(value: string): void {
  for (const encodedValue of listEncodedValues(value)) registeredValues.add(encodedValue);
}

/** Registers the secret values of an environment other than `process.env`, which is always consulted. */
export function registerEnvironment(environment: NodeJS.ProcessEnv): void {
  for (const value of listSecretValues(environment)) registerSecretValue(value);
}

/** Returns the registered values and those of the secret variables in `process.env`. */
export function getKnownValues(): string[] {
  return [...new Set([...registeredValues, ...listSecretValues(process.env).flatMap(listEncodedValues)])];
}

export function findKnownValues(text: string, values: string[]): SecretMatch[] {
  const matches: SecretMatch[] = [];
  for (const value of values) {
    for (let start = text.indexOf(value); start >= 0; start = text.indexOf(value, start + value.length))
      matches.push({ start, end: start + value.length });
  }
  return matches;
}

function listSecretValues(environment: NodeJS.ProcessEnv): string[] {
  return Object.keys(environment).flatMap((name) => {
    if (!SECRET_KEYWORD.test(name)) return [];
    const value = environment[name] ?? '';
    // The second test covers a keyword in the middle of the name, as in `OPENAI_KEY_WORK`.
    return classifyName(name) ||
      (/^[\w+/=.-]{16,}$/.test(value) && isRandomValue(value) && !value.startsWith('/'))
      ? value
      : [];
  });
}

/** Returns each line of `value` verbatim, JSON-escaped and URL-encoded. */
function listEncodedValues(value: string): string[] {
  return value
    .split('\n')
    .map((line) => line.trim().toWellFormed())
    .filter(
      (line) => line.length >= MIN_VALUE_LENGTH && !COMMON_VALUE.test(line) && !line.startsWith('-----'),
    )
    .flatMap((line) => [line, JSON.stringify(line).slice(1, -1), encodeURIComponent(line)]);
}
