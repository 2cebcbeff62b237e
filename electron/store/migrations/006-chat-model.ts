/** Existing chats take the `model` setting, which applied to every chat until this version. */
export const chatModelSql = `
  ALTER TABLE chats ADD COLUMN provider_id TEXT; -- no foreign key: a chat outlives its provider
  ALTER TABLE chats ADD COLUMN model_id TEXT;

  UPDATE chats SET (provider_id, model_id) =
    (SELECT value ->> 'providerId', value ->> 'modelId' FROM settings WHERE key = 'model');
`;
