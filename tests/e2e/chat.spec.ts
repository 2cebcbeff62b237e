import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import {
  chooseModel,
  getButton,
  getComposer,
  expect,
  launchWithModel,
  sendMessage,
  startNewChat,
  test,
  getTranscript,
} from '../support/window/chat.ts';
import { expandSteps } from '../support/window/tool-cards.ts';
import type { App } from '../support/window/app.ts';
import { createSkillFile } from '../support/files/tree.ts';

const skills = {
  'skills/meals/SKILL.md': createSkillFile('meals', 'Plans meals.', 'MEALS-BODY for $ARGUMENTS\n'),
  'skills/trips/SKILL.md': createSkillFile('trips', 'Plans trips.', 'TRIPS-BODY\n'),
};

test('text is entered and laid out correctly', async ({ app, model }) => {
  await launchWithModel(app, model);

  await test.step('Enter that confirms an input method’s text does not send', async () => {
    await getComposer(app).fill('写');
    const cdpSession = await app.page.context().newCDPSession(app.page);
    await cdpSession.send('Input.imeSetComposition', { text: 'cai dan', selectionStart: 7, selectionEnd: 7 });
    await cdpSession.send('Input.dispatchKeyEvent', {
      type: 'rawKeyDown',
      key: 'Enter',
      windowsVirtualKeyCode: 229,
    });
    await cdpSession.send('Input.insertText', { text: '菜单' });
    await getComposer(app).press('Enter');
    await expect(getTranscript(app)).toContainText('Hello.');
    expect(model.requests).toHaveLength(1);
    expect(model.requests[0]?.raw).toContain('写菜单');
  });

  await test.step('the transcript auto-scrolls with a long reply until the user scrolls up', async () => {
    await startNewChat(app);
    const lines = Array.from({ length: 80 }, (_, index) => `Line ${index}.\n\n`);
    model.reply({ text: lines, delayMs: 3 });
    await sendMessage(app, 'Count');
    await expect(getButton(app, 'Retry')).toBeInViewport();
    await getTranscript(app).press('Home');
    await expect(getTranscript(app).getByText('Line 0.')).toBeInViewport();
    await getButton(app, 'Go to the latest message').click();
    await expect(getTranscript(app).getByText('Line 79.')).toBeInViewport();
  });

  await test.step('a reply keeps its line breaks and survives deep nesting; its end stays visible as the composer grows', async () => {
    await startNewChat(app);
    const deepList = `${'- '.repeat(1000)}x`;
    model.reply(
      `${deepList}\n\n${'Filler.\n\n'.repeat(40)}Roses\nViolets  \nSugar\n\n| Cell |\n| - |\n| up<br>down <b> |`,
    );
    await sendMessage(app, 'Go');
    await expect(getButton(app, 'Retry')).toBeInViewport();
    await expect(getTranscript(app).getByRole('paragraph').filter({ hasText: '- x' })).toHaveText(deepList);
    expect(await getTranscript(app).getByText('Roses').innerText()).toBe('Roses\nViolets\nSugar');
    expect(await getTranscript(app).locator('td').innerText()).toBe('up\ndown <b>');
    await getComposer(app).fill('line\n'.repeat(10));
    await expect(getButton(app, 'Retry')).toBeInViewport();
  });
});

/** Double-clicks the button `name`. The second click waits until the button `replacementName` has replaced it. */
async function doubleClickAcrossReplacement(app: App, name: string, replacementName: string): Promise<void> {
  await getButton(app, name).click();
  await expect(getButton(app, replacementName)).toBeEnabled();
  await getButton(app, replacementName).hover();
  await app.page.mouse.down({ clickCount: 2 });
  await app.page.mouse.up({ clickCount: 2 });
}

test('a reply is stopped, retried and continued', async ({ app, model }) => {
  await launchWithModel(app, model);

  await test.step('a reply streams; a double click on Send or Stop is one action; Retry replaces the reply', async () => {
    model.reply(
      { reasoning: 'Private musing', text: 'First try\n\n```js\nconst a = 1', hold: true },
      'Second try',
    );
    await getComposer(app).fill('Go');
    await doubleClickAcrossReplacement(app, 'Send', 'Stop');
    await expect(getComposer(app)).toBeFocused();
    await expect(getTranscript(app).locator('.hljs-keyword')).toHaveText('const');
    await expect(getTranscript(app)).not.toContainText('Private musing');
    await getButton(app, 'Reasoning').click();
    await expect(getTranscript(app)).toContainText('Private musing');

    await getComposer(app).fill('Draft');
    await doubleClickAcrossReplacement(app, 'Stop', 'Send');
    await expect(getTranscript(app)).toContainText(/First try.*Stopped/s);
    await getButton(app, 'Retry').click();
    await expect(getTranscript(app)).toContainText('Second try');
    expect(model.requests[1]?.raw).not.toContain('First try');
    await expect(getComposer(app)).toHaveValue('Draft');
    await getButton(app, 'Earlier attempt').click();
    await expect(getTranscript(app)).toContainText('First try');
  });

  await test.step('each failure shows an error message, and preserves the user message and the partial reply', async () => {
    await startNewChat(app);
    model.reply(
      { fail: 'wrong-key' },
      { fail: 'rate-limit' },
      { text: 'Half a reply', fail: 'broken-stream' },
    );
    const alert = getTranscript(app).getByRole('alert').last();
    await sendMessage(app, 'My long question');
    await expect(alert).toContainText('refused the API key');
    await getButton(app, 'Retry').click();
    await expect(alert).toContainText('rate limit');
    await getButton(app, 'Retry').click();
    await expect(alert).toContainText('connection was lost');
    await model.close();
    await getButton(app, 'Continue').click();
    await expect(alert).toContainText('Can’t reach');
    await expect(getTranscript(app)).toContainText(/My long question.*Half a reply/s);
  });
});

