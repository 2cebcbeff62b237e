import { expect, test } from 'vitest';
import { getComparableSegments, getTestedVersions } from './tested-versions.ts';

const createScore = (passed) => ({ passed, failed: 1, errors: 0 });
const createStoredResult = (digest, kind, result, model = 'small') => ({
  id: 0,
  at: 0,
  digest,
  kind,
  model,
  result,
});

test('a version has the latest complete result of each kind, for one model', () => {
  const versions = getTestedVersions([
    createStoredResult('a', 'trigger', { score: createScore(1) }),
    createStoredResult('a', 'comparison', { score: createScore(2), baseline: createScore(0) }),
    createStoredResult('a', 'trigger', { score: createScore(3) }),
    createStoredResult('a', 'trigger', { score: createScore(4), cancelled: true }),
    createStoredResult('a', 'trigger', { score: createScore(5) }, 'large'),
    createStoredResult('b', 'trigger', { score: createScore(6) }, 'large'),
  ]);
  expect(versions.map(({ scores }) => scores)).toEqual([
    { trigger: createScore(3), with: createScore(2), without: createScore(0) },
    { trigger: createScore(5) },
    { trigger: createScore(6) },
  ]);
});

test('a rerun with errors or with no verdict does not replace a complete result', () => {
  const versions = getTestedVersions([
    createStoredResult('a', 'comparison', { score: createScore(2), baseline: createScore(0) }),
    createStoredResult('a', 'comparison', {
      score: createScore(1),
      baseline: { ...createScore(1), errors: 1 },
    }),
    createStoredResult('a', 'trigger', { score: { passed: 0, failed: 0, errors: 0 } }),
  ]);
  expect(versions.map(({ scores }) => scores)).toEqual([{ with: createScore(2), without: createScore(0) }]);
});

test('a segment contains only runs with the same tests and model', () => {
  const createResult = (tests) => ({ score: createScore(1), inputDigests: { tests, competingSkills: 'r' } });
  const versions = getTestedVersions([
    createStoredResult('a', 'trigger', createResult('old')),
    createStoredResult('b', 'trigger', createResult('old')),
    createStoredResult('b', 'trigger', createResult('new')),
    createStoredResult('c', 'trigger', createResult('new')),
    createStoredResult('c', 'trigger', createResult('new'), 'large'),
  ]);
  expect(getComparableSegments(versions, 'trigger')).toEqual([[0, 1], [2, 3], [4]]);
});
