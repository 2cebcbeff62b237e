import type { Message } from '../i18n/messages.ts';

export type Scope = 'builtin' | 'user' | 'workspace' | 'repo';

/** A directory whose children are skills. */
export interface Root {
  id: string;
  scope: Scope;
  /** The repo's directory name, in `repo` scope. */
  repo?: string;
  /** Shown to the user, never to the model. */
  path: string;
  enabled: boolean;
  topLevelSkillCount: number;
}

/** A top-level skill. */
export interface Skill {
  id: string;
  rootId: string;
  name: string;
  /** Empty when the frontmatter has none. */
  description: string;
  /** The skill's own enablement, regardless of its root's. */
  switchedOn: boolean;
  /** Whether both the skill and its root are enabled. */
  enabled: boolean;
  modelInvocable: boolean;
  userInvocable: boolean;
  argumentHint?: string;
  /** Listed in full even when the skills don't all fit the budget. */
  pinned?: true;
}

/** An apparent skill that is not loaded, or a name conflict between loaded skills. */
export interface Problem {
  /** The id of the affected directory. */
  id: string;
  message: Message;
  fix?: ProblemFix;
  /** The absolute path of a skill file that can be imported to resolve the problem. */
  importSource?: string;
  /** For a name conflict: the ids of every skill with that name. `id` is the first of them. */
  conflictingIds?: string[];
}

export type ProblemFix = 'rename-to-skill-md' | 'remove-link';

/** One scan of all the roots and skills of a workspace, enabled or not, in list order. */
export interface Library {
  roots: Root[];
  skills: Skill[];
  problems: Problem[];
  /** A large workspace is still being scanned, so the lists may be incomplete or from the previous launch. */
  isSearching?: boolean;
}

/** A lint finding in the text of a file. */
export interface Finding {
  /** 1-based. */
  line: number;
  /** `info` is a note that requires no change. */
  severity: 'error' | 'warning' | 'info';
  /** Its code is the name of the rule. */
  message: Message;
  /** Replaces a range of the decoded text, and nothing else. */
  fix?: { from: number; to: number; insert: string };
}

export interface FileFinding extends Finding {
  /** Relative to the skill's directory, with `/`. */
  file: string;
}

/** The findings in all the files of a top-level skill. */
export interface SkillFindings {
  id: string;
  findings: FileFinding[];
}

export interface TextReport {
  findings: Finding[];
  /** The token counts of a `SKILL.md`. `listEntry` is 0 for a skill that is never listed. */
  tokens?: { listEntry: number; body: number };
}

export type SkillChild =
  | { id: string; type: 'file' }
  | { id: string; type: 'skill'; name: string; description: string };

interface Pagination {
  truncated?: true;
  /** The `offset` of the next page. */
  nextOffset?: number;
}

/** The output of the `skill` tool. */
export type SkillResult =
  | ({
      id: string;
      type: 'skill';
      name: string;
      description: string;
      /** The real path of the skill's directory. Sent only to MCP clients. */
      folder?: string;
      content: string;
      children: SkillChild[];
      note?: string;
    } & Pagination)
  | ({ id: string; type: 'file'; content: string } & Pagination);

/** One entry in the file tree of a skill. */
export interface SkillEntry {
  id: string;
  /** Relative to the top-level skill's directory, with `/`. */
  path: string;
  /** `skill` is a nested skill's directory; `withheld` is a file that is never served to a model. */
  kind: 'directory' | 'skill' | 'text' | 'binary' | 'withheld';
}

/** A skill, nested skill or file as it is displayed to the user, whether or not it is enabled. */
export interface SkillDocument {
  id: string;
  type: 'skill' | 'file';
  topLevelId: string;
  /** False in a built-in skill. */
  writable: boolean;
  /** The top-level skill is a workspace or a repo. */
  isWholeDirectory: boolean;
  /** The top-level skill is a symbolic link in its root. */
  linked: boolean;
  /** The real path of the `SKILL.md` or file. */
  path: string;
  name: string;
  description: string;
  /** A skill's body without frontmatter, or a file's text. */
  content: string;
  findings: Finding[];
  /** The whole tree of the top-level skill, parents before children. */
  entries: SkillEntry[];
  /** The directories of that tree whose `SKILL.md` can't be loaded. */
  problems: Problem[];
}

/** The flags that determine whether and how a top-level skill can be moved or removed. */
export type SkillMutability = Pick<SkillDocument, 'writable' | 'isWholeDirectory' | 'linked'>;

export interface CountedText {
  text: string;
  tokens: number;
}

/** The text that the model receives for a skill or file when it is enabled. */
export interface ModelView {
  /** Absent for files, nested skills and user-only skills, which are never listed. */
  listEntry?: CountedText;
  toolResult: CountedText;
}

/** A root into which a skill can be created, copied, moved or imported. */
export interface Destination {
  id: string;
  scope: Scope;
  path: string;
  /** False for a directory that is created with its first skill. */
  exists: boolean;
  /** Whether the root is enabled, or will be once it is created. */
  enabled: boolean;
}

export const TEMPLATES = ['minimal', 'references', 'script', 'nested'] as const;
export type Template = (typeof TEMPLATES)[number];

export interface CopyResult {
  id: string;
  /** The paths that were not copied, relative to the skill's directory. */
  excludedPaths: string[];
}

export const AUTHORING_GUIDE_ID = 'builtin/skill-authoring';

export const ENTRY_KINDS = ['file', 'directory', 'skill'] as const;
export type EntryKind = (typeof ENTRY_KINDS)[number];
