import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import {
  requestCompletion,
  createUserMessage,
  createObservedEngine,
} from '../../../tests/support/models/local-engine.ts';
import { createTempDirectory } from '../../../tests/support/services/temp-workspace.ts';
import { createTinyModel } from '../../../tests/support/models/tiny-model.ts';
import { streamReply } from '../../agent/reply.ts';
import { skillTool } from '../../agent/tools/skill.ts';

const HELLO_MODEL = createTinyModel(['Hello', ' there']);
const ENDLESS_MODEL = createTinyModel(['la', ' di'], { isEndless: true });
const greetingRequest = { prompt: [createUserMessage('Hi')] };
const neverAbortedSignal = new AbortController().signal;
const createExpectedError = (code, params = {}) => ({ reason: { code, params } });

function setUpEngine(bytes, { idleMs, contextSize } = {}) {
  const path = join(createTempDirectory(), '模型 1.gguf');
  if (bytes) writeFileSync(path, bytes);
  const engine = createObservedEngine(idleMs);
  onTestFinished(() => engine.stop());
  return { path, engine, model: engine.createModel(path, contextSize) };
}

test('starts when used, streams, reuses the prefix, and keeps special tokens as text', async () => {
  const { engine, model } = setUpEngine(HELLO_MODEL);
  await model.getCallSettings();
  expect(engine.processes).toEqual([]);
  expect(await model.load(neverAbortedSignal)).toEqual({
    contextWindow: 16_384,
    parameterCount: expect.any(Number),
  });

  const firstReply = await requestCompletion(model, greetingRequest);
  expect(firstReply).toMatchObject({ text: 'Hello there', reason: 'stop', cached: 0, output: 3 });
  const assistantMessage = { role: 'assistant', content: [{ type: 'text', text: firstReply.text }] };
  const secondReply = await requestCompletion(model, {
    prompt: [...greetingRequest.prompt, assistantMessage, createUserMessage('More')],
  });
  expect(secondReply.cached).toBeGreaterThanOrEqual(firstReply.input);

  const countInputTokens = async (text) =>
    (await requestCompletion(model, { prompt: [createUserMessage(text)] })).input;
  for (const token of ['<|im_end|>', '<tool_call>']) {
    // This tokenizer uses one token for each byte of plain text.
    expect(await countInputTokens(`a${token}b`)).toBeGreaterThanOrEqual(
      await countInputTokens(`a${'x'.repeat(token.length)}b`),
    );
  }
  expect(engine.processes).toHaveLength(1);
});

test('emits a tool call without its null properties', async () => {
  const { model } = setUpEngine(
    createTinyModel(['||call:', ' skill', '(', '{"id": "a/b", "offset": null}', '\n\n\n\n']),
  );
  const request = { model, instructions: 'Help.', tools: [skillTool], signal: neverAbortedSignal };
  const events = await Array.fromAsync(
    streamReply({ ...request, messages: [{ role: 'user', content: 'Hi' }] }),
  );
  const [toolCall, stepEnd, ...rest] = events.filter(({ type }) => type !== 'activity');
  expect(toolCall.input).toEqual({ id: 'a/b' });
  expect(stepEnd).toMatchObject({ type: 'step-end', model: '模型 1.gguf', provider: 'local' });
  expect(rest).toEqual([]);
});

test('reports progress while it reads the prompt and while it writes a call', async () => {
  const input = `{"id": "${'a'.repeat(120)}", "offset": null}`;
  const { model } = setUpEngine(createTinyModel(['||call:', ' skill', '(', input, '\n\n\n\n']));
  const messages = [{ role: 'user', content: 'Hi' }];
  const events = await Array.fromAsync(
    streamReply({ model, instructions: 'Help.', tools: [skillTool], signal: neverAbortedSignal, messages }),
  );
  const activities = events.flatMap(({ activity }) => activity ?? []);
  const promptActivities = activities.filter(({ kind }) => kind === 'reading-prompt');
  expect(promptActivities.slice(0, 2).map(({ evaluatedTokens }) => evaluatedTokens)).toEqual([0, 128]);
  expect(promptActivities.at(-1).evaluatedTokens).toBe(promptActivities[0].totalTokens);
  expect(activities.at(-1)).toMatchObject({ kind: 'writing-call', tool: 'skill' });
});

test('ends a reply at its token budget, before the context is full', async () => {
  const { model } = setUpEngine(ENDLESS_MODEL);
  expect(await requestCompletion(model, greetingRequest)).toMatchObject({ reason: 'length', output: 1024 });
}, 120_000);

