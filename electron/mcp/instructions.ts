import template from '../../resources/prompts/mcp.md?raw';
import { maskSecrets } from '../platform/secrets/masking.ts';
import { splitTemplate, formatSkillLine, toListedSkill } from '../skills/prompt-section.ts';
import type { DiscoveredSkill } from '../skills/directory-scan.ts';

type Skill = Pick<DiscoveredSkill, 'id' | 'metadata'>;

/** MCP clients truncate longer instructions. */
const MAX_CHARACTERS = 2_000;
const MIN_FIELD_LENGTH = 60;
/** Truncation lengths for names and descriptions, in characters, in the order in which they are tried. */
const FIELD_LENGTHS = [MAX_CHARACTERS, 240, 120, MIN_FIELD_LENGTH];

const formatOmittedCount = (count: number) => `(${count} more: use skill_search)\n`;

/**
 * Builds the search instructions and the skill list. If descriptions of all `skills` exceed `MAX_CHARACTERS`,
 * it describes only `pinnedSkills` and adds as many ids as fit.
 */
export function buildServerInstructions(skills: Skill[], pinnedSkills: Skill[]): string {
  const [prefix, suffix] = splitTemplate(template);
  const maxListLength = MAX_CHARACTERS - prefix.length - suffix.length;
  return (
    prefix +
    (formatFullList(skills, maxListLength) ?? formatPartialList(skills, pinnedSkills, maxListLength)) +
    suffix
  );
}

function formatFullList(skills: Skill[], maxListLength: number): string | undefined {
  for (const maxLength of FIELD_LENGTHS) {
    let list = '';
    if (skills.every((skill) => (list += formatDescribedSkill(skill, maxLength)).length <= maxListLength))
      return list;
  }
  return undefined;
}

function formatPartialList(skills: Skill[], pinnedSkills: Skill[], maxListLength: number): string {
  const linesById = new Map<string, string>();
  let remainingLength = maxListLength - formatOmittedCount(skills.length).length;
  function addLineIfFits(id: string, line: string): void {
    if (linesById.has(id) || line.length > remainingLength) return;
    linesById.set(id, line);
    remainingLength -= line.length;
  }
  for (const skill of pinnedSkills) addLineIfFits(skill.id, formatDescribedSkill(skill, MIN_FIELD_LENGTH));
  for (const { id } of [...pinnedSkills, ...skills]) {
    if (id.length < remainingLength) addLineIfFits(id, formatSkillLine({ id, name: '', description: '' }));
  }
  const omittedCount = skills.length - linesById.size;
  return [...linesById.values(), omittedCount > 0 ? formatOmittedCount(omittedCount) : ''].join('');
}

function formatDescribedSkill(skill: Skill, maxLength: number): string {
  const { id, name, description } = toListedSkill(skill);
  return formatSkillLine({
    id,
    name: truncateText(maskSecrets(name), maxLength),
    description: truncateText(maskSecrets(description), maxLength),
  });
}

function truncateText(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  return `${text.slice(0, maxLength).replace(/[\s\p{Surrogate}]+$/u, '')}…`;
}
