import { basename, join } from 'node:path';
import type { Json } from '../../shared/domain/chat.ts';
import { foldName } from '../../shared/domain/ids.ts';
import { createUserCall, type FinishedCall } from '../agent/tool-calls.ts';
import { skillTool } from '../agent/tools/skill.ts';
import { copyTree } from '../library/copy-tree.ts';
import { tryRealPath, getRelativeSegments } from '../platform/file-system.ts';
import type { SkillCatalog } from '../library/skill-catalog.ts';
import { listEnabledSkills, resolveAnyTarget, type Caller } from '../skills/lookup.ts';
import { enableSkill } from './test-library.ts';

/** Prepares the skill catalog and initial tool calls of one run. `tempDirectory` is the parent of its workspace. */
export type SideSetup = (
  tempDirectory: string,
  prompt: string,
) => Promise<{ skills: SkillCatalog; initialCalls: FinishedCall[] }>;

/**
 * Creates the setup of both sides: the enabled skills with the skill in `skillDirectory` (a real path) preloaded,
 * and the same with that skill disabled.
 */
export async function createComparisonSides(catalog: SkillCatalog, id: string, skillDirectory: string) {
  const storedContext = catalog.getContext();
  const { topLevelSkill } = resolveAnyTarget(storedContext, id);
  const enabledSkills = await listEnabledSkills(enableSkill(storedContext, topLevelSkill));
  const testedSkill = enabledSkills.find((skill) => skill.directory === skillDirectory) ?? topLevelSkill;
  const testCaller: Caller = testedSkill.metadata.userInvocable ? 'user' : 'model';
  const hiddenDirectory = tryRealPath(join(skillDirectory, 'evals'));
  // Skills with the same name are disabled: an installed copy would substitute for the skill, and expose its tests.
  const sameNameSkills = enabledSkills.filter(
    ({ metadata }) => foldName(metadata.name) === foldName(testedSkill.metadata.name),
  );

  const createCatalogView = (isEnabled: boolean): SkillCatalog =>
    catalog.withContextTransform((context) => {
      const skill = new Map(context.enablement.skill);
      for (const sameNameSkill of sameNameSkills) skill.set(sameNameSkill.directory, false);
      skill.set(skillDirectory, isEnabled);
      const root = new Map(context.enablement.root).set(topLevelSkill.rootId, true);
      return { ...context, hiddenDirectory, enablement: { ...context.enablement, root, skill } };
    });
  const [catalogWithSkill, catalogWithoutSkill] = [createCatalogView(true), createCatalogView(false)];

  /** `.git` is excluded because it also contains the tests. */
  const shouldCopy = (path: string): boolean =>
    basename(path) !== '.git' &&
    !(hiddenDirectory && getRelativeSegments(hiddenDirectory, tryRealPath(path) ?? path));

  const setUpWithSkill: SideSetup = async (tempDirectory, prompt) => {
    const copyPath = join(tempDirectory, 'skill');
    let copyPromise: Promise<void> | undefined;
    /** Resolves `$SKILL_DIR` to a copy without the tests, created when a command first needs it. */
    const resolveDirectory: SkillCatalog['resolveDirectory'] = async (
      requestedId,
      caller,
      userInvokedIds,
    ) => {
      const resolvedDirectory = await catalogWithSkill.resolveDirectory(
        requestedId,
        requestedId === testedSkill.id ? testCaller : caller,
        userInvokedIds,
      );
      if (resolvedDirectory.topLevelSkill.directory !== skillDirectory) return resolvedDirectory;
      await (copyPromise ??= copyTree(skillDirectory, copyPath, { filter: shouldCopy, writable: true }));
      return {
        ...resolvedDirectory,
        path: join(copyPath, ...(getRelativeSegments(skillDirectory, resolvedDirectory.path) ?? [])),
      };
    };
    const output = await catalogWithSkill.load(testedSkill.id, { caller: testCaller, argumentText: prompt });
    const call = createUserCall(skillTool.name, { id: testedSkill.id });
    return {
      skills: { ...catalogWithSkill, resolveDirectory },
      initialCalls: [{ call, output: output as unknown as Json, status: 'completed' }],
    };
  };
  const setUpWithoutSkill: SideSetup = async () => ({ skills: catalogWithoutSkill, initialCalls: [] });
  const competingSkills = enabledSkills.filter(
    (skill) => skill.metadata.modelInvocable && !sameNameSkills.includes(skill),
  );
  return { with: setUpWithSkill, without: setUpWithoutSkill, competingSkills };
}
