import { readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { AppError } from '../../shared/domain/errors.ts';
import { isSameName } from '../../shared/domain/file-names.ts';
import { getLastSegment } from '../../shared/domain/ids.ts';
import type { CopyResult } from '../../shared/domain/skills.ts';
import { getRelativeSegments, tryLstat } from '../platform/file-system.ts';
import { isSecretPath } from '../platform/secrets/paths.ts';
import { isDependencyDirectory, isTemporaryName } from '../skills/dependency-directories.ts';
import { isOutsideWholeDirectorySkill } from '../skills/resolve.ts';
import { SKILL_FILE } from '../skills/skill-files.ts';
import type { Authoring } from './authoring.ts';
import { copyTree } from './copy-tree.ts';
import { validateDirectoryName } from './create.ts';
import { createSkillDirectory } from './placement.ts';
import { requireMovable, type SkillLocation } from './skill-location.ts';
import { applySkillMutation } from './skill-mutation.ts';
import { replaceSkillNameInBytes } from './skill-name.ts';

/** An omitted `rootId` or `name` defaults to its current value. */
interface MoveDestination {
  rootId?: string;
  name?: string;
}

async function resolveTarget(
  authoring: Authoring,
  skill: SkillLocation,
  { rootId = skill.rootId, name }: MoveDestination,
) {
  const currentName = skill.isWholeDirectory ? basename(skill.directory) : getLastSegment(skill.topLevelId);
  const directoryName =
    name === undefined || isSameName(name, currentName) ? currentName : validateDirectoryName(name);
  return {
    id: `${rootId}/${directoryName}`,
    path: join(await authoring.ensureRoot(rootId), directoryName),
    rootId,
  };
}

/** Copies a skill without `.git` and dependency directories. The copy is never a symbolic link. */
export async function copySkill(
  authoring: Authoring,
  id: string,
  destination: MoveDestination,
): Promise<CopyResult> {
  const skill = authoring.locateId(id);
  const target = await resolveTarget(authoring, skill, destination);
  const context = authoring.skills.getContext();
  // Files in a project directory are easily committed, so secret files are not copied there.
  const mayBeShared = target.rootId !== skill.rootId && !target.rootId.startsWith('user/');
  const excludedPaths: string[] = [];

  function shouldCopy(path: string): boolean {
    if (isTemporaryName(basename(path))) return false;
    const segments = getRelativeSegments(skill.directory, path) ?? [];
    const isExcluded =
      (mayBeShared && isSecretPath(segments.join('/'))) ||
      isDependencyDirectory(path) ||
      isOutsideWholeDirectorySkill(context, skill, segments, segments.length - 1);
    if (isExcluded) excludedPaths.push(segments.join('/'));
    return !isExcluded;
  }

  await createSkillDirectory(authoring, target.path, async (stagingPath) => {
    await copyTree(skill.directory, stagingPath, { filter: shouldCopy, writable: true });
    renameCopy(stagingPath, basename(skill.directory), basename(target.path));
  });
  return { id: target.id, excludedPaths };
}

/** Renames a skill, moves it to another root, or both. Returns its new id. */
export async function moveSkill(
  authoring: Authoring,
  id: string,
  destination: MoveDestination,
): Promise<string> {
  const skill = requireMovable(authoring.locateId(id));
  const target = await resolveTarget(authoring, skill, destination);
  if (target.path === skill.entry) return skill.topLevelId;
  if (skill.linked) {
    if (!target.rootId.startsWith('user/') && !getRelativeSegments(authoring.workspace.path, skill.directory))
      throw new AppError('move-link-outside');
  } else {
    if (target.rootId === 'workspace' && tryLstat(join(skill.directory, '.git')))
      throw new AppError('move-makes-repo');
    if (getRelativeSegments(skill.directory, dirname(target.path))) throw new AppError('entry-into-itself');
  }
  await applySkillMutation(authoring, {
    kind: 'move',
    from: { id: skill.topLevelId, entry: skill.entry },
    to: { id: target.id, entry: target.path },
  });
  return target.id;
}

/** Sets the frontmatter `name` of the skill at `directory` to `newName`, if it is `oldName`. */
function renameCopy(directory: string, oldName: string, newName: string): void {
  const file = join(directory, SKILL_FILE);
  if (oldName === newName || !tryLstat(file)?.isFile()) return;
  writeFileSync(file, replaceSkillNameInBytes(readFileSync(file), [oldName], newName));
}
