export const draftBlobsSql = `
  ALTER TABLE drafts ADD COLUMN text_blob_id INTEGER; -- if set, "text" holds the digest of the text
  ALTER TABLE drafts ADD COLUMN base_blob_id INTEGER; -- likewise for "base_text"
  CREATE TRIGGER draft_deleted AFTER DELETE ON drafts BEGIN
    DELETE FROM blobs WHERE id IN (old.text_blob_id, old.base_blob_id);
  END;
`;
