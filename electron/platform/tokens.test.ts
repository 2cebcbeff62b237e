import { expect, test } from 'vitest';
import { countTokensBatch } from './tokens.ts';

test('counting stops at the text that exceeds the limit', async () => {
  expect(await countTokensBatch(['one two', 'three four', 'five'], 3)).toEqual([2, 2]);
});
