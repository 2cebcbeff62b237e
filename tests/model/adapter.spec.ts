import { requestCompletion, createUserMessage } from '../support/models/local-engine.ts';
import { expect, test } from './support.ts';

const systemMessage = { role: 'system', content: 'You are a helpful assistant. Be brief. '.repeat(20) };
const properties = { id: { enum: ['kitchen/soup'] }, offset: { type: 'integer' } };
const skillTool = {
  type: 'function',
  name: 'skill',
  description: 'Load a skill.',
  inputSchema: { type: 'object', properties, required: ['id'] },
};

test('the step after a tool call reuses the evaluated prefix', async ({ localModel }) => {
  await localModel.load(new AbortController().signal);
  const prompt = [systemMessage, createUserMessage('Load the soup skill, with a null offset.')];
  const firstReply = await requestCompletion(localModel, {
    prompt,
    tools: [skillTool],
    toolChoice: { type: 'required' },
    maxOutputTokens: 200,
  });
  expect(firstReply).toMatchObject({ reason: 'tool-calls', cached: 0 });
  expect(firstReply.calls[0]).toMatchObject({ tool: 'skill', input: { id: 'kitchen/soup' } });

  const callFields = { toolCallId: '1', toolName: 'skill' };
  prompt.push(
    { role: 'assistant', content: [{ type: 'tool-call', ...callFields, input: firstReply.calls[0].input }] },
    {
      role: 'tool',
      content: [{ type: 'tool-result', ...callFields, output: { type: 'text', value: 'Use leeks.' } }],
    },
  );
  const secondReply = await requestCompletion(localModel, { prompt, tools: [skillTool], maxOutputTokens: 8 });
  console.log(
    `Step 1 read ${firstReply.input} tokens. Step 2 reused ${secondReply.cached} of its ${secondReply.input}.`,
  );
  // A chat template may prefix a reply with a few tokens that it omits from earlier replies.
  expect(secondReply.cached).toBeGreaterThan(firstReply.input - 8);
});

test('aborting a request releases the model for the next request', async ({ localModel }) => {
  const controller = new AbortController();
  const prompt = [createUserMessage('Write a very long story about a lighthouse.')];
  await expect(
    requestCompletion(localModel, { prompt, abortSignal: controller.signal }, () => controller.abort()),
  ).rejects.toThrow('aborted');
  const nextReply = await requestCompletion(localModel, { prompt, maxOutputTokens: 4 });
  expect(nextReply).toMatchObject({ reason: 'length', cached: nextReply.input - 1 });
});
