import { expect, test } from 'vitest';
import { resolveLinkId } from './relative-links.ts';

test.each([
  ['./docs/a.md#usage', 'workspace/skills/a/docs/a.md'],
  ['docs%5Cmy%20notes.md', 'workspace/skills/a/docs/my notes.md'],
  ['%E8%8F%9C.md', 'workspace/skills/a/菜.md'],
  ['100%.md', 'workspace/skills/a/100%.md'],
  ['../b/SKILL.md', 'workspace/skills/b/SKILL.md'],
])('in a skill, %s resolves to %s', (href, id) => {
  expect(resolveLinkId({ id: 'workspace/skills/a', type: 'skill' }, href)).toBe(id);
});

test('in a file, a link resolves against the parent directory', () => {
  expect(resolveLinkId({ id: 'workspace/skills/a/docs/a.md', type: 'file' }, 'b.md')).toBe(
    'workspace/skills/a/docs/b.md',
  );
});
