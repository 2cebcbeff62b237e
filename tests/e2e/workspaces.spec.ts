import { existsSync, renameSync } from 'node:fs';
import { basename, join } from 'node:path';
import {
  getButton,
  expect,
  launchWithModel,
  sendMessage,
  test,
  getTranscript,
} from '../support/window/chat.ts';
import { createSkillFile } from '../support/files/tree.ts';

const tree = { 'skills/meals/SKILL.md': createSkillFile('meals') };

test('a workspace keeps its chats', async ({ app, model }) => {
  const firstDirectory = await launchWithModel(app, model, tree);
  await sendMessage(app, 'First chat');
  await expect(getTranscript(app)).toContainText('Hello.');

  await test.step('a dropped directory opens; switching and forgetting a workspace keep its files and chats', async () => {
    const secondDirectory = app.createDirectory();
    const cdpSession = await app.page.context().newCDPSession(app.page);
    for (const type of ['dragEnter', 'dragOver', 'drop'] as const) {
      const data = { items: [], files: [secondDirectory], dragOperationsMask: 1 };
      await cdpSession.send('Input.dispatchDragEvent', { type, x: 90, y: 300, data });
    }
    await getButton(app, basename(secondDirectory)).click();
    await expect(getButton(app, 'First chat')).toBeHidden();
    await app.page.getByRole('menuitem', { name: basename(firstDirectory) }).click();

    await app.disableToastTimeout();
    await getButton(app, basename(firstDirectory)).click();
    await app.page.getByRole('menuitem', { name: 'Forget' }).click();
    await expect(getButton(app, 'First chat')).toBeHidden();
    expect(existsSync(join(firstDirectory, 'skills/meals/SKILL.md'))).toBe(true);
    await getButton(app, 'Undo').click();
    await expect(getButton(app, 'First chat')).toBeVisible();
  });

  await test.step('a workspace with a missing directory shows a notice, keeps its chats, and can be relocated', async () => {
    await getButton(app, 'First chat').click();

    const movedDirectory = join(app.createDirectory(), 'moved');
    renameSync(firstDirectory, movedDirectory);
    await expect(app.page.getByText('This workspace’s folder is gone')).toBeVisible();
    await expect(getTranscript(app)).toContainText('First chat');
    await app.stubOpenDialog(movedDirectory);
    await getButton(app, 'Find it…').click();
    await expect(getButton(app, 'moved')).toBeVisible();

    await sendMessage(app, 'After the move');
    await expect.poll(() => model.requests[1]?.raw).toContain('workspace/skills/meals');
  });
});
