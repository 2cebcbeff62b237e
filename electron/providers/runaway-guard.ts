import type { LanguageModelMiddleware } from 'ai';
import { AppError } from '../../shared/domain/errors.ts';
import { getOutputBudget, type ModelTier } from '../../shared/domain/models.ts';
import type { StreamPart } from './inline-thinking.ts';
import { applyMiddleware, type Model } from './model.ts';

/**
 * A loop is a suffix of at least `minLength` characters that repeats one unit at least `minCount` times. The unit
 * has at most `maxPeriod` characters.
 */
const LOOP_THRESHOLDS = { maxPeriod: 600, minLength: 400, minCount: 4 };

/** Returns `model` with the output budget of `tier`, and with replies that fail once they repeat themselves. */
export function guardAgainstRunaway(model: Model, tier: ModelTier): Model {
  return {
    ...model,
    async getCallSettings() {
      const settings = await model.getCallSettings();
      return {
        ...settings,
        model: await applyMiddleware(settings.model, loopDetection),
        maxOutputTokens: getOutputBudget(tier).replyTokens,
      };
    },
  };
}

const loopDetection: LanguageModelMiddleware = {
  async wrapStream({ doStream }) {
    const result = await doStream();
    let tail = '';
    const detector = new TransformStream<StreamPart, StreamPart>({
      transform(part, controller) {
        controller.enqueue(part);
        if (!('delta' in part)) return;
        tail = (tail + part.delta).slice(-LOOP_THRESHOLDS.maxPeriod * LOOP_THRESHOLDS.minCount);
        if (!endsInLoop(tail)) return;
        controller.enqueue({ type: 'error', error: new AppError('reply-looping') });
        // This cancels the source stream, and with it the generation.
        controller.terminate();
      },
    });
    return { ...result, stream: result.stream.pipeThrough(detector) };
  },
};

export function endsInLoop(text: string): boolean {
  for (let period = 1; period <= LOOP_THRESHOLDS.maxPeriod; period++) {
    const length = Math.max(LOOP_THRESHOLDS.minLength, period * LOOP_THRESHOLDS.minCount);
    if (length > text.length) return false;
    if (text.startsWith(text.slice(period - length), text.length - length)) return true;
  }
  return false;
}
