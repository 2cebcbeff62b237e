import { initialSchemaSql } from './001-initial.ts';
import { agentSql } from './002-agent.ts';
import { authoringSql } from './003-authoring.ts';
import { pinsSql } from './004-pins.ts';
import { testingSql } from './005-testing.ts';
import { chatModelSql } from './006-chat-model.ts';
import { historyUsageSql } from './007-history-usage.ts';
import { deltasSql } from './008-deltas.ts';
import { skillKeysSql } from './009-skill-keys.ts';
import { draftBlobsSql } from './010-draft-blobs.ts';
import { chatRulesSql } from './011-chat-rules.ts';
import { commandChangesSql } from './012-command-changes.ts';

/** A database's `user_version` is how many of these it has run. A landed migration is never edited. */
export const migrations: readonly string[] = [
  initialSchemaSql,
  agentSql,
  authoringSql,
  pinsSql,
  testingSql,
  chatModelSql,
  historyUsageSql,
  deltasSql,
  skillKeysSql,
  draftBlobsSql,
  chatRulesSql,
  commandChangesSql,
];
