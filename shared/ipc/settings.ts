import { z } from 'zod';
import {
  PROVIDER_KINDS,
  type ModelInfo,
  type ProviderDraft,
  type ProviderStatus,
} from '../domain/providers.ts';
import type { ModelChoice } from '../domain/settings.ts';
import { noInputSchema, request, workspaceSchema } from './define-request.ts';

const providerDraftSchema = z.object({
  id: z.string().optional(),
  kind: z.enum(PROVIDER_KINDS),
  name: z.string().trim().min(1),
  baseUrl: z.string().trim(),
  apiKey: z.string().trim().optional(),
}) satisfies z.ZodType<ProviderDraft>;

export const providerRequests = {
  'providers.save': request
    .write(
      providerDraftSchema.extend({
        models: z.array(
          z.object({
            id: z.string(),
            contextWindow: z.number().optional(),
            statedWindow: z.int().positive().optional(),
          }),
        ),
      }),
    )
    .output<ProviderStatus>(),
  'providers.remove': request.write(z.object({ id: z.string() })).output(),
  /** The connection test: fetches the model list with the draft's address and key. */
  'providers.test': request.immediate(providerDraftSchema).output<ModelInfo[]>(),
};

const downloadableModelSchema = z.object({ offerId: z.string() });

export const localModelRequests = {
  /** Starts or resumes. Returns the model, which is now the default, or `undefined` if cancelled. */
  'localModels.download': request.immediate(downloadableModelSchema).output<ModelChoice | undefined>(),
  /** Retains the partial file, so that the download can resume. */
  'localModels.cancel': request.immediate(noInputSchema).output(),
  /** Validates and stores the download mirror; a blank `address` clears it. A running download switches to it. */
  'localModels.setMirror': request.write(z.object({ address: z.string() })).output(),
  /** Deletes the downloaded file, complete or partial. */
  'localModels.delete': request.write(downloadableModelSchema).output(),
  /** Prompts for a `.gguf` file, and makes it the default model. Returns `undefined` if cancelled. */
  'localModels.addFile': request.immediate(noInputSchema).output<ModelChoice | undefined>(),
  /** Removes `path` from the model list, without deleting the file. */
  'localModels.forget': request.write(z.object({ path: z.string() })).output(),
};

export type McpClient = 'claudeCode' | 'codex' | 'cursor';
export type McpConfigurations = Record<McpClient, string>;

export const mcpRequests = {
  /** The text for each client's configuration file, for this installation and workspace. */
  'mcp.configurations': request.immediate(workspaceSchema).output<McpConfigurations>(),
};

export interface DeletedChat {
  id: string;
  title: string;
  workspacePath: string;
  /** When it is erased automatically, in milliseconds since the epoch. */
  expiresAt: number;
}

export interface ForgottenWorkspace {
  id: number;
  path: string;
  chatCount: number;
}

/** An upgrade backup, or the backup of a damaged database. */
export interface DatabaseCopy {
  /** Its name in the data directory. */
  name: string;
  kind: 'backup' | 'damaged';
}

/** The data that is still stored, although no other view shows it. */
export interface RetainedData {
  deletedChats: DeletedChat[];
  forgottenWorkspaces: ForgottenWorkspace[];
  databaseCopies: DatabaseCopy[];
}

/** Each erasure resolves once the bytes are removed from the data directory. */
export const erasureRequests = {
  'erasure.list': request.immediate(noInputSchema).output<RetainedData>(),
  /** Erases these chats, whether or not they were deleted first. */
  'erasure.eraseChats': request.write(z.object({ chatIds: z.array(z.string()) })).output(),
  'erasure.eraseWorkspaceChats': request.write(workspaceSchema).output(),
  'erasure.eraseDatabaseCopy': request.immediate(z.object({ name: z.string() })).output(),
};
