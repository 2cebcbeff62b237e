import { spawn, type ChildProcess } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import type { Writable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import { AppError } from '../../shared/domain/errors.ts';
import { getErrorCode } from './file-system.ts';
import supervisorScript from './shell-supervisor.sh?raw';

// The PowerShell script contains no double quotes, which Windows' command-line quoting would alter.

/** `$?` is only meaningful inside the evaluated text: `Invoke-Expression` itself succeeds when its command fails. */
const RECORD_STATUS = "[Environment]::NewLine * 2 + '$skillwrightSucceeded = $?'";

const POWERSHELL_SCRIPT = [
  '[Console]::OutputEncoding = [Text.UTF8Encoding]::new($false)',
  '$SKILL_DIR = $CLAUDE_SKILL_DIR = $env:SKILL_DIR',
  '$CHAT_DIR = $env:CHAT_DIR',
  '$skillwrightSucceeded = $true',
  // A missing program, a syntax error and `throw` are terminating errors.
  `try { Invoke-Expression ($env:SKILLWRIGHT_COMMAND + ${RECORD_STATUS}) | Out-Default }` +
    ' catch { [Console]::Error.WriteLine($_); exit 1 }',
  'if ($LASTEXITCODE) { exit $LASTEXITCODE }',
  // Windows PowerShell clears `$?` when a successful program writes to a redirected standard error.
  "if (-not $skillwrightSucceeded -and $Error[0].FullyQualifiedErrorId -notlike 'NativeCommandError*') { exit 1 }",
  'exit 0',
].join('; ');

/**
 * Arguments that run the command in `SKILLWRIGHT_COMMAND`. The execution policy applies to this process only. The
 * default policy refuses every script, including `npm.ps1`.
 */
export const POWERSHELL_ARGUMENTS = [
  '-NoProfile',
  '-NonInteractive',
  '-ExecutionPolicy',
  'Bypass',
  '-Command',
  POWERSHELL_SCRIPT,
];

interface StartOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** The command's positional parameters. Not supported on Windows. */
  args?: string[];
}

export interface Shell {
  /** Shown in the description of the `shell` tool. */
  name: string;
  powershell?: true;
  start(command: string, id: string, options: StartOptions): ChildProcess;
  /** Called when the command has exited. Makes its output end, with a delimiter or by closing. */
  requestOutputEnd?(child: ChildProcess): void;
  /** Terminates the command and its descendants. It is also called after the command has exited. */
  terminate(child: ChildProcess): void;
}

const bash: Shell = {
  name: 'Bash',
  start: (command, id, { cwd, env, args = [] }) =>
    spawn('bash', ['-c', supervisorScript, 'bash', command, id, ...args], {
      cwd,
      env,
      // Creates a process group, which the supervisor script signals as a whole.
      detached: true,
      stdio: ['ignore', 'pipe', 'ignore', 'pipe'],
    }),
  // The write fails if the command has killed the watcher.
  requestOutputEnd: (child) => void (child.stdio[3] as Writable).on('error', () => {}).write('\n'),
  terminate: (child) => void child.stdio[3]?.destroy(),
};

/** Uses Git Bash if it is installed, since skill scripts are written for Bash, and otherwise PowerShell. */
function createWindowsShell(): Shell {
  const { PATH = '', ProgramFiles = '', SystemRoot = 'C:\\Windows' } = process.env;
  const getSystemPath = (path: string) => join(SystemRoot, 'System32', path);
  const gitDirectories = PATH.split(delimiter).filter((directory) => existsSync(join(directory, 'git.exe')));
  const gitBash = [...gitDirectories, join(ProgramFiles, 'Git/cmd')]
    .map((directory) => join(directory, '../bin/bash.exe'))
    .find((path) => isAbsolute(path) && existsSync(path));
  const program = gitBash ?? getSystemPath('WindowsPowerShell/v1.0/powershell.exe');
  const args = gitBash ? ['-c', 'eval "$SKILLWRIGHT_COMMAND" 2>&1'] : POWERSHELL_ARGUMENTS;

  return {
    ...(gitBash ? { name: 'Git Bash, on Windows' } : { name: 'Windows PowerShell', powershell: true }),
    // The command is passed in a variable, which command-line quoting cannot alter.
    start: (command, _id, { cwd, env }) =>
      spawn(program, args, {
        cwd,
        env: { ...env, SKILLWRIGHT_COMMAND: command },
        stdio: ['ignore', 'pipe', 'pipe'],
        windowsHide: true,
      }),
    terminate(child) {
      // After the exit, the process id may have been reused.
      if (child.exitCode !== null || child.signalCode !== null) return;
      spawn(getSystemPath('taskkill.exe'), ['/pid', String(child.pid), '/T', '/F'], {
        stdio: 'ignore',
        windowsHide: true,
      }).on('error', () => child.kill());
    },
  };
}

