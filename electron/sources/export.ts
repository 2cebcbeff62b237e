import { basename, dirname, join, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { Uint8ArrayReader, Uint8ArrayWriter, ZipWriter } from '@zip.js/zip.js';
import { AppError } from '../../shared/domain/errors.ts';
import { getLastSegment, getParentId } from '../../shared/domain/ids.ts';
import {
  formatSecretLocation,
  type ExportResult,
  type ExcludedPath,
  type SecretLocation,
} from '../../shared/domain/sources.ts';
import type { Authoring } from '../library/authoring.ts';
import { isExecutable, readSkillDirectory, type SkillFiles } from '../library/skill-files.ts';
import type { SkillLocation } from '../library/skill-location.ts';
import { isDirectory, tryRealPath, tryLstat } from '../platform/file-system.ts';
import { writeFileAtomically } from '../platform/save-file.ts';
import { getKnownValues } from '../platform/secrets/environment.ts';
import { isSecretPath } from '../platform/secrets/paths.ts';
import { SKILL_FILE } from '../skills/skill-files.ts';
import { createIgnoreMatcher } from './export-review.ts';
import { mapInBatches, getPortableMode, validatePaths } from './listing.ts';

interface ExportOptions {
  overwrite?: boolean;
  /** Skips the scan for secrets. */
  allowSecrets?: boolean;
  /** The result of `findExportSecrets`, if the user has confirmed it. Any other secret stops the export. */
  confirmedSecrets?: SecretLocation[];
}

/** Writes a skill, top-level or nested, as a zip with its directory at the top. `outputPath` is a file or a directory. */
export async function exportSkill(
  authoring: Authoring,
  id: string,
  outputPath: string,
  { overwrite, allowSecrets, confirmedSecrets }: ExportOptions = {},
): Promise<ExportResult> {
  const location = await locateExportedSkill(authoring, id);
  const directoryName = location.isWholeDirectory ? basename(location.path) : getLastSegment(location.id);
  const isOutputDirectory = isDirectory(outputPath) || /[\\/]$/.test(outputPath);
  const file = isOutputDirectory ? resolve(outputPath, `${directoryName}.skill`) : resolve(outputPath);
  const realFile = join(tryRealPath(dirname(file)) ?? dirname(file), basename(file));

  const content = selectContent(authoring, location, realFile);
  if (!allowSecrets) await checkSecretsConfirmed(authoring, content.files, confirmedSecrets);
  const files = content.files.map((entry) => ({ ...entry, path: `${directoryName}/${entry.path}` }));
  const emptyDirectories = content.emptyDirectories.map((path) => `${directoryName}/${path}`);
  // Rejects the paths that an import would.
  validatePaths([...files.map(({ path }) => path), ...emptyDirectories]);

  const bytes = await createZip(files, emptyDirectories);
  if (!overwrite && tryLstat(file)) throw new AppError('export-exists', { path: file });
  writeFileAtomically(file, bytes);
  return { file, fileCount: files.length, excludedPaths: content.excludedPaths };
}

/** Finds the secrets in the files that an export of the skill `id` would contain. */
export async function findExportSecrets(authoring: Authoring, id: string): Promise<SecretLocation[]> {
  return locateSecrets(authoring, selectContent(authoring, await locateExportedSkill(authoring, id)).files);
}

/** Reads what the archive will contain. An earlier archive at `archivePath` is not part of it. */
function selectContent(authoring: Authoring, location: SkillLocation, archivePath?: string) {
  if (!tryLstat(join(location.path, SKILL_FILE))?.isFile())
    throw new AppError('export-not-skill', { id: location.id });
  const { files, emptyDirectories, excludedEntries } = readSkillDirectory(location.path);
  const nonSkillDirectories = location.isWholeDirectory
    ? findNonSkillDirectories(authoring, location.id, files)
    : [];
  const isOwnPath = (path: string) =>
    !nonSkillDirectories.some((directory) => path.startsWith(`${directory}/`)) &&
    join(location.path, path) !== archivePath;

  const findIgnoredPath = createIgnoreMatcher(location.path, authoring.workspace.path);
  const exclusionReasons = new Map<string, ExcludedPath['reason']>();
  function isIncluded(path: string): boolean {
    if (!isOwnPath(path)) return false;
    const ignoredPath = findIgnoredPath(path);
    if (ignoredPath !== undefined) exclusionReasons.set(ignoredPath, 'ignored');
    else if (!path.endsWith('/') && isSecretPath(path)) exclusionReasons.set(path, 'secret');
    return !exclusionReasons.has(ignoredPath ?? path);
  }

  return {
    files: files.filter(({ path }) => isIncluded(path)),
    emptyDirectories: emptyDirectories.filter((path) => isIncluded(`${path}/`)),
    excludedPaths: [
      ...excludedEntries.filter(({ path }) => isOwnPath(path)),
      ...Array.from(exclusionReasons, ([path, reason]): ExcludedPath => ({ path, reason })),
      ...nonSkillDirectories.map((path): ExcludedPath => ({ path, reason: 'outside' })),
    ],
  };
}

function locateSecrets({ skills }: Authoring, files: SkillFiles): Promise<SecretLocation[]> {
  return skills.linter.locateSecrets(files, getKnownValues());
}

async function checkSecretsConfirmed(
  authoring: Authoring,
  files: SkillFiles,
  confirmedSecrets?: SecretLocation[],
): Promise<void> {
  const confirmedLines = new Map(confirmedSecrets?.map(({ path, lines }) => [path, lines]));
  const unconfirmedSecrets = (await locateSecrets(authoring, files)).filter(
    ({ path, lines }) => !isDeepStrictEqual(confirmedLines.get(path), lines),
  );
  if (unconfirmedSecrets.length === 0) return;
  const locations = unconfirmedSecrets.map(formatSecretLocation).join('; ');
  throw new AppError(confirmedSecrets ? 'export-secrets-changed' : 'export-secrets', { locations });
}

/** Like `locateId`, but if the skill failed to load, throws the problem that the scan reported. */
async function locateExportedSkill({ locateId, skills }: Authoring, id: string): Promise<SkillLocation> {
  try {
    return locateId(id);
  } catch (error) {
    const problem = (await skills.getLibrary()).problems.find((candidate) => candidate.id === id);
    throw problem ? new AppError(problem.message.code, problem.message.params) : error;
  }
}

/** Returns the roots and repos below a whole-directory skill, which are not part of it. */
function findNonSkillDirectories({ locateId }: Authoring, id: string, files: SkillFiles): string[] {
  const belongsToSkill = (directory: string) => {
    try {
      return locateId(`${id}/${directory}`).topLevelId === id;
    } catch (error) {
      if (error instanceof AppError) return false;
      throw error;
    }
  };
  const findOutermostNonSkillDirectory = (directory: string): string =>
    belongsToSkill(getParentId(directory))
      ? directory
      : findOutermostNonSkillDirectory(getParentId(directory));
  const directories = new Set(files.map(({ path }) => getParentId(path)));
  return [
    ...new Set(
      [...directories].filter((directory) => !belongsToSkill(directory)).map(findOutermostNonSkillDirectory),
    ),
  ];
}

async function createZip(files: SkillFiles, emptyDirectories: string[]): Promise<Uint8Array> {
  // Sizes are written in each local header, because simple readers don't support data descriptors.
  const writer = new ZipWriter(new Uint8ArrayWriter(), { useWebWorkers: false, dataDescriptor: false });
  await mapInBatches(files, (file) =>
    writer.add(file.path, new Uint8ArrayReader(file.bytes), {
      unixMode: getPortableMode(isExecutable(file)),
    }),
  );
  for (const path of emptyDirectories) await writer.add(`${path}/`, undefined, { directory: true });
  return writer.close();
}
