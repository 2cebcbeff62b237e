import type { DownloadableModel } from '../../../shared/domain/local-models.ts';
import { LOCAL_CONTEXT_TOKENS } from '../local/protocol.ts';

const COMPUTE_BUFFER_BYTES = 400e6;

interface ModelDimensions {
  layerCount: number;
  keyValueHeadCount: number;
  headSize: number;
}

/** Sums the file size, the compute buffers, and a 16-bit key and value cache for the engine's largest context. */
function estimateMemoryGb(fileBytes: number, { layerCount, keyValueHeadCount, headSize }: ModelDimensions) {
  const cacheBytes = LOCAL_CONTEXT_TOKENS.max * layerCount * keyValueHeadCount * headSize * 2 * 2;
  return Math.ceil((fileBytes + cacheBytes + COMPUTE_BUFFER_BYTES) / 2 ** 30);
}

const defineQwen3Model = (
  size: string,
  quantization: string,
  bytes: number,
  layerCount: number,
): DownloadableModel => ({
  id: `qwen3-${size.toLowerCase()}`,
  name: `Qwen3 ${size}`,
  repository: `Qwen/Qwen3-${size}-GGUF`,
  file: `Qwen3-${size}-${quantization}.gguf`,
  bytes,
  licence: 'Apache 2.0',
  memoryGb: estimateMemoryGb(bytes, { layerCount, keyValueHeadCount: 8, headSize: 128 }),
});

const BASIC_MODEL_BYTES = 378_138_016;

const basicModel: DownloadableModel = {
  id: 'granite-4.0-350m',
  name: 'Granite 4.0 350M',
  repository: 'ibm-granite/granite-4.0-350m-GGUF',
  file: 'granite-4.0-350m-Q8_0.gguf',
  bytes: BASIC_MODEL_BYTES,
  licence: 'Apache 2.0',
  memoryGb: estimateMemoryGb(BASIC_MODEL_BYTES, { layerCount: 28, keyValueHeadCount: 4, headSize: 64 }),
  isBasic: true,
};

const standardModels = [
  defineQwen3Model('1.7B', 'Q8_0', 1_834_426_016, 28),
  defineQwen3Model('4B', 'Q4_K_M', 2_497_280_256, 36),
  defineQwen3Model('8B', 'Q4_K_M', 5_027_783_488, 36),
  defineQwen3Model('14B', 'Q4_K_M', 9_001_752_960, 40),
];

/** Sorted by size, ascending. */
export const downloadableModels: readonly DownloadableModel[] = [basicModel, ...standardModels];

/** A larger model is too slow on a CPU. */
const MAX_BYTES_WITHOUT_GPU = 3e9;

export interface HardwareInfo {
  memoryGb: number;
  /** Whether the GPU can use all of `memoryGb`, as on Apple silicon. */
  sharesMemoryWithGpu: boolean;
}

/**
 * Returns the largest model that is fast enough and leaves a third of the memory free, or else the smallest that
 * fits at all. The basic model is returned only if no other fits.
 */
export function recommendModel({ memoryGb, sharesMemoryWithGpu }: HardwareInfo): DownloadableModel {
  const isSuitable = (model: DownloadableModel) =>
    model.memoryGb <= (memoryGb * 2) / 3 && (sharesMemoryWithGpu || model.bytes <= MAX_BYTES_WITHOUT_GPU);
  return (
    standardModels.findLast(isSuitable) ??
    standardModels.find((model) => model.memoryGb <= memoryGb) ??
    basicModel
  );
}
