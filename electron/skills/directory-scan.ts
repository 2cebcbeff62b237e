import type { Dirent } from 'node:fs';
import { basename } from 'node:path';
import { getLastSegment } from '../../shared/domain/ids.ts';
import type { Problem, ProblemFix } from '../../shared/domain/skills.ts';
import type { Message } from '../../shared/i18n/messages.ts';
import {
  readLinkTarget,
  joinChildPath,
  isDirectory,
  listDirectory,
  tryRealPath,
  getRelativeSegments,
  type DirectoryListing,
} from '../platform/file-system.ts';
import { isDependencyName, isTemporaryName, VENV_MARKER } from './dependency-directories.ts';
import type { SkillMetadata } from './frontmatter/parse.ts';
import { isRootByName, getChildCandidate, findRepo, type ScanContext, type RootCandidate } from './roots.ts';
import { hasSameItems, MIN_CACHED_SKILLS, type CachedRoot } from './scan-cache.ts';
import { SKILL_FILE } from './skill-files.ts';
import { isTrashOrCacheName } from './special-directories.ts';

/** A top-level skill, under one of the paths that resolve to it. */
export interface DiscoveredSkill {
  id: string;
  rootId: string;
  /** The real path. */
  directory: string;
  linked: boolean;
  metadata: SkillMetadata;
  /** `metadata` contains a description under test, which differs from the file's. */
  isDraft?: true;
}

export interface DiscoveredProblem extends Problem {
  /** The path that a fix modifies. */
  path: string;
}

export interface ListedCandidate {
  candidate: RootCandidate;
  listing: DirectoryListing;
}

export interface DirectoryScan {
  candidate: RootCandidate;
  isRoot: boolean;
  skills: DiscoveredSkill[];
  problems: DiscoveredProblem[];
  /** The repos and plain directories in which root discovery continues. */
  subdirectories: ListedCandidate[];
}

export function listCandidate(candidate: RootCandidate): ListedCandidate {
  return { candidate, listing: listDirectory(candidate.path) };
}

/** Classifies the children of `candidate` as skills, problems and subdirectories. */
export function scanDirectory(context: ScanContext, { candidate, listing }: ListedCandidate): DirectoryScan {
  const scan: DirectoryScan = { candidate, isRoot: false, skills: [], problems: [], subdirectories: [] };
  if (context.specialDirectories.isDiscarded(candidate.path)) {
    addProblem(scan, candidate, { code: 'directory-discarded' });
    return scan;
  }
  scanOwnSkillFile(context, scan, listing);
  const { cache, files } = context;
  const cachedRoot = cache.roots.get(candidate.id);
  const previousRoot = cachedRoot?.path === candidate.path ? cachedRoot : undefined;
  if (!previousRoot && listing.entries.length >= MIN_CACHED_SKILLS)
    cache.persistedMetadata.load(candidate.path, files);
  const initialReadCount = files.getReadCount();
  const linkNames: string[] = [];
  for (const entry of listing.entries) {
    const isLink = entry.isSymbolicLink();
    if (!isLink && !entry.isDirectory()) continue;
    const skill = revalidateSkill(
      context,
      candidate,
      entry.name,
      isLink,
      previousRoot?.skillsByName.get(entry.name),
    );
    if (skill) scan.skills.push(skill);
    else if (isTemporaryName(entry.name)) continue;
    else if (isLink) linkNames.push(entry.name);
    else scanSubdirectory(context, scan, entry.name);
  }
  if (previousRoot && hasSameItems(previousRoot.skills, scan.skills)) scan.skills = previousRoot.skills;
  else if (previousRoot || scan.skills.length > 0) {
    cacheRoot(context, scan, previousRoot);
    cache.persistedMetadata.save(candidate, scan.skills, files, files.getReadCount() - initialReadCount);
  }
  scan.isRoot = candidate.depth === undefined || isRootByName(candidate) || scan.skills.length > 0;
  for (const name of linkNames) diagnoseLink(context, scan, name);
  return scan;
}

