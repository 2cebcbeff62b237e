import { join } from 'node:path';
import Sqlite, { type Database } from 'better-sqlite3';
import { createFileChangeQueries, createBackupQueries } from './backups.ts';
import { createChatQueries, createMessageQueries } from './chats.ts';
import { translateQueryErrors, openWithRecovery, takeQuarantineNotice } from './corruption.ts';
import { openDatabase } from './database.ts';
import { createChatDraftQueries } from './drafts.ts';
import { createEnablementQueries } from './enablement.ts';
import { createEvalResultQueries } from './eval-results.ts';
import { createDraftQueries } from './file-drafts.ts';
import { createChatRuleQueries, createRuleQueries } from './rules.ts';
import { createProviderQueries, createSettingQueries } from './settings.ts';
import { createSkillUseQueries } from './skill-uses.ts';
import { createSkillQueries } from './skills.ts';
import { createVersionQueries } from './versions.ts';
import { createInstructionQueries, createWorkspaceQueries } from './workspaces.ts';
import { createWriteLock, LOCK_TIMEOUTS, type LockTimeouts } from './write-lock.ts';

export const DATABASE_FILE = 'skillwright.db';

export type Store = ReturnType<typeof openStore>;

export function openStore(dataDirectory: string, lockTimeouts: LockTimeouts = LOCK_TIMEOUTS.command) {
  const path = join(dataDirectory, DATABASE_FILE);
  const { connection: queries, quarantineDirectory } = openWithRecovery(path, () =>
    openQueries(path, lockTimeouts),
  );
  return {
    ...queries,
    /** The database file. */
    path,
    /** The directory to which this call moved a corrupt database. */
    quarantineDirectory,
    /** Returns the quarantine directory that any process created since the last call. */
    takeQuarantineNotice: () => takeQuarantineNotice(path),
  };
}

/** Calls `runQueries` with a new read-only connection to the database file `path`, for a worker thread. */
export function readChats<Result>(
  path: string,
  runQueries: (queries: Pick<Store, 'chats' | 'messages'>) => Result,
): Result {
  const db = new Sqlite(path, { readonly: true });
  try {
    return runQueries(createQueries(db));
  } finally {
    db.close();
  }
}

function openQueries(path: string, lockTimeouts: LockTimeouts) {
  const db = openDatabase(path);
  try {
    return { ...createQueries(db), writeLock: createWriteLock(db, lockTimeouts) };
  } catch (error) {
    db.close();
    throw error;
  }
}

function createQueries(db: Database) {
  const translateErrors = <Queries extends object>(queries: Queries) =>
    translateQueryErrors(db.name, queries);
  return {
    chatDrafts: translateErrors(createChatDraftQueries(db)),
    chatRules: translateErrors(createChatRuleQueries(db)),
    chats: translateErrors(createChatQueries(db)),
    drafts: translateErrors(createDraftQueries(db)),
    evalResults: translateErrors(createEvalResultQueries(db)),
    fileChanges: translateErrors(createFileChangeQueries(db)),
    instructions: translateErrors(createInstructionQueries(db)),
    backups: translateErrors(createBackupQueries(db)),
    messages: translateErrors(createMessageQueries(db)),
    providers: translateErrors(createProviderQueries(db)),
    rules: translateErrors(createRuleQueries(db)),
    settings: translateErrors(createSettingQueries(db)),
    skills: translateErrors(createSkillQueries(db)),
    skillUses: translateErrors(createSkillUseQueries(db)),
    enablement: translateErrors(createEnablementQueries(db)),
    versions: translateErrors(createVersionQueries(db)),
    workspaces: translateErrors(createWorkspaceQueries(db)),
    /** Changes whenever another process has written. */
    getDataVersion: (): number => Number(db.pragma('data_version', { simple: true })),
    close: (): void => void db.close(),
  };
}
