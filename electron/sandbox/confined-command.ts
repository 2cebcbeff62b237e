import { rm } from 'node:fs/promises';
import { runCommand, type CommandOptions, type FinishedCommand } from '../platform/shell-process.ts';
import confinedShellScript from './confined-shell.sh?raw';
import { describeDenials } from './denials.ts';
import { buildSandboxEnvironment, getTurnDirectories, listHomeEntries } from './environment.ts';
import { buildFileSystemPolicy, type SandboxPaths } from './file-system-policy.ts';
import { startProxy } from './proxy.ts';
import { wrapScript } from './runtime.ts';

/** This much of each end of the output is searched for denials. */
const SAMPLE_CHARACTERS = 16_000;

const NOTES = {
  backgroundRunning:
    "A background process keeps running until the turn ends. Later commands see the files that it writes in $CHAT_DIR and $TMPDIR, but its ports and its process id are unreachable from them: start a server and its client in one command. The user's browser cannot reach it either: that needs unconfined: true.",
  backgroundEnded:
    'The background processes were ended, because a command with writeWorkspace cannot leave any running.',
  temporaryFilesLost: 'Files written to /tmp were discarded. Use $TMPDIR to keep a file until the turn ends.',
};

interface ConfinedOptions extends Omit<CommandOptions, 'cwd' | 'args'> {
  paths: SandboxPaths;
  hosts: string[];
  /** Read only for the user's proxy settings. The command gets `env`. */
  userEnvironment: NodeJS.ProcessEnv;
}

export interface CommandResult extends Pick<FinishedCommand, 'status' | 'isUtf8'> {
  /** For the model: what was denied, and what became of background processes. */
  notes: string[];
  /** Set if processes of the command may still be running. */
  backgroundProcesses?: Pick<FinishedCommand, 'terminate' | 'terminated'>;
}

/** Runs `command` in a sandbox of its own, in the workspace. Check `getSandboxStatus` first. */
export async function runConfinedCommand(command: string, options: ConfinedOptions): Promise<CommandResult> {
  const { paths, hosts, env, signal, turnSignal } = options;
  const directories = getTurnDirectories(turnSignal, paths.home);
  const policy = await buildFileSystemPolicy(paths, directories, env);
  // The end of the turn removes `directories`.
  turnSignal.throwIfAborted();
  const proxy = await startProxy(hosts, directories.root, options.userEnvironment);
  let releaseMounts = () => {};
  function releaseResources(): void {
    proxy.close();
    releaseMounts();
    for (const { fakePath } of policy.substitutes ?? []) rm(fakePath, { force: true }).catch(console.error);
  }

  const previousHomeEntries = listHomeEntries(directories);
  let [head, tail] = ['', ''];
  let finished: FinishedCommand;
  try {
    const { argv, release } = await wrapScript(confinedShellScript, policy, proxy.address);
    releaseMounts = release;
    finished = await runCommand('exec "$@"', {
      args: argv,
      cwd: paths.workspace,
      env: buildSandboxEnvironment(command, env, directories, hosts),
      signal,
      turnSignal,
      onOutput(text) {
        head += text.slice(0, SAMPLE_CHARACTERS - head.length);
        tail = (tail + text).slice(-SAMPLE_CHARACTERS);
        options.onOutput(text);
      },
    });
  } catch (error) {
    releaseResources();
    turnSignal.throwIfAborted();
    throw error;
  }
  void finished.terminated.then(releaseResources);

  const [exitCode, ...flags] = finished.report?.split(' ') ?? [];
  const hasBackground = flags.includes('background');
  const writesWorkspace = paths.guardedPaths !== undefined;
  // Only on Linux can the script detect background processes.
  const keepsRunning = !writesWorkspace && (hasBackground || process.platform !== 'linux');
  if (!keepsRunning) finished.terminate();
  // The caller checks what the command wrote, so no process may write later.
  if (writesWorkspace) await finished.terminated;

  const notes = describeDenials({
    output: `${head}\n${tail}`,
    paths,
    policy,
    directories,
    refusedHosts: [...proxy.refusedHosts],
  });
  if (hasBackground) notes.push(writesWorkspace ? NOTES.backgroundEnded : NOTES.backgroundRunning);
  if (flags.includes('tmp')) notes.push(NOTES.temporaryFilesLost);
  const newHomeEntry = listHomeEntries(directories).find((name) => !previousHomeEntries.includes(name));
  if (newHomeEntry) {
    notes.push(
      `$HOME/${newHomeEntry} is not in the user's home directory: the sandbox's $HOME is temporary, and is deleted when the turn ends. Move what must be kept to $CHAT_DIR.`,
    );
  }
  return {
    status: /^\d+$/.test(exitCode ?? '') ? Number(exitCode) : finished.status,
    isUtf8: finished.isUtf8,
    notes,
    backgroundProcesses: keepsRunning ? finished : undefined,
  };
}
