import { describe, expect, test } from 'vitest';
import { filterEvents, getReplyText, createTempChat } from '../../tests/support/services/chat.ts';

describe('inline thinking', () => {
  test.each([
    ['\n<think>Is 1 < 2?</think>Yes.', ['Is 1 < 2?'], 'Yes.'],
    ['<think>Hm</think>Write `<think>` first.', ['Hm'], 'Write `<think>` first.'],
    ['Write `<think>` first.', [], 'Write `<think>` first.'],
    ['<think>Never closed </thi', ['Never closed </thi'], ''],
    ['<thin', [], '<thin'],
  ])('%j, in one chunk or one character per chunk', async (text, reasoning, reply) => {
    const { server, sendMessage } = await createTempChat();
    for (const chunks of [[text], text.split('')]) {
      server.reply({ text: chunks });
      const events = await sendMessage('Go');
      expect(filterEvents(events, 'reasoning').map((event) => event.text)).toEqual(reasoning);
      expect(getReplyText(events)).toBe(reply);
    }
  });

  test('is sent back to the model inline', async () => {
    const { server, sendMessage } = await createTempChat();
    server.reply('<think>Hm</think>Yes.');
    await sendMessage('One');
    await sendMessage('Two');
    expect(server.requests[1].body.messages).toContainEqual({
      role: 'assistant',
      content: '<think>Hm</think>Yes.',
    });
  });
});

test.each(['claude-future-9', 'another-makers-model'])(
  '%s is not limited to 4,096 output tokens',
  async (modelId) => {
    const { server, sendMessage, chats, chatId, provider } = await createTempChat({ kind: 'anthropic' });
    chats.setModel(chatId, { providerId: provider.id, modelId });
    await sendMessage('Go');
    expect(server.requests[0].body.max_tokens).toBeGreaterThanOrEqual(32_000);
  },
);
