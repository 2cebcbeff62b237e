import { serializeError } from '../../shared/domain/errors.ts';
import { getLastSegment } from '../../shared/domain/ids.ts';
import type { Message } from '../../shared/i18n/messages.ts';
import type { FileFinding } from '../../shared/domain/skills.ts';
import type { ImportPreview, ImportCandidate } from '../../shared/domain/sources.ts';
import { MAX_SKILL_FILE_MB, MEGABYTE, SKILL_FILE } from '../skills/skill-files.ts';
import { parseSkillMetadata, readField } from '../skills/frontmatter/parse.ts';
import { decodeText } from '../platform/text.ts';
import { isExecutable, type SkillFile, type SkillFiles } from '../library/skill-files.ts';
import { tryDecodeText } from '../library/snapshot.ts';
import type { Linter } from '../lint/linter.ts';
import type { ImportSource, SourceSkill } from './read-source.ts';

const SCRIPT_EXTENSION =
  /\.(sh|bash|zsh|fish|command|ps1|psm1|bat|cmd|vbs|applescript|py|[cm]?[jt]s|rb|pl|php|lua|r|exe|jar|wasm)$/i;
const URL_HOST =
  /\b(?:https?|wss?|s?ftp|ssh|git):\/\/(?:[^\s/@]{1,200}@)?([\p{L}\p{N}][\w.-]*|\[[\da-f:]+\])/giu;

/** Builds the summary of each skill that the user reviews before an import. */
export async function buildImportPreview(
  { skills, excludedPaths, legacyName }: ImportSource,
  linter: Linter,
): Promise<ImportPreview> {
  const candidates: ImportCandidate[] = [];
  for (const skill of skills) candidates.push(await toImportCandidate(skill, linter));
  return { skills: candidates, excludedPaths, legacyName };
}

async function toImportCandidate(
  { path, directoryName, files, excludedPaths }: SourceSkill,
  linter: Linter,
): Promise<ImportCandidate> {
  const { name, description } = parseSkillMetadata(getSkillText(files), directoryName);
  const hosts = new Set<string>();
  const allowedTools = new Set<string>();
  for (const file of files) {
    const text = tryDecodeText(file.bytes) ?? '';
    for (const [, host = ''] of text.matchAll(URL_HOST)) hosts.add(host.toLowerCase().replace(/[.-]+$/, ''));
    const tools = getLastSegment(file.path) === SKILL_FILE && readField(text, 'allowed-tools');
    if (tools) allowedTools.add(tools.replace(/^- /, '').replaceAll(' - ', ', '));
  }
  return {
    path,
    directoryName,
    name,
    description,
    files: files.map((file) => file.path),
    isLoadable: isLoadable(files),
    findings: await getFindings(linter, directoryName, files),
    scripts: files.filter(isScript).map((file) => file.path),
    hosts: [...hosts].sort(),
    allowedTools: [...allowedTools],
    excludedPaths,
  };
}

/** Returns why the loader would refuse this `SKILL.md`, if it would. */
function getLoadError({ bytes }: SkillFile): Message | undefined {
  if (bytes.length > MAX_SKILL_FILE_MB * MEGABYTE)
    return { code: 'file-too-large', params: { limit: MAX_SKILL_FILE_MB } };
  try {
    decodeText(bytes);
    return undefined;
  } catch (error) {
    return serializeError(error);
  }
}

export function isLoadable(files: SkillFiles): boolean {
  return files.some((file) => file.path === SKILL_FILE && !getLoadError(file));
}

/** A `SKILL.md` that can't be loaded, nested or not, gets that error in place of its lint findings. */
async function getFindings(linter: Linter, directoryName: string, files: SkillFiles): Promise<FileFinding[]> {
  const loadErrors = files.flatMap((file): FileFinding[] => {
    const message = getLastSegment(file.path) === SKILL_FILE && getLoadError(file);
    return message ? [{ file: file.path, line: 1, severity: 'error', message }] : [];
  });
  const unloadablePaths = new Set(loadErrors.map(({ file }) => file));
  return [
    ...loadErrors,
    ...(await linter.lintFilesInMemory(directoryName, files)).filter(
      ({ file }) => !unloadablePaths.has(file),
    ),
  ];
}

/** Returns the text of `SKILL.md`, or `''` if it isn't text. `getFindings` reports that case. */
export function getSkillText(files: SkillFiles): string {
  return tryDecodeText(files.find(({ path }) => path === SKILL_FILE)?.bytes) ?? '';
}

function isScript(file: SkillFile): boolean {
  const { path, bytes } = file;
  // Files that come from a FAT disk or a shared drive are all marked executable.
  const hasExecutableBit = isExecutable(file) && !/\.(md|txt|json|ya?ml)$/i.test(path);
  return (
    hasExecutableBit || SCRIPT_EXTENSION.test(path) || String.fromCharCode(...bytes.subarray(0, 2)) === '#!'
  );
}
