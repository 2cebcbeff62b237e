import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { getButton, expect, sendMessage, test, getTranscript } from '../support/window/chat.ts';
import { createTinyModel } from '../support/models/tiny-model.ts';

test('a truncated model file shows an error, and the complete file then answers a message with an image', async ({
  app,
}) => {
  const bytes = createTinyModel(['Hello', ' there']);
  const file = join(app.createDirectory({ 'tiny.gguf': bytes.subarray(0, bytes.length / 2) }), 'tiny.gguf');
  const page = await app.launch();
  await app.request('workspaces.open', { path: app.createDirectory() });
  await app.stubOpenDialog(file);
  await getButton(app, 'Run a model on this computer…').click();
  await getButton(app, 'Use a .gguf file…').click();
  await expect(page.getByRole('dialog')).toBeHidden();

  await sendMessage(app, 'Hi');
  await expect(getTranscript(app)).toContainText('tiny.gguf can’t be loaded');

  writeFileSync(file, bytes);
  const workspaceId = (await app.request('app.state')).settings.activeWorkspaceId;
  const [{ id: chatId }] = await app.request('chats.list', { workspaceId });
  const attachments = [{ kind: 'image', name: 'dot.png', mediaType: 'image/png', data: 'iVBORw0KGgo=' }];
  await app.request('chats.send', { chatId, text: 'Look', attachments });
  await expect(getTranscript(app)).toContainText('Hello there');
});
