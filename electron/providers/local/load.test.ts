import { expect, test } from 'vitest';
import { getThreadCount, getSampling } from './load.ts';

test.each([
  [1, 1, 1],
  [2, 2, 1],
  [4, 4, 3],
  [4, 8, 4],
  // A container that is limited to some of the host's processors.
  [32, 4, 3],
])('%i fast cores and %i processors run %i threads', (mathCoreCount, processorCount, expectedThreadCount) => {
  expect(getThreadCount(mathCoreCount, processorCount)).toBe(expectedThreadCount);
});

test.each([
  [{ architecture: 'qwen3' }, { temperature: 0.6, topP: 0.95, topK: 20, minP: 0 }],
  [{ architecture: 'granitehybrid' }, { temperature: 0 }],
  [
    { architecture: 'granite', sampling: { temp: 0.3, top_k: 7 } },
    { temperature: 0.3, topK: 7, topP: 0.95 },
  ],
  [
    { architecture: 'llama', sampling: { temp: 'hot', min_p: 0.05 } },
    { temperature: 0.6, minP: 0.05 },
  ],
])('the sampling of %j', (metadata, expected) => {
  expect(getSampling(metadata)).toMatchObject(expected);
});
