import { stat } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { basename } from 'node:path';
import {
  getLlama,
  InsufficientMemoryError,
  LlamaLogLevel,
  resolveChatWrapper,
  type LlamaModel,
  type Tokenizer,
} from 'node-llama-cpp';
import { z } from 'zod';
import { AppError } from '../../../shared/domain/errors.ts';
import { LOCAL_CONTEXT_TOKENS, type ModelFile } from './protocol.ts';
import { diagnoseRuntimeFailure, explainRuntimeFailure } from './runtime-failure.ts';

/** A Unicode noncharacter, reserved for internal use. */
const TOKEN_SEPARATOR = '\uFDD0';
const TAG_PATTERN = /^[<[].+[>\]]$/;

/** Qwen3's published settings for thinking mode. They suit most reasoning models, which loop when greedy. */
const DEFAULT_SAMPLING: Sampling = { temperature: 0.6, topP: 0.95, topK: 20, minP: 0 };

/** The vendors' recommendations, by the prefix of the GGUF architecture. */
const SAMPLING_BY_ARCHITECTURE: Record<string, Partial<Sampling>> = {
  granite: { temperature: 0 },
  gemma: { temperature: 1, topK: 64 },
};

const optionalNumber = z.number().min(0).optional().catch(undefined);
const generalMetadataSchema = z.object({
  architecture: z.string(),
  sampling: z
    .object({ temp: optionalNumber, top_p: optionalNumber, top_k: optionalNumber, min_p: optionalNumber })
    .catch({}),
});

export interface Sampling {
  temperature: number;
  topP: number;
  topK: number;
  minP: number;
}

export type LoadedModel = Awaited<ReturnType<typeof loadModel>>;

/**
 * llama.cpp never parses control tokens in plain text, but it does parse user-defined ones, such as Qwen's
 * `<tool_call>`. The returned function inserts `TOKEN_SEPARATOR` into each, and `model.tokenizer` is patched
 * to tokenize both sides separately, which yields the same characters as ordinary tokens.
 */
function createTokenEscaper(model: LlamaModel): (text: string) => string {
  const tags = [...model.iterateAllTokens()]
    .filter((token) => model.getTokenAttributes(token).userDefined)
    .map((token) => model.detokenize([token], true))
    .filter((text) => TAG_PATTERN.test(text));

  const originalTokenizer = model.tokenizer;
  const tokenizeSegments = (text: string, special?: boolean, trim?: 'trimLeadingSpace') =>
    text
      .split(TOKEN_SEPARATOR)
      .flatMap((segment, index) =>
        originalTokenizer(segment, special, index > 0 ? 'trimLeadingSpace' : trim),
      );
  Object.assign(model, { tokenizer: Object.assign(tokenizeSegments, originalTokenizer) as Tokenizer });

  return (text) =>
    tags.reduce(
      (escapedText, tag) => escapedText.replaceAll(tag, () => tag.charAt(0) + TOKEN_SEPARATOR + tag.slice(1)),
      text,
    );
}

/** Returns the sampling that a GGUF file's `general` metadata states, or else that of its model family. */
export function getSampling(generalMetadata: unknown): Sampling {
  const { architecture, sampling } = generalMetadataSchema.parse(generalMetadata);
  const family = Object.entries(SAMPLING_BY_ARCHITECTURE).find(([prefix]) => architecture.startsWith(prefix));
  const defaults = { ...DEFAULT_SAMPLING, ...family?.[1] };
  return {
    temperature: sampling.temp ?? defaults.temperature,
    topP: sampling.top_p ?? defaults.topP,
    topK: sampling.top_k ?? defaults.topK,
    minP: sampling.min_p ?? defaults.minP,
  };
}

/**
 * llama.cpp's threads spin-wait for each other, so one preempted thread stalls all of them. One processor is
 * therefore reserved for the renderer and other programs.
 */
export function getThreadCount(mathCoreCount: number, processorCount: number): number {
  return Math.max(1, Math.min(mathCoreCount, processorCount - 1));
}

/** Loads the prebuilt llama.cpp. Rejects with an `AppError` that names the cause. */
export async function loadRuntime(onErrorLog?: (line: string) => void) {
  try {
    return await getLlama({
      build: 'never',
      skipDownload: true,
      progressLogs: false,
      logLevel: LlamaLogLevel.error,
      logger: (_level, line) => onErrorLog?.(line),
    });
  } catch (error) {
    throw explainRuntimeFailure(diagnoseRuntimeFailure(error));
  }
}

export async function loadModel({ path, contextSize }: ModelFile) {
  const name = basename(path);
  const stats = await stat(path).catch(() => undefined);
  if (!stats?.isFile()) throw new AppError('local-file-missing', { path });

  let log = '';
  const llama = await loadRuntime((line) => (log += line));

  try {
    const model = await llama.loadModel({ modelPath: path });
    const maxContextSize = Math.min(contextSize ?? LOCAL_CONTEXT_TOKENS.max, model.trainContextSize);
    const context = await model.createContext({
      contextSize: contextSize
        ? maxContextSize
        : { min: Math.min(LOCAL_CONTEXT_TOKENS.min, maxContextSize), max: maxContextSize },
      threads: getThreadCount(llama.cpuMathCores, availableParallelism()),
    });
    return {
      sequence: context.getSequence(),
      wrapper: resolveChatWrapper(model),
      escapeTokens: createTokenEscaper(model),
      sampling: getSampling(model.fileInfo.metadata.general),
      parameterCount: model.fileInsights.totalParameters,
    };
  } catch (error) {
    const lacksMemory =
      error instanceof InsufficientMemoryError || /(failed|unable) to alloc|out of memory/i.test(log);
    throw new AppError(lacksMemory ? 'local-memory' : 'local-file-unusable', { model: name });
  }
}
