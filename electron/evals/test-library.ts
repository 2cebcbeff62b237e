import { AppError } from '../../shared/domain/errors.ts';
import type { Query, Rankings } from '../../shared/domain/triggers.ts';
import type { SkillCatalog } from '../library/skill-catalog.ts';
import type { DiscoveredSkill } from '../skills/directory-scan.ts';
import { isSkillPinned } from '../skills/enablement.ts';
import { listDistinctSkills, isSkillEnabled } from '../skills/library-builder.ts';
import { listEnabledSkills, resolveAnyTarget, resolveEnabledTarget } from '../skills/lookup.ts';
import { buildPromptSection, type PromptSection } from '../skills/prompt-section.ts';
import { readTarget } from '../skills/reader.ts';
import type { ScanContext } from '../skills/roots.ts';
import { scanEnabledRoots } from '../skills/workspace-scan.ts';

export type TestLibrary = Awaited<ReturnType<typeof createTestLibrary>>;

/**
 * Returns the enabled library as if the skill that contains `id` and its root were enabled, and the skill had
 * `description`. No file or stored setting changes.
 */
export async function createTestLibrary(catalog: SkillCatalog, id: string, description?: string) {
  const storedContext = catalog.getContext();
  const { topLevelSkill } = resolveAnyTarget(storedContext, id);
  if (!topLevelSkill.metadata.modelInvocable) throw new AppError('triggers-person-only');

  const context = enableSkill(storedContext, topLevelSkill);
  const scan = await scanEnabledRoots(context);
  const distinctSkills = listDistinctSkills(context, scan);
  // A symbolic link may give the directory a second id. Use the id that a chat would list.
  const listedSkill =
    distinctSkills.find(({ directory }) => directory === topLevelSkill.directory) ?? topLevelSkill;
  const testedSkill: DiscoveredSkill =
    description === undefined || description === listedSkill.metadata.description
      ? listedSkill
      : { ...listedSkill, metadata: { ...listedSkill.metadata, description }, isDraft: true };
  const enabledSkills = distinctSkills.flatMap((skill) =>
    skill === listedSkill ? [testedSkill] : isSkillEnabled(context, skill) ? [skill] : [],
  );
  const invocableSkills = enabledSkills.filter(({ metadata }) => metadata.modelInvocable);
  const sections = new Map<number | undefined, Promise<PromptSection>>();

  async function buildSection(contextWindow?: number): Promise<PromptSection> {
    const { budget } = await catalog.getPromptSection(contextWindow, scan);
    return buildPromptSection(enabledSkills, budget, (skill) => isSkillPinned(context, skill));
  }

  /** Creates the catalog for one agent run. `onLoad` receives the top-level skill of every loaded id. */
  const createRunCatalog = (
    hiddenDirectory: string | undefined,
    onLoad: (skill: DiscoveredSkill) => void,
  ): SkillCatalog => ({
    ...catalog,
    getContext: () => ({ ...context, hiddenDirectory }),
    scanEnabledRoots: async () => scan,
    search: (query, options) => catalog.rank(invocableSkills, query, options),
    getPromptSection(contextWindow) {
      const section = sections.get(contextWindow) ?? buildSection(contextWindow);
      sections.set(contextWindow, section);
      return section;
    },
    async load(requestedId, options) {
      const runContext = enableSkill({ ...context, hiddenDirectory }, listedSkill);
      const target = await resolveEnabledTarget(
        runContext,
        requestedId,
        options.caller,
        options.userInvokedIds,
      );
      const skill = enabledSkills.find(({ directory }) => directory === target.topLevelSkill.directory);
      if (!skill) throw new AppError('skill-not-found');
      const result = await readTarget(runContext, target, options);
      onLoad(skill);
      return result;
    },
  });

  const currentlyEnabledSkills = await listEnabledSkills(storedContext, scan);
  const isDisabled = !currentlyEnabledSkills.some(({ directory }) => directory === topLevelSkill.directory);
  return {
    testedSkill,
    invocableSkills,
    competingSkills: invocableSkills.filter((skill) => skill !== testedSkill),
    isDisabled,
    createRunCatalog,
  };
}

/** Returns `context` with the skill and its root enabled. The root's other skills keep their own settings. */
export function enableSkill(context: ScanContext, { rootId, directory }: DiscoveredSkill): ScanContext {
  const { root, skill, pin } = context.enablement;
  const enablement = {
    root: new Map(root).set(rootId, true),
    skill: new Map(skill).set(directory, true),
    pin,
  };
  return { ...context, enablement };
}

const MAX_LISTED_COMPETING_SKILLS = 3;

/** Returns the skill's rank for each of `queries`, using `description` if given. It calls no model. */
export async function rankQueries(
  skills: SkillCatalog,
  id: string,
  queries: Query[],
  description?: string,
): Promise<Rankings> {
  const { testedSkill, invocableSkills, isDisabled } = await createTestLibrary(
    skills,
    id,
    description?.trim(),
  );
  const rows: Rankings['rows'] = [];
  for (const test of queries) {
    const hits = await skills.rank(invocableSkills, test.query, {
      limit: invocableSkills.length,
      waitsForIndex: true,
    });
    const testedSkillIndex = hits.findIndex((hit) => hit.id === testedSkill.id);
    const competingHits = hits
      .slice(0, MAX_LISTED_COMPETING_SKILLS + 1)
      .map((hit, index) => ({ id: hit.id, name: hit.name, rank: index + 1 }))
      .filter((hit) => hit.id !== testedSkill.id);
    rows.push({
      ...test,
      rank: testedSkillIndex < 0 ? undefined : testedSkillIndex + 1,
      competingSkills: competingHits.slice(0, MAX_LISTED_COMPETING_SKILLS),
    });
  }
  return { skillCount: invocableSkills.length, isDisabled, rows };
}
