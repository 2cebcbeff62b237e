import type { Attachment, ChatDraft } from '../../shared/domain/chat.ts';

/** The localStorage key and the IndexedDB database in which version 0.1.0 stored drafts. */
const LEGACY_STORAGE_NAME = 'drafts';
const LEGACY_OBJECT_STORE = 'attachments';

/** Undefined if the profile has no legacy storage. */
export async function readLegacyDrafts(): Promise<ChatDraft[] | undefined> {
  const json = localStorage.getItem(LEGACY_STORAGE_NAME);
  const hasDatabase = (await indexedDB.databases()).some(({ name }) => name === LEGACY_STORAGE_NAME);
  if (json === null && !hasDatabase) return undefined;
  const { state = {} }: { state?: Record<string, string> } = JSON.parse(json ?? '{}');
  const rows = hasDatabase ? await readLegacyAttachments() : [];
  return [
    ...Object.entries(state).map(([key, text]) => ({ key, text })),
    ...rows.map(({ key, files }) => ({ key, attachments: files })),
  ];
}

async function readLegacyAttachments(): Promise<{ key: string; files: Attachment[] }[]> {
  const database = await waitForResult(indexedDB.open(LEGACY_STORAGE_NAME));
  try {
    return await waitForResult(
      database.transaction(LEGACY_OBJECT_STORE).objectStore(LEGACY_OBJECT_STORE).getAll(),
    );
  } finally {
    database.close();
  }
}

function waitForResult<Value>(idbRequest: IDBRequest<Value>): Promise<Value> {
  return new Promise((resolve, reject) => {
    idbRequest.addEventListener('success', () => resolve(idbRequest.result));
    idbRequest.addEventListener('error', () => reject(idbRequest.error));
  });
}
