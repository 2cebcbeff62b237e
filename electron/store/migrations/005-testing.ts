export const testingSql = `
  CREATE TABLE eval_results (
    id     INTEGER PRIMARY KEY AUTOINCREMENT,
    folder TEXT NOT NULL, -- the skill's real folder
    digest TEXT NOT NULL, -- of the skill without its evals/
    kind   TEXT NOT NULL CHECK (kind IN ('trigger', 'comparison')),
    model  TEXT NOT NULL,
    at     INTEGER NOT NULL,
    result TEXT NOT NULL
  ) STRICT;

  CREATE INDEX eval_results_by_folder ON eval_results (folder, kind, id);

  CREATE TABLE skill_uses (
    chat_id      TEXT NOT NULL REFERENCES chats (id) ON DELETE CASCADE,
    seq          INTEGER NOT NULL, -- of the tool result that loaded the skill
    workspace_id INTEGER NOT NULL,
    skill_id     TEXT NOT NULL,
    tokens       INTEGER NOT NULL,
    at           INTEGER NOT NULL,
    PRIMARY KEY (chat_id, seq)
  ) STRICT, WITHOUT ROWID;

  CREATE INDEX skill_uses_by_skill ON skill_uses (workspace_id, skill_id);

  INSERT INTO skill_uses
  SELECT chat_id, seq, workspace_id, event ->> '$.output.id', event ->> 'tokens', at
  FROM chat_events JOIN chats ON chats.id = chat_id
  WHERE event ->> 'type' = 'tool-result' AND event ->> '$.output.type' = 'skill';
`;
