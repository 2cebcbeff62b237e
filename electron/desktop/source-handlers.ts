import { basename } from 'node:path';
import { app } from 'electron';
import type { sourceRequests } from '../../shared/ipc/sources.ts';
import { createImportPreviews } from '../services/imports.ts';
import type { Workbench } from '../services/workbench.ts';
import type { ChangeLibrary } from './library-handlers.ts';
import type { Handlers } from './ipc.ts';
import type { MainWindow } from './window.ts';

export function createSourceHandlers(
  workbench: Workbench,
  window: MainWindow,
  changeLibrary: ChangeLibrary,
): Pick<Handlers, keyof typeof sourceRequests> {
  const previews = createImportPreviews(workbench);
  app.once('will-quit', () => previews.close());

  return {
    'import.pick': ({ kind }) =>
      kind === 'directory'
        ? window.pickDirectory('pickImport')
        : window.pickFile('pickImport', { name: 'Skill', extensions: ['skill', 'zip', 'md'] }),
    'import.open': (input) => previews.open(input),
    'import.close': ({ previewId }) => previews.close(previewId),
    'import.compare': (input) => previews.compare(input),
    'import.diff': (input) => previews.diff(input),
    'import.install': (input) => changeLibrary(input.workspaceId, () => previews.install(input)),
    async 'skills.exportSecrets'({ workspaceId, id }) {
      const { findExportSecrets } = await import('../sources/export.ts');
      return findExportSecrets(workbench.getAuthoring(workspaceId), id);
    },
    async 'skills.export'({ workspaceId, id, confirmedSecrets = [] }) {
      const authoring = workbench.getAuthoring(workspaceId);
      const name = basename(authoring.locateId(id).path);
      const file = await window.pickNewFile('exportSkill', `${name}.skill`, {
        name: 'Skill',
        extensions: ['skill', 'zip'],
      });
      if (file === undefined) return undefined;
      const { exportSkill } = await import('../sources/export.ts');
      // The save dialog has already confirmed overwriting.
      return exportSkill(authoring, id, file, { overwrite: true, confirmedSecrets });
    },
  };
}
