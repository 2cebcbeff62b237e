// Gives the sandbox what the agent knows: the enabled skills, and the guarded paths.
import { dirname } from 'node:path';
import { getRelativeSegments } from '../../platform/file-system.ts';
import type { CommandOptions } from '../../platform/shell-process.ts';
import { runConfinedCommand, type CommandResult } from '../../sandbox/confined-command.ts';
import { getTurnDirectories } from '../../sandbox/environment.ts';
import { listEnabledSkills } from '../../skills/lookup.ts';
import type { CommandSkills } from './command-skills.ts';
import type { ToolContext } from './define-tool.ts';
import { getWorkspacePaths } from './sandbox-paths.ts';
import { guardWorkspace } from './workspace-guard.ts';

export { filterEnvironment } from '../../sandbox/environment.ts';

interface SandboxOptions extends Omit<CommandOptions, 'cwd'> {
  writesWorkspace: boolean;
  hosts: string[];
  commandSkills: CommandSkills;
  userEnvironment: NodeJS.ProcessEnv;
}

/** A turn scans once, as it does for its prompt. Keyed by the turn's signal. */
const skillsByTurn = new WeakMap<AbortSignal, ReturnType<typeof indexEnabledSkills>>();

/** Returns the sandbox's own directories, each with the name that output shows for it. */
export function listSandboxAliases({ signal, skills }: ToolContext): [string, string][] {
  const { temporary, home } = getTurnDirectories(signal, skills.getContext().locations.home);
  return [
    [temporary, '$TMPDIR'],
    [home, '$HOME'],
  ];
}

export async function runInSandbox(
  command: string,
  { writesWorkspace, commandSkills, ...options }: SandboxOptions,
  context: ToolContext,
): Promise<CommandResult> {
  const { workspace, chatDirectory, attachmentPaths = [], signal } = context;
  const scanContext = context.skills.getContext();
  const workspacePaths = getWorkspacePaths(workspace, scanContext);
  const skillsPromise = skillsByTurn.get(signal) ?? indexEnabledSkills(context);
  skillsByTurn.set(signal, skillsPromise);
  const { directoriesById, enabledSkills } = await skillsPromise;

  const { skill, skillDir } = commandSkills;
  const topLevelDirectory = directoriesById.get(skill?.id ?? '');
  const isInTopLevel = topLevelDirectory && skillDir && getRelativeSegments(topLevelDirectory, skillDir);
  const usedSkills = [topLevelDirectory, isInTopLevel ? undefined : skillDir].filter(
    (path) => path !== undefined,
  );

  const rootPaths = workspacePaths.roots.map(({ path }) => path);
  const guard = writesWorkspace
    ? await guardWorkspace(workspace, rootPaths, scanContext.locations)
    : undefined;
  const result = await runConfinedCommand(command, {
    ...options,
    paths: {
      ...workspacePaths,
      chatDirectory,
      attachmentNames: attachmentPaths.flatMap((path) => path.split('/').slice(1, 2)),
      enabledSkills,
      usedSkills,
      guardedPaths: guard?.guardedPaths,
    },
  });
  return { ...result, notes: [...result.notes, ...((await guard?.disableNewEntries()) ?? [])] };
}

async function indexEnabledSkills({ skills }: ToolContext) {
  const directoriesById = new Map<string, string>();
  const enabledSkills = new Map<string, Set<string>>();
  for (const { id, directory } of await listEnabledSkills(skills.getContext())) {
    directoriesById.set(id, directory);
    const parent = dirname(directory);
    enabledSkills.set(parent, (enabledSkills.get(parent) ?? new Set<string>()).add(directory));
  }
  return { directoriesById, enabledSkills };
}
