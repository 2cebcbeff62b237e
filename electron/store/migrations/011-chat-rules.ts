/** Stores the permissions that the user granted for one chat. */
export const chatRulesSql = `
  CREATE TABLE chat_rules (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    chat_id TEXT NOT NULL REFERENCES chats (id) ON DELETE CASCADE,
    rule    TEXT NOT NULL,
    UNIQUE (chat_id, rule)
  ) STRICT;
`;
