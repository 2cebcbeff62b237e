// Reports the files that the commands of one run change, in `$CHAT_DIR` and in the workspace.
import { join } from 'node:path';
import PQueue from 'p-queue';
import {
  CHAT_DIRECTORY_ALIAS,
  IMAGE_SNAPSHOT_DIRECTORY,
  isChatDirectoryPath,
  SECRET_FILE_DIRECTORY,
  type ChangedFile,
} from '../../../shared/domain/chat-files.ts';
import { listParentPaths } from '../../../shared/domain/turn-changes.ts';
import { tryRealPath } from '../../platform/file-system.ts';
import { MEGABYTE } from '../../skills/skill-files.ts';
import { formatChangeSummary } from '../tool-support/effect-lists.ts';
import type { BackgroundProcesses, TrackedCommand } from '../tool-support/define-tool.ts';
import { monitorConcurrentWrites, type WriteMonitor } from './concurrent-writes.ts';
import { createDirectoryBaseline, withAbortFlag, type DirectoryBaseline } from './directory-baseline.ts';
import {
  createWorkspaceBackup,
  type BackupContext,
  type DetectedChange,
  type WorkspaceBackup,
} from './workspace-backup.ts';

const TRACKING_LIMITS = {
  maxEntries: 300_000,
  /** For one scan, and for one update of the cache of originals. */
  timeoutMs: 30_000,
  maxFileBytes: 20 * MEGABYTE,
  maxTotalBytes: 256 * MEGABYTE,
  maxFileCount: 20_000,
  maxChangeCount: 10_000,
  /** For each of the two directories, in one event. */
  maxListedCount: 500,
};

interface TrackerOptions extends Omit<BackupContext, 'backUpCommandChanges'> {
  chatDirectory: string;
  /** Excluded from the workspace's scan. */
  dataDirectory: string;
  /** If omitted, changes are only reported. */
  backUpCommandChanges?: BackupContext['backUpCommandChanges'];
  /** Creates the workspace's baseline. The default runs on the calling thread. */
  createBaseline?: typeof createDirectoryBaseline;
  limits?: Partial<typeof TRACKING_LIMITS>;
}

interface ChangeReport {
  files: ChangedFile[];
  omittedCount: number;
  isIncomplete: boolean;
}

interface ActiveCommand extends TrackedCommand {
  /** Receives the changes that are attributed to this command. */
  onReport: (report: ChangeReport) => void;
}

export type CommandTracker = ReturnType<typeof createCommandTracker>;

/** Creates the tracker of one run. It scans nothing before the first command. */
export function createCommandTracker(options: TrackerOptions) {
  const { workspace, chatDirectory, dataDirectory, backUpCommandChanges } = options;
  const limits = { ...TRACKING_LIMITS, ...options.limits };
  const chatBaseline = createDirectoryBaseline({
    ...limits,
    root: chatDirectory,
    includesDependencies: false,
    excludedDirectories: [IMAGE_SNAPSHOT_DIRECTORY, SECRET_FILE_DIRECTORY].map((name) =>
      join(chatDirectory, name),
    ),
  });
  const chatTracker = createDirectoryTracker(chatDirectory, chatBaseline, {
    ...limits,
    formatPath: (path) => `${CHAT_DIRECTORY_ALIAS}/${path}`,
    listsDirectories: false,
  });
  const workspaceBaseline = (options.createBaseline ?? createDirectoryBaseline)({
    ...limits,
    root: workspace,
    includesDependencies: true,
    excludedDirectories: [tryRealPath(dataDirectory) ?? dataDirectory, chatDirectory],
  });
  const workspaceTracker = createDirectoryTracker(workspace, workspaceBaseline, {
    ...limits,
    formatPath: (path) => (isChatDirectoryPath(path) ? `./${path}` : path),
    listsDirectories: true,
    backup:
      backUpCommandChanges &&
      createWorkspaceBackup({ ...options, backUpCommandChanges }, limits, workspaceBaseline),
  });
  const runningProcesses: BackgroundProcesses[] = [];

  return {
    /** See `ToolContext.commandTracker`. */
    async start(command: TrackedCommand) {
      const trackers = command.mayWriteWorkspace ? [chatTracker, workspaceTracker] : [chatTracker];
      const reports: ChangeReport[] = [];
      const activeCommand: ActiveCommand = { ...command, onReport: (report) => reports.push(report) };
      for (const tracker of trackers) await tracker.add(activeCommand);

      return async (backgroundProcesses?: BackgroundProcesses): Promise<string> => {
        if (backgroundProcesses) runningProcesses.push(backgroundProcesses);
        for (const tracker of trackers)
          await tracker.report(activeCommand, backgroundProcesses !== undefined);
        const report = {
          files: reports.flatMap(({ files }) => files),
          omittedCount: reports.reduce((sum, { omittedCount }) => sum + omittedCount, 0),
          isIncomplete: reports.some(({ isIncomplete }) => isIncomplete),
        };
        if (command.isIsolated || !isEmptyReport(report)) emitReport(command, report);
        activeCommand.onReport = (laterReport) =>
          isEmptyReport(laterReport) || emitReport(command, laterReport);
        return formatChangeSummary(report);
      };
    },

    /** Terminates the background processes, and reports their last changes. Call it before `run-end`. */
    async close(): Promise<void> {
      for (const processes of runningProcesses) processes.terminate();
      await Promise.all(runningProcesses.map(({ terminated }) => terminated));
      for (const tracker of [chatTracker, workspaceTracker]) await tracker.close();
    },
  };
}