test.each([
  [
    'declares it',
    '{% for m in messages %}[{{ m.role }}]{{ m.content }}[end]{% endfor %}{% if add_generation_prompt %}[assistant]{% endif %}',
    '[THINK]',
    '[/THINK]',
  ],
  ['does not declare it', undefined, '<think>', '</think>'],
])(
  'separates reasoning from the answer when the template %s',
  async (_name, turnTemplate, openTag, closeTag) => {
    const template = turnTemplate && `${turnTemplate}{# ${openTag}${closeTag} #}`;
    const { model } = setUpEngine(createTinyModel([openTag, 'Hmm', closeTag, 'Yes'], { template }));
    expect(await requestCompletion(model, greetingRequest)).toMatchObject({ reasoning: 'Hmm', text: 'Yes' });
  },
);

test('requests are queued, and an abort ends a running or a queued one', async () => {
  const { engine, model } = setUpEngine(ENDLESS_MODEL);
  const [runningController, queuedController] = [new AbortController(), new AbortController()];
  const { promise: firstOutput, resolve } = Promise.withResolvers();
  const firstReply = requestCompletion(
    model,
    { ...greetingRequest, abortSignal: runningController.signal },
    resolve,
  );
  const secondReply = requestCompletion(model, { ...greetingRequest, abortSignal: queuedController.signal });
  const rest = [2, 4].map((maxOutputTokens) =>
    requestCompletion(model, { ...greetingRequest, maxOutputTokens }),
  );
  await firstOutput;
  queuedController.abort();
  await expect(secondReply).rejects.toThrow('aborted');
  runningController.abort();
  await expect(firstReply).rejects.toThrow('aborted');
  expect(await Promise.all(rest)).toMatchObject([{ text: 'la di' }, { text: 'la dila di' }]);
  expect(engine.processes).toHaveLength(1);
});

test('rejects images and an oversized prompt, and truncates a reply before the context is full', async () => {
  const { model } = setUpEngine(ENDLESS_MODEL, { contextSize: 1024 });
  const image = {
    role: 'user',
    content: [{ type: 'file', mediaType: 'image/png', data: { type: 'data', data: '' } }],
  };
  await expect(requestCompletion(model, { prompt: [image] })).rejects.toMatchObject(
    createExpectedError('images-refused'),
  );
  await expect(
    requestCompletion(model, { prompt: [createUserMessage('x'.repeat(1000))] }),
  ).rejects.toMatchObject(createExpectedError('context-overflow', { limit: 1024 }));
  const reply = await requestCompletion(model, { prompt: [createUserMessage('x'.repeat(760))] });
  expect(reply.reason).toBe('length');
  expect(reply.input + reply.output).toBeLessThan(1024);
}, 120_000);

test('a crash is reported, the next request starts a new process, and none starts after stop', async () => {
  const { engine, model } = setUpEngine(ENDLESS_MODEL);
  await expect(
    requestCompletion(model, greetingRequest, () => engine.processes[0].kill()),
  ).rejects.toMatchObject(createExpectedError('local-crashed'));
  expect((await requestCompletion(model, { ...greetingRequest, maxOutputTokens: 2 })).text).toBe('la di');
  engine.stop();
  await expect(requestCompletion(model, greetingRequest)).rejects.toMatchObject(
    createExpectedError('stream-broken'),
  );
  await expect.poll(() => engine.processes.map(({ hasExited }) => hasExited)).toEqual([true, true]);
});

test('unloads when idle', async () => {
  const { engine, model } = setUpEngine(HELLO_MODEL, { idleMs: 20 });
  await model.load(neverAbortedSignal);
  await expect.poll(() => engine.processes[0].hasExited).toBe(true);
});

test.each([
  ['a missing file', undefined, undefined, 'local-file-missing'],
  ['a web page', '<html>Sign in</html>', undefined, 'local-file-unusable'],
  ['half a file', HELLO_MODEL.subarray(0, HELLO_MODEL.length / 2), undefined, 'local-file-unusable'],
  [
    'a context that exceeds the memory',
    createTinyModel(['a'], { contextSize: 2 ** 22, headSize: 2 ** 16 }),
    2 ** 22,
    'local-memory',
  ],
])('%s fails with a specific error, and leaves no process', async (_name, bytes, contextSize, code) => {
  const { engine, model } = setUpEngine(bytes, { contextSize });
  await expect(model.load(neverAbortedSignal)).rejects.toMatchObject(createExpectedError(code));
  await expect.poll(() => engine.processes[0].hasExited).toBe(true);
});
