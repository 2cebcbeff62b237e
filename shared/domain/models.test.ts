import { expect, test } from 'vitest';
import { parseContextSize, getModelTier, parseParameterCount } from './models.ts';

test.each([
  ['8192', 8192],
  [' 8,192 ', 8192],
  ['８１９２', 8192],
  ['32K', 32_000],
  ['32', undefined],
  ['32.768', undefined],
  ['-4096', undefined],
  ['', undefined],
])('%j is %s tokens', (text, expectedTokens) => {
  expect(parseContextSize(text)).toBe(expectedTokens);
});

test.each([
  ['ibm/granite4:350m', 'basic'],
  ['granite-4.0-350m-Q8_0.gguf', 'basic'],
  ['qwen3:0.6b', 'basic'],
  ['Qwen3-1.7B-Q8_0.gguf', 'small'],
  ['qwen2.5-1_5b-instruct', 'small'],
  ['llama3.2:1b-instruct-q4_K_M', 'small'],
  ['llama3.2:3b', 'capable'],
  ['qwen2.5-7b-instruct-1m', 'capable'],
  ['qwen3-30b-a3b', 'capable'],
  ['lfm2-8b-a1b', 'capable'],
  ['mixtral-8x7b', 'capable'],
  ['claude-sonnet-4-5[1m]', 'capable'],
  ['minimax-m2', 'capable'],
  ['gpt-4o-2024-08-06', 'capable'],
  ['ft:gpt-4.1:team:7f2b', 'capable'],
  ['qwen3', 'capable'],
  ['/models/1b/large.gguf', 'capable'],
])('%s is a %s model', (modelId, expectedTier) => {
  expect(getModelTier(parseParameterCount(modelId))).toBe(expectedTier);
});
