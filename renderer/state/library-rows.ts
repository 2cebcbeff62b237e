import { isWithin } from '../../shared/domain/ids.ts';
import type { SkillUsage } from '../../shared/domain/skill-usage.ts';
import type { Library, Root, Scope, Skill } from '../../shared/domain/skills.ts';
import { getSiblingPosition, type TreeRow } from '../ui/Tree.tsx';

/** Above this skill count, roots are collapsed by default. */
const MAX_AUTO_EXPANDED_SKILLS = 60;
/** Above `MAX_AUTO_EXPANDED_SKILLS`, a group with more roots than this is also collapsed by default. */
const MAX_AUTO_EXPANDED_ROOTS = 8;

interface SkillCount {
  skillCount: number;
}

type GroupRow = TreeRow & SkillCount & { kind: 'group'; scope: Scope; repo?: string; roots: Root[] };
type RootRow = TreeRow & SkillCount & { kind: 'root'; root: Root };
type SkillRow = TreeRow & { kind: 'skill'; skill: Skill; usage?: SkillUsage };
export type LibraryRow = GroupRow | RootRow | SkillRow;

const getGroupId = ({ scope, repo }: Root) => (repo === undefined ? scope : `${scope}/${repo}`);

// Keys are prefixed because a whole-directory skill has the same id as its root and its group.
export const getGroupKey = (root: Root): string => `group:${getGroupId(root)}`;
export const getRootKey = (root: Root): string => `root:${root.id}`;
export const getSkillKey = (skill: Pick<Skill, 'id'>): string => `skill:${skill.id}`;

/** Returns `root.id` without the group prefix: empty for the group's own directory. */
export const getPathInGroup = (root: Root): string => root.id.slice(getGroupId(root).length + 1);

/** Returns the innermost top-level skill that contains `id`. A whole-directory skill can contain others. */
export function findContainingSkill(id: string, skills: Skill[]): Skill | undefined {
  const containingSkills = skills.filter((skill) => isWithin(id, skill.id));
  return containingSkills.toSorted((a, b) => b.id.length - a.id.length)[0];
}

/** Builds a flat list, for search results or for skills sorted by usage. */
export function buildFlatRows(skills: Skill[], usageById?: Map<string, SkillUsage>): LibraryRow[] {
  return skills.map((skill, index) => ({
    ...buildSkillRow(skill, index, skills),
    level: 1,
    usage: usageById?.get(skill.id),
  }));
}

/** Builds the visible rows of the tree of groups, roots and skills. */
export function buildTreeRows(library: Library, expandedRows: Record<string, boolean>): LibraryRow[] {
  const skillsByRootId = Map.groupBy(library.skills, (skill) => skill.rootId);
  const getRootSkills = (root: Root) => skillsByRootId.get(root.id) ?? [];
  const shouldExpandRootsByDefault = library.skills.length <= MAX_AUTO_EXPANDED_SKILLS;
  const countSkills = (roots: Root[]): SkillCount => ({
    skillCount: roots.reduce((sum, root) => sum + root.topLevelSkillCount, 0),
  });

  function buildRootRows(root: Root, index: number, roots: Root[]): LibraryRow[] {
    const key = getRootKey(root);
    const skills = getRootSkills(root);
    const isExpanded = skills.length === 0 ? undefined : (expandedRows[key] ?? shouldExpandRootsByDefault);
    return [
      {
        kind: 'root',
        key,
        level: 2,
        isExpanded,
        root,
        ...countSkills([root]),
        ...getSiblingPosition(roots, index),
      },
      ...(isExpanded ? skills.map(buildSkillRow) : []),
    ];
  }

  const groups = [...Map.groupBy(library.roots, getGroupKey)];
  return groups.flatMap(([key, roots], index): LibraryRow[] => {
    const { scope = 'workspace', repo } = roots[0] ?? {};
    const isExpanded =
      expandedRows[key] ?? (shouldExpandRootsByDefault || roots.length <= MAX_AUTO_EXPANDED_ROOTS);
    return [
      {
        kind: 'group',
        key,
        level: 1,
        isExpanded,
        scope,
        repo,
        roots,
        ...countSkills(roots),
        ...getSiblingPosition(groups, index),
      },
      ...(isExpanded ? roots.flatMap(buildRootRows) : []),
    ];
  });
}

function buildSkillRow(skill: Skill, index: number, skills: Skill[]): SkillRow {
  return { kind: 'skill', key: getSkillKey(skill), level: 3, skill, ...getSiblingPosition(skills, index) };
}

interface RowEnablement {
  kind: 'root' | 'skill';
  ids: string[];
  enabled: boolean | 'mixed';
}

export function getRowEnablement(row: LibraryRow): RowEnablement {
  if (row.kind === 'skill') return { kind: 'skill', ids: [row.skill.id], enabled: row.skill.switchedOn };
  const roots = row.kind === 'root' ? [row.root] : row.roots;
  const enabledCount = roots.filter((root) => root.enabled).length;
  return {
    kind: 'root',
    ids: roots.map(({ id }) => id),
    enabled: enabledCount === roots.length || (enabledCount > 0 && 'mixed'),
  };
}
