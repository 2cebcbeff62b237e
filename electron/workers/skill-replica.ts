import { serializeSkills } from '../../shared/domain/library-changes.ts';
import type { DiscoveredSkill } from '../skills/directory-scan.ts';
import type { RootScan, WorkspaceScan } from '../skills/workspace-walk.ts';

/** Skills that both threads already have, as indexes into a root's list. `to` is exclusive. */
type SharedRange = [rootId: string, from: number, to: number];

/** A string is a JSON array of other skills, which takes less time and memory than structured cloning. */
export type EncodedSkills = (string | SharedRange)[];

export interface EncodedScan extends Omit<WorkspaceScan, 'roots'> {
  roots: (Omit<RootScan, 'skills'> & { skills: EncodedSkills })[];
}

export type SkillReplica = ReturnType<typeof createSkillReplica>;

/**
 * Creates one thread's copy of the last scanned skills of each root. The catalog worker and its client each have
 * one, so a scan's result contains only the changed skills, and a search's input only ranges. The copies stay equal
 * as long as both threads call `update` with each scan's result, after it is encoded or decoded.
 */
export function createSkillReplica() {
  const skillsByRootId = new Map<string, DiscoveredSkill[]>();
  const indexesByList = new WeakMap<DiscoveredSkill[], Map<DiscoveredSkill, number>>();

  function findIndex(rootSkills: DiscoveredSkill[], skill: DiscoveredSkill): number | undefined {
    let indexes = indexesByList.get(rootSkills);
    if (!indexes) {
      indexes = new Map();
      for (const rootSkill of rootSkills) indexes.set(rootSkill, indexes.size);
      indexesByList.set(rootSkills, indexes);
    }
    return indexes.get(skill);
  }

  /** A skill that is not in the replica, such as a draft or one from an earlier scan, is included in full. */
  function encodeSkills(skills: DiscoveredSkill[]): EncodedSkills {
    const parts: EncodedSkills = [];
    let range: SharedRange | undefined;
    const unsharedSkills: DiscoveredSkill[] = [];
    const flushUnsharedSkills = () => parts.push(...serializeSkills(unsharedSkills.splice(0)));
    for (const skill of skills) {
      const rootSkills = skillsByRootId.get(skill.rootId);
      if (range && range[0] === skill.rootId && rootSkills?.[range[2]] === skill) {
        range[2]++;
        continue;
      }
      const index = rootSkills && (rootSkills[0] === skill ? 0 : findIndex(rootSkills, skill));
      range = index === undefined ? undefined : [skill.rootId, index, index + 1];
      if (!range) unsharedSkills.push(skill);
      else {
        flushUnsharedSkills();
        parts.push(range);
      }
    }
    flushUnsharedSkills();
    return parts;
  }

  /** Preserves the identity of each shared skill, and of a root's complete list. */
  function decodeSkills(parts: EncodedSkills): DiscoveredSkill[] {
    const skills: DiscoveredSkill[] = [];
    for (const part of parts) {
      if (typeof part === 'string') {
        skills.push(...(JSON.parse(part) as DiscoveredSkill[]));
        continue;
      }
      const [rootId, from, to] = part;
      const rootSkills = skillsByRootId.get(rootId) ?? [];
      if (parts.length === 1 && to - from === rootSkills.length) return rootSkills;
      for (const skill of rootSkills.slice(from, to)) skills.push(skill);
    }
    return skills;
  }

  return {
    encodeSkills,
    decodeSkills,
    encodeScan: (scan: WorkspaceScan): EncodedScan => ({
      ...scan,
      roots: scan.roots.map((root) => ({ ...root, skills: encodeSkills(root.skills) })),
    }),
    decodeScan: (scan: EncodedScan): WorkspaceScan => ({
      ...scan,
      roots: scan.roots.map((root) => ({ ...root, skills: decodeSkills(root.skills) })),
    }),
    /** Replaces the lists of the roots in `scan`. */
    update(scan: WorkspaceScan): void {
      for (const { candidate, skills } of scan.roots) skillsByRootId.set(candidate.id, skills);
    },
  };
}
