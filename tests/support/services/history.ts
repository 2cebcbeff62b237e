import fs, { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { join, relative, sep } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import type { Trash } from '../../../electron/library/backups.ts';
import { openWorkbench } from '../../../electron/services/workbench.ts';
import { writeTree, type Tree } from '../files/tree.ts';
import { createTempWorkspace } from './temp-workspace.ts';

/** Opens a workbench on a temporary workspace. `data` overrides the data directory. */
export function createTempHistory(
  tree: Tree,
  { home = {}, data, trash }: { home?: Tree; data?: string; trash?: Trash } = {},
) {
  const tempWorkspace = createTempWorkspace(tree, home);
  const locations = { ...tempWorkspace.locations, ...(data && { data }) };
  const workbench = openWorkbench(locations, trash);
  onTestFinished(workbench.close);
  const { id, path } = workbench.workspaces.findOrCreate(tempWorkspace.workspace.path);
  const authoring = workbench.getAuthoring(id);
  const root = join(path, 'skills');
  async function listSkillIds() {
    const { skills, problems } = await authoring.skills.getLibrary();
    return [...skills, ...problems]
      .map((entry) => entry.id)
      .filter((entryId) => !entryId.startsWith('builtin'));
  }
  return {
    ...authoring,
    authoring,
    workbench,
    root,
    listSkillIds,
    meals: join(root, 'meals'),
    write: (files: Tree) => writeTree(root, files),
  };
}

/** Returns every file and symbolic link under `directory`, in the format that `writeTree` accepts. */
export function readTreeWithLinks(directory: string): Tree {
  const entries = readdirSync(directory, { recursive: true, withFileTypes: true });
  return Object.fromEntries(
    entries
      .filter((entry) => entry.isFile() || entry.isSymbolicLink())
      .map((entry) => {
        const path = join(entry.parentPath, entry.name);
        const content = entry.isFile() ? readFileSync(path, 'utf8') : { link: readlinkSync(path) };
        return [relative(directory, path).replaceAll(sep, '/'), content];
      }),
  );
}

export function prefixTree(directory: string, tree: Tree): Tree {
  return Object.fromEntries(Object.entries(tree).map(([path, content]) => [`${directory}/${path}`, content]));
}

export function createSkillFiles(tree: Record<string, string>) {
  return Object.entries(tree).map(([path, text]) => ({
    path,
    mode: path.endsWith('.sh') ? 0o755 : 0o644,
    bytes: Buffer.from(text),
  }));
}

/** Makes `fs[name]` throw `code` when `shouldFail` is true, until the returned function is called or the test ends. */
export function failCalls(
  name: 'renameSync' | 'writeFileSync',
  code: string,
  shouldFail: (...paths: string[]) => boolean,
) {
  const originalFunction = fs[name];
  const spy = vi.spyOn(fs, name).mockImplementation((...args) => {
    if (shouldFail(String(args[0]), String(args[1]))) throw Object.assign(new Error(code), { code });
    return Reflect.apply(originalFunction, fs, args);
  });
  syncBuiltinESMExports();
  function restoreMock() {
    spy.mockRestore();
    syncBuiltinESMExports();
  }
  onTestFinished(restoreMock);
  return restoreMock;
}
