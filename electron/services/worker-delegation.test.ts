import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { createSkillFile } from '../../tests/support/files/tree.ts';
import { matchAppError } from '../../tests/support/services/app-error.ts';
import { createTempChat, createToolCall, filterEvents } from '../../tests/support/services/chat.ts';
import { createTempWorkbench } from '../../tests/support/services/workbench.ts';
import { directBulkFiles } from '../library/bulk-files.ts';
import { prefetchFiles } from '../library/snapshot.ts';
import { computeSingleFix } from '../lint/fix.ts';
import { applyFix } from './lint.ts';

const SKILL_PATH = 'skills/trips/SKILL.md';

test("the files worker reads a large skill before an agent's write to it", async () => {
  const prefetcher = vi.fn(async (...args) => prefetchFiles(...args));
  const { chats, chatId, server, sendMessage, workspace, workbench } = await createTempChat({
    tree: { [SKILL_PATH]: createSkillFile('trips'), 'skills/trips/map.bin': '\0'.repeat(3_000_000) },
    workers: { bulkFiles: { ...directBulkFiles, prefetchFiles: prefetcher } },
  });
  const directory = join(workspace.path, 'skills', 'trips');
  server.reply(
    { calls: [createToolCall('write', { path: 'skills/trips/notes.md', content: 'Notes' })] },
    'Done.',
  );
  const run = sendMessage('Add notes.');
  const { callId } = await vi.waitUntil(() => filterEvents(chats.listEvents(chatId), 'approval')[0]);
  chats.answerApproval(chatId, callId, { verdict: 'once' });
  await run;
  expect(prefetcher.mock.calls[0][0].toSorted()).toEqual(
    ['SKILL.md', 'map.bin'].map((name) => join(directory, name)),
  );
  expect(workbench.history.listVersions(directory).map(({ reason }) => reason)).toEqual(['agent', 'outside']);
});

test('the linter computes a fix, which does not overwrite a change that was made meanwhile', async () => {
  const { authoring, getPath } = createTempWorkbench({
    [SKILL_PATH]: '---\nname: trips\ndescription: Use when: planning a trip.\n---\nPack.\n',
  });
  const { linter } = authoring.skills;
  const { fix } = (await linter.lintDirectory(getPath('skills/trips'))).find((finding) => finding.fix);
  vi.spyOn(linter, 'computeSingleFix').mockImplementationOnce(async (...args) => {
    const fixedFile = computeSingleFix(...args);
    writeFileSync(getPath(SKILL_PATH), 'Saved meanwhile');
    return fixedFile;
  });
  await expect(applyFix(authoring, { id: 'workspace/skills/trips', fix })).rejects.toEqual(
    matchAppError('lint-fix-gone'),
  );
  expect(readFileSync(getPath(SKILL_PATH), 'utf8')).toBe('Saved meanwhile');
});
