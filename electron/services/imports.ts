import { AppError } from '../../shared/domain/errors.ts';
import type { FileDiff } from '../../shared/domain/history.ts';
import type { ImportCandidate, ImportStatus } from '../../shared/domain/sources.ts';
import type { Input } from '../../shared/ipc/contract.ts';
import { dedupeSkills, openImportTarget, selectSkills } from '../sources/import.ts';
import { buildImportPreview } from '../sources/preview.ts';
import { readSource, type ImportSource } from '../sources/read-source.ts';
import type { Workbench } from './workbench.ts';
import type { WorkspaceSession } from './workspace-session.ts';

export type ImportReport = ImportCandidate &
  Omit<ImportStatus, 'fingerprint'> & { diffs?: Record<string, FileDiff> };

interface ImportSelection {
  rootId: string;
  /** Names or paths in the source. If empty, every skill is selected. */
  only: string[];
  /** A preview keeps identical copies of a skill, and has the diffs of each update. */
  isPreview: boolean;
}

/** Compares the selected skills of `source` with the root `rootId`, for an import in one step. It changes nothing. */
export async function planImport(
  { authoring, skills: { linter } }: WorkspaceSession,
  source: ImportSource,
  { rootId, only, isPreview }: ImportSelection,
) {
  const selectedSkills = selectSkills(source.skills, only);
  const skills = isPreview ? selectedSkills : dedupeSkills(selectedSkills);
  const target = await openImportTarget(authoring, rootId);
  const statuses = await target.getStatuses(skills);
  const { skills: candidates } = await buildImportPreview({ ...source, skills }, linter);

  const rows = skills.flatMap((skill, index) => {
    const [candidate, status] = [candidates[index], statuses[index]];
    if (!candidate || !status) return [];
    const { fingerprint, ...publicStatus } = status;
    const report: ImportReport = { ...publicStatus, ...candidate };
    if (isPreview && report.state === 'update') {
      const computeDiff = target.createDiffer(skill);
      report.diffs = Object.fromEntries(report.changes.map(({ path }) => [path, computeDiff(path)]));
    }
    return [{ skill, fingerprint, report }];
  });
  return {
    reports: rows.map(({ report }) => report),
    duplicatePaths: selectedSkills.filter((skill) => !skills.includes(skill)).map(({ path }) => path),
    install: () => target.installSkills(rows),
  };
}

function throwPreviewClosedError(): never {
  throw new AppError('import-preview-gone');
}

/** Holds the source of an import in several steps. Opening a preview cancels the previous one. */
export function createImportPreviews({ getAuthoring, linter, bulkFiles }: Workbench) {
  let activePreview: { previewId: string; controller: AbortController; source?: ImportSource } | undefined;

  /** An omitted `previewId` closes any preview. */
  function closePreview(previewId?: string): void {
    if (previewId !== undefined && activePreview?.previewId !== previewId) return;
    activePreview?.controller.abort(new AppError('import-cancelled'));
    activePreview = undefined;
  }

  async function openTarget({ workspaceId, previewId, rootId }: Input<'import.compare'>) {
    const { skills } =
      (activePreview?.previewId === previewId && activePreview.source) || throwPreviewClosedError();
    return {
      skills,
      getSkill: (path: string) => skills.find((skill) => skill.path === path) ?? throwPreviewClosedError(),
      target: await openImportTarget(getAuthoring(workspaceId), rootId),
    };
  }

  return {
    close: closePreview,

    async open({ previewId, source, zipNames }: Input<'import.open'>) {
      closePreview();
      activePreview = { previewId, controller: new AbortController() };
      const preview = activePreview;
      preview.source = await readSource(source, { zipNames, signal: preview.controller.signal, bulkFiles });
      return buildImportPreview(preview.source, linter);
    },

    async compare(input: Input<'import.compare'>): Promise<ImportStatus[]> {
      const { target, skills } = await openTarget(input);
      return target.getStatuses(skills);
    },

    async diff(input: Input<'import.diff'>): Promise<FileDiff> {
      const { target, getSkill } = await openTarget(input);
      return target.createDiffer(getSkill(input.path))(input.file);
    },

    async install(input: Input<'import.install'>): Promise<void> {
      const { target, getSkill } = await openTarget(input);
      await target.installSkills(
        input.selectedSkills.map(({ path, fingerprint }) => ({ skill: getSkill(path), fingerprint })),
      );
    },
  };
}
