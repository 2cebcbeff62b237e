// Captures the README's screenshot of the built app: `node tests/screenshot.ts`.
import { createApp } from './support/window/app.ts';
import { getButton, expect, sendMessage, getTranscript } from './support/window/chat.ts';
import { startModelServer, type ModelReply, type ModelRequest } from './support/models/server.ts';

const SKILL = 'workspace/skills/customer-reply';
const REPLY = `Here is a draft:

> We're sorry that your birthday cake came an hour and a half late, after your guests had arrived. We are refunding **$24**, half the price of order 1042.
>
> Corner Bakery

For the staff: it was late by more than an hour, so the remedy is half the price back.`;

/** Estimates four characters per token, so that the side panel's token counts are consistent. */
const withUsage = (reply: ModelReply) => (request: ModelRequest) => ({
  ...reply,
  usage: { inputTokens: Math.round(request.raw.length / 4) },
});

const app = createApp();
const model = await startModelServer();
try {
  await app.launch();
  await getButton(app, 'Try a sample').click();
  const { id: providerId } = await app.request('providers.save', {
    kind: 'openai-compatible',
    name: 'ScriptedReply',
    baseUrl: model.url,
    apiKey: 'test-key',
    models: [{ id: 'scripted-model', contextWindow: 128_000 }],
  });
  await app.request('settings.update', { model: { providerId, modelId: 'scripted-model' } });

  const replies: ModelReply[] = [
    { load: [SKILL] },
    { calls: [{ tool: 'read', input: { path: 'inbox/late-cake.md' } }] },
    { load: [`${SKILL}/complaint`] },
    { load: [`${SKILL}/complaint/remedies.md`] },
    { text: REPLY },
  ];
  model.reply(...replies.map(withUsage));
  await expect(app.page.getByRole('group', { name: 'Example requests' })).toBeVisible();
  await sendMessage(app, 'Reply to the complaint about the late cake');
  await expect(getTranscript(app)).toContainText('half the price back.');
  await expect(getButton(app, 'Send')).toBeVisible();
  await app.page.mouse.move(0, 0);
  await app.screenshot('docs/screenshot.png');
} finally {
  await app.dispose();
  await model.close();
}
