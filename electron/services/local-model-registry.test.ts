import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { AppError } from '../../shared/domain/errors.ts';
import { formatSize } from '../../shared/domain/local-models.ts';
import {
  respondWith,
  dropAfter,
  createGgufBytes,
  stallAfter,
  startHubServer,
} from '../../tests/support/models/hub-server.ts';
import { createTempDirectory, createTempWorkspace } from '../../tests/support/services/temp-workspace.ts';
import { createLocalModelRegistry } from './local-model-registry.ts';
import { downloadableModels, recommendModel } from '../providers/downloads/downloadable-models.ts';
import { createSymlink } from '../../tests/support/files/prerequisites.ts';

const MODEL_ID = 'qwen3-4b';
const HTML_PAGE = '<!doctype html><title>Sign in</title>';
const createExpectedError = (code: string) => ({ reason: { code } });

async function setUp(
  options: {
    stallMs?: number;
    endpoint?: string;
    checkRuntime?: (signal: AbortSignal) => Promise<void>;
  } = {},
) {
  const hub = await startHubServer();
  const { store, locations } = createTempWorkspace();
  const directory = join(locations.data, 'models');
  const releaseFile = vi.fn();
  const models = createLocalModelRegistry({
    store,
    directory,
    transport: fetch,
    getEndpoint: async () => options.endpoint ?? `${hub.url}/`,
    checkRuntime: options.checkRuntime ?? (async () => {}),
    releaseFile,
    onProgress: () => {},
    stallTimeoutMs: options.stallMs,
  });
  onTestFinished(() => models.cancel().then(() => hub.close()));
  const target = join(directory, MODEL_ID, 'Qwen3-4B-Q4_K_M.gguf');
  const listFiles = () =>
    existsSync(join(directory, MODEL_ID)) ? readdirSync(join(directory, MODEL_ID)) : [];
  const getProgress = () => models.getState().downloadableModels.find(({ id }) => id === MODEL_ID)?.download;

  async function expectDownload() {
    await models.download(MODEL_ID);
    expect(readFileSync(target).equals(hub.file)).toBe(true);
    expect(listFiles()).toHaveLength(1);
    expect(store.settings.get().model).toEqual({ providerId: 'local', modelId: target });
  }

  async function expectFailure(code: string) {
    await expect(models.download(MODEL_ID)).rejects.toMatchObject(createExpectedError(code));
    expect(existsSync(target)).toBe(false);
    expect(store.settings.get()).toMatchObject({ model: null, localModels: [] });
  }

  async function cancelPartialDownload(bytes: number) {
    hub.faults.push(stallAfter(bytes));
    const completion = models.download(MODEL_ID);
    await expect.poll(getProgress).toMatchObject({ phase: 'downloading', done: bytes });
    await models.cancel();
    await completion;
  }

  return {
    hub,
    store,
    releaseFile,
    models,
    target,
    listFiles,
    getProgress,
    expectDownload,
    expectFailure,
    cancelPartialDownload,
  };
}

test.each([
  [4, false, '1.7B'],
  [6, false, '1.7B'],
  [8, false, '4B'],
  [64, false, '4B'],
  [8, true, '4B'],
  [16, true, '8B'],
  [24, true, '14B'],
])('%i GB (shared with a GPU: %s) is recommended Qwen3 %s', (memoryGb, sharesMemoryWithGpu, size) => {
  expect(recommendModel({ memoryGb, sharesMemoryWithGpu }).name).toBe(`Qwen3 ${size}`);
});

test('the basic model is under 500 MB, and is recommended only if no other model fits', () => {
  const [basicModel, ...otherBasicModels] = downloadableModels.filter(({ isBasic }) => isBasic);
  expect(otherBasicModels).toEqual([]);
  expect(basicModel.bytes).toBeLessThan(500e6);
  const memorySizes = [1, 2, 3, 4, 5, 8, 64];
  expect(
    memorySizes.filter((memoryGb) => recommendModel({ memoryGb, sharesMemoryWithGpu: false }).isBasic),
  ).toEqual([1, 2, 3]);
});