const isEmptyReport = ({ files, isIncomplete }: ChangeReport): boolean => files.length === 0 && !isIncomplete;

function emitReport({ callId, emit, isIsolated }: TrackedCommand, report: ChangeReport): void {
  const { files, omittedCount, isIncomplete } = report;
  emit({
    type: 'command-changes',
    callId,
    files,
    ...(omittedCount > 0 && { omittedCount }),
    ...(isIncomplete && { isIncomplete }),
    ...(isIsolated && { isIsolated }),
  });
}

interface DirectoryTrackerOptions {
  maxListedCount: number;
  formatPath: (path: string) => string;
  listsDirectories: boolean;
  backup?: WorkspaceBackup;
}

/**
 * Tracks `root` while any command may write to it. Commands that overlap share one baseline, so each change is
 * reported once: for the command that has just ended, or else for the one that started last.
 */
function createDirectoryTracker(root: string, baseline: DirectoryBaseline, options: DirectoryTrackerOptions) {
  const { backup } = options;
  const queue = new PQueue({ concurrency: 1 });
  let activeCommands: ActiveCommand[] = [];
  /** Set while any command is active. */
  let monitor: WriteMonitor | undefined;

  async function reportChanges(command: ActiveCommand | undefined): Promise<void> {
    if (!monitor || !command) return;
    try {
      const { changes: allChanges, isComplete, previousScanAt } = await baseline.detectChanges();
      const changes: DetectedChange[] = [];
      for (const change of allChanges) {
        if (monitor.isWrittenByApp(change)) continue;
        const isAmbiguous = backup && monitor.isAmbiguous(change, previousScanAt);
        changes.push(isAmbiguous ? { ...change, irreversibleReason: 'concurrent' } : change);
      }
      const listing = listChanges((await backup?.recordChanges(changes)) ?? changes, options);
      command.onReport({ ...listing, isIncomplete: !isComplete });
    } catch (error) {
      console.error(error);
      command.onReport({ files: [], omittedCount: 0, isIncomplete: true });
    }
  }

  /** A failure, such as a full disk, leaves files uncached, and their changes are then reported as irreversible. */
  async function cacheOriginals({ command, signal }: ActiveCommand): Promise<void> {
    if (backup)
      await withAbortFlag(signal, (abortFlag) => baseline.cacheOriginals(command, abortFlag)).catch(
        console.error,
      );
  }

  function stopTracking(): void {
    monitor?.dispose();
    monitor = undefined;
    activeCommands = [];
  }

  return {
    add: (command: ActiveCommand): Promise<void> =>
      queue.add(async () => {
        await reportChanges(activeCommands.at(-1));
        monitor ??= monitorConcurrentWrites(root);
        if (activeCommands.length === 0) await withAbortFlag(command.signal, baseline.resetSnapshot);
        activeCommands.push(command);
        await cacheOriginals(command);
      }),

    report: (command: ActiveCommand, staysActive: boolean): Promise<void> =>
      queue.add(async () => {
        await reportChanges(command);
        if (!staysActive) activeCommands = activeCommands.filter((other) => other !== command);
        const remainingCommand = activeCommands.at(-1);
        if (remainingCommand) await cacheOriginals(remainingCommand);
        else stopTracking();
      }),

    close: (): Promise<void> =>
      queue.add(async () => {
        await reportChanges(activeCommands.at(-1));
        stopTracking();
        await baseline.close();
      }),
  };
}

/** Lists up to `maxListedCount` changes. Half of the list is reserved for those that can't be undone. */
function listChanges(
  changes: DetectedChange[],
  { maxListedCount, formatPath, listsDirectories }: DirectoryTrackerOptions,
): Omit<ChangeReport, 'isIncomplete'> {
  const parentPaths = new Set<string>();
  for (const { path } of changes) {
    for (const parentPath of listParentPaths(path)) parentPaths.add(parentPath);
  }
  const leafChanges = changes.filter(
    ({ path }) => !path.endsWith('/') || (listsDirectories && !parentPaths.has(path)),
  );
  const irreversibleChanges = leafChanges.filter(({ irreversibleReason }) => irreversibleReason);
  const listedChanges = new Set(irreversibleChanges.slice(0, maxListedCount / 2));
  for (const change of leafChanges) if (listedChanges.size < maxListedCount) listedChanges.add(change);
  const files = leafChanges
    .filter((change) => listedChanges.has(change))
    .map((change) => toChangedFile(formatPath(change.path), change));
  return { files, omittedCount: leafChanges.length - files.length };
}

function toChangedFile(path: string, { before, after, irreversibleReason }: DetectedChange): ChangedFile {
  const entryKind = (after ?? before)?.kind;
  const kind = entryKind === 'dependency' ? 'directory' : entryKind;
  return {
    path,
    change: before && after ? 'modified' : after ? 'created' : 'deleted',
    size: after?.kind === 'file' ? after.size : 0,
    ...(kind && kind !== 'file' && { kind }),
    ...(irreversibleReason && { irreversibleReason }),
  };
}