/** Returns `previousSkill` if it is still valid, which preserves its identity, and otherwise a new object. */
function revalidateSkill(
  context: ScanContext,
  root: RootCandidate,
  name: string,
  isLink: boolean,
  previousSkill?: DiscoveredSkill,
) {
  // Only a symbolic link can change its target, and only a child of the workspace can become a repo.
  const hasStablePath = previousSkill && !isLink && !previousSkill.linked && root.id !== 'workspace';
  if (hasStablePath && context.files.getMetadata(previousSkill.directory) === previousSkill.metadata)
    return previousSkill;
  const skill = findChildSkill(context, root, name, isLink);
  return previousSkill && skill?.metadata === previousSkill.metadata && isLink === previousSkill.linked
    ? previousSkill
    : skill;
}

function cacheRoot(
  { cache, files }: ScanContext,
  { candidate, skills }: DirectoryScan,
  previousRoot?: CachedRoot,
) {
  const skillsByName = new Map<string, DiscoveredSkill>();
  for (const skill of skills) skillsByName.set(skill.id.slice(candidate.id.length + 1), skill);
  for (const [name, { directory, linked: isLink }] of previousRoot?.skillsByName ?? [])
    if (!isLink && !skillsByName.has(name)) files.evictEntry(directory);
  cache.roots.set(candidate.id, { path: candidate.path, skills, skillsByName });
}

/** Returns the child `name` of `root` if it is a top-level skill. Scans and id resolution both use this test. */
export function findChildSkill(
  context: ScanContext,
  root: RootCandidate,
  name: string,
  isLink: boolean,
): DiscoveredSkill | undefined {
  if (isDependencyName(name) || isTrashOrCacheName(name)) return undefined;
  const path = joinChildPath(root.path, name);
  const directory = isLink ? tryRealPath(path) : path;
  if (!directory || (isLink ? !mayFollowLink(context, root, directory) : findRepo(root, name)))
    return undefined;
  if (context.specialDirectories.isDiscarded(directory)) return undefined;
  const metadata = context.files.getMetadata(directory);
  return metadata && { id: `${root.id}/${name}`, rootId: root.id, directory, linked: isLink, metadata };
}

/** Returns the workspace or repo itself as a skill, if it directly contains a `SKILL.md`. */
export function findWholeDirectorySkill(
  { files, specialDirectories }: ScanContext,
  { id, path, depth }: RootCandidate,
): DiscoveredSkill | undefined {
  const metadata = depth === 0 && !specialDirectories.isDiscarded(path) ? files.getMetadata(path) : undefined;
  return metadata && { id, rootId: id, directory: path, linked: false, metadata };
}

function mayFollowLink({ workspacePath }: ScanContext, root: RootCandidate, target: string): boolean {
  return root.depth === undefined || getRelativeSegments(workspacePath, target) !== undefined;
}

function scanOwnSkillFile(context: ScanContext, scan: DirectoryScan, listing: DirectoryListing): void {
  const { candidate } = scan;
  if (candidate.depth === 0) {
    const skill = findWholeDirectorySkill(context, candidate);
    // A whole-directory skill has an empty name relative to its root.
    const previousSkill = context.cache.roots.get(candidate.id)?.skillsByName.get('');
    if (skill) scan.skills.push(previousSkill?.metadata === skill.metadata ? previousSkill : skill);
    else diagnoseDirectory(context, scan, candidate.id, candidate.path, listing);
  } else if (candidate.depth === undefined) {
    if (listing.errorCode) diagnoseDirectory(context, scan, candidate.id, candidate.path, listing);
    if (listing.entries.some(hasSkillFileName)) addProblem(scan, candidate, { code: 'skill-file-in-root' });
  }
}

function scanSubdirectory(context: ScanContext, scan: DirectoryScan, name: string): void {
  const repo = findRepo(scan.candidate, name);
  const candidate = repo ?? getChildCandidate(scan.candidate, name);
  const child = isDependencyName(name) ? undefined : listCandidate(candidate);
  if (!child || child.listing.entries.some((entry) => entry.name === VENV_MARKER)) {
    if (context.files.getMetadata(candidate.path))
      addProblem(scan, candidate, { code: 'skill-folder-reserved', params: { name } });
    return;
  }
  if (context.specialDirectories.isExcluded(candidate.path, child.listing.entries)) return;
  scan.subdirectories.push(child);
  if (!repo) diagnoseDirectory(context, scan, candidate.id, candidate.path, child.listing);
}