test('the manual states the memory that each model needs with its largest context', () => {
  const manualText = readFileSync(join(import.meta.dirname, '../../docs/local-models.md'), 'utf8');
  expect(downloadableModels.map(({ memoryGb }) => memoryGb)).toEqual([2, 4, 5, 8, 12]);
  for (const { name, bytes, memoryGb } of downloadableModels) {
    expect(manualText).toContain(`| ${name} | ${formatSize(bytes)} | ${memoryGb} GB |`);
  }
});

describe('a download', () => {
  test('starts only on request, becomes the current model, and can be deleted', async () => {
    const { hub, store, models, target, releaseFile, listFiles, expectDownload } = await setUp();
    expect(models.getState().downloadableModels.filter(({ recommended }) => recommended)).toHaveLength(1);
    expect(hub.requests).toEqual([]);
    await expectDownload();
    await models.delete(MODEL_ID);
    expect(releaseFile).toHaveBeenCalledWith(target);
    expect(listFiles()).toEqual([]);
    expect(store.settings.get()).toMatchObject({ model: null, localModels: [] });
  });

  test('sends no request if the engine cannot run', async () => {
    const checkRuntime = () => Promise.reject(new AppError('local-macos-too-old', { version: 14 }));
    const { hub, getProgress, expectFailure } = await setUp({ checkRuntime });
    await expectFailure('local-macos-too-old');
    expect([hub.requests, getProgress()]).toEqual([[], undefined]);
  });

  test('can be cancelled during the check of the engine', async () => {
    const checkRuntime = (signal: AbortSignal) => once(signal, 'abort').then(() => signal.throwIfAborted());
    const { hub, models, getProgress } = await setUp({ checkRuntime });
    const completion = models.download(MODEL_ID);
    expect(getProgress()).toMatchObject({ phase: 'preparing' });
    await models.cancel();
    expect([await completion, hub.requests, getProgress()]).toEqual([undefined, [], undefined]);
  });

  test('is cancelled and resumed', async () => {
    const { hub, store, getProgress, cancelPartialDownload, expectDownload } = await setUp();
    await cancelPartialDownload(1000);
    expect(getProgress()).toEqual({ phase: 'paused', done: 1000, total: hub.file.length });
    expect(store.settings.get().model).toBeNull();
    await expectDownload();
    expect(hub.startOffsets).toEqual([0, 1000]);
  });

  test('is deduplicated, excludes other downloads, and is cancelled by deletion', async () => {
    const { hub, models, listFiles, getProgress } = await setUp();
    hub.faults.push(stallAfter(1000));
    const completions = Promise.all([models.download(MODEL_ID), models.download(MODEL_ID)]);
    await expect(models.download('qwen3-8b')).rejects.toMatchObject(createExpectedError('download-busy'));
    await expect.poll(getProgress).toMatchObject({ done: 1000 });
    await models.delete(MODEL_ID);
    await completions;
    expect([hub.startOffsets, listFiles(), getProgress()]).toEqual([[0], [], undefined]);
  });

  test('reconnects after a dropped connection, until an attempt adds no bytes', async () => {
    const { hub, getProgress, cancelPartialDownload, expectFailure, expectDownload } = await setUp();
    await cancelPartialDownload(1000);
    hub.faults.push(async (response, remainingBytes) => {
      stallAfter(500)(response, remainingBytes);
      await vi.waitUntil(() => getProgress()?.done === 1500);
      response.destroy();
    }, dropAfter(0));
    await expectFailure('download-interrupted');
    await expectDownload();
    expect(hub.startOffsets).toEqual([0, 1000, 1500, 1500]);
  });

  test('times out on a stalled server, and resumes later', async () => {
    // The stall timeout never elapses by itself: the test calls its callback.
    const stallMs = 3_600_000;
    const setTimeoutSpy = vi.spyOn(globalThis, 'setTimeout');
    onTestFinished(() => setTimeoutSpy.mockRestore());
    const expireStallTimer = () =>
      setTimeoutSpy.mock.calls.findLast(([, delayMs]) => delayMs === stallMs)[0]();
    const { hub, getProgress, expectFailure, expectDownload } = await setUp({ stallMs });
    hub.faults.push(async (response, remainingBytes) => {
      stallAfter(1000)(response, remainingBytes);
      await vi.waitUntil(() => getProgress()?.done === 1000);
      expireStallTimer();
    }, expireStallTimer);
    await expectFailure('download-stalled');
    await expectDownload();
    expect(hub.startOffsets).toEqual([0, 1000, 1000]);
  });

  test('restarts if the server ignores the range', async () => {
    const { hub, cancelPartialDownload, expectDownload } = await setUp();
    await cancelPartialDownload(1000);
    hub.faults.push(respondWith(200, hub.file));
    await expectDownload();
  });

  test('restarts if the remote file has changed', async () => {
    const { hub, cancelPartialDownload, expectDownload } = await setUp();
    await cancelPartialDownload(1000);
    hub.file = createGgufBytes();
    await expectDownload();
    expect(hub.startOffsets).toEqual([0, 0]);
  });

  test.each([300_000, 400_000])('of %i wrong bytes is deleted', async (size) => {
    const { hub, listFiles, expectFailure, expectDownload } = await setUp();
    hub.faults.push(respondWith(200, createGgufBytes(size)));
    await expectFailure('download-damaged');
    expect(listFiles()).toEqual([]);
    await expectDownload();
  });

  describe.each(['listingFaults', 'faults'] as const)('with %s', (stage) => {
    test.each([
      ['download-refused', respondWith(403)],
      ['download-not-found', respondWith(404)],
      ['download-wrong-answer', respondWith(200, HTML_PAGE, 'text/html; charset=utf-8')],
    ])('fails with %s, and keeps the downloaded bytes', async (code, fault) => {
      const { hub, getProgress, cancelPartialDownload, expectFailure } = await setUp();
      await cancelPartialDownload(1000);
      hub[stage].push(fault);
      await expectFailure(code);
      expect(getProgress()).toMatchObject({ phase: 'paused', done: 1000 });
    });
  });

  test('rejects a range that differs from the requested one', async () => {
    const { hub, expectFailure } = await setUp();
    hub.faults.push((response, remainingBytes) =>
      response.setHeader('content-range', 'bytes 5-9/10').end(remainingBytes),
    );
    await expectFailure('download-wrong-answer');
  });

  test('does not start without a listing, a checksum or disk space', async () => {
    const { hub, expectFailure } = await setUp();
    hub.listingFaults.push(respondWith(200, HTML_PAGE), respondWith(200, '[]'));
    await expectFailure('download-wrong-answer');
    await expectFailure('download-not-found');
    hub.listingOverrides = { oid: '***' };
    await expectFailure('download-no-checksum');
    hub.listingOverrides = { size: 2 ** 52 };
    await expectFailure('download-no-space');
    expect(hub.startOffsets).toEqual([]);
  });

  test('reports an unreachable hub and an invalid endpoint', async () => {
    const { hub, expectFailure } = await setUp();
    hub.listingFaults.push((response) => response.destroy());
    await expectFailure('download-unreachable');
    await (
      await setUp({ endpoint: hub.url.replace('http:', 'ftp:') })
    ).expectFailure('download-bad-endpoint');
  });

  test('resumes after the disk was full', async () => {
    const { hub, cancelPartialDownload, expectFailure, expectDownload } = await setUp();
    await cancelPartialDownload(1000);
    const handle = await open(import.meta.filename);
    await handle.close();
    const diskFullError = Object.assign(new Error('no space left on device'), {
      code: 'ENOSPC',
      syscall: 'write',
    });
    const appendFileSpy = vi
      .spyOn(Object.getPrototypeOf(handle), 'appendFile')
      .mockRejectedValueOnce(diskFullError);
    onTestFinished(() => appendFileSpy.mockRestore());
    await expectFailure('download-disk-full');
    await expectDownload();
    expect(hub.startOffsets).toEqual([0, 1000, 1000]);
  });

  test('whose file was deleted is shown as missing, and can be repeated', async () => {
    const { models, target, expectDownload } = await setUp();
    await expectDownload();
    rmSync(target);
    expect(models.getState().models).toMatchObject([{ missing: true }]);
    await expectDownload();
    await models.addFile(target);
    expect(models.getState().models).toMatchObject([{ missing: false, offerId: MODEL_ID }]);
  });
});

