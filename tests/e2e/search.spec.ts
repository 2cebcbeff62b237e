import { getComposer, expect, launchWithModel, test, getTranscript } from '../support/window/chat.ts';
import { createSkillFile } from '../support/files/tree.ts';

const SKILLS = {
  'skills/network/SKILL.md': createSkillFile('network', 'Draws diagrams.', 'Covers routers.'),
  'skills/release/SKILL.md': createSkillFile('release', 'Cuts a version.', 'Publish the zeppelin.'),
};

test('Enter sends a path as typed, and a fuzzy match must be selected explicitly', async ({ app, model }) => {
  await launchWithModel(app, model, SKILLS);
  await getComposer(app).pressSequentially('/zeppel');
  await expect(app.page.getByRole('option', { selected: false })).toContainText(['/release']);
  await getComposer(app).press('ArrowDown');
  await getComposer(app).press('Enter');
  await expect(getComposer(app)).toHaveValue('/release ');

  model.reply('Seen.');
  await getComposer(app).fill('');
  await getComposer(app).pressSequentially('see /work');
  await getComposer(app).press('Enter');
  await expect(getTranscript(app)).toContainText(/see \/work.*Seen\./s);
});

test('a large library shows indexing progress, and is then searchable by body text', async ({ app }) => {
  const body = Array.from({ length: 4000 }, (_, index) => `word${index}`).join(' ');
  const fillerSkills = Array.from({ length: 1500 }, (_, index) => [
    `a/s${index}/SKILL.md`,
    createSkillFile(`s${index}`, 'Fills.', body),
  ]);
  const page = await app.launch({
    args: [app.createDirectory({ ...Object.fromEntries(fillerSkills), ...SKILLS })],
  });
  await page
    .getByRole('navigation')
    .getByRole('button', { name: /^Skills/ })
    .click();
  await expect(page.getByRole('progressbar', { name: 'Indexing for search' })).toBeVisible();
  await page.getByRole('searchbox').fill('zeppelin');
  const results = page.getByRole('tree', { name: 'Skills by root' }).getByRole('treeitem');
  await expect(results).toHaveText([/^release/]);
  await expect(page.getByRole('progressbar')).toBeHidden();
  await page.getByRole('searchbox').fill('fills');
  await expect(page.getByText('The best 100 matches')).toBeVisible();
});
