import type { ProviderKind } from './providers.ts';

/** A service or server program with its own entry in the table of `ProviderCapabilities`. */
export type ServiceId =
  | ProviderKind
  | 'openrouter'
  | 'deepseek'
  | 'groq'
  | 'cerebras'
  | 'qwen'
  | 'ollama'
  | 'lmstudio'
  | 'llamacpp';

export interface ProviderPreset {
  /** The value of the CLI's `--provider`. */
  id: string;
  name: string;
  /** Distinguishes presets of one service whose keys are valid in one region only. */
  region?: 'beijing' | 'international' | 'us';
  kind: ProviderKind;
  baseUrl: string;
  /** Absent for a self-hosted server, which is identified by its responses and not by its address. */
  service?: ServiceId;
  /** The environment variables that the CLI reads the key from, in order. Empty if no key is required. */
  keyVariables: string[];
}

const qwen = {
  name: 'Qwen',
  kind: 'openai-compatible',
  service: 'qwen',
  keyVariables: ['DASHSCOPE_API_KEY'],
} satisfies Partial<ProviderPreset>;

export const providerPresets: ProviderPreset[] = [
  {
    id: 'anthropic',
    name: 'Anthropic',
    kind: 'anthropic',
    baseUrl: 'https://api.anthropic.com/v1',
    service: 'anthropic',
    keyVariables: ['ANTHROPIC_API_KEY'],
  },
  {
    id: 'openai',
    name: 'OpenAI',
    kind: 'openai',
    baseUrl: 'https://api.openai.com/v1',
    service: 'openai',
    keyVariables: ['OPENAI_API_KEY'],
  },
  {
    id: 'google',
    name: 'Google',
    kind: 'google',
    baseUrl: 'https://generativelanguage.googleapis.com/v1beta',
    service: 'google',
    keyVariables: ['GEMINI_API_KEY', 'GOOGLE_GENERATIVE_AI_API_KEY', 'GOOGLE_API_KEY'],
  },
  {
    id: 'openrouter',
    name: 'OpenRouter',
    kind: 'openai-compatible',
    baseUrl: 'https://openrouter.ai/api/v1',
    service: 'openrouter',
    keyVariables: ['OPENROUTER_API_KEY'],
  },
  {
    id: 'deepseek',
    name: 'DeepSeek',
    kind: 'openai-compatible',
    baseUrl: 'https://api.deepseek.com/v1',
    service: 'deepseek',
    keyVariables: ['DEEPSEEK_API_KEY'],
  },
  {
    id: 'groq',
    name: 'Groq',
    kind: 'openai-compatible',
    baseUrl: 'https://api.groq.com/openai/v1',
    service: 'groq',
    keyVariables: ['GROQ_API_KEY'],
  },
  {
    id: 'cerebras',
    name: 'Cerebras',
    kind: 'openai-compatible',
    baseUrl: 'https://api.cerebras.ai/v1',
    service: 'cerebras',
    keyVariables: ['CEREBRAS_API_KEY'],
  },
  { ...qwen, id: 'qwen', region: 'beijing', baseUrl: 'https://dashscope.aliyuncs.com/compatible-mode/v1' },
  {
    ...qwen,
    id: 'qwen-intl',
    region: 'international',
    baseUrl: 'https://dashscope-intl.aliyuncs.com/compatible-mode/v1',
  },
  { ...qwen, id: 'qwen-us', region: 'us', baseUrl: 'https://dashscope-us.aliyuncs.com/compatible-mode/v1' },
  {
    id: 'ollama',
    name: 'Ollama',
    kind: 'openai-compatible',
    baseUrl: 'http://localhost:11434/v1',
    keyVariables: [],
  },
  {
    id: 'lmstudio',
    name: 'LM Studio',
    kind: 'openai-compatible',
    baseUrl: 'http://localhost:1234/v1',
    keyVariables: [],
  },
];

/** The preset whose address `baseUrl` is. A trailing `/v1` is optional, as it is at DeepSeek. */
export function findPreset(baseUrl: string): ProviderPreset | undefined {
  const stripVersion = (url: string) => url.replace(/\/v1$/, '');
  return providerPresets.find((preset) => stripVersion(preset.baseUrl) === stripVersion(baseUrl));
}

/** Whether the address is known to refuse requests without a key. */
export function requiresApiKey(baseUrl: string): boolean {
  return Boolean(findPreset(baseUrl)?.keyVariables.length);
}
