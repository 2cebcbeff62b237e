import type { LanguageModelMiddleware } from 'ai';

type StreamResult = Awaited<ReturnType<NonNullable<LanguageModelMiddleware['wrapStream']>>>;
export type StreamPart = StreamResult['stream'] extends ReadableStream<infer Part> ? Part : never;

const [OPEN_TAG, CLOSE_TAG] = ['<think>', '</think>'];
const BLOCK_ID = 'inline-thinking';

/**
 * Converts a `<think>` block at the start of a reply to reasoning. The AI SDK's own middleware matches the
 * tag anywhere, and would hide the rest of an answer that only mentions it.
 */
export const inlineThinking: LanguageModelMiddleware = {
  async wrapStream({ doStream }) {
    const result = await doStream();
    return { ...result, stream: result.stream.pipeThrough(splitThinking()) };
  },

  /** Sends the reasoning back inline, since such a server may not support a reasoning field. */
  async transformParams({ params }) {
    const prompt = params.prompt.map((message) => {
      if (message.role !== 'assistant') return message;
      const content = message.content.map((part) =>
        part.type === 'reasoning' && part.providerOptions?.[BLOCK_ID]
          ? { type: 'text' as const, text: OPEN_TAG + part.text + CLOSE_TAG }
          : part,
      );
      return { ...message, content };
    });
    return { ...params, prompt };
  },
};

function splitThinking(): TransformStream<StreamPart, StreamPart> {
  let state: 'undecided' | 'thinking' | 'answering' = 'undecided';
  /** Buffered text that may be the start of a tag. */
  let buffer = '';

  function* drainBuffer(id: string, isLastChunk: boolean): Generator<StreamPart> {
    if (state === 'undecided') {
      const trimmedBuffer = buffer.trimStart();
      if (trimmedBuffer.startsWith(OPEN_TAG)) {
        [state, buffer] = ['thinking', trimmedBuffer.slice(OPEN_TAG.length)];
        yield { type: 'reasoning-start', id: BLOCK_ID, providerMetadata: { [BLOCK_ID]: {} } };
      } else if (isLastChunk || !OPEN_TAG.startsWith(trimmedBuffer)) state = 'answering';
    }
    if (state === 'thinking') {
      const closeIndex = buffer.indexOf(CLOSE_TAG);
      const end = closeIndex >= 0 ? closeIndex : isLastChunk ? buffer.length : findPartialCloseTag(buffer);
      yield { type: 'reasoning-delta', id: BLOCK_ID, delta: buffer.slice(0, end) };
      buffer = buffer.slice(closeIndex >= 0 ? closeIndex + CLOSE_TAG.length : end);
      if (closeIndex < 0 && !isLastChunk) return;
      state = 'answering';
      yield { type: 'reasoning-end', id: BLOCK_ID };
    }
    if (state === 'answering') yield { type: 'text-delta', id, delta: buffer };
  }

  return new TransformStream({
    transform(part, controller) {
      if (state !== 'answering' && (part.type === 'text-delta' || part.type === 'text-end')) {
        if (part.type === 'text-delta') buffer += part.delta;
        for (const outputPart of drainBuffer(part.id, part.type === 'text-end'))
          controller.enqueue(outputPart);
        if (part.type === 'text-delta') return;
      }
      controller.enqueue(part);
    },
  });
}

function findPartialCloseTag(text: string): number {
  const index = text.lastIndexOf('<');
  return index >= 0 && CLOSE_TAG.startsWith(text.slice(index)) ? index : text.length;
}
