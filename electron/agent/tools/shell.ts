import { z } from 'zod';
import { AppError } from '../../../shared/domain/errors.ts';
import { getUserEnvironment } from '../../platform/login-environment.ts';
import { MASK_PATTERN } from '../../platform/secrets/match.ts';
import { shell } from '../../platform/shell-process.ts';
import { requestCommandApproval } from '../tool-support/command-approval.ts';
import { runShellCommand } from '../tool-support/command-runner.ts';
import { defineTool } from '../tool-support/define-tool.ts';
import description from '../../../resources/prompts/tools/shell.md?raw';

const DEFAULT_TIMEOUT_SECONDS = 120;
const MAX_TIMEOUT_SECONDS = 1800;
const MAX_COMMAND_CHARACTERS = 30_000;
const MAX_HOST_COUNT = 20;

export const shellTool = defineTool({
  name: 'shell',
  description: description.replace('{shell}', shell.name),
  input: z.object({
    command: z.string().min(1).max(MAX_COMMAND_CHARACTERS),
    skill: z.string().nullish(),
    timeout: z
      .number()
      .positive()
      .max(MAX_TIMEOUT_SECONDS)
      .nullish()
      .describe(`Seconds; default ${DEFAULT_TIMEOUT_SECONDS}.`),
    writeWorkspace: z.boolean().nullish().describe('Ask to change files in the workspace.'),
    hosts: z
      .array(z.string())
      .max(MAX_HOST_COUNT)
      .nullish()
      .describe('Ask to connect to these, such as "example.com" or "localhost:3000".'),
    unconfined: z
      .boolean()
      .nullish()
      .describe('Ask to run outside the sandbox, as git commit must. A last resort.'),
  }),

  async run(input, context, setDetails) {
    const { command, timeout } = input;
    const mask = command.match(MASK_PATTERN)?.[0];
    if (mask) throw new AppError('mask-in-command', { mask });
    // Awaited first: it can take seconds, and a skill must not change between the approval and the start.
    const userEnvironment = await getUserEnvironment();
    const approvedCommand = await requestCommandApproval(input, context);

    const timeoutSeconds = timeout ?? DEFAULT_TIMEOUT_SECONDS;
    const { status, text, hasTimedOut } = await runShellCommand(
      { ...approvedCommand, command, userEnvironment, timeoutMs: Math.ceil(timeoutSeconds * 1000) },
      context,
    );
    if (status === undefined) {
      setDetails({ kind: 'command', ...(hasTimedOut && { timedOut: true }) });
      throw new AppError(hasTimedOut ? 'shell-timeout' : 'shell-stopped', {
        output: text,
        seconds: timeoutSeconds,
      });
    }
    setDetails({
      kind: 'command',
      ...(typeof status === 'number' ? { exitCode: status } : { signal: status ?? undefined }),
    });
    if (status === 0) return text;
    return `${text}\n[${typeof status === 'number' ? 'Exit code' : 'Ended by'} ${status}]`;
  },
});
