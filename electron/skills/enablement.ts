import { AppError } from '../../shared/domain/errors.ts';
import type { EnablementKind } from '../store/enablement.ts';
import type { ScanContext } from './roots.ts';
import type { DiscoveredSkill } from './directory-scan.ts';
import type { WorkspaceScan } from './workspace-scan.ts';

// A directory has one enablement value, whichever id resolves to it. The value stored by id is a fallback.

export function isSkillIndividuallyEnabled(
  context: ScanContext,
  skill: Pick<DiscoveredSkill, 'id' | 'directory'>,
): boolean {
  return getOverride(context, 'skill', skill) ?? true;
}

export function isSkillPinned(
  context: ScanContext,
  skill: Pick<DiscoveredSkill, 'id' | 'directory'>,
): boolean {
  return getOverride(context, 'pin', skill) ?? false;
}

function getOverride(
  context: ScanContext,
  kind: EnablementKind,
  skill: Pick<DiscoveredSkill, 'id' | 'directory'>,
) {
  const overrides = context.enablement[kind];
  if (overrides.size === 0) return undefined;
  return overrides.get(skill.directory) ?? overrides.get(skill.id);
}

/** Returns the skills `ids`, and the other ids of their directories. Throws if any id is unknown. */
export function findSkillsWithLinks({ roots }: WorkspaceScan, ids: string[]): DiscoveredSkill[] {
  const skills = roots.flatMap((root) => root.skills);
  const directoriesById = new Map(skills.map(({ id, directory }) => [id, directory]));
  const unknownIds = ids.filter((id) => !directoriesById.has(id));
  if (unknownIds.length > 0) throw new AppError('skill-unknown', { ids: unknownIds.join(', ') });
  const directories = new Set(ids.map((id) => directoriesById.get(id)));
  return skills.filter(({ directory }) => directories.has(directory));
}

export function assertRootsExist({ roots }: WorkspaceScan, ids: string[]): void {
  const unknownIds = new Set(ids).difference(new Set(roots.map(({ candidate }) => candidate.id)));
  if (unknownIds.size > 0) throw new AppError('root-unknown', { ids: [...unknownIds].join(', ') });
}
