import { readFileSync } from 'node:fs';
import { getButton, getComposer, sendMessage, getTranscript } from '../support/window/chat.ts';
import { startHubServer } from '../support/models/hub-server.ts';
import { expect, modelFile, test } from './support.ts';

test('a downloaded model streams a reply, can be stopped, and restarts after a crash', async ({ app }) => {
  const hub = await startHubServer(readFileSync(modelFile));
  const page = await app.launch({ env: { HF_ENDPOINT: hub.url } });
  const listModelPids = () =>
    app.electron.evaluate(({ app: desktop }) =>
      desktop.getAppMetrics().flatMap(({ name, pid }) => (name === 'Skillwright model' ? [pid] : [])),
    );
  await app.stubOpenDialog(app.createDirectory());
  await getButton(app, 'Open a folder…').click();
  await getButton(app, 'Run a model on this computer…').click();
  const recommendedModel = page.getByRole('dialog').getByRole('group').filter({ hasText: 'Recommended' });
  await recommendedModel.getByRole('button', { name: 'Download', exact: true }).click();
  await expect.poll(async () => (await app.request('app.state')).settings.model?.providerId).toBe('local');
  expect(hub.startOffsets).toEqual([0]);
  // The rest of the test runs offline.
  await hub.close();
  await expect(page.getByRole('dialog')).toBeHidden();
  await getComposer(app).fill('What');
  expect(await listModelPids()).toEqual([]);

  const getBatches = await app.recordNotices('chat.events');
  const getEvents = async () => (await getBatches()).flatMap((batch) => batch.events);
  const getRunEnds = async () => (await getEvents()).filter(({ type }) => type === 'run-end');
  await sendMessage(app, 'What is the capital of France?');
  await expect.poll(getRunEnds).toMatchObject([{ outcome: 'done' }]);
  await expect(getTranscript(app)).toContainText('Paris');

  const countTextEvents = async () =>
    (await getEvents()).filter(({ type }) => type === 'text' || type === 'delta').length;
  async function requestLongReply(subject: string): Promise<void> {
    const initialCount = await countTextEvents();
    await sendMessage(app, `Write a very long story about ${subject}, in ten chapters.`);
    await expect.poll(countTextEvents, { intervals: [20] }).toBeGreaterThan(initialCount + 1);
  }
  await requestLongReply('a lighthouse keeper');
  await getButton(app, 'Stop').click();
  await expect.poll(async () => (await getRunEnds())[1]?.outcome).toBe('stopped');

  // A process that exits between replies is restarted silently, so this one is killed during a reply.
  const [pidToKill] = await listModelPids();
  await requestLongReply('a dragon');
  process.kill(pidToKill, 'SIGKILL');
  await expect(getTranscript(app)).toContainText('stopped unexpectedly');

  await sendMessage(app, 'Hello again.');
  await expect.poll(listModelPids).toHaveLength(1);
  const [pid] = await listModelPids();
  await app.quit();
  await expect.poll(() => isProcessRunning(pid)).toBe(false);
});

function isProcessRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
