import { readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { createTempDirectory } from '../../tests/support/services/temp-workspace.ts';
import { readCacheFile, writeCacheFile } from './file-system.ts';

vi.mock('node:fs', { spy: true });

function throwBusyError(): never {
  throw Object.assign(new Error('EBUSY'), { code: 'EBUSY' });
}

test('a failed cache write preserves the old file and deletes the temporary file', () => {
  const directory = createTempDirectory({ index: 'Old' });
  vi.mocked(renameSync).mockImplementationOnce(throwBusyError);
  writeCacheFile(join(directory, 'index'), [Buffer.from('New')]);
  expect(readdirSync(directory)).toEqual(['index']);
  expect(String(readCacheFile(join(directory, 'index')))).toBe('Old');
});

test('a cache write does not throw if another program locks its temporary file', () => {
  const path = join(createTempDirectory(), 'index');
  vi.mocked(renameSync).mockImplementationOnce(throwBusyError);
  vi.mocked(rmSync).mockImplementationOnce(throwBusyError);
  expect(() => writeCacheFile(path, [Buffer.from('New')])).not.toThrow();
});
