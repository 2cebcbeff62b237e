import { join } from 'node:path';
import { AppError } from '../../shared/domain/errors.ts';
import { isWithin } from '../../shared/domain/ids.ts';
import type { Message } from '../../shared/i18n/messages.ts';
import type { FileFinding, Finding, SkillFindings } from '../../shared/domain/skills.ts';
import { isDirectory, tryLstat } from '../platform/file-system.ts';
import { readSkillText, SKILL_FILE } from '../skills/skill-files.ts';
import { parseSkillFile } from '../skills/frontmatter/parse.ts';
import { mayExceedTokenLimit } from './body-rules.ts';
import { createFileFinding } from './file.ts';
import { lintFileOnDisk, lintDirectory } from './directory.ts';
import { maskFindingSecrets } from './privacy-rules.ts';
import type { LintPlan } from './plan.ts';
import type { LintTargets } from './targets.ts';

/** With fewer skills, starting a worker costs more time than it saves. */
const MIN_SKILLS_FOR_WORKER = 200;

/** Records a version of the skill in `directory`, before or after fixes are applied. */
export type VersionRecorder = (directory: string, phase: 'before' | 'after') => void;

export interface LintResult {
  /** Sorted by absolute path and line. After fixing, only the remaining findings. */
  findings: FileFinding[];
  fixedFiles: string[];
}

interface LintOptions {
  /** Rules that are neither reported nor fixed. */
  ignore?: string[];
  /** If set, the available fixes are applied. */
  recordVersion?: VersionRecorder;
  /** Runs `plan` on another thread. */
  lintInWorker: (plan: LintPlan) => Promise<SkillFindings[]>;
}

export async function runLint(
  { skills, excludedDirectories, problems, findConflicts }: LintTargets,
  { ignore = [], recordVersion, lintInWorker }: LintOptions,
): Promise<LintResult> {
  const isReported = ({ message }: Finding) => !ignore.includes(message.code);
  const findings: FileFinding[] = [];
  const longSkills =
    recordVersion || skills.length < MIN_SKILLS_FOR_WORKER ? [] : skills.filter(mayHaveLongBody);
  const workerReports =
    longSkills.length > 0 &&
    lintInWorker({
      skills: longSkills.map(({ directory }) => ({ id: directory, directory })),
      excludedDirectories: excludedDirectories ?? new Set(),
    });
  const fixedFiles: string[] = [];

  for (const { directory, subpath } of new Set(skills).difference(new Set(longSkills))) {
    const lintSkill = async () =>
      (await lintSubpath(directory, subpath, excludedDirectories)).filter(isReported);
    let skillFindings = await lintSkill();
    const fixableFiles = new Set(skillFindings.filter(({ fix }) => fix).map(({ file }) => file));
    if (recordVersion && fixableFiles.size > 0) {
      const { fixFile } = await import('./fix.ts');
      try {
        recordVersion(directory, 'before');
        for (const file of fixableFiles) {
          fixFile(directory, file, isReported);
          fixedFiles.push(join(directory, file));
        }
        recordVersion(directory, 'after');
      } catch (error) {
        // A failure in one skill, such as a locked file, doesn't abort the run.
        if (!(error instanceof AppError)) throw error;
        findings.push(createFileFinding(directory, 'error', error.reason));
      }
      skillFindings = await lintSkill();
    }
    for (const finding of skillFindings) findings.push({ ...finding, file: join(directory, finding.file) });
  }
  // Name conflicts are detected after the fixes, which may have changed a name.
  findings.push(...[...problems, ...(findConflicts?.() ?? [])].map(toFinding).filter(isReported));
  for (const { id: directory, findings: skillFindings } of (await workerReports) || [])
    for (const finding of skillFindings.filter(isReported))
      findings.push({ ...finding, file: join(directory, finding.file) });
  return { findings: dedupeAndSort(findings), fixedFiles };
}

/** Only a long body needs the tokenizer, so just one of the two threads has to load it. */
function mayHaveLongBody({ directory, subpath }: LintTargets['skills'][number]): boolean {
  return subpath === undefined && mayExceedTokenLimit(tryLstat(join(directory, SKILL_FILE))?.size ?? 0);
}

async function lintSubpath(
  directory: string,
  subpath?: string,
  excludedDirectories?: Set<string>,
): Promise<FileFinding[]> {
  if (subpath === undefined) return lintDirectory(directory, excludedDirectories);
  if (!isDirectory(join(directory, subpath))) return lintFileOnDisk(directory, subpath);
  return (await lintDirectory(directory)).filter(({ file }) => isWithin(file, subpath));
}

function toFinding({ path, message }: { path: string; message: Message }): FileFinding {
  if (message.code !== 'name-clash') {
    return createFileFinding(path, message.code === 'walk-cut-short' ? 'warning' : 'error', message);
  }
  const fields = tryLstat(path) ? parseSkillFile(readSkillText(path), '').fields : [];
  const line = fields.findLast(({ key }) => key === 'name')?.line ?? 1;
  return maskFindingSecrets({ ...createFileFinding(path, 'warning', message), line });
}

/** Duplicates arise from overlapping path arguments, and from several links to one skill. */
function dedupeAndSort(findings: FileFinding[]): FileFinding[] {
  const getKey = ({ file, line, message }: FileFinding) => JSON.stringify([file, line, message]);
  return [...new Map(findings.map((finding) => [getKey(finding), finding])).values()].sort((a, b) =>
    a.file === b.file
      ? a.line - b.line || a.message.code.localeCompare(b.message.code)
      : a.file < b.file
        ? -1
        : 1,
  );
}
