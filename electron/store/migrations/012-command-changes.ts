export const commandChangesSql = `
  ALTER TABLE file_changes ADD COLUMN mode_before INTEGER; -- st_mode, if a command changed it, or for a link
  ALTER TABLE file_changes ADD COLUMN is_by_command INTEGER NOT NULL DEFAULT 0;
`;
