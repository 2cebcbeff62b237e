import { readlinkSync } from 'node:fs';
import { symlink } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { createTempDirectory } from '../../tests/support/services/temp-workspace.ts';
import { copyTree } from './copy-tree.ts';

vi.mock('node:fs/promises', { spy: true });

test('copies each symbolic link with the type that Windows requires, even before its target exists', async () => {
  const source = createTempDirectory({
    'z/notes.md': '',
    absoluteLink: { link: createTempDirectory() },
    relativeLink: { link: 'z' },
    notes: { link: join('z', 'notes.md') },
  });
  const destination = join(createTempDirectory(), 'copy');
  await copyTree(source, destination);
  const linkTypes = vi
    .mocked(symlink)
    .mock.calls.map(([, path, linkType]) => [basename(String(path)), linkType]);
  expect(Object.fromEntries(linkTypes)).toEqual({
    absoluteLink: 'junction',
    relativeLink: 'dir',
    notes: 'file',
  });
  expect(readlinkSync(join(destination, 'relativeLink'))).toBe('z');
});