/** Adds the problem that prevents a skill-like directory from loading, if there is one. */
function diagnoseDirectory(
  context: ScanContext,
  scan: DirectoryScan,
  id: string,
  path: string,
  listing: DirectoryListing,
): void {
  const mayContainSkillFile = listing.errorCode !== undefined || listing.entries.some(hasSkillFileName);
  const loadError = mayContainSkillFile ? context.files.inspect(path)?.loadError : undefined;
  const skillFileEntry = listing.entries.find((entry) => entry.isFile() && hasSkillFileName(entry));
  if (skillFileEntry && context.specialDirectories.isPersonal(path)) {
    const message: Message = { code: 'skill-file-in-personal-directory' };
    scan.problems.push({ id, path, message, importSource: joinChildPath(path, skillFileEntry.name) });
  } else if (loadError) {
    addProblem(scan, { id, path }, loadError);
  } else if (skillFileEntry && skillFileEntry.name !== SKILL_FILE) {
    const message: Message = { code: 'skill-file-misnamed', params: { name: skillFileEntry.name } };
    addProblem(scan, { id, path: joinChildPath(path, skillFileEntry.name) }, message, 'rename-to-skill-md');
  } else if (listing.errorCode) {
    addProblem(scan, { id, path }, { code: 'folder-unreadable', params: { cause: listing.errorCode } });
  } else if (basename(path).includes('\uFFFD') && !isDirectory(path)) {
    addProblem(scan, { id, path }, { code: 'folder-name-garbled' });
  } else if (scan.candidate.depth === undefined && hasChildSkill(context, path, listing)) {
    addProblem(scan, { id, path }, { code: 'skills-too-deep' });
  }
}

function diagnoseLink(context: ScanContext, scan: DirectoryScan, name: string): void {
  if (isDependencyName(name)) return;
  const link = getChildCandidate(scan.candidate, name);
  const target = tryRealPath(link.path);
  // A symbolic link elsewhere in the project is unrelated to skills, and is not reported.
  const isSkillLocation = scan.isRoot || /skill/i.test(getLastSegment(scan.candidate.id) + name);
  if (!target) {
    if (!isSkillLocation) return;
    const params = { path: name, target: readLinkTarget(link.path) };
    addProblem(scan, link, { code: 'link-dangling', params }, 'remove-link');
  } else if (!isDirectory(target)) {
    return;
  } else if (context.specialDirectories.isDiscarded(target)) {
    if (isSkillLocation) addProblem(scan, link, { code: 'directory-discarded' }, 'remove-link');
  } else if (mayFollowLink(context, scan.candidate, target)) {
    if (isSkillLocation) diagnoseDirectory(context, scan, link.id, target, listDirectory(target));
  } else if (isSkillOrRoot(context, target, isSkillLocation)) {
    addProblem(scan, link, { code: 'link-outside' });
  }
}

function isSkillOrRoot(context: ScanContext, directory: string, shouldCheckChildren: boolean): boolean {
  if (context.files.inspect(directory) || isDirectory(joinChildPath(directory, 'skills'))) return true;
  return shouldCheckChildren && hasChildSkill(context, directory, listDirectory(directory));
}

function hasChildSkill({ files }: ScanContext, directory: string, { entries }: DirectoryListing): boolean {
  return entries.some((entry) => !entry.isFile() && files.getMetadata(joinChildPath(directory, entry.name)));
}

/** Matches `skill.md` in any letter case, and with the `.txt` that Notepad appends. */
export function hasSkillFileName({ name }: Pick<Dirent, 'name'>): boolean {
  return /^skill\.md(\.txt)?$/i.test(name);
}

function addProblem(
  scan: DirectoryScan,
  location: { id: string; path: string },
  message: Message,
  fix?: ProblemFix,
) {
  scan.problems.push({ id: location.id, path: location.path, message, ...(fix && { fix }) });
}
