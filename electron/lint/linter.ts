import type { FileFinding, Finding, SkillFindings, TextReport } from '../../shared/domain/skills.ts';
import type { SecretLocation } from '../../shared/domain/sources.ts';
import type { FileLocation } from './draft.ts';
import type { FixedFile } from './fix.ts';
import type { InMemoryFile } from './in-memory.ts';
import type { LintPlan } from './plan.ts';

/** The lint operations of other layers. Arguments and results are plain data, so a worker can implement it. */
export interface Linter {
  lintDraft(location: FileLocation, text: string): Promise<TextReport>;
  computeSingleFix(location: FileLocation, fix: Finding['fix']): Promise<FixedFile>;
  lintFileOnDisk(skillDirectory: string, path: string): Promise<FileFinding[]>;
  lintDirectory(skillDirectory: string): Promise<FileFinding[]>;
  lintSkills(plan: LintPlan): Promise<SkillFindings[]>;
  lintFilesInMemory(directoryName: string, files: InMemoryFile[]): Promise<FileFinding[]>;
  locateSecrets(files: InMemoryFile[], knownValues: string[]): Promise<SecretLocation[]>;
}

/** Runs on the calling thread. The rules are loaded on first use, because most commands don't need them. */
export const directLinter: Linter = {
  lintDraft: async (...args) => (await import('./draft.ts')).lintDraft(...args),
  computeSingleFix: async (...args) => (await import('./fix.ts')).computeSingleFix(...args),
  lintFileOnDisk: async (...args) => (await import('./directory.ts')).lintFileOnDisk(...args),
  lintDirectory: async (...args) => (await import('./directory.ts')).lintDirectory(...args),
  lintSkills: async (...args) => (await import('./directory.ts')).lintSkills(...args),
  lintFilesInMemory: async (...args) => (await import('./in-memory.ts')).lintFilesInMemory(...args),
  locateSecrets: async (...args) => (await import('./in-memory.ts')).locateSecrets(...args),
};
