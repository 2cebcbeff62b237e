import { execFile } from 'node:child_process';
import { CLI_PATH } from '../process/build-output.ts';
import type { App } from '../window/app.ts';

const MEMORY_REPORT_SCRIPT = `process.on('exit', () => console.error('peak', process.resourceUsage().maxRSS))`;

/** Runs the built CLI on the data directory of `app`. After the timeout it is killed, and `status` is null. */
export function runCommand(app: App, cwd: string, ...args: string[]) {
  return new Promise<{ status: number | null; output: string; peakMb: number }>((resolve) => {
    const child = execFile(
      process.execPath,
      ['--import', `data:text/javascript,${MEMORY_REPORT_SCRIPT}`, CLI_PATH, ...args],
      { cwd, env: app.env, timeout: 120_000, killSignal: 'SIGKILL' },
      (_error, stdout, stderr) =>
        resolve({
          status: child.exitCode,
          output: stdout + stderr,
          peakMb: Number(/^peak (\d+)$/m.exec(stderr)?.[1]) / 1024,
        }),
    );
  });
}
