import type { ModelChoice } from '../../shared/domain/settings.ts';
import type { SkillCatalog } from '../library/skill-catalog.ts';
import { countTokens } from '../platform/tokens.ts';
import { findSkillMatches, formatSkillMatches } from '../search/matches.ts';
import type { WorkspaceScan } from '../skills/workspace-scan.ts';
import { getStatedContextWindow } from './stated-context-window.ts';
import type { WorkspaceSession } from './workspace-session.ts';

/** Returns all the skills text that `message` would send. `contextWindow` defaults to that of the default model. */
export async function buildPromptPreview(
  { skills, authoring: { store } }: WorkspaceSession,
  message = '',
  contextWindow = getStatedContextWindow(store),
) {
  const scan = await skills.scanEnabledRoots();
  const calledSkills = message ? await formatCalledSkills(message, skills, scan) : [];
  const section = await skills.getPromptSection(contextWindow, scan);
  const matches = await findSkillMatches(skills, section, message, { waitsForIndex: true });
  const text = [section.text, formatSkillMatches(matches.skills), ...calledSkills]
    .filter(Boolean)
    .join('\n\n');
  const { problems } = await skills.getEnabledLibrary(scan);
  return { text, tokens: await countTokens(text), budget: section.budget, problems };
}

async function formatCalledSkills(
  message: string,
  skills: SkillCatalog,
  scan: WorkspaceScan,
): Promise<string[]> {
  const { loadCalledSkills } = await import('../agent/user-calls.ts');
  const { formatUserCall } = await import('../agent/messages.ts');
  return (await loadCalledSkills(message, skills, scan)).map(formatUserCall);
}

/** Returns how much of the default model's budget the skills section uses. */
export async function getBudgetUsage({ skills, authoring: { store } }: WorkspaceSession) {
  const { text, budget, usableSkills, overflow } = await skills.getPromptSection(
    getStatedContextWindow(store),
  );
  return { budget, tokens: await countTokens(text), skillCount: usableSkills.length, overflow };
}

/** Loads the tokenizer, the skills section and the ranker that the first message to `model` needs. */
export async function preloadPrompt({ skills, authoring: { store } }: WorkspaceSession, model: ModelChoice) {
  await Promise.all([
    countTokens('ready'),
    skills
      .getPromptSection(getStatedContextWindow(store, model))
      .then((section) => findSkillMatches(skills, section, 'ready')),
  ]);
}
