import { join } from 'node:path';
import { whichCommand } from 'which-command';
import { AppError } from '../../shared/domain/errors.ts';
import { buildCommandEnvironment } from '../platform/shell-environment.ts';
import { getUserEnvironment } from '../platform/login-environment.ts';
import { stripCredentials } from './git-url.ts';

const MAX_STDERR_LENGTH = 1000;

/** Disables prompts, and transports that run arbitrary programs. Stored credentials and the SSH agent still work. */
const NON_INTERACTIVE_ENVIRONMENT = {
  GIT_TERMINAL_PROMPT: '0',
  GIT_ASKPASS: '',
  GCM_INTERACTIVE: 'never',
  SSH_ASKPASS_REQUIRE: 'never',
  GIT_ALLOW_PROTOCOL: 'https:http:ssh:git:file',
  // Inside a git hook, these would point to the user's own repository.
  GIT_DIR: undefined,
  GIT_WORK_TREE: undefined,
  GIT_OBJECT_DIRECTORY: undefined,
};

interface GitOptions {
  /** A temporary directory that the caller owns. */
  cwd: string;
  /** Used only in error messages. */
  url: string;
  /** Aborting kills git and its child processes, and throws the abort reason. */
  signal: AbortSignal;
  input?: string;
}

/** Runs the user's git with hooks disabled, and returns its standard output. */
export async function runGit(args: string[], { cwd, url, signal, input }: GitOptions): Promise<Buffer> {
  const env: NodeJS.ProcessEnv = {
    ...buildCommandEnvironment({}, await getUserEnvironment()),
    ...NON_INTERACTIVE_ENVIRONMENT,
  };
  // On Windows, execa passes a command that it can't find to cmd.exe, whose failure resembles a git failure.
  const program = await whichCommand('git', { path: env.PATH });
  if (!program) throw new AppError('git-missing');
  signal.throwIfAborted();
  // Loaded lazily, since most imports are from a directory or an archive.
  const { execa } = await import('execa');
  const result = await execa(program, ['-c', `core.hooksPath=${join(cwd, 'no-hooks')}`, ...args], {
    cwd,
    env,
    extendEnv: false,
    input,
    encoding: 'buffer',
    stripFinalNewline: false,
    // The caller limits the size of what it requests.
    maxBuffer: Infinity,
    reject: false,
    cancelSignal: signal,
    killSignal: 'SIGKILL',
    // This also starts a new session, without a terminal on which `ssh` could prompt.
    killDescendants: true,
    // The default installs signal handlers, which would replace Electron's.
    cleanup: false,
  });
  signal.throwIfAborted();
  if (result.failed) {
    const detail = stripCredentials(new TextDecoder().decode(result.stderr)).slice(-MAX_STDERR_LENGTH).trim();
    throw new AppError('git-failed', { url, detail });
  }
  return Buffer.from(result.stdout.buffer, result.stdout.byteOffset, result.stdout.byteLength);
}
