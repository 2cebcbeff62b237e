import { existsSync } from 'node:fs';
import { totalmem } from 'node:os';
import { join } from 'node:path';
import { AppError } from '../../shared/domain/errors.ts';
import {
  LOCAL_PROVIDER_ID,
  type DownloadProgress,
  type LocalModel,
  type LocalModelsState,
  type DownloadableModel,
} from '../../shared/domain/local-models.ts';
import type { ModelChoice } from '../../shared/domain/settings.ts';
import { removeRecursively } from '../platform/file-operations.ts';
import { getErrorCode } from '../platform/file-system.ts';
import type { Store } from '../store/store.ts';
import { LONG_LOCK_TIMEOUT_MS } from '../store/write-lock.ts';
import { downloadModelFile, listPartialFiles } from '../providers/downloads/download.ts';
import { inspectGgufFile } from '../providers/local/gguf.ts';
import { createHubClient, type HubOptions } from '../providers/downloads/hub-client.ts';
import { getFallbackEndpoint, parseMirrorAddress } from '../providers/downloads/mirror.ts';
import {
  downloadableModels,
  recommendModel,
  type HardwareInfo,
} from '../providers/downloads/downloadable-models.ts';

const PROGRESS_INTERVAL_MS = 200;

interface LocalModelRegistryOptions extends Omit<HubOptions, 'endpoint'> {
  store: Store;
  /** Returns `HF_ENDPOINT`. Called only when a download starts and no mirror is set. */
  getEndpoint: () => Promise<string | undefined>;
  /** Contains one subdirectory for each downloaded model. */
  directory: string;
  /** Unloads the model at `path`. Windows cannot delete an open file, and other systems do not free its space. */
  releaseFile: (path: string) => void;
  /** Rejects with the cause if this computer can't run local models. Awaited before any request to the hub. */
  checkRuntime: (signal: AbortSignal) => Promise<void>;
  onProgress: () => void;
}

interface ActiveDownload {
  downloadableModel: DownloadableModel;
  progress: DownloadProgress;
  controller: AbortController;
  completion: Promise<ModelChoice | undefined>;
}

export type LocalModelRegistry = ReturnType<typeof createLocalModelRegistry>;

