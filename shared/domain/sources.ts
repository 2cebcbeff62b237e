import type { FileChange } from './history.ts';
import { foldName } from './ids.ts';
import type { FileFinding } from './skills.ts';

/** The encodings for zip entry names that aren't UTF-8. The first is the default. */
export const ZIP_NAME_ENCODINGS = [
  'gb18030',
  'shift_jis',
  'big5',
  'euc-kr',
  'ibm866',
  'windows-1252',
] as const;
export type ZipNameEncoding = (typeof ZIP_NAME_ENCODINGS)[number];

/** A file or directory that an import or export excludes. */
export interface ExcludedPath {
  path: string;
  reason:
    | 'dependency'
    | 'secret'
    | 'ignored'
    | 'clutter'
    | 'link'
    | 'special'
    | 'submodule'
    | 'unreadable'
    | 'wrong-case'
    | 'outside';
}

/** A skill found in an import source. */
export interface ImportCandidate {
  /** Its directory in the source, or `''` for the source's top level. */
  path: string;
  directoryName: string;
  name: string;
  description: string;
  files: string[];
  /** If false, `findings` has the cause, and the skill can't replace an installed one. */
  isLoadable: boolean;
  findings: FileFinding[];
  scripts: string[];
  hosts: string[];
  /** The raw `allowed-tools` values of the skill and its nested skills. */
  allowedTools: string[];
  excludedPaths: ExcludedPath[];
}

export interface ImportPreview {
  skills: ImportCandidate[];
  /** The paths outside every skill. */
  excludedPaths: ExcludedPath[];
  /** An example of a name that was decoded with the legacy encoding, if there is one. */
  legacyName?: string;
}

/** The effect that importing a skill would have on a root. */
export interface ImportStatus {
  id: string;
  /** `blocked`: the destination is an entry that an import may not replace. */
  state: 'new' | 'update' | 'same' | 'blocked';
  changes: FileChange[];
  /** Paths that only the installed skill has, such as `.git` and `.env`. They move to its backup. */
  localOnly: string[];
  /** The installed skill is a symbolic link, and only the link is replaced. */
  linked: boolean;
  /** A fingerprint of the installed skill. An import is refused if it no longer matches. */
  fingerprint: string;
}

/** The lines of a skill's file that appear to contain a secret. */
export interface SecretLocation {
  path: string;
  /** 1-based and ascending. */
  lines: number[];
}

const MAX_LISTED_LINES = 5;

/** Formats a location as `config.json:3, 7`. */
export function formatSecretLocation({ path, lines }: SecretLocation): string {
  return `${path}:${lines.slice(0, MAX_LISTED_LINES).join(', ')}${lines.length > MAX_LISTED_LINES ? ', …' : ''}`;
}

export interface ExportResult {
  file: string;
  fileCount: number;
  excludedPaths: ExcludedPath[];
}

/** Whether a dropped file named `name` starts an import, regardless of the drop target. */
export function isImportableFileName(name: string): boolean {
  return /\.(zip|skill)$|^SKILL\.md$/i.test(name);
}

/** Keeps the first skill of each directory name, because one root can't contain two. */
export function dedupeByDirectoryName<Skill extends { directoryName: string }>(skills: Skill[]): Skill[] {
  const firstByName = new Map(skills.toReversed().map((skill) => [foldName(skill.directoryName), skill]));
  return skills.filter((skill) => firstByName.get(foldName(skill.directoryName)) === skill);
}
