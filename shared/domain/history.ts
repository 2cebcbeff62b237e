import type { Diff } from './approvals.ts';

/** The cause of a version. `outside` is an external edit that was found on disk before a change. */
export type VersionReason =
  | 'outside'
  | 'save'
  | 'create'
  | 'move'
  | 'delete'
  | 'agent'
  | 'fix'
  | 'import'
  | 'remove'
  | 'restore';

export interface Version {
  id: number;
  /** Depends only on paths, contents and executable bits, so it is equal across computers. */
  digest: string;
  reason: VersionReason;
  at: number;
  /** The number of files that differ from the previous version, and the first few paths. */
  changes: { count: number; paths: string[] };
}

export interface FileChange {
  path: string;
  kind: 'added' | 'removed' | 'changed';
}

/** `unseen` is the kind of a difference that a line diff can't show. */
export type FileDiff =
  | { diff: Diff; unseen?: undefined }
  | { diff?: undefined; unseen: 'binary' | 'mode' | 'format' | 'empty' };

export interface RestoreResult {
  /** The id of the version that undoes the restore. */
  undoVersionId: number;
  /** Paths that were not restored, because no version could store their current content. */
  skippedPaths: string[];
  /** Paths that were not restored, because their contents in the version were evicted. */
  evictedPaths: string[];
}

/** The paths that a version can't restore. */
export interface VersionOmissions {
  /** Never stored: secrets, links, dependencies and files past a limit. `''` means any path. */
  excludedPaths: string[];
  evictedPaths: string[];
}

/** The backup of a skill directory that was removed or replaced. */
export interface RemovedSkill {
  backupId: string;
  /** The skill's id before its removal. */
  id: string;
  reason: 'removed' | 'replaced';
  /** Only the symbolic link was removed. */
  linked: boolean;
  /** Another entry now exists at its path. */
  isPathOccupied: boolean;
  at: number;
}

export interface VersionHistory {
  /** Newest first. */
  versions: Version[];
  /** The digest of the skill on disk. */
  currentDigest: string;
}

/** `previous` compares a version with its predecessor, and `present` with the skill on disk. */
export const DIFF_BASES = ['previous', 'present'] as const;
export type DiffBase = (typeof DIFF_BASES)[number];
