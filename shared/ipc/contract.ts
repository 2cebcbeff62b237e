import type { z } from 'zod';
import type { Alert, AlertTarget } from '../domain/alerts.ts';
import type { EventUpdate } from '../domain/event-updates.ts';
import type { Command } from '../domain/commands.ts';
import type { Job } from '../domain/evals.ts';
import type { LocalModelsState } from '../domain/local-models.ts';
import type { ProviderStatus } from '../domain/providers.ts';
import type { IndexProgress } from '../domain/search.ts';
import type { Settings } from '../domain/settings.ts';
import type { SkillMutationEvent } from '../domain/skill-mutation.ts';
import type { Workspace } from '../domain/workspaces.ts';
import type { Language, Message } from '../i18n/messages.ts';
import type { Request } from './define-request.ts';
import type { requests } from './requests.ts';

/** The application state that is independent of the active workspace. */
export interface AppState {
  settings: Settings;
  /** The setting, with `system` resolved. */
  language: Language;
  /** Most recently opened first. */
  workspaces: Workspace[];
  /** The id of the sample workspace. */
  sampleId?: number;
  providers: ProviderStatus[];
  localModels: LocalModelsState;
  /** Without a keychain, an API key is kept in memory until the app quits. */
  hasKeychain: boolean;
}

/** The notices that the main process pushes to the renderer, with their payloads. */
export interface Notices {
  'app.changed': AppState;
  /** A failure outside any request, such as a command-line argument that is not a directory. */
  'app.failed': Message;
  /** Versions or backups were evicted to stay within their limit. */
  'history.evicted': Message;
  'menu.command': Command;
  /** Escape was pressed while a preview's frame had the focus. */
  'frames.escapePressed': undefined;
  'library.changed': { workspaceId: number };
  /** Sent before `library.changed` and before the reply to the request that caused it. */
  'library.mutated': SkillMutationEvent;
  'localModels.progress': LocalModelsState;
  'search.progress': IndexProgress & { workspaceId: number };
  'evals.jobs': Job[];
  'chats.changed': { workspaceId: number };
  'alerts.changed': Alert[];
  /** The alert's notification was clicked. */
  'alert.open': AlertTarget;
  /** Apply them with `applyEventUpdates`. */
  'chat.events': { chatId: string; events: EventUpdate[] };
}

export type Channel = keyof typeof requests;
export type Input<C extends Channel> = z.infer<(typeof requests)[C]['input']>;
export type Output<C extends Channel> =
  (typeof requests)[C] extends Request<z.ZodType, infer Value> ? Value : never;

export type Notify = <N extends keyof Notices>(name: N, payload: Notices[N]) => void;

/** Errors are returned as values, because Electron transfers only the message of a thrown error. */
export type Reply<Value> = { ok: true; value: Value } | { ok: false; error: Message };

/**
 * The API that the preload script exposes as `window.skillwright`. Replies and notices arrive in the order in
 * which the main process produced them.
 */
export interface Bridge {
  platform: string;
  request<C extends Channel>(channel: C, input: Input<C>): Promise<Reply<Output<C>>>;
  /** Returns a function that removes the listener. */
  listen<N extends keyof Notices>(name: N, listener: (payload: Notices[N]) => void): () => void;
  /** The path of a dropped `File`. */
  getFilePath(file: object): string;
}
