import { createRequire } from 'node:module';
import { release } from 'node:os';
import { join } from 'node:path';
import { AppError, getErrorMessage } from '../../../shared/domain/errors.ts';

/** node-llama-cpp's binaries have the deployment target macOS 14, whose kernel is Darwin 23. */
const MIN_MACOS = { version: 14, darwinMajor: 23 };

export interface SystemInfo {
  platform: string;
  arch: string;
  /** The kernel version, as `os.release()` returns it. */
  release: string;
}

export type RuntimeFailure =
  /** No package of prebuilt binaries is installed for this system. */
  | { kind: 'not-installed' }
  /** The process exited while it loaded llama.cpp. */
  | { kind: 'crash' }
  /** `link`: the dynamic linker rejected the addon. `init`: the addon was linked, and failed afterwards. */
  | { kind: 'link' | 'init'; detail: string };

const getSystemInfo = (): SystemInfo => ({
  platform: process.platform,
  arch: process.arch,
  release: release(),
});

/** Returns the name of the `@node-llama-cpp` package that the library falls back to last. */
export function getBinaryPackageName({ platform, arch }: SystemInfo): string {
  if (platform === 'darwin') return arch === 'arm64' ? 'mac-arm64-metal' : `mac-${arch}`;
  return `${platform === 'win32' ? 'win' : platform}-${arch === 'arm' ? 'armv7l' : arch}`;
}

/**
 * Finds the cause of `error`, a rejection of `getLlama`. That function reports every failure to load its addon as
 * `NoBinaryFoundError`, so the addon is loaded again here for the linker's message. Call it only in the model's process.
 */
export function diagnoseRuntimeFailure(error: unknown): RuntimeFailure {
  const name = getBinaryPackageName(getSystemInfo());
  const require = createRequire(createRequire(import.meta.url).resolve('node-llama-cpp'));
  try {
    require(join(require.resolve(`@node-llama-cpp/${name}`), '../../bins', name, 'llama-addon.node'));
    return { kind: 'init', detail: getErrorMessage(error) };
  } catch (cause) {
    if (cause instanceof Error && 'code' in cause && cause.code === 'MODULE_NOT_FOUND')
      return { kind: 'not-installed' };
    return { kind: 'link', detail: getErrorMessage(cause).replaceAll(/\s+/g, ' ').trim() };
  }
}

/** Maps `failure` to the message for `system`. The linker's text is localised on Windows, so it is never parsed. */
export function explainRuntimeFailure(failure: RuntimeFailure, system = getSystemInfo()): AppError {
  const { platform, arch } = system;
  if (failure.kind === 'not-installed')
    return new AppError('local-not-installed', { name: `@node-llama-cpp/${getBinaryPackageName(system)}` });
  if (platform === 'darwin' && Number.parseInt(system.release, 10) < MIN_MACOS.darwinMajor)
    return new AppError('local-macos-too-old', { version: MIN_MACOS.version });
  // A missing Visual C++ runtime fails to link, and an outdated one crashes the process.
  if (failure.kind === 'crash')
    return new AppError(platform === 'win32' ? 'local-start-crashed-windows' : 'local-start-crashed', {
      arch,
    });
  const { kind, detail } = failure;
  if (platform === 'win32' && kind === 'link') return new AppError('local-visual-cpp', { arch, detail });
  return new AppError('local-unsupported', { detail });
}
