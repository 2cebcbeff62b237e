import { InvalidArgumentError, type Command } from 'commander';
import {
  TURN_LIMITS,
  type Activity,
  type Attachment,
  type ChatEvent,
  type RunOutcome,
} from '../../shared/domain/chat.ts';
import { formatMessage } from '../../shared/i18n/messages.ts';
import {
  createUnattendedApprovalHandler,
  type AllowedActionKind,
} from '../agent/approvals/approval-handler.ts';
import type { Model } from '../providers/model.ts';
import {
  EXIT_CODES,
  isPipeClosed,
  outputClosedSignal,
  logMessage,
  logProblemCount,
  logProgress,
  logRetry,
  writeOutput,
  writeJson,
} from './output.ts';
import { addModelOptions, withModel, type ModelOptions } from './model-options.ts';
import { disposeOnInterrupt, type Cli, type CommandContext } from './context.ts';

interface RunOptions extends ModelOptions {
  allow?: AllowedActionKind[];
  attach?: string[];
  out?: string;
}

const OUTCOME_MESSAGES: Record<Exclude<RunOutcome, 'done'>, string> = {
  stopped: 'Stopped.',
  interrupted: 'Interrupted.',
  failed: 'The run failed.',
  'step-limit': `The agent reached the step limit without finishing: one message may use ${TURN_LIMITS.steps} model replies and ${TURN_LIMITS.toolCalls} tool calls, sub-agents included. Its changes so far are kept.`,
};

export function addRunCommand({ program, withWorkspace }: Cli): void {
  addRankerOptions(addModelOptions(program.command('run')))
    .description('send one message to the agent, without storing a chat')
    .argument('<message>')
    .option(
      '--allow <kinds>',
      'what the agent may do unasked: write, sandbox (confined commands), shell (any command), or several, as in write,sandbox',
      parseAllowedKinds,
    )
    .option(
      '--attach <file>',
      'copy a file into $CHAT_DIR and give it to the model; may be repeated',
      (path, paths?: string[]) => [...(paths ?? []), path],
    )
    .option('--out <directory>', 'where to save the files that the run creates or changes in $CHAT_DIR')
    .action((message: string, options: RunOptions, command: Command) => {
      if (!message.trim() && !options.attach) command.error('error: the message is empty');
      return withWorkspace((context) =>
        withModel(options, (model) => {
          disposeOnInterrupt(context);
          failOnClosedOutput(context);
          return context.tasks.start(async (signal) => {
            const { withRunFiles } = await import('./run-files.ts');
            const fileOptions = { attachmentPaths: options.attach ?? [], outputDirectory: options.out };
            await withRunFiles(context.authoring, fileOptions, (chatDirectory, attachments) =>
              runMessage(context, { message, attachments }, { ...options, model, signal, chatDirectory }),
            );
          }).completion;
        }),
      );
    });
}

/** If neither option is given, the app's setting applies. */
export function addRankerOptions(command: Command): Command {
  return command
    .option('--ranker-loads', 'for a small model, let the ranker load a clear best match')
    .option('--no-ranker-loads', 'let a small model choose among the best matches itself');
}

export function parseAllowedKinds(
  input: string,
  previousKinds: AllowedActionKind[] = [],
): AllowedActionKind[] {
  // PowerShell replaces the comma in `write,shell` with a space.
  const kinds = input.split(/[,\s]+/).map((name) => {
    if (name === 'write' || name === 'sandbox' || name === 'shell') return name;
    throw new InvalidArgumentError(
      'Use write, sandbox or shell, or several, as in write,sandbox or write,shell.',
    );
  });
  return [...previousKinds, ...kinds];
}

/** Logs why every command will be refused, if `allowedKinds` permits only confined ones and there is no sandbox. */
export async function warnIfSandboxUnavailable(allowedKinds: AllowedActionKind[]): Promise<void> {
  if (!allowedKinds.includes('sandbox') || allowedKinds.includes('shell')) return;
  const { getSandboxStatus } = await import('../sandbox/status.ts');
  const status = await getSandboxStatus();
  if (!status.isAvailable)
    logMessage(
      `warning: The sandbox is unavailable, so --allow sandbox refuses every command. ${formatMessage(status.reason)}`,
    );
}

/** Aborts the run and sets a failure exit code when standard output closes, since later changes would be unreported. */
function failOnClosedOutput(context: CommandContext): void {
  outputClosedSignal.addEventListener('abort', () => {
    if (isPipeClosed(outputClosedSignal.reason))
      logMessage('error: Standard output was closed, so the run was stopped. Its changes so far are kept.');
    process.exitCode = EXIT_CODES.failure;
    void context.dispose();
  });
}

