import type { ChatEvent, StoredEvent } from '../../shared/domain/chat.ts';
import type { Authoring } from '../library/authoring.ts';
import { createTemporaryChatDirectory } from '../platform/chat-directories.ts';
import { removeRecursively } from '../platform/file-operations.ts';
import type { TaskScope } from '../platform/task-scope.ts';
import { LONG_LOCK_TIMEOUT_MS } from '../store/write-lock.ts';
import type { RunContext } from './agent.ts';
import { createCommandTracker } from './command-changes/command-tracker.ts';
import type { createDirectoryBaseline } from './command-changes/directory-baseline.ts';
import type { BackupContext } from './command-changes/workspace-backup.ts';
import { getAttachments } from './context.ts';
import { resumeTurn, startTurn, type TurnOptions, type TurnRequest } from './turn.ts';
import { getEnabledInstructions } from './workspace-instructions.ts';

/** The part of a `WorkspaceSession` that chats and test jobs use. */
export interface RunOwner {
  authoring: Authoring;
  tasks: TaskScope;
}

export interface RunOptions extends Pick<
  RunContext,
  'model' | 'approvalHandler' | 'refuseMutatingCall' | 'signal' | 'rankerLoads'
> {
  /** A new message, or `resume` to continue the last turn of `history`. */
  request: TurnRequest | 'resume';
  /** A chat's events. Without them the run is unattended, so its ranking waits for the search index. */
  history?: StoredEvent[];
  /** Stores a file's original before a tool changes it. If omitted, as by a test, no skill version is recorded either. */
  backUpFile?: RunContext['backUpFile'];
  /** Stores the originals of the workspace files that a command has changed. If omitted, none are cached. */
  backUpCommandChanges?: BackupContext['backUpCommandChanges'];
  /** Scans the workspace around commands. The default runs on the calling thread. */
  createBaseline?: typeof createDirectoryBaseline;
  /** Defaults to a temporary directory, which is removed when the run ends. */
  chatDirectory?: string;
  /** Replaces the workspace's catalog. */
  skills?: RunContext['skills'];
  /** Replaces the workspace's directory. The workspace's `AGENTS.md` does not apply in it. */
  workingDirectory?: string;
}

/** Starts an agent run in the workspace of `authoring`, for a chat, the `run` command or a test. */
export async function* startRun(authoring: Authoring, options: RunOptions): AsyncGenerator<ChatEvent, void> {
  const chatDirectory = options.chatDirectory ?? (await createTemporaryChatDirectory());
  try {
    yield* runInDirectory(authoring, { ...options, chatDirectory });
  } finally {
    if (!options.chatDirectory) await removeRecursively(chatDirectory).catch(console.error);
  }
}

function runInDirectory(authoring: Authoring, options: RunOptions & Pick<RunContext, 'chatDirectory'>) {
  const { store, workspace } = authoring;
  const { request, history, backUpFile, skills = authoring.skills, workingDirectory, ...context } = options;
  const attachments = [
    ...(history ?? []).flatMap(getAttachments),
    ...(request === 'resume' ? [] : (request.attachments ?? [])),
  ];
  const turnOptions: TurnOptions = {
    ...context,
    attachmentPaths: attachments.flatMap(({ file }) => file?.path ?? []),
    skills,
    workspace: workingDirectory ?? workspace.path,
    instructions: workingDirectory ? undefined : getEnabledInstructions(store, workspace)?.text,
    history: history ?? [],
    waitsForIndex: !history,
    backUpFile: () => {},
    recordVersion: () => {},
    ...(backUpFile && {
      backUpFile,
      recordVersion: authoring.history.recordVersion,
      prefetchVersion: authoring.history.prefetchNewFiles,
      waitUntilWritable: () =>
        store.writeLock.waitUntilAvailable({ timeoutMs: LONG_LOCK_TIMEOUT_MS, signal: context.signal }),
    }),
  };
  turnOptions.commandTracker = createCommandTracker({
    ...turnOptions,
    backUpCommandChanges: options.backUpCommandChanges,
    createBaseline: options.createBaseline,
    dataDirectory: authoring.locations.data,
  });
  return request === 'resume' ? resumeTurn(turnOptions) : startTurn({ ...turnOptions, ...request });
}
