import type { SkillCatalog } from '../../../electron/library/skill-catalog.ts';
import type { Library } from '../../../shared/domain/skills.ts';

/** Returns the library that a new window would receive. */
export async function getWindowLibrary(skills: SkillCatalog, onUpdate = () => {}): Promise<Library> {
  const { batches, revision: _revision, ...library } = await skills.getLibraryUpdate(undefined, onUpdate);
  return { ...library, skills: batches.flatMap((batch) => JSON.parse(batch)) };
}