/** Creates the registry of local models. Only `download` uses the network, for one model at a time. */
export function createLocalModelRegistry(options: LocalModelRegistryOptions) {
  const { store, directory, releaseFile, onProgress, getEndpoint, checkRuntime, ...hubOptions } = options;
  const hardware: HardwareInfo = {
    memoryGb: Math.round(totalmem() / 2 ** 30),
    sharesMemoryWithGpu: process.platform === 'darwin' && process.arch === 'arm64',
  };
  let activeDownload: ActiveDownload | undefined;
  /** Aborts the current transfer, so that it resumes from the new mirror. */
  let mirrorChangeController: AbortController | undefined;
  let progressTimer: NodeJS.Timeout | undefined;

  const listModels = () => store.settings.get().localModels;
  const getModelDirectory = (downloadableModel: DownloadableModel) => join(directory, downloadableModel.id);

  function getDownloadableModel(offerId: string): DownloadableModel {
    const downloadableModel = downloadableModels.find(({ id }) => id === offerId);
    if (!downloadableModel) throw new AppError('download-unknown', { offerId });
    return downloadableModel;
  }

  /** Registers `model` as the default. Existing chats keep their model. */
  function registerModel(model: LocalModel): ModelChoice {
    const choice = { providerId: LOCAL_PROVIDER_ID, modelId: model.path };
    const isSameModel = ({ path, offerId }: LocalModel) =>
      path === model.path || (offerId !== undefined && offerId === model.offerId);
    store.settings.update({
      localModels: [...listModels().filter((other) => !isSameModel(other)), model],
      model: choice,
    });
    return choice;
  }

  function unregisterModel(path: string): void {
    const { model } = store.settings.get();
    store.settings.update({
      localModels: listModels().filter((other) => other.path !== path),
      model: model?.providerId === LOCAL_PROVIDER_ID && model.modelId === path ? null : model,
    });
  }

  function getProgress(downloadableModel: DownloadableModel): DownloadProgress | undefined {
    if (activeDownload?.downloadableModel === downloadableModel) return activeDownload.progress;
    const [partialFile] = listPartialFiles(getModelDirectory(downloadableModel));
    return partialFile && { phase: 'paused', done: partialFile.done, total: partialFile.total };
  }

  function reportProgress(progress: DownloadProgress): void {
    if (!activeDownload) return;
    activeDownload.progress = progress;
    progressTimer ??= setTimeout(() => {
      progressTimer = undefined;
      onProgress();
    }, PROGRESS_INTERVAL_MS);
  }

  function translateFileError(error: unknown): unknown {
    if (!(error instanceof Error && 'syscall' in error)) return error;
    const cause = getErrorCode(error);
    const isDiskFull = cause === 'ENOSPC' || cause === 'EDQUOT';
    return new AppError(isDiskFull ? 'download-disk-full' : 'download-unwritable', {
      folder: directory,
      cause,
    });
  }

  async function downloadFromCurrentHub(
    downloadableModel: DownloadableModel,
    target: string,
    cancellationSignal: AbortSignal,
  ): Promise<void> {
    for (;;) {
      mirrorChangeController = new AbortController();
      const signal = AbortSignal.any([cancellationSignal, mirrorChangeController.signal]);
      try {
        const endpoint = store.settings.get().downloadMirror ?? getFallbackEndpoint(await getEndpoint());
        return await downloadModelFile({
          hub: createHubClient({ ...hubOptions, endpoint }, downloadableModel, signal),
          target,
          signal,
          reportProgress,
        });
      } catch (error) {
        if (cancellationSignal.aborted || !mirrorChangeController.signal.aborted) throw error;
      }
    }
  }

  async function installModel(
    downloadableModel: DownloadableModel,
    signal: AbortSignal,
  ): Promise<ModelChoice | undefined> {
    const target = join(getModelDirectory(downloadableModel), downloadableModel.file);
    try {
      await checkRuntime(signal);
      if (activeDownload) reportProgress({ ...activeDownload.progress, phase: 'connecting' });
      await downloadFromCurrentHub(downloadableModel, target, signal);
      const model = {
        ...(await inspectGgufFile(target)),
        name: downloadableModel.name,
        offerId: downloadableModel.id,
      };
      return await store.writeLock.runWhenAvailable(() => registerModel(model), {
        timeoutMs: LONG_LOCK_TIMEOUT_MS,
        signal,
      });
    } catch (error) {
      if (signal.aborted) return undefined;
      throw translateFileError(error);
    }
  }

  /** Resolves once the file is closed. */
  async function cancelDownload(): Promise<void> {
    activeDownload?.controller.abort();
    await activeDownload?.completion.catch(() => {});
  }

  return {
    cancel: cancelDownload,
    unregister: unregisterModel,

    getState: (): LocalModelsState => ({
      memoryGb: hardware.memoryGb,
      downloadableModels: downloadableModels.map((downloadableModel) => ({
        ...downloadableModel,
        recommended: downloadableModel === recommendModel(hardware),
        download: getProgress(downloadableModel),
      })),
      models: listModels().map((model) => ({ ...model, missing: !existsSync(model.path) })),
    }),

    async download(offerId: string): Promise<ModelChoice | undefined> {
      const downloadableModel = getDownloadableModel(offerId);
      if (activeDownload && activeDownload.downloadableModel !== downloadableModel)
        throw new AppError('download-busy');
      if (!activeDownload) {
        const controller = new AbortController();
        const progress = {
          done: 0,
          total: downloadableModel.bytes,
          ...getProgress(downloadableModel),
          phase: 'preparing' as const,
        };
        const completion = installModel(downloadableModel, controller.signal).finally(() => {
          clearTimeout(progressTimer);
          progressTimer = activeDownload = undefined;
        });
        activeDownload = { downloadableModel, progress, controller, completion };
        onProgress();
      }
      return activeDownload.completion;
    },

    setMirror(address: string): void {
      const downloadMirror = parseMirrorAddress(address);
      if (downloadMirror === store.settings.get().downloadMirror) return;
      store.settings.update({ downloadMirror });
      mirrorChangeController?.abort();
    },

    async delete(offerId: string): Promise<void> {
      const downloadableModel = getDownloadableModel(offerId);
      if (activeDownload?.downloadableModel === downloadableModel) await cancelDownload();
      const model = listModels().find((candidate) => candidate.offerId === offerId);
      const paths = listPartialFiles(getModelDirectory(downloadableModel)).map(({ path }) => path);
      if (model) paths.push(join(getModelDirectory(downloadableModel), downloadableModel.file));
      if (model) releaseFile(model.path);
      try {
        // The removal is retried, since Windows releases a file with a delay.
        for (const path of paths) await removeRecursively(path);
      } catch (error) {
        throw translateFileError(error);
      }
      if (model) unregisterModel(model.path);
    },

    async addFile(selectedPath: string): Promise<ModelChoice> {
      const model = await inspectGgufFile(selectedPath);
      return registerModel(listModels().find(({ path, offerId }) => offerId && path === model.path) ?? model);
    },
  };
}
