import { fork } from 'node:child_process';
import type { ModelProcessFactory } from './protocol.ts';

/** Forks `hostPath`, the path of `host.ts` or of its bundle, as a Node child process. */
export function createNodeProcessFactory(hostPath: string): ModelProcessFactory {
  return ({ onMessage, onExit }) => {
    // The output of llama.cpp is discarded, since it would be mixed with that of the CLI.
    const child = fork(hostPath, { execArgv: [], stdio: ['ignore', 'ignore', 'ignore', 'ipc'] });
    child.on('message', onMessage).on('exit', onExit).on('error', onExit);
    return { send: (message) => child.send(message), kill: () => child.kill('SIGKILL') };
  };
}
