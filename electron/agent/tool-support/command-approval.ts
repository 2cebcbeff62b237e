import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { CommandAction, Confinement } from '../../../shared/domain/approvals.ts';
import { AppError } from '../../../shared/domain/errors.ts';
import { getRelativeSegments } from '../../platform/file-system.ts';
import { shell } from '../../platform/shell-process.ts';
import { getSandboxStatus } from '../../sandbox/status.ts';
import { normalizeHost } from '../approvals/hosts.ts';
import { listWritablePaths } from '../approvals/shell-syntax.ts';
import { findCommandSkills, type CommandSkills } from './command-skills.ts';
import type { ToolContext } from './define-tool.ts';
import { includesAutoLoadedFile, resolveLinks } from './guarded-paths.ts';

const MAX_APPROVALS = 3;

/** The part of the shell tool's input that an approval depends on. */
interface CommandInput {
  command: string;
  skill?: string | null;
  writeWorkspace?: boolean | null;
  hosts?: string[] | null;
  unconfined?: boolean | null;
}

interface ApprovedCommand {
  commandSkills: CommandSkills;
  /** If undefined, the command runs unconfined. */
  confinement: Confinement | undefined;
  /** Rejects if a skill has changed since the approval. Absent if the approval depends on no skill. */
  assertSkillsUnchanged?: () => Promise<void>;
}

/** Requests the access that `input` asks for, and repeats the request if a skill changed while it was pending. */
export async function requestCommandApproval(
  input: CommandInput,
  context: ToolContext,
): Promise<ApprovedCommand> {
  const { command } = input;
  const access = await getRequestedAccess(input);
  const findSkills = () => findCommandSkills(command, input.skill ?? undefined, context);
  let commandSkills = await findSkills();
  async function assertSkillsUnchanged(): Promise<void> {
    if (!isDeepStrictEqual(await findSkills(), commandSkills)) throw new AppError('shell-skill-changing');
  }
  for (let requestCount = 0; requestCount < MAX_APPROVALS; requestCount++) {
    const confinement = await requestAccess(
      { kind: 'shell', command, skill: commandSkills.skill, powershell: shell.powershell, ...access },
      context,
    );
    // The default confinement is allowed whatever the skill contains.
    if (confinement && !confinement.writesWorkspace && confinement.hosts.length === 0)
      return { commandSkills, confinement };
    const currentSkills = await findSkills();
    if (isDeepStrictEqual(currentSkills, commandSkills))
      return { commandSkills, confinement, ...(commandSkills.skill && { assertSkillsUnchanged }) };
    commandSkills = currentSkills;
  }
  throw new AppError('shell-skill-changing');
}

async function getRequestedAccess({
  writeWorkspace,
  hosts,
  unconfined,
}: CommandInput): Promise<Pick<CommandAction, 'confinement' | 'sandboxProblem'>> {
  const status = await getSandboxStatus();
  if (!status.isAvailable) return { sandboxProblem: status.reason };
  if (unconfined) return {};
  return {
    confinement: { writesWorkspace: writeWorkspace === true, hosts: [...new Set(hosts?.map(normalizeHost))] },
  };
}

/** Resolves to the confinement with which `action` is allowed. */
async function requestAccess(
  action: CommandAction,
  { requestApproval, workspace }: ToolContext,
): Promise<Confinement | undefined> {
  const { command, confinement } = action;
  // This check searches the workspace, so it runs only for a command that would be unconfined.
  const isGuarded = () => mayWriteAutoLoadedFile(command, workspace);
  if (!confinement) {
    await requestApproval({ ...action, ...(isGuarded() && { guarded: true }) });
    return undefined;
  }
  let extraAccess = await requestApproval(action);
  if (extraAccess === 'unconfined' && isGuarded())
    extraAccess = await requestApproval({ ...action, guarded: true });
  if (extraAccess === 'unconfined') return undefined;
  return extraAccess === 'write-workspace' ? { ...confinement, writesWorkspace: true } : confinement;
}

function mayWriteAutoLoadedFile(command: string, workspace: string): boolean {
  const paths = listWritablePaths(command)
    .map((path) => resolve(workspace, path))
    // On Windows, resolving a link in a UNC path would connect to its host.
    .flatMap((path) => (getRelativeSegments(workspace, path) ? [path, resolveLinks(path)] : [path]));
  return includesAutoLoadedFile(workspace, [...new Set(paths)]);
}