export const shell: Shell = process.platform === 'win32' ? createWindowsShell() : bash;

/** How long the output streams may stay open after the command is terminated. */
const OUTPUT_CLOSE_TIMEOUT_MS = 3000;

export interface CommandOptions extends StartOptions {
  /** Aborts the command while it runs. */
  signal: AbortSignal;
  /** Terminates the background processes that the command leaves. */
  turnSignal: AbortSignal;
  onOutput: (text: string) => void;
}

export interface FinishedCommand {
  /** The exit code or the signal name. Undefined if `signal` aborted the command. */
  status: number | string | undefined;
  isUtf8: boolean;
  /** What the command wrote after its id in the delimiter, if it ended its output itself. */
  report?: string;
  /** Terminates the remaining processes before the turn ends. */
  terminate: () => void;
  /** Resolves once the processes have been terminated. */
  terminated: Promise<void>;
}

/** Runs `command`, and resolves when it has exited and its output is complete, even if background processes remain. */
export async function runCommand(command: string, options: CommandOptions): Promise<FinishedCommand> {
  const { signal, turnSignal, onOutput } = options;
  if (signal.aborted)
    return { status: undefined, isUtf8: true, terminate: () => {}, terminated: Promise.resolve() };
  const id = randomUUID();
  const outputEnd = Promise.withResolvers<string | void>();
  let terminateOnAbort = () => {};
  try {
    const child = shell.start(command, id, options);
    child.on('error', outputEnd.reject);
    const streams = [child.stdout, child.stderr].filter((stream) => stream !== null);
    const readers = streams.map((stream) => {
      const reader = createOutputReader(id, onOutput, outputEnd.resolve);
      stream.on('data', reader.append).on('close', reader.flush);
      return reader;
    });
    const terminated = new Promise<void>((resolve) => child.once('close', () => resolve()));
    void terminated.then(outputEnd.resolve);

    let timer: NodeJS.Timeout | undefined;
    let isClosed = false;
    function terminate(): void {
      if (isClosed) return;
      shell.terminate(child);
      timer ??= setTimeout(() => {
        child.kill('SIGKILL');
        for (const stream of streams) stream.destroy();
      }, OUTPUT_CLOSE_TIMEOUT_MS);
    }
    terminateOnAbort = terminate;
    signal.addEventListener('abort', terminate);
    turnSignal.addEventListener('abort', terminate);
    child.once('close', () => {
      isClosed = true;
      clearTimeout(timer);
      turnSignal.removeEventListener('abort', terminate);
    });
    let hasExited = false;
    child.once('exit', () => {
      hasExited = !signal.aborted;
      if (hasExited && !timer && shell.requestOutputEnd) shell.requestOutputEnd(child);
      else terminate();
    });

    const report = (await outputEnd.promise) || undefined;
    return {
      status: hasExited ? (child.exitCode ?? child.signalCode ?? undefined) : undefined,
      isUtf8: readers.every((reader) => reader.isUtf8()),
      report,
      terminate,
      terminated,
    };
  } catch (error) {
    throw new AppError('shell-not-started', { cause: getErrorCode(error) });
  } finally {
    if (signal !== turnSignal) signal.removeEventListener('abort', terminateOnAbort);
  }
}

/** Decodes output up to the delimiter line, which is U+001E, `id` and an optional report. The rest is discarded. */
function createOutputReader(id: string, onOutput: (text: string) => void, onEnd: (report: string) => void) {
  const endDelimiter = `\u001e${id}`;
  const decoder = new StringDecoder('utf8');
  const validator = new TextDecoder('utf-8', { fatal: true });
  let [pendingText, isUtf8, hasEnded] = ['', true, false];

  return {
    isUtf8: () => isUtf8,

    append: (bytes: Buffer): void => {
      if (hasEnded) return;
      try {
        if (isUtf8) validator.decode(bytes, { stream: true });
      } catch {
        isUtf8 = false;
      }
      const text = pendingText + decoder.write(bytes);
      let index = text.indexOf(endDelimiter);
      if (index < 0) {
        // A delimiter may be split between chunks.
        index = text.lastIndexOf(endDelimiter.charAt(0));
        if (index < 0 || !endDelimiter.startsWith(text.slice(index))) index = text.length;
      }
      if (index > 0) onOutput(text.slice(0, index));
      pendingText = text.slice(index);
      hasEnded = pendingText.includes('\n');
      if (hasEnded) onEnd(pendingText.slice(endDelimiter.length, pendingText.indexOf('\n')).trim());
    },

    flush: (): void => {
      const text = pendingText + decoder.end();
      if (text && !hasEnded) onOutput(text);
    },
  };
}
