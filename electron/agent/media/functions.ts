import type { MediaFunctions } from './decoder.ts';

/** Each loads only its own library. */
export const mediaFunctions: MediaFunctions = {
  extractPdfText: async (...args) => (await import('./pdf.ts')).extractPdfText(...args),
  prepareImage: async (...args) => (await import('./image.ts')).prepareImage(...args),
};
