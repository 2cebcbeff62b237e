import { join } from 'node:path';
import type { Store } from '../../../electron/store/store.ts';
import type { ChatEvent } from '../../../shared/domain/chat.ts';

/** `db` is a database written at schema `version`, and `json` is the result of `readSample` at that version. */
export function getFixturePath(version: number, extension: 'db' | 'json'): string {
  return join(import.meta.dirname, `../../../electron/store/fixtures/v${version}.${extension}`);
}

const events: ChatEvent[] = [
  { type: 'user', text: 'First try' },
  { type: 'run-end', outcome: 'failed', error: { code: 'key-wrong', params: { server: 'localhost' } } },
  { type: 'rewind', to: 0 },
  { type: 'user', text: '发布新版本 🚀' },
  { type: 'reasoning', block: 'a', text: 'Hmm.', providerData: { anthropic: { signature: 'signed' } } },
  { type: 'text', block: 'b', text: 'Loading.' },
  { type: 'tool-call', callId: 'c', tool: 'skill', input: { id: 'workspace/skills/release' }, by: 'model' },
  { type: 'step-end', model: 'small', usage: { inputTokens: 100, cachedTokens: 20, outputTokens: 10 } },
  { type: 'tool-result', callId: 'c', output: { content: '# Release' }, failed: false, tokens: 7 },
  { type: 'run-end', outcome: 'stopped' },
];

/** Writes rows to every table. Data that a migration adds must be added here and to `readSample`. */
export function writeSample(store: Store): void {
  const { id: workspaceId } = store.workspaces.findOrCreate('/projects/shop');
  store.workspaces.markOpened(workspaceId);
  store.workspaces.findOrCreate('/projects/已忘记');
  store.enablement.set(workspaceId, 'root', ['workspace/skills'], true);
  store.enablement.set(workspaceId, 'skill', ['workspace/skills/draft'], false);
  store.enablement.set(workspaceId, 'pin', ['workspace/skills/release'], true);
  store.enablement.setForSkills(
    workspaceId,
    'skill',
    [{ id: 'user/agents/meals', directory: '/skills/meals' }],
    false,
  );
  store.skills.commitJournal('journal', () => {});
  store.settings.update({ language: 'zh', model: { providerId: 'local', modelId: 'small' } });
  store.providers.save({
    id: 'local',
    kind: 'openai-compatible',
    name: 'Local',
    baseUrl: 'http://localhost:11434/v1',
    models: [{ id: 'small', contextWindow: 8192 }],
    encryptedKey: Buffer.from([0, 127, 255]),
  });
  for (const id of ['kept', 'deleted'])
    store.chats.add({ id, workspaceId, title: id, updatedAt: 1, mode: 'accept-edits', model: null });
  store.chats.setModel('kept', { providerId: 'removed', modelId: 'large' });
  store.chats.saveEvents(
    'kept',
    events.map((event, seq) => ({ ...event, seq, at: 1000 + seq })),
  );
  store.chats.delete('deleted');
  store.fileChanges.save('kept', 4, {
    path: 'large.txt',
    before: Buffer.alloc(70_000, 'a'),
    digestAfter: 'abc',
  });
  store.fileChanges.save('kept', 3, { path: 'notes.md', before: Buffer.from('old'), digestAfter: 'abc' });
  store.fileChanges.save('kept', 5, {
    path: 'run.sh',
    before: Buffer.from('ls'),
    digestAfter: 'absent',
    modeBefore: 0o100755,
    isByCommand: true,
  });
  const files = [{ path: '菜单.md', mode: 0o644, digest: 'abc' }];
  const changes = { count: 1, paths: ['菜单.md'] };
  store.versions.add(
    {
      directory: '/skills/meals',
      digest: 'def',
      reason: 'save',
      at: 1,
      files,
      excludedPaths: ['.env'],
      changes,
    },
    () => Buffer.from('soup'),
  );
  const result = { score: { passed: 2, failed: 1, errors: 0 } };
  store.evalResults.add('/skills/meals', { digest: 'def', kind: 'trigger', model: 'small', at: 3, result });
  const load = { callId: 'c', output: { id: 'workspace/skills/release' }, failed: false, tokens: 7 };
  const source = { digest: 'abc', savedAt: 1 };
  store.chats.saveEvents('deleted', [{ type: 'tool-result', ...load, source, seq: 0, at: 1 }]);
  store.chats.saveEvents('deleted', [
    { type: 'text', block: 'a', text: 'Cut', seq: 1, at: 1 },
    { type: 'delta', seq: 1, offset: 3, text: ' off' },
  ]);
  store.backups.add({ id: 'k', entry: '/skills/trips', reason: 'removed', link: null, size: 4, at: 2 });
  store.drafts.save({ path: '/skills/meals/SKILL.md', text: 'new', baseText: 'old', baseDigest: 'abc' });
  store.chatRules.add('kept', [{ kind: 'host', host: 'example.com:443' }]);
  store.rules.add(workspaceId, [
    { kind: 'write', path: '文档/notes.md' },
    {
      kind: 'shell',
      words: ['sh', '"$SKILL_DIR/cut.sh"'],
      anyArguments: false,
      skill: { id: 'workspace/skills/release', digest: 'abc' },
    },
  ]);
}

/** Returns all sample data as JSON-compatible values. Restores the deleted chat in order to read it. */
export function readSample(store: Store): unknown {
  const { root, skill, pin } = store.enablement.get(1);
  const { language, model } = store.settings.get();
  const chats = store.chats.list(1);
  store.chats.restore('deleted');
  return {
    settings: { language, model },
    workspaces: store.workspaces.listOpened(),
    forgottenWorkspace: store.workspaces.get(2),
    enablement: { root: [...root], skill: [...skill], pin: [...pin] },
    isJournalCommitted: store.skills.isJournalCommitted('journal'),
    providers: store.providers
      .list()
      .map((row) => ({ ...row, encryptedKey: row.encryptedKey?.toString('hex') })),
    chatRules: store.chatRules.list('kept'),
    rules: store.rules.list(1),
    fileChanges: store.fileChanges.list('kept', 3).map((row) => ({ ...row, before: row.before?.toString() })),
    versions: store.versions.list('/skills/meals'),
    version: store.versions.read('/skills/meals', 1),
    content: store.versions.getContent('abc')?.toString(),
    evalResults: store.evalResults.listScores('/skills/meals'),
    backups: store.backups.list(),
    draft: store.drafts.get('/skills/meals/SKILL.md'),
    chats,
    deletedChat: store.chats.get('deleted'),
    events: store.chats.listEvents('kept'),
    interruptedEvents: store.chats.listEvents('deleted'),
    originalMode: store.fileChanges.find('kept', 5, 'run.sh')?.modeBefore,
    largeOriginalSize: store.fileChanges.find('kept', 4, 'large.txt')?.before?.length,
  };
}
