import { getButton, getComposer, expect, sendMessage, test, getTranscript } from '../support/window/chat.ts';
import { expandSteps } from '../support/window/tool-cards.ts';
import { createSkillFile } from '../support/files/tree.ts';

const workspaceTree = {
  'api/.git/': '',
  'api/skills/release/SKILL.md': createSkillFile('release', 'Use when cutting a release.', 'RELEASE-BODY\n'),
  'api/skills/release/notes/SKILL.md': createSkillFile('notes', 'Use for release notes.', 'NOTES-BODY\n'),
  'api/skills/release/notes/example.md': 'EXAMPLE-TEXT\n',
  'web/.git': 'gitdir: elsewhere',
  'web/.claude/skills/deploy/SKILL.md': createSkillFile('deploy', 'OFF-DESCRIPTION', 'OFF-BODY\n'),
};

test('from a first launch to a loaded skill, nested skill and file, and back after a restart', async ({
  app,
  model,
}) => {
  const directory = app.createDirectory(workspaceTree);
  let page = await app.launch();

  await app.stubOpenDialog(directory);
  await getButton(app, 'Open a folder…').click();
  await expect(page.getByText('Found 2 skills')).toBeVisible();
  await getButton(app, 'Review').click();
  const getRootSwitch = (id: string) => page.getByRole('tree').getByLabel(`Use ${id}`, { exact: true });
  await getRootSwitch('repo/api/skills').click();
  await expect(getRootSwitch('repo/api/skills')).toBeChecked();

  await getButton(app, 'Chats').click();
  await getButton(app, 'Pick a model').first().click();
  const dialog = page.getByRole('dialog');
  await dialog.getByLabel('Provider').selectOption('Ollama');
  await dialog.getByLabel('Address').fill(model.url);
  await dialog.getByRole('combobox', { name: 'Model' }).fill('test-model');
  await page.keyboard.press('Tab');
  await getButton(app, 'Save').click();
  await expect(getComposer(app)).toBeFocused();

  const releaseId = 'repo/api/skills/release';
  model.reply(
    { load: [releaseId, 'repo/web/.claude/skills/deploy'] },
    { load: [`${releaseId}/notes`] },
    { load: [`${releaseId}/notes/example.md`] },
    'The notes are **ready**.',
  );
  await sendMessage(app, 'Write the release notes');
  await expect(getTranscript(app).locator('strong', { hasText: 'ready' })).toBeVisible();
  await expandSteps(app);
  const getLoadCards = () => getTranscript(app).getByRole('button', { name: /Loaded skill|Read file/ });
  await expect(getLoadCards()).toHaveText([/release/, /notes/, /example\.md/]);
  await expect(getTranscript(app).getByText('Couldn’t load')).toBeVisible();

  const bodies = ['RELEASE-BODY', 'NOTES-BODY', 'EXAMPLE-TEXT'];
  expect(model.requests.map(({ raw }) => bodies.filter((body) => raw.includes(body)).length)).toEqual([
    0, 1, 2, 3,
  ]);
  expect(model.requests[0]?.raw).toContain('Use when cutting a release.');
  expect(model.requests[0]?.raw).not.toMatch(/Use for release notes|deploy/);
  for (const { raw } of model.requests) {
    for (const privateText of [directory, app.home, app.data, process.cwd(), 'OFF-'])
      expect(raw).not.toContain(privateText);
  }

  page = await app.restart();
  await getButton(app, 'Write the release notes').click();
  await expect(getTranscript(app)).toContainText('The notes are ready.');
  await expandSteps(app);
  await getLoadCards().nth(1).click();
  await expect(page.getByText('NOTES-BODY')).toBeVisible();
  await expect(getRootSwitch('repo/api/skills')).toBeChecked();
  await expect(getRootSwitch('repo/web/.claude/skills')).not.toBeChecked();
});
