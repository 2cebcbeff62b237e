import { z } from 'zod';
import {
  DIFF_BASES,
  type FileChange,
  type FileDiff,
  type RemovedSkill,
  type RestoreResult,
  type VersionHistory,
  type VersionOmissions,
} from '../domain/history.ts';
import type { LibraryUpdate } from '../domain/library-changes.ts';
import {
  ENTRY_KINDS,
  TEMPLATES,
  type CopyResult,
  type Destination,
  type Library,
  type ModelView,
  type SkillDocument,
  type SkillMutability,
} from '../domain/skills.ts';
import { workspaceItemSchema, request, workspaceSchema } from './define-request.ts';

export const libraryRequests = {
  'library.get': request.immediate(workspaceSchema).output<Library>(),
  /** The library, as a delta from the revision `since`. */
  'library.update': request
    .immediate(workspaceSchema.extend({ since: z.int().optional() }))
    .output<LibraryUpdate>(),
  'library.setEnablement': request
    .write(
      workspaceSchema.extend({
        kind: z.enum(['root', 'skill', 'pin']),
        ids: z.array(z.string()),
        enabled: z.boolean(),
      }),
    )
    .output(),
  'library.fixProblem': request.write(workspaceItemSchema).output(),
  /** Also watches the document: `library.changed` is sent when any file of its skill changes. */
  'skills.document': request.immediate(workspaceItemSchema).output<SkillDocument>(),
  'skills.mutability': request.immediate(workspaceItemSchema).output<SkillMutability>(),
  'skills.modelView': request.immediate(workspaceItemSchema).output<ModelView>(),
};

/** An omitted `rootId` or `name` defaults to its current value. */
const moveDestinationSchema = workspaceItemSchema.extend({
  rootId: z.string().optional(),
  name: z.string().optional(),
});

/** A string output is the id of the item that was created or moved. */
export const authoringRequests = {
  'roots.destinations': request.immediate(workspaceSchema).output<Destination[]>(),
  'skills.create': request
    .write(
      workspaceSchema.extend({
        rootId: z.string(),
        name: z.string(),
        title: z.string().optional(),
        description: z.string(),
        template: z.enum(TEMPLATES),
      }),
    )
    .output<string>(),
  'skills.copy': request.write(moveDestinationSchema).output<CopyResult>(),
  'skills.move': request.write(moveDestinationSchema).output<string>(),

  'entries.create': request.write(workspaceItemSchema.extend({ kind: z.enum(ENTRY_KINDS) })).output<string>(),
  /** `to` is the new id, in the same top-level skill. */
  'entries.move': request.write(workspaceItemSchema.extend({ to: z.string() })).output<string>(),
  /** Returns the id of the entry's backup, for `removed.restore`. */
  'entries.delete': request.write(workspaceItemSchema).output<string>(),

  'chats.improveSkill': request.write(workspaceItemSchema).output<string>(),
  'chats.makeSkill': request
    .write(workspaceSchema.extend({ chatId: z.string(), rootId: z.string() }))
    .output<string>(),
};

const versionSchema = workspaceItemSchema.extend({ version: z.int() });
const versionDiffSchema = versionSchema.extend({ diffBase: z.enum(DIFF_BASES) });
const backupSchema = workspaceSchema.extend({ backupId: z.string() });

/** `id` may be any id within the top-level skill, and `path` is relative to that skill's directory. */
export const historyRequests = {
  'history.list': request.immediate(workspaceItemSchema).output<VersionHistory>(),
  'history.compare': request.immediate(versionDiffSchema).output<FileChange[]>(),
  'history.omissions': request.immediate(versionSchema).output<VersionOmissions>(),
  'history.diff': request.immediate(versionDiffSchema.extend({ path: z.string() })).output<FileDiff>(),
  /** Restores the file or subdirectory at `path`, or the whole skill if `path` is omitted. */
  'history.restore': request
    .write(versionSchema.extend({ path: z.string().optional() }))
    .output<RestoreResult>(),

  'skills.remove': request.write(workspaceItemSchema).output<{ backupId: string; linked: boolean }>(),
  'removed.list': request.immediate(workspaceSchema).output<RemovedSkill[]>(),
  /** With `replace`, an existing entry at the skill's path is backed up, and `replacedBackupId` identifies that backup. */
  'removed.restore': request.write(backupSchema.extend({ replace: z.boolean().optional() })).output<{
    id: string;
    replacedBackupId?: string;
  }>(),
  'removed.trash': request.write(backupSchema).output(),
};

export const searchRequests = {
  /** The ids of the best matches for a partial `query`, among the skills last sent to the renderer. */
  'search.skills': request
    .immediate(
      workspaceSchema.extend({
        query: z.string(),
        scope: z.enum(['all', 'user']),
        limit: z.int().positive(),
      }),
    )
    .output<string[]>(),
  /** Indexes the bodies that are new or changed. Resolves when done, or when a later request supersedes it. */
  'search.index': request.immediate(workspaceSchema).output(),
};
