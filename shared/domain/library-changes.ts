import type { Library, Root, Skill } from './skills.ts';

/** A range of indexes into the skill list that the receiver already has. `to` is exclusive. */
type UnchangedRange = [from: number, to: number];

/** A library, encoded as a delta from the previous one. */
export type LibraryChanges = Omit<Library, 'skills'> & { skills: (Skill | UnchangedRange)[] };

/** `LibraryChanges` as it is sent to the renderer. */
export interface LibraryUpdate extends Omit<Library, 'skills'> {
  revision: number;
  /** The skills, as JSON arrays. IPC transfers a few strings far faster than thousands of objects. */
  batches: string[];
}

/** A string with one character outside Latin-1 takes two bytes for each, so smaller batches are more compact. */
const SKILLS_PER_BATCH = 500;

/** Returns `skills` as consecutive JSON arrays. */
export function serializeSkills(skills: unknown[]): string[] {
  const batches: string[] = [];
  for (let start = 0; start < skills.length; start += SKILLS_PER_BATCH)
    batches.push(JSON.stringify(skills.slice(start, start + SKILLS_PER_BATCH)));
  return batches;
}

export function diffLibrary(previousSkills: Skill[], library: Library): LibraryChanges {
  if (previousSkills.length === 0) return library;
  let indexById: Map<string, number> | undefined;
  const findIndex = (id: string) => {
    indexById ??= new Map(previousSkills.map((skill, index) => [skill.id, index]));
    return indexById.get(id) ?? -1;
  };

  const skills: LibraryChanges['skills'] = [];
  let nextIndex = 0;
  for (const skill of library.skills) {
    const index = previousSkills[nextIndex]?.id === skill.id ? nextIndex : findIndex(skill.id);
    const previousSkill = previousSkills[index];
    const lastPart = skills.at(-1);
    if (previousSkill) nextIndex = index + 1;
    if (!previousSkill || !isSameSkill(previousSkill, skill)) skills.push(skill);
    else if (Array.isArray(lastPart) && lastPart[1] === index) lastPart[1]++;
    else skills.push([index, index + 1]);
  }
  return { ...library, skills };
}

/** Ignores `enabled`, which the receiver derives, so that enabling a root sends none of its skills. */
function isSameSkill(a: Skill, b: Skill): boolean {
  let key: keyof Skill;
  for (key in a) if (key !== 'enabled' && a[key] !== b[key]) return false;
  for (key in b) if (!(key in a)) return false;
  return true;
}

/** Preserves the identity of each unchanged skill, and of the list if no skill changed. */
export function applyLibraryChanges(previousSkills: Skill[], changes: LibraryChanges): Library {
  const parts = changes.skills.flatMap((part) =>
    Array.isArray(part) ? previousSkills.slice(...part) : part,
  );
  const skills = deriveEnablement(parts, changes.roots);
  const isUnchanged =
    skills.length === previousSkills.length &&
    skills.every((skill, index) => skill === previousSkills[index]);
  return { ...changes, skills: isUnchanged ? previousSkills : skills };
}

export interface EnablementChange {
  kind: 'root' | 'skill' | 'pin';
  ids: string[];
  enabled: boolean;
}

/** Returns the library that the next scan will report after this change. */
export function applyEnablementChange(library: Library, { kind, ids, enabled }: EnablementChange): Library {
  const selectedIds = new Set(ids);
  const updateSelected = <Item extends { id: string }>(items: Item[], fields: Partial<Item>) =>
    items.map((item) => (selectedIds.has(item.id) ? { ...item, ...fields } : item));
  const roots = kind === 'root' ? updateSelected(library.roots, { enabled }) : library.roots;
  const fields: Partial<Skill> = kind === 'pin' ? { pinned: enabled || undefined } : { switchedOn: enabled };
  const skills = kind === 'root' ? library.skills : updateSelected(library.skills, fields);
  return { ...library, roots, skills: deriveEnablement(skills, roots) };
}

function deriveEnablement(skills: Skill[], roots: Root[]): Skill[] {
  const enabledRootIds = new Set(roots.filter((root) => root.enabled).map(({ id }) => id));
  return skills.map((skill) => {
    const enabled = skill.switchedOn && enabledRootIds.has(skill.rootId);
    return skill.enabled === enabled ? skill : { ...skill, enabled };
  });
}
