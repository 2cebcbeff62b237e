import { chmodSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { toSafeDirectoryName } from '../../shared/domain/file-names.ts';
import { setFrontmatterField } from '../../shared/domain/frontmatter-edit.ts';
import type { Template } from '../../shared/domain/skills.ts';
import { SKILL_FILE } from '../skills/skill-files.ts';
import type { Authoring } from './authoring.ts';
import { copyTree } from './copy-tree.ts';
import { validateSkillName } from './names.ts';
import { createSkillDirectory } from './placement.ts';

interface TemplateOptions {
  template: Template;
  description: string;
  /** The heading of the body. By default it is derived from the directory's name. */
  title?: string;
}

/** Creates a skill and returns its id. The sanitized `name` is both its directory name and its frontmatter name. */
export async function createSkill(
  authoring: Authoring,
  { name, rootId, ...options }: TemplateOptions & { name: string; rootId: string },
): Promise<string> {
  const directoryName = validateDirectoryName(name);
  const directory = join(await authoring.ensureRoot(rootId), directoryName);
  await instantiateTemplate(authoring, directory, options);
  return `${rootId}/${directoryName}`;
}

export function validateDirectoryName(name: string): string {
  validateSkillName(name);
  return toSafeDirectoryName(name);
}

export function instantiateTemplate(
  authoring: Authoring,
  directory: string,
  options: TemplateOptions,
  skillDirectory?: string,
): Promise<void> {
  const name = basename(directory);
  const title = (options.title?.trim() || name)
    .replaceAll('-', ' ')
    .replace(/^./u, (firstLetter) => firstLetter.toUpperCase());
  async function populateSkillDirectory(stagingPath: string): Promise<void> {
    await copyTree(join(authoring.locations.resources, 'templates', options.template), stagingPath, {
      writable: true,
    });
    // Packaging doesn't preserve the executable bit.
    if (options.template === 'script') chmodSync(join(stagingPath, 'scripts', 'check.py'), 0o755);
    const file = join(stagingPath, SKILL_FILE);
    const text = readFileSync(file, 'utf8').replace('# Title', () => `# ${title}`);
    writeFileSync(
      file,
      setFrontmatterField(setFrontmatterField(text, 'name', name), 'description', options.description.trim()),
    );
  }
  return createSkillDirectory(authoring, directory, populateSkillDirectory, skillDirectory);
}
