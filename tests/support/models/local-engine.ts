import { join } from 'node:path';
import { createNodeProcessFactory } from '../../../electron/providers/local/node-process.ts';
import { createLocalEngine } from '../../../electron/providers/local/engine.ts';
import type { CallOptions, ModelProcess, SdkModel } from '../../../electron/providers/local/protocol.ts';
import type { Model } from '../../../electron/providers/model.ts';

const hostPath = join(import.meta.dirname, '../../../electron/providers/local/host.ts');
// The host process runs from TypeScript source, which requires this flag on Node 22.
process.env.NODE_OPTIONS = `${process.env.NODE_OPTIONS ?? ''} --experimental-strip-types`;

/** Creates the local engine with real child processes, and records them in `processes`. */
export function createObservedEngine(idleMs?: number) {
  const processes: (ModelProcess & { hasExited: boolean })[] = [];
  const engine = createLocalEngine({
    idleMs,
    fork({ onMessage, onExit }) {
      const child = createNodeProcessFactory(hostPath)({
        onMessage,
        onExit() {
          observedProcess.hasExited = true;
          onExit();
        },
      });
      const observedProcess = { ...child, hasExited: false };
      processes.push(observedProcess);
      return child;
    },
  });
  return { ...engine, processes };
}

export const createUserMessage = (text: string) => ({
  role: 'user' as const,
  content: [{ type: 'text' as const, text }],
});

/** Sends one request through the adapter of `model`, and collects the streamed reply. */
export async function requestCompletion(model: Model, options: CallOptions, onText = () => {}) {
  const { stream } = await ((await model.getCallSettings()).model as SdkModel).doStream({
    temperature: 0,
    ...options,
  });
  const reply = { text: '', reasoning: '', calls: [], reason: '', input: 0, cached: 0, output: 0 };
  for await (const part of stream) {
    if (part.type === 'error') throw part.error;
    if (part.type === 'reasoning-delta') reply.reasoning += part.delta;
    if (part.type === 'tool-call') reply.calls.push({ tool: part.toolName, input: JSON.parse(part.input) });
    if (part.type === 'text-delta') {
      reply.text += part.delta;
      onText();
    }
    if (part.type === 'finish') {
      const { inputTokens, outputTokens } = part.usage;
      const counts = { input: inputTokens.total, cached: inputTokens.cacheRead, output: outputTokens.total };
      Object.assign(reply, counts, { reason: part.finishReason.unified });
    }
  }
  return reply;
}
