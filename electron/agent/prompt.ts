import identity from '../../resources/prompts/identity.md?raw';
import smallModelIdentity from '../../resources/prompts/small-model.md?raw';
import subAgentNote from '../../resources/prompts/sub-agent.md?raw';
import workspaceNote from '../../resources/prompts/workspace-instructions.md?raw';
import type { Agent } from './agent.ts';

const TAGS = [
  'agents_md',
  'attached_file',
  'called_skill',
  'loaded_skill',
  'skill_matches',
  'mentioned_file',
  'mentioned_directory',
  'app_notice',
  'chat_summary',
  'chat_transcript',
  'skill_under_test',
] as const;

const TAG_START = new RegExp(`<(?=/?(${TAGS.join('|')})\\b)`, 'gi');

/** Builds the system prompt. It contains no volatile value, such as the time, so that providers can cache it. */
export function buildInstructions({ instructions, isSubAgent, tier }: Agent, skillsText: string): string {
  const sections = tier === 'capable' ? [identity, skillsText] : [smallModelIdentity];
  if (instructions?.trim()) sections.push(workspaceNote, wrapInTag('agents_md', instructions.trim()));
  if (isSubAgent) sections.push(subAgentNote);
  return sections.map((section) => section.trim()).join('\n\n');
}

/**
 * Delimits `text` for a model. Known tags in it are escaped so that they cannot close or open a block, in a
 * way that preserves the value of JSON text.
 */
export function wrapInTag(tag: (typeof TAGS)[number], text: string, name?: string): string {
  const label = name === undefined ? '' : ` name=${JSON.stringify(name).replaceAll('<', '\\u003c')}`;
  return `<${tag}${label}>\n${text.replace(TAG_START, '\\u003c')}\n</${tag}>`;
}
