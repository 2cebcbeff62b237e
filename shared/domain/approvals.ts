import type { Message } from '../i18n/messages.ts';

export const CHAT_MODES = ['read-only', 'ask', 'accept-edits'] as const;

export type ChatMode = (typeof CHAT_MODES)[number];

/** A change to one file, as unified diff hunks. */
export interface Diff {
  text: string;
  added: number;
  removed: number;
}

/** What a confined command may do beyond the sandbox's defaults. Each host is `name` or `name:port`. */
export interface Confinement {
  writesWorkspace: boolean;
  hosts: string[];
}

/** An action of a tool call that may require the user's approval. Paths are workspace-relative, with `/`. */
export type ToolAction =
  /** Only reads of files that usually contain secrets require approval. */
  | { kind: 'read'; paths: string[] }
  /** `guarded` marks a file in a skill or one that programs auto-load. No mode or rule covers it. */
  | { kind: 'write'; path: string; created: boolean; guarded: boolean; diff: Diff }
  /**
   * `skill` is the skill that the call names, or whose files the command references. `digest` covers its whole
   * content, and is absent if that is too large. A command is Bash unless `powershell` is set. `guarded` marks
   * a command that may write an auto-loaded file, which no `shell` rule covers. Without `confinement` it runs
   * unconfined: the call requested that, or the sandbox is unavailable because of `sandboxProblem`.
   */
  | {
      kind: 'shell';
      command: string;
      skill?: { id: string; digest?: string };
      powershell?: true;
      guarded?: true;
      confinement?: Confinement;
      sandboxProblem?: Message;
    };

export type CommandAction = Extract<ToolAction, { kind: 'shell' }>;

/** Access that an allowed command receives although its `confinement` did not request it. */
export type ExtraAccess = 'unconfined' | 'write-workspace';

/** The rule that a `chat` or `always` answer stores. */
export type PermissionRule =
  | { kind: 'read' | 'write'; path: string }
  /** Lets any confined command write the workspace. */
  | { kind: 'write-workspace' }
  /** Lets any confined command connect to `host`. Without a port, it covers every port. */
  | { kind: 'host'; host: string }
  /**
   * Lets one simple command run unconfined: exactly `words` or, with `anyArguments`, any that begins with them.
   * Words are raw shell text, quotes included. A command line that is allowed only as a whole is one word.
   */
  | { kind: 'shell'; words: string[]; anyArguments: boolean; skill?: { id: string; digest: string } };

export type StoredRule = PermissionRule & { id: number };

/** A rule that applies only in the chat titled `chatTitle`. */
export type ChatRule = StoredRule & { chatTitle: string };

/** A rule applies in one chat, or in every chat of the workspace. */
export type RuleScope = 'chat' | 'always';

export type ApprovalAnswer = { verdict: 'once' | RuleScope } | { verdict: 'no'; reason?: string };
