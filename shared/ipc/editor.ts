import { z } from 'zod';
import type { SkillFindings, TextReport } from '../domain/skills.ts';
import type { Message } from '../i18n/messages.ts';
import { workspaceItemSchema, noInputSchema, request, workspaceSchema } from './define-request.ts';

/** `text` is decoded, with LF line endings. `digest` is computed from the raw bytes. */
export interface DiskText {
  text: string;
  digest: string;
}

/** Unsaved text, and the file's state when editing began. A null `baseDigest` means that there was no file. */
const draftSchema = z.object({ text: z.string(), baseText: z.string(), baseDigest: z.string().nullable() });
export type Draft = z.infer<typeof draftSchema>;

export interface DraftSummary {
  path: string;
  updatedAt: number;
}

export interface OpenedFile {
  /** The real path, which is also the key of the file's draft. */
  path: string;
  /** The key of the file's skill. Absent if the skill has none and the database can't be written. */
  skillKey?: number;
  writable: boolean;
  /** Absent when there is no such file. */
  disk?: DiskText;
  draft?: Draft;
}

export interface SavedFile {
  digest: string;
  /** The reason why the save, which succeeded, recorded no version. */
  versionWarning?: Message;
}

const filePathSchema = z.object({ path: z.string() });
/** `OpenedFile.skillKey`. With it, a write never affects another skill that has taken the file's path. */
const skillKeyShape = { skillKey: z.int().optional() };

export const editorRequests = {
  'files.open': request.immediate(workspaceItemSchema).output<OpenedFile>(),
  /** Refused with `save-stale` unless the file on disk still has `baseDigest`. */
  'files.save': request
    .write(workspaceItemSchema.extend(draftSchema.omit({ baseText: true }).shape).extend(skillKeyShape))
    .output<SavedFile>(),
  'drafts.save': request
    .backgroundWrite(filePathSchema.extend(draftSchema.shape).extend(skillKeyShape))
    .output(),
  'drafts.delete': request.backgroundWrite(filePathSchema.extend(skillKeyShape)).output(),
  /** The drafts of every workspace, newest first. */
  'drafts.list': request.immediate(noInputSchema).output<DraftSummary[]>(),
  /** The ids of the files that have a draft, in the top-level skill that contains `id`. */
  'drafts.listInSkill': request.immediate(workspaceItemSchema).output<string[]>(),
  /** `id` is absent if `path` is in no skill of this workspace. */
  'drafts.find': request
    .immediate(workspaceSchema.extend(filePathSchema.shape))
    .output<{ id?: string; draft: Draft } | undefined>(),
};

export const lintRequests = {
  /** Lints the unsaved `text` of a skill or file. Fix offsets are relative to `text`. */
  'lint.text': request.immediate(workspaceItemSchema.extend({ text: z.string() })).output<TextReport>(),
  /** Every skill that has findings, enabled or not. */
  'lint.workspace': request.immediate(workspaceSchema).output<SkillFindings[]>(),
  /** Applies a finding's fix to the file with this id, if the file still has that finding. */
  'lint.fix': request
    .write(workspaceItemSchema.extend({ fix: z.object({ from: z.int(), to: z.int(), insert: z.string() }) }))
    .output(),
};
