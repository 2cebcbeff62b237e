import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { promisify } from 'node:util';
import type { Message } from '../../shared/i18n/messages.ts';
import { getErrorCode } from '../platform/file-system.ts';
import { findLinuxPrograms, wrapScript } from './runtime.ts';

const PROBE_TIMEOUT_MS = 30_000;
const APPARMOR_SETTING = '/proc/sys/kernel/apparmor_restrict_unprivileged_userns';

/** Runs an empty script in the sandbox, and returns why that failed, if it did. */
export async function probeSandbox(): Promise<Message | undefined> {
  const { bubblewrap, socat } = await findLinuxPrograms();
  if (process.platform === 'linux' && !(bubblewrap && socat)) {
    const packages = [!bubblewrap && 'bubblewrap', !socat && 'socat'].filter(Boolean).join(' ');
    return { code: 'sandbox-packages-missing', params: { packages } };
  }

  const { argv, release } = await wrapScript(':', { hidden: [], readable: [], writable: [], readOnly: [] });
  try {
    await promisify(execFile)('/usr/bin/env', argv, { cwd: '/', timeout: PROBE_TIMEOUT_MS });
    return undefined;
  } catch (error) {
    const detail = (error as { stderr?: string }).stderr?.trim().split('\n')[0] || getErrorCode(error);
    if (!bubblewrap || !/namespace|[ug]id.map|not permitted|permission denied/i.test(detail))
      return { code: 'sandbox-probe-failed', params: { detail } };
    const isRestricted = (await readFile(APPARMOR_SETTING, 'utf8').catch(() => '')).trim() === '1';
    return isRestricted
      ? { code: 'sandbox-apparmor-restricted', params: { program: bubblewrap } }
      : { code: 'sandbox-namespaces-refused', params: { detail } };
  } finally {
    release();
  }
}
