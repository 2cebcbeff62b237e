// Turns a file-system policy into a command line, with the per-platform wrappers of sandbox-runtime. Its
// `SandboxManager` is not used: it has one configuration and one proxy for the whole process, installs signal
// handlers, and starts a relay process that survives a kill of the app. The version is pinned for these imports.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import {
  bwrapCanDisableUserns,
  cleanupBwrapMountPoints,
  wrapCommandWithSandboxLinux,
} from '@anthropic-ai/sandbox-runtime/dist/sandbox/linux-sandbox-utils.js';
import { parse } from 'unbash';
import { whichCommand } from 'which-command';
import { getRelativeSegments, tryRealPath } from '../platform/file-system.ts';

/** Absolute paths. Of the `hidden` and `readable` paths that contain a file, the deepest applies. */
export interface FileSystemPolicy {
  hidden: string[];
  readable: string[];
  writable: string[];
  /** Exceptions inside `writable`. Each must exist, or the library creates a placeholder for it. */
  readOnly: string[];
  /** Files that show the content of `fakePath`. On macOS they are hidden. */
  substitutes?: { realPath: string; fakePath: string }[];
}

/** The HTTP proxy listens on `socketPath` on Linux, and on the loopback `port` on macOS. */
export interface ProxyAddress {
  socketPath?: string;
  port?: number;
  token: string;
}

interface WrappedScript {
  argv: string[];
  /** Call it once, after the process has exited. */
  release: () => void;
}

let programsPromise: Promise<Record<'bubblewrap' | 'socat' | 'bash', string | undefined>> | undefined;

export function findLinuxPrograms() {
  const findProgram = async (name: string) => {
    const path = await whichCommand(name);
    return path && tryRealPath(path);
  };
  return (programsPromise ??= Promise.all(['bwrap', 'socat', 'bash'].map(findProgram)).then(
    ([bubblewrap, socat, bash]) => ({ bubblewrap, socat, bash }),
  ));
}

export function getSeccompHelperPath(): string {
  const manifestPath = createRequire(import.meta.url).resolve('@anthropic-ai/sandbox-runtime/package.json');
  // Another program cannot read a file inside the ASAR archive.
  return join(dirname(manifestPath), 'vendor/seccomp', process.arch, 'apply-seccomp').replace(
    /\.asar(?=\/)/,
    '.asar.unpacked',
  );
}

/** Returns the command line that runs the Bash `script` under `policy`, with no network except `proxy`. */
export async function wrapScript(
  script: string,
  policy: FileSystemPolicy,
  proxy?: ProxyAddress,
): Promise<WrappedScript> {
  const { bubblewrap = 'bwrap', socat, bash } = await findLinuxPrograms();
  const applyPath = getSeccompHelperPath();
  const ownPaths = [applyPath, socat, bash, proxy?.socketPath].filter((path) => path !== undefined);
  const options = {
    command: script,
    binShell: bash,
    needsNetworkRestriction: true,
    proxyAuthToken: proxy?.token,
    maskedFileBinds: policy.substitutes,
    readConfig: {
      denyOnly: [],
      literalDenyOnly: policy.hidden,
      literalAllowWithinDeny: [...policy.readable, ...ownPaths],
    },
    writeConfig: {
      allowOnly: [],
      denyWithinAllow: [],
      literalAllowOnly: policy.writable,
      literalDenyWithinAllow: policy.readOnly,
    },
  };

  if (process.platform === 'darwin') {
    const { wrapCommandWithSandboxMacOS } =
      await import('@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js');
    const commandLine = wrapCommandWithSandboxMacOS({
      ...options,
      writeConfig: {
        ...options.writeConfig,
        allowOnly: ['/dev/stdout', '/dev/stderr', '/dev/null', '/dev/fd'],
      },
      httpProxyPort: proxy?.port,
      allowUnixSockets: policy.writable.slice(0, 1),
    });
    return { argv: ['/bin/bash', '-c', commandLine], release: () => {} };
  }

  const commandLine = await wrapCommandWithSandboxLinux({
    ...options,
    // Grants nothing here. It skips the library's own guarded names, for which it would search this process's
    // current directory and create placeholder files in it.
    writeConfig: { ...options.writeConfig, allowByDefault: true },
    bwrapPath: bubblewrap,
    socatPath: socat,
    httpSocketPath: proxy?.socketPath,
    socksSocketPath: proxy?.socketPath,
    // The seccomp helper blocks every Unix socket, without which LibreOffice does not start, so the host's sockets
    // are hidden instead. Before bubblewrap 0.8, only the helper can also block nested user namespaces.
    allowAllUnixSockets: bwrapCanDisableUserns(bubblewrap),
    seccompConfig: { applyPath },
  });
  return { argv: protectHiddenDirectories(splitCommandLine(commandLine)), release: cleanupBwrapMountPoints };
}

/** Returns bubblewrap's arguments, including those that the library moved to a file to shorten `commandLine`. */
function splitCommandLine(commandLine: string): string[] {
  const command = parse(commandLine).commands[0]?.command;
  if (command?.type !== 'Command' || !command.name) throw new Error('commandLine is not a simple command.');
  const words = [command.name, ...command.args].map((word) => (word.type === 'Word' ? word.value : ''));
  if (words[3] !== 'srt-args') return words;
  const [argumentsPath = '', ...argv] = words.slice(4);
  const mountArguments = readFileSync(argumentsPath, 'utf8').split('\0').slice(0, -1);
  return argv.toSpliced(argv.indexOf('--args'), 2, ...mountArguments);
}

/**
 * The library hides a directory under a writable tmpfs, where a write would succeed and then be lost. This makes
 * each one read-only, except `/tmp`, which some programs use regardless of `TMPDIR`.
 */
function protectHiddenDirectories(argv: string[]): string[] {
  const endIndex = argv.indexOf('--dev');
  let directories: string[] = [];
  for (const [index, option] of argv.slice(0, endIndex).entries()) {
    const path = argv[index + 1] ?? '';
    if (option === '--tmpfs' && path !== '/tmp') directories.push(path);
    if (option !== '--bind' && option !== '--ro-bind') continue;
    // A later mount covers the earlier ones at and below its destination.
    const destination = argv[index + 2] ?? '';
    directories = directories.filter(
      (directory) => !(directory.startsWith(destination) && getRelativeSegments(destination, directory)),
    );
  }
  return argv.toSpliced(endIndex, 0, ...directories.flatMap((directory) => ['--remount-ro', directory]));
}
