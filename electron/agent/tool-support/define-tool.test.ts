import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { createToolCall, createTempChat } from '../../../tests/support/services/chat.ts';
import { parseToolInput } from './define-tool.ts';

const schema = z.object({
  text: z.string(),
  all: z.boolean().optional(),
  offset: z.int().min(0).optional(),
  skills: z.array(z.string()).optional(),
});

test.each([
  [{ all: 'true' }, { all: true }],
  [{ all: ' False' }, { all: false }],
  [{ all: 1 }, { all: true }],
  [{ offset: '12', all: null }, { offset: 12 }],
  [{ offset: '', skills: 'null' }, {}],
  [{ skills: '["a", 2]' }, { skills: ['a', '2'] }],
  [{ skills: 'release' }, { skills: ['release'] }],
  [{ text: 404 }, { text: '404' }],
  [
    { text: 'true', all: 'true' },
    { text: 'true', all: true },
  ],
  [
    { text: '', offset: '3' },
    { text: '', offset: 3 },
  ],
])('%j is read as %j, also when JSON-encoded', (fields, expected) => {
  const input = Object.freeze({ text: 'a', ...fields });
  expect(parseToolInput(schema, input).data).toEqual({ text: 'a', ...expected });
  expect(parseToolInput(schema, JSON.stringify(input)).data).toEqual({ text: 'a', ...expected });
});

test.each([
  { all: 'maybe' },
  { all: 2 },
  { offset: '12 lines' },
  { offset: '1.5' },
  { offset: '-1' },
  { skills: 'a, b' },
  { text: 1.1 },
  { text: null },
  { text: ['a'] },
])('%j stays invalid', (fields) => {
  expect(parseToolInput(schema, { text: 'a', ...fields }).success).toBe(false);
});

test('edit replaces every match for all: "true"', async () => {
  const { server, sendMessage, chats, chatId, workspace } = await createTempChat({
    tree: { 'a.txt': 'x x' },
  });
  chats.setMode(chatId, 'accept-edits');
  const editCall = createToolCall('edit', { path: 'a.txt', old: 'x', new: 'y', all: 'true' });
  server.reply({ calls: [createToolCall('read', { path: 'a.txt', limit: '5' }), editCall] }, 'Done.');
  await sendMessage('Go');
  expect(readFileSync(join(workspace.path, 'a.txt'), 'utf8')).toBe('y y');
});
