import { utilityProcess } from 'electron';
import { hostPath } from '../providers/local/host-path.ts';
import type { ModelProcessFactory } from '../providers/local/protocol.ts';

export const forkModelProcess: ModelProcessFactory = ({ onMessage, onExit }) => {
  const child = utilityProcess.fork(hostPath, [], { serviceName: 'Skillwright model' });
  // An `error` is followed by `exit`, but would be thrown without a listener.
  child.on('message', onMessage).on('exit', onExit).on('error', onExit);
  return {
    // oxlint-disable-next-line unicorn/require-post-message-target-origin -- A process's port has no origin.
    send: (message) => child.postMessage(message),
    kill: () => child.kill(),
  };
};
