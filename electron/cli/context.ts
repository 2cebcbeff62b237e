import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import { AppError, serializeError } from '../../shared/domain/errors.ts';
import { formatMessage } from '../../shared/i18n/messages.ts';
import type { Locations } from '../platform/locations.ts';
import { openWorkbench, type Workbench } from '../services/workbench.ts';
import type { WorkspaceSession } from '../services/workspace-session.ts';
import { requireRealDirectory } from '../services/workspaces.ts';
import { DATABASE_FILE } from '../store/store.ts';
import { logMessage, writeOutput, writeJson } from './output.ts';

/** better-sqlite3 needs N-API 10. On an older Node it crashes the process with a segmentation fault. */
const MIN_NODE_VERSION = [22, 14] as const;

/** The services and output function available to a command. */
export interface CommandContext extends WorkspaceSession {
  workbench: Workbench;
  isJsonOutput: boolean;
  /** Prints `data` as JSON with `--json`, and otherwise the result of `formatLines`. */
  printResult: (data: unknown, formatLines: () => string[]) => void;
}

export type Cli = ReturnType<typeof createCli>;

export function createCli(program: Command, locations: Locations) {
  const getOptions = () => program.opts<{ workspace?: string; json?: boolean }>();
  /** The real path of the workspace given by `-w`. */
  const getWorkspacePath = () => requireRealDirectory(getOptions().workspace ?? '.');
  const printResult: CommandContext['printResult'] = (data, formatLines) =>
    getOptions().json ? writeJson(data) : writeOutput([...formatLines(), ''].join('\n'));

  async function openContext(): Promise<CommandContext> {
    const workbench = openCliWorkbench(locations);
    workbench.onEviction((message) => logMessage(formatMessage(message)));
    try {
      const { quarantineDirectory: path } = workbench.store;
      if (path) logMessage(formatMessage({ code: 'database-set-aside', params: { path } }));
      await workbench.recoverTransactions();
      const session = workbench.getSession(workbench.workspaces.findOrCreate(getWorkspacePath()).id);
      return { ...session, workbench, isJsonOutput: getOptions().json ?? false, printResult };
    } catch (error) {
      workbench.close();
      throw error;
    }
  }

  return {
    program,
    locations,
    getWorkspacePath,
    printResult,

    /** Opens the workspace given by `-w`, runs `action`, and then closes the workbench. */
    withWorkspace: async (action: (context: CommandContext) => Promise<void>): Promise<void> => {
      const context = await openContext();
      await action(context).finally(() => closeContext(context));
    },

    /** Like `withWorkspace`, but creates no database, and passes no context if none can be opened. */
    withOptionalWorkspace: async (action: (context?: CommandContext) => Promise<void>): Promise<void> => {
      if (!existsSync(join(locations.data, DATABASE_FILE))) return action();
      const context = await openContext().catch((error: unknown) =>
        logMessage(`The default enablement applies. ${formatMessage(serializeError(error))}`),
      );
      await (context ? action(context).finally(() => closeContext(context)) : action());
    },
  };
}

async function closeContext({ workbench }: CommandContext): Promise<void> {
  await workbench.closeSessions();
  workbench.close();
}

function checkNodeVersion(version: string): void {
  const [major = 0, minor = 0] = version.split('.').map(Number);
  if ((major - MIN_NODE_VERSION[0] || minor - MIN_NODE_VERSION[1]) >= 0) return;
  throw new AppError('node-too-old', { requiredVersion: MIN_NODE_VERSION.join('.'), actualVersion: version });
}

async function moveToTrash(path: string): Promise<void> {
  const { default: trash } = await import('trash');
  await trash(path, { glob: false });
}

function openCliWorkbench(locations: Locations): Workbench {
  checkNodeVersion(process.versions.node);
  try {
    return openWorkbench(locations, moveToTrash);
  } catch (error) {
    if (error instanceof AppError) throw error;
    throw new AppError('data-unreadable', { path: locations.data, detail: String(error) });
  }
}

/** Disposes of `session` on SIGINT or SIGTERM. A repeated signal terminates the process immediately. */
export function disposeOnInterrupt(session: WorkspaceSession): void {
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => void session.dispose());
}
