import { Command, CommanderError } from 'commander';
import { description, version } from '../../package.json';
import { serializeError } from '../../shared/domain/errors.ts';
import { formatMessage } from '../../shared/i18n/messages.ts';
import { setMediaRunnerLoader } from '../agent/media/decoder.ts';
import type { Locations } from '../platform/locations.ts';
import { maskConsoleOutput, maskSecrets } from '../platform/secrets/masking.ts';
import {
  addListCommand,
  addMcpCommand,
  addPromptCommand,
  addRootsCommand,
  addSearchCommand,
  addShowCommand,
} from './catalog-commands.ts';
import { addPinCommands, addEnablementCommands } from './enablement-commands.ts';
import { addEvalCommand } from './eval-command.ts';
import { addNewCommand, addRemovalCommands } from './library-commands.ts';
import { addLintCommand } from './lint-command.ts';
import { validateOptionValues } from './option-validation.ts';
import { EXIT_CODES, handleOutputErrors, logMessage } from './output.ts';
import { addRunCommand } from './run-command.ts';
import { createCli } from './context.ts';
import { addSourceCommands } from './source-commands.ts';

/** These modules load at every start, so each imports its heavy dependencies inside its action. */
const COMMAND_REGISTRARS = [
  addRootsCommand,
  addEnablementCommands,
  addPinCommands,
  addListCommand,
  addSearchCommand,
  addShowCommand,
  addPromptCommand,
  addRunCommand,
  addEvalCommand,
  addMcpCommand,
  addNewCommand,
  addLintCommand,
  addRemovalCommands,
  addSourceCommands,
];

export async function runProgram(locations: Locations): Promise<void> {
  const program = new Command('skillwright')
    .description(description)
    .version(version)
    .option('-w, --workspace <directory>', 'the workspace (default: the current directory)')
    .option('--json', 'print JSON')
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError('Add --help to see the usage.')
    .exitOverride();

  const cli = createCli(program, locations);
  for (const addCommand of COMMAND_REGISTRARS) addCommand(cli);
  validateOptionValues(program, process.argv);

  setMediaRunnerLoader(async () => (await import('../workers/media-runner.ts')).runInMediaWorker);
  maskConsoleOutput();
  handleOutputErrors();
  // Sets `process.exitCode`, because `process.exit` would discard output that is still buffered for a pipe.
  try {
    // Without `from`, Commander treats Electron in Node mode as a packaged app, which has no script argument.
    await program.parseAsync(process.argv, { from: 'node' });
  } catch (error) {
    if (error instanceof CommanderError) {
      if (error.exitCode !== EXIT_CODES.success) process.exitCode = EXIT_CODES.usageError;
    } else {
      logMessage(`error: ${maskSecrets(formatMessage(serializeError(error)))}`);
      process.exitCode = EXIT_CODES.failure;
    }
  }
}
