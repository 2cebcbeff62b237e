import { z } from 'zod';
import type { ComparisonCase, Comparison } from '../domain/comparison.ts';
import type { Job, OpenedResult, StoredResult } from '../domain/evals.ts';
import {
  MAX_RUNS,
  type QueryFile,
  type Rankings,
  type Suggestion,
  type TriggerResult,
} from '../domain/triggers.ts';
import { approvalAnswerSchema, workspaceItemSchema, noInputSchema, request } from './define-request.ts';
import type { SavedFile } from './editor.ts';

const runSelectionSchema = workspaceItemSchema.extend({ runId: z.int().optional() });

export const evalRequests = {
  /** Changes follow as the notice of the same name. */
  'evals.jobs': request.immediate(noInputSchema).output<Job[]>(),
  'evals.cancel': request.immediate(workspaceItemSchema).output(),
  'evals.answer': request.immediate(approvalAnswerSchema).output(),
  /** The trigger and comparison results, oldest first. */
  'evals.scores': request.immediate(workspaceItemSchema).output<StoredResult[]>(),

  'comparison.cases': request.immediate(workspaceItemSchema).output<ComparisonCase[]>(),
  /** An omitted `runId` selects the latest run. */
  'comparison.result': request.immediate(runSelectionSchema).output<OpenedResult<Comparison> | undefined>(),
  /** Resolves once the result is stored. */
  'comparison.run': request.immediate(workspaceItemSchema).output(),
};

const querySchema = z.object({ query: z.string().trim().min(1), shouldTrigger: z.boolean() });
const triggerRunSchema = workspaceItemSchema.extend({ runs: z.int().min(1).max(MAX_RUNS) });

export const triggerRequests = {
  'triggers.list': request.immediate(workspaceItemSchema).output<QueryFile>(),
  /** If `query` is already a test, updates its `shouldTrigger`. */
  'triggers.add': request.write(workspaceItemSchema.extend(querySchema.shape)).output<SavedFile>(),
  /** Without `to`, deletes the test. Refused with `save-stale` unless the file still has `digest`. */
  'triggers.change': request
    .write(
      workspaceItemSchema.extend({
        index: z.int().min(0),
        to: querySchema.optional(),
        digest: z.string().nullable(),
      }),
    )
    .output<SavedFile>(),
  /** If `description` is given, it is ranked instead of the skill's own. */
  'triggers.rank': request
    .immediate(workspaceItemSchema.extend({ description: z.string().optional() }))
    .output<Rankings>(),
  /** Returns the description in `text`, the unsaved text of a `SKILL.md`. */
  'triggers.parseDescription': request.immediate(z.object({ text: z.string() })).output<string>(),
  'triggers.run': request.immediate(triggerRunSchema).output(),
  /** An omitted `runId` selects the latest run. */
  'triggers.result': request.immediate(runSelectionSchema).output<OpenedResult<TriggerResult> | undefined>(),
  /** The number of requests that a suggestion would be scored on, or `undefined` if none can be made. */
  'triggers.suggestionSize': request.immediate(workspaceItemSchema).output<number | undefined>(),
  /** Returns `undefined` if cancelled before there was a proposal. */
  'triggers.suggest': request.immediate(triggerRunSchema).output<Suggestion | undefined>(),
};
