import type { ServerResponse } from 'node:http';
import {
  getButton,
  chooseModel,
  expect,
  launchWithModel,
  sendMessage,
  startNewChat,
  test,
  getTranscript,
} from '../support/window/chat.ts';
import { startModelServer } from '../support/models/server.ts';

test('the chat shows what its server is doing', async ({ app, model }) => {
  await launchWithModel(app, model);

  await test.step('a rate limit shows a countdown and the server’s message, and Stop ends the wait', async () => {
    model.reply({
      respond: (response) => response.writeHead(429, { 'retry-after': '500' }).end('Slow down'),
    });
    await sendMessage(app, 'Go');
    const countdown = app.page.getByText(/Retrying in \d+ s\./);
    await expect(countdown.locator('..')).toContainText('Slow down');
    await getButton(app, 'Stop').click();
    await expect(getTranscript(app)).toContainText('Stopped');
    await expect(countdown).toBeHidden();
    expect(model.requests).toHaveLength(1);
  });

  await test.step('a stalled server is shown with its timeout until it resumes', async () => {
    await startNewChat(app);
    const { promise: pendingResponse, resolve } = Promise.withResolvers<ServerResponse>();
    model.reply({ respond: resolve });
    await sendMessage(app, 'Go');
    // Without a content type, Chromium buffers the start of a body to detect it.
    const response = (await pendingResponse).writeHead(200, { 'content-type': 'text/event-stream' });
    const sendText = (content: string) =>
      response.write(`data: ${JSON.stringify({ choices: [{ delta: { content } }] })}\n\n`);
    sendText('Before the pause, ');
    const notice = app.page.getByText(/Waiting for 127\.0\.0\.1:\d+\. The request times out in \d:\d\d\./);
    await expect(notice).toBeVisible({ timeout: 60_000 });
    sendText('and after it.');
    await expect(getTranscript(app)).toContainText('Before the pause, and after it.');
    await expect(notice).toBeHidden();
    await expect(getButton(app, 'Stop')).toBeVisible();
  });

  await test.step('an Ollama on another port is recognised, and gets its context size', async () => {
    await getButton(app, 'Stop').click();
    await startNewChat(app);
    const ollama = await startModelServer(['From Ollama.'], { service: 'ollama' });
    try {
      await chooseModel(app, ollama);
      await sendMessage(app, 'Go');
      await expect(getTranscript(app)).toContainText('From Ollama.');
      expect(ollama.requests).toMatchObject([{ path: '/api/chat', body: { options: { num_ctx: 16_384 } } }]);
    } finally {
      await ollama.close();
    }
  });
});
