/** The `providerId` of a model that runs on this computer. Its `modelId` is the real path of its file. */
export const LOCAL_PROVIDER_ID = 'local';

/** A `.gguf` file that can be picked as the model. */
export interface LocalModel {
  path: string;
  name: string;
  bytes: number;
  /** Set if Skillwright downloaded the file. Any other file belongs to the user, and is never deleted. */
  offerId?: string;
}

/** An open model that can be downloaded. */
export interface DownloadableModel {
  id: string;
  name: string;
  repository: string;
  file: string;
  /** For display only: a download uses the size that the hub reports. */
  bytes: number;
  licence: string;
  memoryGb: number;
  /** Small enough for a trial, but too inaccurate for regular use. */
  isBasic?: boolean;
}

export interface DownloadProgress {
  /**
   * `preparing` checks the engine, and `checking` verifies the file. `paused` follows a cancellation, a
   * failure or a restart.
   */
  phase: 'preparing' | 'connecting' | 'downloading' | 'checking' | 'paused';
  done: number;
  total: number;
}

export interface DownloadableModelStatus extends DownloadableModel {
  recommended: boolean;
  download?: DownloadProgress;
}

export interface LocalModelsState {
  /** The total memory of this computer. */
  memoryGb: number;
  downloadableModels: DownloadableModelStatus[];
  models: (LocalModel & { missing: boolean })[];
}

/** Formats `bytes` in decimal units, as Hugging Face does. */
export function formatSize(bytes: number): string {
  return bytes < 999.5e6 ? `${Math.ceil(bytes / 1e6)} MB` : `${(bytes / 1e9).toFixed(1)} GB`;
}
