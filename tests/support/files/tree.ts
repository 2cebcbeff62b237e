import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createSymlink } from './prerequisites.ts';

/** Maps relative paths to contents. A path that ends in `/` is an empty directory, and `{ link }` is a symbolic link. */
export type Tree = Record<string, string | Uint8Array | { link: string }>;

export function writeTree(directory: string, tree: Tree): void {
  for (const [name, content] of Object.entries(tree)) {
    const path = join(directory, name);
    mkdirSync(name.endsWith('/') ? path : dirname(path), { recursive: true });
    if (name.endsWith('/')) continue;
    if (typeof content === 'object' && 'link' in content) createSymlink(content.link, path);
    else writeFileSync(path, content);
  }
}

export function createDirectory(tree: Tree = {}): string {
  const directory = realpathSync.native(mkdtempSync(join(tmpdir(), 'skillwright-')));
  writeTree(directory, tree);
  return directory;
}

export function removeDirectory(directory: string): void {
  rmSync(directory, { recursive: true, force: true, maxRetries: 3 });
}

export function createSkillFile(
  name: string,
  description = `Use for ${name}.`,
  body = `# ${name}\n`,
): string {
  return `---\nname: ${name}\ndescription: ${description}\n---\n${body}`;
}
