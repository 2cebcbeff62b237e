import { AppError } from '../../shared/domain/errors.ts';
import { getParentId } from '../../shared/domain/ids.ts';
import type { Root } from '../../shared/domain/skills.ts';
import type { SkillCatalog } from '../library/skill-catalog.ts';
import { parseId } from '../skills/resolve.ts';

interface EnablementResult {
  id: string;
  enabled: boolean;
  /** The disabled root that keeps the skill `id` disabled. */
  disabledRootId?: string;
}

/**
 * Enables or disables `inputIds`, which may mix roots and top-level skills, and with `includesAllRoots` also every
 * workspace and repo root. Nothing changes if an id is unknown.
 */
export async function setMixedEnablement(
  skills: SkillCatalog,
  inputIds: string[],
  { isEnabled, includesAllRoots }: { isEnabled: boolean; includesAllRoots: boolean },
): Promise<EnablementResult[]> {
  const library = await skills.getLibrary();
  const detectedRootIds = includesAllRoots ? library.roots.filter(isDetectedRoot).map(({ id }) => id) : [];
  const requestedIds = new Set(inputIds.map((id) => parseId(id) || id));
  const rootIds = new Set(library.roots.map(({ id }) => id));
  const ids = [...new Set([...requestedIds, ...detectedRootIds])];

  // A whole-directory skill has its root's id, and is enabled only if both the root and the skill are.
  const isSkillId = (id: string) =>
    !rootIds.has(id) || (isEnabled && library.skills.some((skill) => skill.id === id));
  // Skills are updated before roots, so that an unknown id fails before any change.
  await setSkillEnablement(skills, [...requestedIds].filter(isSkillId), isEnabled);
  const targetRootIds = ids.filter((id) => rootIds.has(id));
  if (targetRootIds.length > 0) await skills.setEnablement('root', targetRootIds, isEnabled);

  const disabledRoots = library.roots.filter(({ id, enabled }) => !enabled && !targetRootIds.includes(id));
  return ids.map((id) => {
    const disabledRoot =
      isEnabled && !rootIds.has(id) ? disabledRoots.find((root) => root.id === getParentId(id)) : undefined;
    return { id, enabled: isEnabled && !disabledRoot, disabledRootId: disabledRoot?.id };
  });
}

function isDetectedRoot({ scope }: Root): boolean {
  return scope === 'workspace' || scope === 'repo';
}

async function setSkillEnablement(skills: SkillCatalog, ids: string[], isEnabled: boolean): Promise<void> {
  try {
    if (ids.length > 0) await skills.setEnablement('skill', ids, isEnabled);
  } catch (error) {
    if (!(error instanceof AppError) || error.reason.code !== 'skill-unknown') throw error;
    throw new AppError('switch-unknown', error.reason.params);
  }
}
