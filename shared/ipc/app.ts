import { z } from 'zod';
import type { Alert } from '../domain/alerts.ts';
import type { ChatRule, StoredRule } from '../domain/approvals.ts';
import type { Instructions } from '../domain/workspaces.ts';
import type { Message } from '../i18n/messages.ts';
import type { AppState } from './contract.ts';
import {
  modelChoiceSchema,
  noInputSchema,
  request,
  workspaceItemSchema,
  workspaceSchema,
} from './define-request.ts';

export const appRequests = {
  'app.state': request.immediate(noInputSchema).output<AppState>(),
  /** Opens an http, https or mailto URL in the system's default application. */
  'app.openLink': request.immediate(z.object({ url: z.string() })).output(),
  'app.copyText': request.immediate(z.object({ text: z.string() })).output(),
  'settings.update': request
    .write(
      z
        .object({
          language: z.enum(['system', 'en', 'zh']),
          theme: z.enum(['system', 'light', 'dark']),
          model: modelChoiceSchema.nullable(),
          skillsBudget: z.int().min(1000).max(100_000).nullable(),
          rankerLoads: z.boolean(),
        })
        .partial(),
    )
    .output(),
  /** Prompts for the directory in a dialog. */
  'userDirectories.add': request.immediate(noInputSchema).output(),
  'userDirectories.remove': request.write(z.object({ name: z.string() })).output(),
};

/** An `entry` is a skill, or a file or directory in one. */
const revealTargetSchema = z.object({ kind: z.enum(['root', 'entry']), id: z.string() });
export type RevealTarget = z.infer<typeof revealTargetSchema>;

const alertTargetSchema = workspaceItemSchema.extend({ kind: z.enum(['chat', 'tests']) });

export const desktopRequests = {
  /** Shows `target` in the system's file manager. An omitted `target` defaults to the workspace. */
  'app.reveal': request.immediate(workspaceSchema.extend({ target: revealTargetSchema.optional() })).output(),
  /** Activates the sample workspace, after copying it into the data directory if it is not there. */
  'workspaces.openSample': request.write(noInputSchema).output(),
  /** Changes follow as the notice `alerts.changed`. */
  'alerts.list': request.immediate(noInputSchema).output<Alert[]>(),
  /** Reports the chat or Tests tab that is visible, if any. */
  'alerts.setVisible': request.immediate(z.object({ target: alertTargetSchema.optional() })).output(),
};

export const workspaceRequests = {
  /** Opens `path` as the active workspace. If `path` is omitted, prompts for it in a dialog. */
  'workspaces.open': request.write(z.object({ path: z.string().optional() })).output(),
  'workspaces.activate': request.write(workspaceSchema).output(),
  'workspaces.forget': request.write(workspaceSchema).output(),
  /** Prompts for the workspace's new directory in a dialog. */
  'workspaces.relocate': request.immediate(workspaceSchema).output(),

  /** Returns `undefined` if the workspace has no AGENTS.md. */
  'instructions.get': request
    .immediate(workspaceSchema)
    .output<(Instructions & { enabled: boolean }) | undefined>(),
  'instructions.setEnabled': request.write(workspaceSchema.extend({ enabled: z.boolean() })).output(),

  'rules.list': request.immediate(workspaceSchema).output<StoredRule[]>(),
  /** `problem` is why commands cannot be confined on this system. */
  'sandbox.status': request.immediate(noInputSchema).output<{ problem?: Message }>(),
  'chatRules.list': request.immediate(workspaceSchema).output<ChatRule[]>(),
  'chatRules.remove': request.write(z.object({ id: z.int() })).output(),
  'rules.remove': request.write(workspaceSchema.extend({ id: z.int() })).output(),
};