async function runMessage(
  { authoring, skills, workspace, isJsonOutput }: CommandContext,
  { message, attachments }: { message: string; attachments: Attachment[] },
  {
    chatDirectory,
    model,
    signal,
    rankerLoads,
    allow = [],
  }: Omit<RunOptions, 'model'> & { model: Model; signal: AbortSignal; chatDirectory: string },
): Promise<void> {
  const { startRun } = await import('../agent/start-run.ts');
  logProblemCount((await skills.getEnabledLibrary()).problems);

  const { findCallProblems, findMentionProblems } = await import('../agent/user-calls.ts');
  for (const problem of [
    ...(await findCallProblems(message, skills)),
    ...findMentionProblems(workspace.path, message, attachments),
  ])
    logMessage(`warning: ${formatMessage(problem)}`);

  const { getEnabledInstructions } = await import('../agent/workspace-instructions.ts');
  const instructions = getEnabledInstructions(authoring.store, workspace);
  if (instructions?.problem) logMessage(`problem: ${formatMessage(instructions.problem)}`);

  await warnIfSandboxUnavailable(allow);

  const { createRunBackup } = await import('../library/run-backup.ts');
  const backup = createRunBackup(authoring);

  const printEvent = isJsonOutput
    ? (event: ChatEvent) => writeJson(toJsonEvent(event))
    : createEventPrinter();
  const events = startRun(authoring, {
    model,
    request: { message, attachments },
    chatDirectory,
    rankerLoads,
    approvalHandler: createUnattendedApprovalHandler(allow),
    backUpFile(change) {
      const backupPath = backup.saveOriginal(change);
      if (backupPath) logMessage(`The original of ${change.path} is kept at ${backupPath}`);
    },
    backUpCommandChanges(changes) {
      const savedCount = changes.filter((change) => backup.saveOriginal(change)).length;
      if (savedCount > 0)
        logMessage(
          `Originals of files that a command changed (${savedCount}) are kept in ${backup.getDirectory()}`,
        );
    },
    signal,
  });
  for await (const event of events) {
    printEvent(event);
    if (event.type !== 'run-end' || event.agent || event.outcome === 'done' || outputClosedSignal.aborted)
      continue;
    logMessage(event.error ? `error: ${formatMessage(event.error)}` : OUTCOME_MESSAGES[event.outcome]);
    process.exitCode = EXIT_CODES.failure;
  }
  await backup.enforceBudget();
}

/** Converts `event` to the documented format of `--json`, in which a tool result has `failed`. */
function toJsonEvent(event: ChatEvent): object {
  if (event.type !== 'tool-result') return event;
  const { type, callId, output, status, tokens, reason, source, agent } = event;
  const interruptionReason = status === 'cancelled' ? 'stopped' : undefined;
  return {
    type,
    callId,
    output,
    failed: status !== 'completed',
    tokens,
    cutOff: interruptionReason,
    reason,
    source,
    agent,
  };
}

/** Returns a function that streams reply text to standard output, and logs tool calls to standard error. */
function createEventPrinter(): (event: ChatEvent) => void {
  let isMidLine = false;
  return (event) => {
    if (event.type === 'reasoning' || (event.type === 'text' && event.agent)) return;
    if (event.type === 'text') {
      writeOutput(event.text);
      if (event.text) isMidLine = !event.text.endsWith('\n');
      return;
    }
    // A pause within a line must not add a line break to the reply.
    if (isMidLine && event.type === 'activity' && ['waiting', 'resumed'].includes(event.activity.kind))
      return;
    if (isMidLine) writeOutput('\n');
    isMidLine = false;
    const prefix = event.agent ? '>>' : '>';
    if (event.type === 'activity') logActivity(event.activity);
    if (event.type === 'attachments-omitted')
      logMessage(`Too large for the model's context, and given by path: ${event.paths.join(', ')}`);
    if (event.type === 'tool-call') {
      const origin = event.by === 'ranker' ? ' (loaded by the ranker)' : '';
      logMessage(`${prefix} ${event.tool} ${JSON.stringify(event.input)}${origin}`);
    }
    if (event.type === 'tool-result' && event.status !== 'completed' && typeof event.output === 'string') {
      logMessage(`${prefix} failed: ${event.output}`);
    }
    if (event.type === 'tool-result' && event.details?.kind === 'partial')
      logMessage(`${prefix} sent in part`);
  };
}

/**
 * Logs a retry or a wait as a separate line. Progress overwrites one line, so it is shown only on a terminal.
 */
function logActivity(activity: Activity): void {
  if (activity.kind === 'retrying') {
    logRetry(activity.retryAt - Date.now(), activity.error);
  } else if (activity.kind === 'waiting') {
    const seconds = Math.round((activity.timeoutAt - Date.now()) / 1000);
    logMessage(`Waiting for ${activity.server}. The request times out in ${seconds} s.`);
  } else if (activity.kind === 'reading-prompt') {
    logProgress(`Reading the prompt: ${activity.evaluatedTokens} of ${activity.totalTokens} tokens`);
  } else if (activity.kind === 'writing-call') {
    logProgress(`Writing a call to ${activity.tool}: ${activity.characterCount} characters`);
  }
}
