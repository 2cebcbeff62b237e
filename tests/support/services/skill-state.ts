import { join } from 'node:path';
import { aggregateSkillUsage } from '../../../electron/chats/skill-usage.ts';
import type { Authoring } from '../../../electron/library/authoring.ts';
import { openFile } from '../../../electron/library/file-editing.ts';

/** The result of `readSkillState` after `writeSkillState`. */
export const WRITTEN_STATE = {
  switchedOn: false,
  pinned: true,
  hasSavedVersion: true,
  draft: 'Unsaved',
  resultCount: 1,
  usedTokens: 7,
};

/** The result of `readSkillState` for a skill with no stored state. */
export const EMPTY_STATE = {
  switchedOn: true,
  pinned: false,
  hasSavedVersion: false,
  draft: undefined,
  resultCount: 0,
  usedTokens: 0,
};

/** Stores every kind of state for the skill `id`. */
export async function writeSkillState(
  { skills, store, history, locateId, workspace }: Authoring,
  id: string,
) {
  const { directory } = locateId(id);
  store.drafts.save({ path: join(directory, 'notes.md'), text: 'Unsaved', baseText: '', baseDigest: null });
  await skills.setEnablement('skill', [id], false);
  await skills.setEnablement('pin', [id], true);
  await history.recordVersions([{ directory, reason: 'save' }]);
  const result = { score: { passed: 1, failed: 0, errors: 0 } };
  store.evalResults.add(directory, { digest: 'abc', kind: 'trigger', model: 'small', at: 1, result });
  const chatId = `chat-${workspace.id}-${id}`;
  store.chats.add({
    id: chatId,
    workspaceId: workspace.id,
    title: '',
    updatedAt: 1,
    mode: 'ask',
    model: null,
  });
  const load = {
    callId: 'c',
    output: { id: `${id}/notes.md` },
    tokens: 7,
    source: { digest: 'abc', savedAt: 1 },
  };
  store.chats.saveEvents(chatId, [{ type: 'tool-result', ...load, seq: 0, at: 1 }]);
}

export async function readSkillState(authoring: Authoring, id: string) {
  const { skills, store, history, locateId, workspace } = authoring;
  const { directory } = locateId(id);
  const skill = (await skills.getLibrary()).skills.find((candidate) => candidate.id === id);
  const usage = aggregateSkillUsage(store.skillUses.listForWorkspace(workspace.id), skills.getContext());
  return {
    switchedOn: skill?.switchedOn,
    pinned: Boolean(skill?.pinned),
    hasSavedVersion: history.listVersions(directory).some(({ reason }) => reason === 'save'),
    draft: openFile(authoring, `${id}/notes.md`).draft?.text,
    resultCount: store.evalResults.listScores(directory).length,
    usedTokens: usage.find((row) => row.id === id)?.tokens ?? 0,
  };
}
