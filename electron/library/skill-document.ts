import { getLastSegment } from '../../shared/domain/ids.ts';
import type { CountedText, ModelView, SkillDocument } from '../../shared/domain/skills.ts';
import type { Linter } from '../lint/linter.ts';
import { countTokens } from '../platform/tokens.ts';
import { joinChildPath, getRelativeSegments } from '../platform/file-system.ts';
import { readText, SKILL_FILE } from '../skills/skill-files.ts';
import { isBuiltIn, type ScanContext } from '../skills/roots.ts';
import { formatListEntry } from '../skills/prompt-section.ts';
import { readSkillFile, readTarget } from '../skills/reader.ts';
import type { ResolvedTarget } from '../skills/resolve.ts';
import type { SkillTree } from '../skills/skill-tree.ts';

export async function buildSkillDocument(
  context: ScanContext,
  { id, topLevelSkill, path, metadata }: ResolvedTarget,
  tree: SkillTree,
  linter: Linter,
): Promise<SkillDocument> {
  const entries = tree.entries.map((entry) => ({
    id: entry.id,
    path: entry.id.slice(topLevelSkill.id.length + 1),
    kind: entry.kind,
  }));
  const problems = tree.entries.flatMap((entry) =>
    entry.loadError ? [{ id: entry.id, message: entry.loadError }] : [],
  );
  const file = metadata ? joinChildPath(path, SKILL_FILE) : path;
  const skill = metadata && readSkillFile(path);
  const commonFields = {
    findings: await linter.lintFileOnDisk(
      topLevelSkill.directory,
      (getRelativeSegments(topLevelSkill.directory, file) ?? []).join('/'),
    ),
    id,
    topLevelId: topLevelSkill.id,
    entries,
    problems,
    writable: !isBuiltIn(context, topLevelSkill.directory),
    isWholeDirectory: topLevelSkill.id === topLevelSkill.rootId,
    linked: topLevelSkill.linked,
  };
  if (!skill) {
    const content = readText(path);
    return { ...commonFields, type: 'file', path, name: getLastSegment(id), description: '', content };
  }
  const { name, description, body } = skill;
  return { ...commonFields, type: 'skill', path: file, name, description, content: body };
}

export async function buildModelView(context: ScanContext, target: ResolvedTarget): Promise<ModelView> {
  const toolResult = await withTokenCount(JSON.stringify(await readTarget(context, target, {})));
  const isListed = target.id === target.topLevelSkill.id && target.topLevelSkill.metadata.modelInvocable;
  return isListed
    ? { listEntry: await withTokenCount(formatListEntry(target.topLevelSkill)), toolResult }
    : { toolResult };
}

async function withTokenCount(text: string): Promise<CountedText> {
  return { text, tokens: await countTokens(text) };
}
