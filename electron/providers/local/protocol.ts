import type { LanguageModel } from 'ai';
import type { Activity, Usage } from '../../../shared/domain/chat.ts';
import type { Message } from '../../../shared/i18n/messages.ts';

/** A context above `max` takes gigabytes of memory, and the prompt nearly fills one below `min`. */
export const LOCAL_CONTEXT_TOKENS = { min: 4_096, max: 16_384 };

export type SdkModel = Extract<LanguageModel, { specificationVersion: 'v4' }>;
export type CallOptions = Parameters<SdkModel['doStream']>[0];

export interface ModelFile {
  path: string;
  /** In tokens. The default depends on the model and the free memory. */
  contextSize?: number;
}

export type GenerationRequest = Pick<
  CallOptions,
  'prompt' | 'tools' | 'toolChoice' | 'maxOutputTokens' | 'temperature'
>;

/**
 * Loads `file` if necessary, and generates a reply to `request`. A process serves one file, one job at a
 * time.
 */
export interface ModelJob {
  file: ModelFile;
  request?: GenerationRequest;
}

/** `check-runtime` loads llama.cpp without a model, and is answered with one `end`. */
export type ProcessRequest = ModelJob | 'stop' | 'check-runtime';

export type ModelOutput =
  | { type: 'loaded'; contextSize: number; parameterCount: number }
  | { type: 'activity'; activity: Activity }
  | { type: 'text' | 'reasoning'; text: string }
  /** A fragment of the JSON input of a call that is being generated. */
  | { type: 'call-input'; callIndex: number; tool: string; delta: string }
  | { type: 'call'; callIndex: number; tool: string; input: unknown }
  | { type: 'finish'; reason: 'stop' | 'length' | 'tool-calls'; usage: Usage };

/** Every job ends with one `end`. */
export type ProcessResponse = ModelOutput | { type: 'end'; error?: Message };

export interface ModelProcess {
  send(message: ProcessRequest): void;
  kill(): void;
}

export type ModelProcessFactory = (listeners: {
  onMessage: (message: ProcessResponse) => void;
  onExit: () => void;
}) => ModelProcess;
