import type { Stats } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { basename, dirname, parse, resolve } from 'node:path';
import { AppError } from '../../shared/domain/errors.ts';
import { getLastSegment } from '../../shared/domain/ids.ts';
import { ZIP_NAME_ENCODINGS, type ExcludedPath, type ZipNameEncoding } from '../../shared/domain/sources.ts';
import { directBulkFiles, type BulkFiles } from '../library/bulk-files.ts';
import { toSafeDirectoryName } from '../../shared/domain/file-names.ts';
import { SKILL_LIMITS } from '../library/skill-files.ts';
import { joinChildPath, listDirectoryAsync, tryLstat, getErrorCode } from '../platform/file-system.ts';
import { decodeText } from '../platform/text.ts';
import {
  isDependencyDirectory,
  isDependencyName,
  isTemporaryName,
} from '../skills/dependency-directories.ts';
import { findFrontmatterEnd, parseSkillMetadata } from '../skills/frontmatter/parse.ts';
import { SKILL_FILE } from '../skills/skill-files.ts';
import { extractSkills, type ExtractedSkill } from './extract-skills.ts';
import { parseGitUrl } from './git-url.ts';
import {
  checkEntryCount,
  checkSize,
  getPortableMode,
  type SourceEntry,
  type SourceListing,
} from './listing.ts';
import { getSkillText } from './preview.ts';

export interface SourceSkill extends ExtractedSkill {
  directoryName: string;
}

/** The content of a source, held in memory. The source itself is not read again. */
export interface ImportSource {
  skills: SourceSkill[];
  excludedPaths: ExcludedPath[];
  legacyName?: string;
}

interface SourceOptions {
  zipNames?: ZipNameEncoding;
  /** Aborting cancels a download, and throws the abort reason. */
  signal?: AbortSignal;
  bulkFiles?: BulkFiles;
}

/** `input` is a git URL, or the path of a zip archive, a directory or a `SKILL.md`. */
export async function readSource(input: string, options: SourceOptions = {}): Promise<ImportSource> {
  const { zipNames = ZIP_NAME_ENCODINGS[0], signal = new AbortController().signal } = options;
  const gitUrl = parseGitUrl(input);
  if (gitUrl) {
    const { withRepository } = await import('./git.ts');
    const repositoryName = parse(gitUrl.url.replace(/\/+$/, '')).name;
    return assignDirectoryNames(await withRepository(gitUrl, signal, extractSkills), {
      fallbackName: repositoryName,
    });
  }

  const path = resolve(input);
  const throwReadError = (error: unknown): never => {
    const cause = getErrorCode(error);
    throw new AppError(cause === 'ENOENT' ? 'source-missing' : 'source-unreadable', { path: input, cause });
  };
  const stats = await stat(path).catch(throwReadError);
  const { base, name, ext } = parse(path);
  if (stats.isDirectory()) {
    const ownName = isDependencyName(base) || isTemporaryName(base) ? undefined : base;
    return assignDirectoryNames(await extractSkills(await listSourceDirectory(path, options.bulkFiles)), {
      ownName,
      fallbackName: base,
    });
  }

  if (!stats.isFile()) throw new AppError('source-unsupported', { path: base });
  const isMarkdown = ext.toLowerCase() === '.md';
  checkSize(base, stats.size, isMarkdown ? SKILL_LIMITS.fileMb : undefined);
  const bytes = await readFile(path).catch(throwReadError);
  if (isMarkdown) return createSingleFileSource(path, bytes);
  if (bytes.toString('latin1', 0, 2) !== 'PK') throw new AppError('source-unsupported', { path: base });
  const { listZip } = await import('./zip-reader.ts');
  const { listing, legacyName } = await listZip(bytes, base, zipNames);
  return { ...assignDirectoryNames(await extractSkills(listing), { fallbackName: name }), legacyName };
}

/** Accepts any Markdown file with frontmatter, because a browser saves a second download as `SKILL (1).md`. */
function createSingleFileSource(path: string, bytes: Uint8Array): ImportSource {
  const text = decodeText(bytes);
  const hasSkillFileName = basename(path).toLowerCase() === SKILL_FILE.toLowerCase();
  if (!hasSkillFileName && !findFrontmatterEnd(text))
    throw new AppError('source-unsupported', { path: basename(path) });
  const skills = [
    {
      path: '',
      files: [{ path: SKILL_FILE, mode: getPortableMode(false), bytes }],
      emptyDirectories: [],
      excludedPaths: [],
    },
  ];
  return assignDirectoryNames(
    { skills, excludedPaths: [] },
    { fallbackName: hasSkillFileName ? basename(dirname(path)) : parse(path).name },
  );
}

/** A skill at the source's root is named `ownName` if given, else after its frontmatter `name` or `fallbackName`. */
function assignDirectoryNames(
  { skills, excludedPaths }: { skills: ExtractedSkill[]; excludedPaths: ExcludedPath[] },
  { ownName, fallbackName }: { ownName?: string; fallbackName: string },
): ImportSource {
  const getDirectoryName = ({ path, files }: ExtractedSkill) =>
    getLastSegment(path) ||
    ownName ||
    toSafeDirectoryName(parseSkillMetadata(getSkillText(files), fallbackName).name);
  return {
    skills: skills.map((skill) => ({ ...skill, directoryName: getDirectoryName(skill) })),
    excludedPaths,
  };
}

interface DiskEntry extends SourceEntry {
  realPath: string;
}

/** Lists `sourceDirectory` recursively, without following symbolic links or entering dependency directories. */
async function listSourceDirectory(
  sourceDirectory: string,
  { readFiles } = directBulkFiles,
): Promise<SourceListing<DiskEntry>> {
  const entries: DiskEntry[] = [];
  const directories = [{ path: '', realPath: sourceDirectory }];

  for (const directory of directories) {
    const { entries: children, errorCode } = await listDirectoryAsync(directory.realPath);
    if (errorCode && !directory.path)
      throw new AppError('source-unreadable', { path: sourceDirectory, cause: errorCode });
    if (errorCode) entries.push({ ...directory, size: 0, mode: 0, reason: 'unreadable' });
    for (const { name } of children) {
      checkEntryCount(entries.length + directories.length);
      const path = directory.path ? `${directory.path}/${name}` : name;
      const realPath = joinChildPath(directory.realPath, name);
      const stats = tryLstat(realPath);
      const { size = 0, mode = 0 } = stats ?? {};
      if (stats?.isDirectory() && !isDependencyDirectory(realPath)) directories.push({ path, realPath });
      else entries.push({ path, realPath, size, mode: mode & 0o777, reason: getExclusionReason(stats) });
    }
  }
  return { entries, directories: directories.map(({ path }) => path), readEntries: readFiles };
}

function getExclusionReason(stats: Stats | undefined): SourceEntry['reason'] {
  if (!stats) return 'unreadable';
  if (stats.isDirectory()) return 'dependency';
  if (stats.isSymbolicLink()) return 'link';
  return stats.isFile() ? undefined : 'special';
}