describe('the download mirror', () => {
  async function startMirror(file: Buffer) {
    const mirror = await startHubServer(file);
    onTestFinished(() => mirror.close());
    return mirror;
  }

  test('takes precedence over HF_ENDPOINT until it is cleared', async () => {
    const { hub, store, models, expectDownload } = await setUp();
    const mirror = await startMirror(hub.file);
    models.setMirror(` ${mirror.url.replace('http://', '')}/ `);
    expect(store.settings.get().downloadMirror).toBe(mirror.url);
    expect(mirror.requests).toEqual([]);
    await expectDownload();
    expect([hub.requests, mirror.startOffsets]).toEqual([[], [0]]);

    await models.delete(MODEL_ID);
    models.setMirror('');
    await expectDownload();
    expect([hub.startOffsets, mirror.startOffsets]).toEqual([[0], [0]]);
  });

  test('is used although HF_ENDPOINT is invalid, and is not replaced by an invalid address', async () => {
    const { hub, models, expectDownload } = await setUp({ endpoint: 'not an address' });
    models.setMirror(hub.url);
    expect(() => models.setMirror('ftp://mirror.example')).toThrow('starts with ftp://');
    await expectDownload();
  });

  test('resumes a running download from its current byte offset', async () => {
    const { hub, models, getProgress, expectDownload } = await setUp();
    const mirror = await startMirror(hub.file);
    hub.faults.push(stallAfter(1000));
    const completion = expectDownload();
    await expect.poll(getProgress).toMatchObject({ done: 1000 });
    models.setMirror(mirror.url);
    await completion;
    expect([hub.startOffsets, mirror.startOffsets]).toEqual([[0], [1000]]);
  });

  test('that fails is named in the error, with no fallback to another hub', async () => {
    const { hub, models } = await setUp();
    const mirror = await startMirror(hub.file);
    mirror.listingFaults.push((response) => response.destroy());
    models.setMirror(mirror.url);
    await expect(models.download(MODEL_ID)).rejects.toMatchObject({
      reason: { code: 'download-unreachable', params: { host: new URL(mirror.url).host } },
    });
    expect(hub.requests).toEqual([]);
  });
});

