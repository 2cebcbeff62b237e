import { z } from 'zod';

type RequestKind = 'immediate' | 'write' | 'backgroundWrite';

export interface Request<Schema extends z.ZodType, Value> {
  kind: RequestKind;
  input: Schema;
  /** A phantom property that carries the output type. It is never set. */
  output?: Value;
}

function createRequestBuilder(kind: RequestKind) {
  return <Schema extends z.ZodType>(input: Schema) => ({
    output: <Value = void>(): Request<Schema, Value> => ({ kind, input }),
  });
}

/** Declares a request as `request.write(inputSchema).output<Value>()`. Its kind has no default. */
export const request = {
  /** Starts immediately. It writes nothing to the database, or waits for the write lock itself after a dialog or a job. */
  immediate: createRequestBuilder('immediate'),
  /** Starts when the database's write lock is free, or fails with `database-busy` before it changes anything. */
  write: createRequestBuilder('write'),
  /**
   * Like `write`, but with a longer timeout, because the user can't repeat it. Its handler must be one synchronous
   * transaction, since it is called again if the database is busy.
   */
  backgroundWrite: createRequestBuilder('backgroundWrite'),
};

export const noInputSchema = z.undefined();
export const workspaceSchema = z.object({ workspaceId: z.int() });
/** `id` identifies a skill, or a file or directory in one. */
export const workspaceItemSchema = workspaceSchema.extend({ id: z.string() });

export const approvalAnswerSchema = z.object({
  callId: z.string(),
  answer: z.union([
    z.object({ verdict: z.enum(['once', 'chat', 'always']) }),
    z.object({ verdict: z.literal('no'), reason: z.string().optional() }),
  ]),
});

export const modelChoiceSchema = z.object({ providerId: z.string(), modelId: z.string().min(1) });
