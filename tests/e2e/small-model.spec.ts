import {
  getButton,
  expect,
  launchWithModel,
  sendMessage,
  test,
  getTranscript,
} from '../support/window/chat.ts';
import { expandSteps } from '../support/window/tool-cards.ts';
import { createQueriesFile, createDescribedSkillFile } from '../support/models/trigger-script.ts';

const REQUEST = 'Prepare the invoices for my bills';
const tree = {
  'skills/bills/SKILL.md': createDescribedSkillFile('bills', 'Writes invoices.'),
  'skills/bills/evals/eval_queries.json': createQueriesFile({ [REQUEST]: true }),
};

test('a load by the ranker is labelled in the chat and in trigger tests, and can be disabled', async ({
  app,
  model,
}) => {
  await launchWithModel(app, model, tree);
  const { providerId } = (await app.request('app.state')).settings.model;
  await app.request('settings.update', { model: { providerId, modelId: 'test-350m' } });
  const navigateTo = (name) => app.page.getByRole('navigation').getByRole('button', { name }).click();

  await sendMessage(app, REQUEST);
  await expect(getButton(app, 'Retry')).toBeVisible();
  await expandSteps(app);
  await getTranscript(app)
    .getByRole('button', { name: /^Ranker loaded\s*bills/ })
    .click();
  await app.page.getByRole('tab', { name: 'Tests' }).click();
  await app.page.getByRole('button', { name: /^Run with the model/ }).click();
  await expect(app.page.getByText('Decided by the ranker ×3')).toBeVisible();
  await expect(app.page.getByRole('region', { name: 'Skills budget' })).toContainText('gets no list');

  await navigateTo('Settings');
  const rankerSwitch = app.page.getByRole('switch', { name: 'Load the best match for small models' });
  await rankerSwitch.click();
  await expect(rankerSwitch).not.toBeChecked();
  model.reply({ load: ['workspace/skills/bills'] }, 'Done.');
  await navigateTo('New chat');
  await sendMessage(app, REQUEST);
  await expandSteps(app);
  await expect(getTranscript(app).getByRole('button', { name: /^Loaded skill\s*bills/ })).toBeVisible();
});
