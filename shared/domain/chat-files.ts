// Each chat has a working directory. Events, tools and the window name a file in it as `$CHAT_DIR/<path>`, and any
// other file by its path relative to the workspace. Both use `/` separators.

export const CHAT_DIRECTORY_ALIAS = '$CHAT_DIR';

/** The subdirectory with the images that `read` gave to the model. It is not a result of the chat. */
export const IMAGE_SNAPSHOT_DIRECTORY = '.skillwright-images';

/** Every path below this subdirectory is secret. It receives a secret file whose name no longer marks it as one. */
export const SECRET_FILE_DIRECTORY = '.secrets';

export const isChatDirectoryPath = (path: string): boolean =>
  path === CHAT_DIRECTORY_ALIAS || path.startsWith(`${CHAT_DIRECTORY_ALIAS}/`);

/**
 * Why Undo cannot revert a command's change to a workspace file.
 * - `too-large`: the original exceeds the size limit of one file.
 * - `over-budget`: the original was not stored, because a limit on all originals was reached.
 * - `dependency`: it is a dependency or cache directory.
 * - `concurrent`: the app's editor or another chat may have changed the file while the command ran.
 * - `only-copy`: the turn created it, and deleted a file that can't be restored, of which it may be a copy.
 * - `unreadable`: it is a pipe, socket or device, or it could not be read or stored.
 */
export type IrreversibleReason =
  | 'too-large'
  | 'over-budget'
  | 'dependency'
  | 'concurrent'
  | 'only-copy'
  | 'unreadable';

/** A file that a command created, modified or deleted. */
export interface ChangedFile {
  /** Ends in `/` for a directory: an empty one, or a dependency directory, whose files are not listed. */
  path: string;
  change: 'created' | 'modified' | 'deleted';
  /** In bytes, after the change. */
  size: number;
  /** Absent for a regular file. Nothing else can be previewed or opened. */
  kind?: 'directory' | 'link' | 'special';
  /** Set for a workspace file whose change Undo cannot revert. */
  irreversibleReason?: IrreversibleReason;
}
