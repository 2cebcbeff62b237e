// The database operations that read or rewrite every chat. Each opens a connection of its own.
import { searchChats } from '../chats/search.ts';
import { scrubDatabases } from '../store/erasure.ts';
import { readChats } from '../store/store.ts';
import { exposeFunctions } from './host.ts';

const functions = {
  scrubDatabases,
  searchChats: (databasePath: string, workspaceId: number, query: string) =>
    readChats(databasePath, (queries) => searchChats(queries, workspaceId, query)),
};

export type DatabaseFunctions = typeof functions;
exposeFunctions(functions);
