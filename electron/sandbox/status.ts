import { getErrorMessage } from '../../shared/domain/errors.ts';
import type { Message } from '../../shared/i18n/messages.ts';

export type SandboxStatus = { isAvailable: true } | { isAvailable: false; reason: Message };

let statusPromise: Promise<SandboxStatus> | undefined;

/** Whether commands can be confined. The first call loads the sandbox library and runs a test command. */
export function getSandboxStatus(): Promise<SandboxStatus> {
  return (statusPromise ??= findProblem().then((reason) =>
    reason ? { isAvailable: false, reason } : { isAvailable: true },
  ));
}

async function findProblem(): Promise<Message | undefined> {
  const { platform } = process;
  if (platform !== 'linux' && platform !== 'darwin')
    return { code: 'sandbox-unsupported', params: { platform: platform === 'win32' ? 'Windows' : platform } };
  try {
    const { probeSandbox } = await import('./probe.ts');
    return await probeSandbox();
  } catch (error) {
    return { code: 'sandbox-probe-failed', params: { detail: getErrorMessage(error) } };
  }
}
