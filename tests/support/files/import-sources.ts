import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { crc32, deflateRawSync } from 'node:zlib';
import { requireCommand } from './prerequisites.ts';

export interface RawEntry {
  /** A string is encoded as UTF-8. */
  name: string | Buffer;
  content?: string | Buffer;
  /** If set, the entry's host system is Unix; otherwise it is Windows. */
  mode?: number;
  flags?: number;
  /** Overrides the declared uncompressed size. */
  size?: number;
  extra?: Buffer;
}

export const UTF8_FLAG = 0x800;

const encodeUint16s = (...values: number[]) => Buffer.from(Uint16Array.from(values).buffer);
const encodeUint32s = (...values: number[]) => Buffer.from(Uint32Array.from(values).buffer);

/** Builds a zip archive field by field, so that `entries` can reproduce any tool's output, including invalid output. */
export function createRawZip(entries: RawEntry[]): Buffer {
  const [body, centralDirectory]: [Buffer[], Buffer[]] = [[], []];
  let offset = 0;
  for (const { content = '', mode, flags = 0, size, extra = Buffer.alloc(0), ...entry } of entries) {
    const [name, bytes] = [Buffer.from(entry.name), Buffer.from(content)];
    const data = bytes.length > 0 ? deflateRawSync(bytes) : bytes;
    const commonFields = [
      encodeUint16s(20, flags, data.length > 0 ? 8 : 0, 0, 0x5821),
      encodeUint32s(crc32(bytes), data.length, size ?? bytes.length),
      encodeUint16s(name.length, extra.length),
    ];
    const localRecord = Buffer.concat([encodeUint32s(0x04034b50), ...commonFields, name, extra, data]);
    centralDirectory.push(
      encodeUint32s(0x02014b50),
      encodeUint16s(mode ? 0x314 : 20),
      ...commonFields,
      encodeUint16s(0, 0, 0),
    );
    centralDirectory.push(encodeUint32s((mode ?? 0) * 0x10000, offset), name, extra);
    body.push(localRecord);
    offset += localRecord.length;
  }
  const centralDirectoryBytes = Buffer.concat(centralDirectory);
  const endRecord = [
    encodeUint32s(0x06054b50),
    encodeUint16s(0, 0, entries.length, entries.length),
    encodeUint32s(centralDirectoryBytes.length, offset),
    encodeUint16s(0),
  ];
  return Buffer.concat([...body, centralDirectoryBytes, ...endRecord]);
}

export const createZip = (tree: Record<string, string | Buffer>): Buffer =>
  createRawZip(Object.entries(tree).map(([name, content]) => ({ name, content })));

export function runGit(directory: string, ...args: string[]): string {
  const settings = [
    'user.name=Test',
    'user.email=test@example.com',
    'commit.gpgsign=false',
    'core.autocrlf=false',
  ];
  return execFileSync(requireCommand('git'), [...settings.flatMap((setting) => ['-c', setting]), ...args], {
    cwd: directory,
    encoding: 'utf8',
    stdio: 'pipe',
  });
}

/** Initializes a repository in `directory`, and commits all its files to `main`. */
export function commitAll(directory: string): string {
  runGit(directory, 'init', '--initial-branch=main');
  runGit(directory, 'add', '--all', '--force');
  runGit(directory, 'commit', '--message=Add skills');
  return directory;
}

/** Returns the content of every file under `directory`, keyed by relative path. */
export function readTree(directory: string, encoding: BufferEncoding = 'utf8'): Record<string, string> {
  const paths = readdirSync(directory, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name));
  return Object.fromEntries(
    paths.map((path) => [relative(directory, path).replaceAll('\\', '/'), readFileSync(path, encoding)]),
  );
}
