import type { LocalModel } from './local-models.ts';

export interface ModelChoice {
  providerId: string;
  modelId: string;
}

/** A directory of skills that the user added. Its root is `user/<name>`. */
export interface UserDirectory {
  name: string;
  path: string;
}

export interface Settings {
  language: 'system' | 'en' | 'zh';
  theme: 'system' | 'light' | 'dark';
  /** The default model, for new chats and tests of skills. */
  model: ModelChoice | null;
  localModels: LocalModel[];
  /** Base URL for model downloads. It takes precedence over `HF_ENDPOINT`. */
  downloadMirror: string | null;
  /** The maximum tokens of skills text in one message. If null, it is derived from the model's context size. */
  skillsBudget: number | null;
  /** Whether the ranker loads a clear best match itself for a small model. */
  rankerLoads: boolean;
  userFolders: UserDirectory[];
  activeWorkspaceId: number | null;
  /** The directory of the last selection in each file dialog. */
  dialogDirectories?: Record<string, string>;
  window: { width: number; height: number; x?: number; y?: number; maximized: boolean };
}

export const defaultSettings: Settings = {
  language: 'system',
  theme: 'system',
  model: null,
  localModels: [],
  downloadMirror: null,
  skillsBudget: null,
  rankerLoads: true,
  userFolders: [],
  activeWorkspaceId: null,
  window: { width: 1280, height: 820, maximized: false },
};
