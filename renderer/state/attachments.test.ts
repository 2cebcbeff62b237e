import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { UPLOAD_CHUNK_BYTES } from '../../shared/domain/attachments.ts';
import { getDraftKey } from '../../shared/domain/chat.ts';
import { connectTempStores } from '../../tests/support/renderer/stores.ts';
import { sendRequest } from '../ipc/client.ts';
import { attachFiles, removeAttachments } from './attachments.ts';
import { deleteMessageDraft, flushDrafts, getMessageDraft, moveMessageDraft } from './drafts.ts';

test('a pasted file is staged once, outside its draft, for as long as a draft has it', async () => {
  const { workspace, locations, store, waitForReplies, reload } = await connectTempStores();
  const key = getDraftKey(workspace.id, undefined);
  const directory = join(locations.data, 'staged-attachments');
  const bytes = Buffer.alloc(UPLOAD_CHUNK_BYTES + 5, '\0abc');
  await attachFiles(key, [new File([bytes], 'a.bin'), new File([bytes], 'a.bin'), new File([], 'empty')]);
  expect(getMessageDraft(key).attachments.map(({ name }) => name)).toEqual(['a.bin', 'empty']);

  removeAttachments(key, getMessageDraft(key).attachments.slice(1));
  const chat = await sendRequest('chats.create', { workspaceId: workspace.id });
  moveMessageDraft(key, chat.id);
  await flushDrafts();
  await waitForReplies();
  await reload();
  await waitForReplies();
  const { stagedId } = getMessageDraft(chat.id).attachments[0].file;
  expect(readdirSync(directory)).toEqual([stagedId]);
  expect(readFileSync(join(directory, stagedId)).equals(bytes)).toBe(true);
  expect(JSON.stringify(store.chatDrafts.list()).length).toBeLessThan(1000);

  deleteMessageDraft(chat.id);
  await expect.poll(() => readdirSync(directory)).toEqual([]);
});
