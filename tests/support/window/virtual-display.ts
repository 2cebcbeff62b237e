import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';

/** Starts an X server and points this process's `DISPLAY` at it. Returns the function that stops the server. */
export async function startVirtualDisplay(): Promise<() => void> {
  // With `-displayfd`, Xvfb picks a free display number and prints it once it accepts connections.
  const args = ['-displayfd', '1', '-screen', '0', '1600x1000x24', '-nolisten', 'tcp', '-noreset'];
  const server = spawn('Xvfb', args, { stdio: ['ignore', 'pipe', 'ignore'] });
  await once(server, 'spawn');
  for await (const displayNumber of createInterface(server.stdout)) {
    process.env.DISPLAY = `:${displayNumber}`;
    return () => void server.kill();
  }
  throw new Error('Xvfb exited without printing a display number.');
}
