import { basename, dirname } from 'node:path';
import { AppError } from '../../shared/domain/errors.ts';
import { getParentId } from '../../shared/domain/ids.ts';
import type { Finding, TextReport } from '../../shared/domain/skills.ts';
import { joinChildPath, isDirectory, getRelativeSegments } from '../platform/file-system.ts';
import { countTokens } from '../platform/tokens.ts';
import { parseSkillFile } from '../skills/frontmatter/parse.ts';
import { formatListEntry } from '../skills/prompt-section.ts';
import { readSkillBytes, SKILL_FILE } from '../skills/skill-files.ts';
import { removeFix } from './context.ts';
import { loadTestFileCheck, createDiskContext } from './directory.ts';
import { checkEncoding, lintText } from './file.ts';

export interface FileLocation {
  id: string;
  /** The real path of the top-level skill's directory. */
  directory: string;
  /** The real path that `id` resolves to. */
  path: string;
}

/** Returns the file's path relative to its top-level skill. A skill's directory resolves to its `SKILL.md`. */
export function getRelativeFilePath({ directory, path }: FileLocation): string {
  return (
    getRelativeSegments(directory, isDirectory(path) ? joinChildPath(path, SKILL_FILE) : path) ?? []
  ).join('/');
}

/** Lints the unsaved `text` as if it were saved at `location`. */
export async function lintDraft(location: FileLocation, text: string): Promise<TextReport> {
  const path = getRelativeFilePath(location);
  const checkTestFile = await loadTestFileCheck(path);
  const lintContent = () => lintText(text, { ...createDiskContext(location.directory), path, checkTestFile });
  if (basename(path) !== SKILL_FILE) return { findings: lintContent() };
  const skillFile = parseSkillFile(text, basename(dirname(joinChildPath(location.directory, path))));
  const findings = [...checkStoredEncoding(location.directory, path), ...lintContent()];
  const id = isDirectory(location.path) ? location.id : getParentId(location.id);
  // The prompt lists neither nested skills nor skills that only the user can invoke.
  const listEntry =
    path === SKILL_FILE && skillFile.modelInvocable ? formatListEntry({ id, metadata: skillFile }) : '';
  return {
    findings,
    tokens: { listEntry: await countTokens(listEntry), body: await countTokens(skillFile.body) },
  };
}

/** Saving keeps a file's encoding, so its finding applies to a draft too. An edit of the text can't fix it. */
function checkStoredEncoding(skillDirectory: string, path: string): Finding[] {
  try {
    const findings = checkEncoding(path, readSkillBytes(joinChildPath(skillDirectory, path)));
    return findings.map(removeFix);
  } catch (error) {
    if (error instanceof AppError) return [];
    throw error;
  }
}
