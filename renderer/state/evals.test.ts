import { expect, test } from 'vitest';
import { AppError } from '../../shared/domain/errors.ts';
import { createSkillFile } from '../../tests/support/files/tree.ts';
import { connectTempStores } from '../../tests/support/renderer/stores.ts';
import { sendRequest } from '../ipc/client.ts';
import { getQueryInput, setQueryInput, startJob } from './evals.ts';

test('startJob rejects if the job fails before it is listed, and reports a later failure as a toast', async () => {
  const { workspace, notify, getToasts, waitForReplies } = await connectTempStores({});
  const skill = { workspaceId: workspace.id, id: 'workspace/skills/trips' };
  const error = new AppError('eval-busy');
  await expect(startJob(skill, () => Promise.reject(error))).rejects.toBe(error);
  await waitForReplies();

  const completion = Promise.withResolvers<void>();
  const pendingStart = startJob(skill, () => completion.promise);
  notify('evals.jobs', [{ ...skill, kind: 'trigger', done: 0, total: 3 }]);
  await pendingStart;
  expect(getToasts()).toEqual([]);
  completion.reject(error);
  await waitForReplies();
  expect(getToasts()).toMatchObject([{ type: 'error' }]);
});

test('unsubmitted requests follow their skill through a rename, and are dropped with it', async () => {
  const { workspace } = await connectTempStores({ 'skills/trips/SKILL.md': createSkillFile('trips') });
  const [trips, tours] = ['trips', 'tours'].map((name) => ({
    workspaceId: workspace.id,
    id: `workspace/skills/${name}`,
  }));
  const newTest = { query: 'Plan a', shouldTrigger: false };
  const editedTest = { query: 'Pack for', shouldTrigger: true };
  setQueryInput(trips, newTest);
  setQueryInput(trips, editedTest, '1 Pack');
  await sendRequest('skills.move', { ...trips, name: 'tours' });
  expect([getQueryInput(tours), getQueryInput(tours, '1 Pack')]).toMatchObject([newTest, editedTest]);
  expect(getQueryInput(trips)).toBeUndefined();
  await sendRequest('skills.remove', tours);
  expect(getQueryInput(tours)).toBeUndefined();
});
