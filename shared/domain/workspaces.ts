import type { Message } from '../i18n/messages.ts';

export interface Workspace {
  id: number;
  /** The directory's real path. */
  path: string;
  name: string;
  /** The directory no longer exists. Its chats and enablement settings are retained. */
  missing: boolean;
}

export const INSTRUCTIONS_FILE = 'AGENTS.md';

/** The text of a workspace's AGENTS.md, or the problem that prevents its use. */
export type Instructions = { text: string; problem?: undefined } | { text?: undefined; problem: Message };
