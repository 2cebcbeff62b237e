import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createSkillFile, writeTree } from '../../tests/support/files/tree.ts';
import { connectTempStores } from '../../tests/support/renderer/stores.ts';
import { sendRequest } from '../ipc/client.ts';
import { applyFix, lintWorkspace, updateProblemFilter, useProblems } from './problems.ts';

const TRIPS_ID = 'workspace/skills/trips';
const SKILL_PATH = 'skills/trips/SKILL.md';
const UNQUOTED_SKILL_TEXT = '---\nname: trips\ndescription: Use when: planning a trip.\n---\nPack.\n';

const getFixes = () =>
  useProblems.getState().reports.flatMap(({ findings }) => findings.flatMap(({ fix }) => fix ?? []));

test('a fix is applied once, even if it is activated repeatedly before the next lint run', async () => {
  const { workspace, holdReply } = await connectTempStores({ [SKILL_PATH]: UNQUOTED_SKILL_TEXT });
  await lintWorkspace(workspace.id);
  const [fix] = getFixes();
  const lintReply = holdReply('lint.workspace');
  const earlierLint = lintWorkspace(workspace.id);
  await lintReply.held;

  await Promise.all([applyFix(workspace.id, TRIPS_ID, fix), applyFix(workspace.id, TRIPS_ID, fix)]);
  await applyFix(workspace.id, TRIPS_ID, fix);
  lintReply.release();
  await earlierLint;
  await applyFix(workspace.id, TRIPS_ID, fix);
  expect(readFileSync(join(workspace.path, SKILL_PATH), 'utf8')).toContain('"Use when: planning a trip."\n');

  await lintWorkspace(workspace.id);
  expect(getFixes()).toEqual([]);
  expect(useProblems.getState().fixes).toEqual({});
});

test('a rejected fix is reported, and can be retried', async () => {
  const { workspace } = await connectTempStores({ [SKILL_PATH]: UNQUOTED_SKILL_TEXT });
  await lintWorkspace(workspace.id);
  const [fix] = getFixes();
  writeTree(workspace.path, { [SKILL_PATH]: createSkillFile('trips') });
  await expect(applyFix(workspace.id, TRIPS_ID, fix)).rejects.toThrow('nothing was fixed');
  writeTree(workspace.path, { [SKILL_PATH]: UNQUOTED_SKILL_TEXT });
  await applyFix(workspace.id, TRIPS_ID, fix);
  expect(readFileSync(join(workspace.path, SKILL_PATH), 'utf8')).not.toBe(UNQUOTED_SKILL_TEXT);
});

test('the filter and the findings belong to their workspace', async () => {
  const { workspace, openWorkspace } = await connectTempStores({ [SKILL_PATH]: UNQUOTED_SKILL_TEXT });
  updateProblemFilter({ query: 'trip', filter: 'fixable' });
  await openWorkspace();
  await lintWorkspace(workspace.id);
  expect(useProblems.getState()).toEqual({ query: '', filter: 'all', lintRunId: 0, fixes: {} });
  await sendRequest('workspaces.activate', { workspaceId: workspace.id });
  expect(useProblems.getState()).toMatchObject({ query: 'trip', filter: 'fixable' });
});