test('a message that cannot be sent remains as a draft, also after a restart', async ({ app, model }) => {
  await launchWithModel(app, model);
  await app.disableToastTimeout();
  await app.request('settings.update', { model: null });
  await sendMessage(app, 'Not sent');
  await expect(app.page.getByText('Choose a model first')).toBeVisible();
  await chooseModel(app, model);
  await expect(app.page.getByText('Choose a model first')).toBeHidden();
  await app.restart();
  await expect(getComposer(app)).toHaveValue('Not sent');
  await expect(app.page.getByText('No chats in this workspace yet.')).toBeVisible();
});

test('skills are called from the composer', async ({ app, model }) => {
  await launchWithModel(app, model, {
    ...skills,
    'a/skills/pdf-forms/SKILL.md': createSkillFile('pdf-forms'),
    'b/skills/pdf/SKILL.md': createSkillFile('pdf'),
  });

  await test.step('Enter selects an exact skill name over a longer name with the same prefix', async () => {
    await getComposer(app).pressSequentially('/pdf');
    await expect(app.page.getByRole('option')).toHaveCount(2);
    await getComposer(app).press('Enter');
    await expect(getComposer(app)).toHaveValue('/pdf ');
  });

  await test.step('a slash completes and loads skills; a mistyped call or mention is explained before sending', async () => {
    await getComposer(app).clear();
    await getComposer(app).pressSequentially('Use /mea');
    await expect(app.page.getByRole('option').first()).toContainText('Plans meals.');
    await getComposer(app).press('Enter');
    await getComposer(app).pressSequentially('and /tri');
    await expect(app.page.getByRole('option').first()).toContainText('Plans trips.');
    await getComposer(app).press('Tab');
    await expect(getComposer(app)).toHaveValue('Use /meals and /trips ');
    await getComposer(app).press('Enter');

    await expandSteps(app);
    await expect(getTranscript(app).getByRole('button', { name: /You called/ })).toHaveCount(2);
    await expect(getTranscript(app)).toContainText('Hello.');
    expect(model.requests).toHaveLength(1);
    expect(model.requests[0]?.raw).toMatch(/MEALS-BODY for Use and.*TRIPS-BODY/);

    const warning = app.page.locator('[data-composer]').getByRole('status');
    await sendMessage(app, '/maels with @notes.md for @someone ');
    await expect(warning).toContainText(
      /\/maels is not the name of a skill. Similar: \/meals@notes.md matches no/,
    );
    await getComposer(app).pressSequentially('today');
    await expect(warning).toBeHidden();
    await getButton(app, 'Send').click();
    await expect(warning).toBeVisible();
    expect(model.requests).toHaveLength(1);
    await app.page.keyboard.press('Enter');
    await expect(getTranscript(app)).toContainText('for @someone today');
    await expect(warning).toBeHidden();
  });
});

test('chats are managed in the chat list', async ({ app, model }) => {
  await launchWithModel(app, model);

  await test.step('keyboard focus is preserved after New chat, after Retry, and in the chat list', async () => {
    const { keyboard } = app.page;
    for (const title of ['One', 'Two', 'Three']) {
      await getButton(app, 'New chat').click();
      await expect(getComposer(app)).toBeFocused();
      await sendMessage(app, title);
      await expect(getButton(app, 'Retry')).toBeVisible();
    }

    model.reply({ text: 'Again', hold: true });
    await getButton(app, 'Retry').click();
    await expect(getButton(app, 'Stop')).toBeVisible();
    await keyboard.press('Escape');
    await expect(getTranscript(app)).toContainText('Stopped');

    await getButton(app, 'Three').press('ArrowDown');
    await expect(getButton(app, 'Two')).toBeFocused();
    await keyboard.press('Tab');
    await keyboard.press('Tab');
    await expect(app.page.getByRole('button', { name: 'Commands' })).toBeFocused();
  });

  await test.step('a chat is renamed, deleted and restored; its toast covers no message and closes with its cause', async () => {
    await startNewChat(app);
    model.reply('Hello.');
    await sendMessage(app, 'Dinner');
    await getButton(app, 'Actions for Dinner').click();
    await app.page.getByRole('menuitem', { name: 'Rename' }).click();
    await app.page.getByLabel('Chat title').fill('Supper');
    // While this process holds the write lock, the rename waits and the main process answers other requests.
    const lockHolder = new Sqlite(join(app.data, 'skillwright.db')).exec('BEGIN IMMEDIATE');
    await app.page.keyboard.press('Enter');
    await app.request('app.state').finally(() => lockHolder.close());
    await app.disableToastTimeout();
    await getButton(app, 'Actions for Supper').click();
    await app.page.getByRole('menuitem', { name: 'Delete' }).click();
    await expect(getButton(app, 'Supper')).toBeHidden();
    await expect(getButton(app, 'Undo')).toBeVisible();
    const toastBox = await app.page.getByRole('region', { name: 'Notifications' }).boundingBox();
    const mainBox = await app.page.getByRole('main').boundingBox();
    expect(toastBox.x + toastBox.width).toBeLessThanOrEqual(Math.ceil(mainBox.x));
    await getButton(app, 'Undo').click();
    await expect(getButton(app, 'Supper')).toBeVisible();
    await expect(getTranscript(app)).toContainText('Hello.');

    await getButton(app, 'Actions for Supper').click();
    await app.page.getByRole('menuitem', { name: 'Delete' }).click();
    await expect(getButton(app, 'Undo')).toBeVisible();
    await getButton(app, 'Settings').click();
    await getButton(app, 'Restore').click();
    await expect(getButton(app, 'Undo')).toBeHidden();
  });
});
