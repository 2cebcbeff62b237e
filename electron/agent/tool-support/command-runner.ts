import type { Confinement } from '../../../shared/domain/approvals.ts';
import { CHAT_DIRECTORY_ALIAS } from '../../../shared/domain/chat-files.ts';
import { buildCommandEnvironment } from '../../platform/shell-environment.ts';
import { runCommand, type CommandOptions } from '../../platform/shell-process.ts';
import type { CommandResult } from '../../sandbox/confined-command.ts';
import { createOutputCollector } from './command-output.ts';
import type { CommandSkills } from './command-skills.ts';
import type { ToolContext } from './define-tool.ts';

const PROGRESS_INTERVAL_MS = 150;
const ENCODING_NOTE =
  'The output is not valid UTF-8, and its invalid bytes are shown as \uFFFD. If it is text, convert it with iconv.';

interface ShellCommand {
  command: string;
  commandSkills: CommandSkills;
  /** What the sandbox allows beyond its defaults. If undefined, the command runs unconfined. */
  confinement: Confinement | undefined;
  userEnvironment: NodeJS.ProcessEnv;
  /** Counts from the end of the scan that precedes the command. */
  timeoutMs: number;
  assertSkillsUnchanged?: () => Promise<void>;
}

/**
 * Runs an approved command and emits its progress. `text` is its masked output, followed by notes for the model.
 * `status` is the exit code or the signal name, or undefined after Stop or the timeout.
 */
export async function runShellCommand(shellCommand: ShellCommand, context: ToolContext) {
  const { command, commandSkills, confinement, userEnvironment, timeoutMs } = shellCommand;
  const { callId, workspace, chatDirectory, emit } = context;
  const { skillDir } = commandSkills;
  const sandbox = confinement && (await import('./sandbox-adapter.ts'));

  const aliases = new Map([[workspace, '.'], ...(sandbox?.listSandboxAliases(context) ?? [])]);
  if (chatDirectory) aliases.set(chatDirectory, CHAT_DIRECTORY_ALIAS);
  if (skillDir) aliases.set(skillDir, '$SKILL_DIR');
  const output = createOutputCollector(aliases);
  let progressTimer: NodeJS.Timeout | undefined;
  const timeoutController = new AbortController();
  let timeoutTimer: NodeJS.Timeout | undefined;
  const options: Omit<CommandOptions, 'cwd'> = {
    signal: AbortSignal.any([context.signal, timeoutController.signal]),
    turnSignal: context.signal,
    env: buildCommandEnvironment(
      { usesSkill: commandSkills.skill !== undefined, skillDir, chatDirectory },
      sandbox ? sandbox.filterEnvironment(userEnvironment) : userEnvironment,
    ),
    onOutput(text) {
      output.append(text);
      progressTimer ??= setTimeout(() => {
        progressTimer = undefined;
        emit({ type: 'tool-progress', callId, text: output.getRecentText() });
      }, PROGRESS_INTERVAL_MS);
    },
  };

  const finishTracking = await context.commandTracker?.start({
    callId,
    emit,
    signal: context.signal,
    command,
    mayWriteWorkspace: confinement?.writesWorkspace ?? true,
    isIsolated: confinement?.hosts.length === 0,
  });
  let result: CommandResult | undefined;
  let changeSummary: string;
  try {
    // The scan of a large workspace takes seconds.
    await shellCommand.assertSkillsUnchanged?.();
    timeoutTimer = setTimeout(() => timeoutController.abort(), timeoutMs);
    result = sandbox
      ? await sandbox.runInSandbox(
          command,
          { ...options, ...confinement, commandSkills, userEnvironment },
          context,
        )
      : await runUnconfined(command, { ...options, cwd: workspace });
  } finally {
    clearTimeout(progressTimer);
    clearTimeout(timeoutTimer);
    changeSummary = (await finishTracking?.(result?.backgroundProcesses)) ?? '';
  }

  // A note may quote a path from the output.
  const notes = createOutputCollector(aliases);
  for (const note of [...(result.isUtf8 ? [] : [ENCODING_NOTE]), ...result.notes])
    notes.append(`\n[${note}]`);
  return {
    status: result.status,
    hasTimedOut: timeoutController.signal.aborted,
    text: (output.finish() || '[No output]') + notes.finish() + changeSummary,
  };
}

async function runUnconfined(command: string, options: CommandOptions): Promise<CommandResult> {
  const finished = await runCommand(command, options);
  const hasBackground = finished.report?.includes('background');
  return { ...finished, notes: [], backgroundProcesses: hasBackground ? finished : undefined };
}
