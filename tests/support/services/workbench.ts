import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { openWorkbench } from '../../../electron/services/workbench.ts';
import { serializeError } from '../../../shared/domain/errors.ts';
import type { Tree } from '../files/tree.ts';
import { createTempWorkspace } from './temp-workspace.ts';

/** Opens a workbench on a temporary workspace and home directory, with the real templates and built-in skills. */
export function createTempWorkbench(tree: Tree = {}, homeTree: Tree = {}) {
  const { locations, workspace } = createTempWorkspace(tree, homeTree);
  const workbench = openWorkbench(locations);
  onTestFinished(() => workbench.close());
  const authoring = workbench.getAuthoring(workspace.id);
  const getPath = (name: string) => join(workspace.path, name);
  return {
    ...authoring,
    authoring,
    workbench,
    getPath,
    readText: (name: string) => readFileSync(getPath(name), 'utf8'),
    findSkill: async (id: string) =>
      (await authoring.skills.getLibrary()).skills.find((skill) => skill.id === id),
  };
}

/** Resolves to the code of the error that `action` rejects with, or to `'not refused'` if it resolves. */
export const getErrorCode = (action: Promise<unknown>) =>
  action.then(
    () => 'not refused',
    (error) => serializeError(error).code,
  );
