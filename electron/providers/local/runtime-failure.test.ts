import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createObservedEngine } from '../../../tests/support/models/local-engine.ts';
import { createTempDirectory } from '../../../tests/support/services/temp-workspace.ts';
import { createTinyModel } from '../../../tests/support/models/tiny-model.ts';
import { explainRuntimeFailure, getBinaryPackageName, type RuntimeFailure } from './runtime-failure.ts';

const neverAbortedSignal = new AbortController().signal;

function createEngine() {
  const engine = createObservedEngine();
  onTestFinished(() => engine.stop());
  return engine;
}

test('a check starts one process, ends it, and is not repeated after a success', async () => {
  const engine = createEngine();
  await engine.checkRuntime(neverAbortedSignal);
  await engine.checkRuntime(neverAbortedSignal);
  await expect.poll(() => engine.processes).toMatchObject([{ hasExited: true }]);
});

test('an aborted check ends its process', async () => {
  const engine = createEngine();
  const controller = new AbortController();
  const check = engine.checkRuntime(controller.signal);
  controller.abort();
  await expect(check).rejects.toMatchObject({ name: 'AbortError' });
  await expect.poll(() => engine.processes).toMatchObject([{ hasExited: true }]);
});

test('a process that exits during the check is reported as a crash at start', async () => {
  const engine = createEngine();
  const check = engine.checkRuntime(neverAbortedSignal);
  engine.processes[0].kill();
  await expect(check).rejects.toThrow(/crashed while starting/);
});

describe.runIf(process.platform === 'linux')('with a shared library that the linker rejects', () => {
  test('the check and a model load both name the library, and the check passes after a repair', async () => {
    const directory = createTempDirectory();
    const [library, modelPath] = [join(directory, 'libggml-base.so'), join(directory, 'tiny.gguf')];
    writeFileSync(library, 'truncated');
    writeFileSync(modelPath, createTinyModel(['Hello']));
    vi.stubEnv('LD_LIBRARY_PATH', directory);
    onTestFinished(() => void vi.unstubAllEnvs());
    const engine = createEngine();
    const expected = {
      reason: { code: 'local-unsupported', params: { detail: expect.stringContaining(library) } },
    };
    await expect(engine.checkRuntime(neverAbortedSignal)).rejects.toMatchObject(expected);
    await expect(engine.createModel(modelPath).load(neverAbortedSignal)).rejects.toMatchObject(expected);

    vi.unstubAllEnvs();
    await expect(engine.checkRuntime(neverAbortedSignal)).resolves.toBeUndefined();
  });
});

const linkFailure: RuntimeFailure = { kind: 'link', detail: '找不到指定的模块。' };

test.each<[string, string, RuntimeFailure, RegExp]>([
  ['win32', '10.0.22631', linkFailure, /Visual C\+\+ Redistributable \(x64\).*找不到指定的模块/],
  ['win32', '10.0.22631', { kind: 'crash' }, /crashed while starting.*Visual C\+\+/],
  ['win32', '10.0.22631', { kind: 'init', detail: 'No backend' }, /can’t run on this computer.*No backend/],
  ['darwin', '22.6.0', linkFailure, /needs macOS 14/],
  ['darwin', '22.6.0', { kind: 'crash' }, /needs macOS 14/],
  ['darwin', '23.0.0', linkFailure, /can’t run on this computer.*找不到指定的模块/],
  ['freebsd', '14.1', { kind: 'not-installed' }, /@node-llama-cpp\/freebsd-x64/],
])('on %s %s, %j is explained as %s', (platform, release, failure, expected) => {
  expect(explainRuntimeFailure(failure, { platform, release, arch: 'x64' }).message).toMatch(expected);
});

test('the package name for each system is one that node-llama-cpp depends on', () => {
  const manifestPath = join(import.meta.dirname, '../../../node_modules/node-llama-cpp/package.json');
  const { optionalDependencies } = JSON.parse(readFileSync(manifestPath, 'utf8'));
  for (const platform of ['darwin', 'win32', 'linux']) {
    for (const arch of ['x64', 'arm64']) {
      const name = getBinaryPackageName({ platform, arch, release: '' });
      expect(Object.keys(optionalDependencies)).toContain(`@node-llama-cpp/${name}`);
    }
  }
});
