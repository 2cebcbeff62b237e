// Skips the running test, with the reason, when the machine lacks something that it needs. The shared helpers call
// these functions, so a test that creates a symbolic link or runs git through them needs no condition of its own.
import { existsSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { getSandboxStatus } from '../../../electron/sandbox/status.ts';
import { formatMessage } from '../../../shared/i18n/messages.ts';

type SkipHandler = (reason: string) => void;

let skipHandler: SkipHandler | undefined;

/** Each test runner registers its own `skip`, which throws. */
export function setSkipHandler(handler: SkipHandler): void {
  skipHandler = handler;
}

function skipTest(reason: string): never {
  skipHandler?.(reason);
  throw new Error(reason);
}

/** Returns the path of the executable `name` on the PATH, or skips the test. */
export function requireCommand(name: string): string {
  const fileName = process.platform === 'win32' ? `${name}.exe` : name;
  const paths = (process.env.PATH ?? '').split(delimiter).map((directory) => join(directory, fileName));
  return paths.find((path) => existsSync(path)) ?? skipTest(`${name} is not on the PATH.`);
}

/** Creates a symbolic link, or skips the test if the account lacks the privilege. */
export function createSymlink(target: string, path: string): void {
  try {
    symlinkSync(target, path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EPERM') throw error;
    skipTest('Creating symbolic links is not permitted. On Windows, enable Developer Mode.');
  }
}

/** Skips the test where commands cannot be confined. */
export async function requireSandbox(): Promise<void> {
  const status = await getSandboxStatus();
  if (!status.isAvailable) skipTest(`The sandbox is unavailable. ${formatMessage(status.reason)}`);
}
