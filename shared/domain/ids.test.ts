import { posix } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { isWithin, getLastSegment, normalizeId, getParentId } from './ids.ts';

const propertyOptions = { seed: 7, numRuns: 1000 };
const name = fc.constantFrom('a', 'ab', '...', '..a', 'a\\..', '菜单', ' ');
const unnormalizedId = fc
  .array(fc.oneof(name, fc.constantFrom('', '.', '..')))
  .map((parts) => parts.join('/'));
const normalizedId = fc.array(name, { minLength: 1 }).map((parts) => parts.join('/'));

test('an id resolves as a relative path does, and to the empty id if it escapes the scope', async () => {
  const property = fc.property(unnormalizedId, (id) => {
    const path = posix.normalize(`./${id}`).replace(/\/$/, '');
    expect(normalizeId(id)).toBe(/^\.\.?(\/|$)/.test(path) ? '' : path);
  });
  await fc.assert(property, propertyOptions);
});

test('a child is within its parent, and an id that only shares its prefix is not', async () => {
  const property = fc.property(normalizedId, name, (parent, child) => {
    const id = `${parent}/${child}`;
    expect([getParentId(id), getLastSegment(id)]).toEqual([parent, child]);
    expect([isWithin(id, parent), isWithin(parent + child, parent)]).toEqual([true, false]);
  });
  await fc.assert(property, propertyOptions);
});
