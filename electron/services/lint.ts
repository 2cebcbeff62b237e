import PQueue from 'p-queue';
import { AppError } from '../../shared/domain/errors.ts';
import type { SkillFindings } from '../../shared/domain/skills.ts';
import type { Input } from '../../shared/ipc/contract.ts';
import type { Authoring } from '../library/authoring.ts';
import { requireWritable } from '../library/skill-location.ts';
import { createLintPlan, runLintPlan, type LintPlan } from '../lint/plan.ts';
import type { VersionRecorder } from '../lint/run.ts';
import { getLibraryTargets, getPathTargets } from '../lint/targets.ts';
import { computeDigest, tryLstat } from '../platform/file-system.ts';
import type { Locations } from '../platform/locations.ts';
import { writeFileAtomically } from '../platform/save-file.ts';
import { getLibrary } from '../skills/library-builder.ts';
import type { ScanContext } from '../skills/roots.ts';
import { createScanState, directScanner } from '../skills/scanner.ts';
import { MAX_FILE_MB, readBytes } from '../skills/skill-files.ts';
import { scanWorkspace } from '../skills/workspace-scan.ts';
import type { Workbench } from './workbench.ts';

/** Returns a function that lints one workspace at a time. Requests that arrive meanwhile share its next run. */
export function createWorkspaceLinter({ getSession, linter }: Workbench) {
  const lintQueue = new PQueue({ concurrency: 1 });
  const queuedRuns = new Map<number, Promise<SkillFindings[]>>();

  async function lintWorkspace(workspaceId: number): Promise<SkillFindings[]> {
    queuedRuns.delete(workspaceId);
    const { skills, workspace } = getSession(workspaceId);
    return runLintPlan(linter, createLintPlan(await skills.getLibrary(), workspace.path));
  }

  return (workspaceId: number): Promise<SkillFindings[]> => {
    if (lintQueue.pending === 0) return lintQueue.add(() => lintWorkspace(workspaceId));
    const run = queuedRuns.get(workspaceId) ?? lintQueue.add(() => lintWorkspace(workspaceId));
    queuedRuns.set(workspaceId, run);
    return run;
  };
}

/** A nested skill's versions are those of its top-level skill. */
function createVersionRecorder({ history, skills }: Authoring): VersionRecorder {
  return (directory, phase) =>
    history.recordVersion(
      skills.findContainingSkills([directory])[0]?.directory ?? directory,
      phase === 'before' ? 'outside' : 'fix',
    );
}

/** Applies `fix` to the skill or file `id`, and records a version before and after it. */
export async function applyFix(authoring: Authoring, { id, fix }: Input<'lint.fix'>): Promise<void> {
  const location = requireWritable(authoring.locateId(id));
  const { realPath, bytes, baseDigest } = await authoring.skills.linter.computeSingleFix(location, fix);
  const recordVersion = createVersionRecorder(authoring);
  await authoring.history.prefetchVersion(location.directory);
  // The file may have been changed or moved during either `await`.
  const stats = tryLstat(realPath);
  if (!stats) throw new AppError('lint-fix-gone');
  recordVersion(location.directory, 'before');
  if (computeDigest(readBytes(realPath, stats, MAX_FILE_MB)) !== baseDigest)
    throw new AppError('lint-fix-gone');
  writeFileAtomically(realPath, bytes);
  recordVersion(location.directory, 'after');
}

interface LintRequest {
  locations: Locations;
  /** A real path. */
  workspacePath: string;
  /** If omitted, no database is used: the default enablement applies, and nothing is fixed. */
  authoring?: Authoring;
  /** If empty, the workspace's skills are linted. */
  paths: string[];
  ignore?: string[];
  fix?: boolean;
}

export async function lintPaths({ locations, workspacePath, authoring, paths, ignore, fix }: LintRequest) {
  const context: ScanContext = authoring?.skills.getContext() ?? {
    ...createScanState(locations),
    workspacePath,
    locations,
    scanner: directScanner,
    userDirectories: [],
    enablement: { root: new Map(), skill: new Map(), pin: new Map() },
  };
  const targets =
    paths.length > 0
      ? getPathTargets(paths, context.specialDirectories)
      : getLibraryTargets(getLibrary(context, await scanWorkspace(context)), workspacePath);
  const recordVersion = fix && authoring ? createVersionRecorder(authoring) : undefined;
  // The app lints in a worker, so its main thread must not load the rules at launch.
  const { runLint } = await import('../lint/run.ts');
  const result = await runLint(targets, { lintInWorker, ignore, recordVersion });
  return { ...result, skillCount: new Set(targets.skills.map(({ directory }) => directory)).size };
}

async function lintInWorker(plan: LintPlan): Promise<SkillFindings[]> {
  const workers = (await import('../workers/workers.ts')).createWorkers();
  return runLintPlan(workers.linter, plan).finally(workers.dispose);
}