describe('a file that the user adds', () => {
  test('is registered once, by its real path, and is not deleted when it is unregistered', async () => {
    const { store, models } = await setUp();
    const directory = createTempDirectory();
    const [path, link] = [join(directory, 'blob'), join(directory, '我的 model.GGUF')];
    writeFileSync(path, createGgufBytes(100));
    createSymlink(path, link);
    await models.addFile(path);
    await models.addFile(link);
    expect(store.settings.get()).toMatchObject({
      model: { providerId: 'local', modelId: path },
      localModels: [{ path, name: '我的 model', bytes: 100 }],
    });
    models.unregister(path);
    expect(store.settings.get()).toMatchObject({ model: null, localModels: [] });
    expect(existsSync(path)).toBe(true);
  });

  test.each([
    ['gguf-other-format', HTML_PAGE],
    ['gguf-other-format', 'GGUF'],
    ['gguf-version', createGgufBytes(100, 1)],
    ['gguf-unreadable', undefined],
  ])('is refused with %s', async (code, content) => {
    const { models } = await setUp();
    const path = join(createTempDirectory(), 'model.gguf');
    if (content) writeFileSync(path, content);
    await expect(models.addFile(path)).rejects.toMatchObject(createExpectedError(code));
    expect(models.getState().models).toEqual([]);
  });
});
