import { z } from 'zod';
import type { FileDiff } from '../domain/history.ts';
import {
  ZIP_NAME_ENCODINGS,
  type ExportResult,
  type ImportPreview,
  type SecretLocation,
  type ImportStatus,
} from '../domain/sources.ts';
import { workspaceItemSchema, request, workspaceSchema } from './define-request.ts';

const previewSchema = z.object({ previewId: z.string() });
const secretLocationSchema = z.object({ path: z.string(), lines: z.array(z.int()) });
const importTargetSchema = workspaceSchema.extend({ previewId: z.string(), rootId: z.string() });

export const sourceRequests = {
  /** Prompts for the source in a dialog. */
  'import.pick': request
    .immediate(z.object({ kind: z.enum(['file', 'directory']) }))
    .output<string | undefined>(),
  /** Reads `source` and caches it under `previewId`, replacing the previous preview. */
  'import.open': request
    .immediate(previewSchema.extend({ source: z.string(), zipNames: z.enum(ZIP_NAME_ENCODINGS) }))
    .output<ImportPreview>(),
  /** Also cancels a running download. */
  'import.close': request.immediate(previewSchema).output(),
  /** In the order of the preview's skills. */
  'import.compare': request.immediate(importTargetSchema).output<ImportStatus[]>(),
  'import.diff': request
    .immediate(importTargetSchema.extend({ path: z.string(), file: z.string() }))
    .output<FileDiff>(),
  'import.install': request
    .write(
      importTargetSchema.extend({
        selectedSkills: z.array(z.object({ path: z.string(), fingerprint: z.string() })).min(1),
      }),
    )
    .output(),
  /** Finds the secrets in the files that an export would contain. */
  'skills.exportSecrets': request.immediate(workspaceItemSchema).output<SecretLocation[]>(),
  /** Saves the archive to a path from a dialog. Returns `undefined` if cancelled. */
  'skills.export': request
    .immediate(workspaceItemSchema.extend({ confirmedSecrets: z.array(secretLocationSchema).optional() }))
    .output<ExportResult | undefined>(),
};
