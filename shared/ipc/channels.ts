/**
 * The Electron channels that carry the whole contract. This file has no imports, so the preload script
 * stays small.
 */
export const REQUEST_CHANNEL = 'skillwright:request';
export const REPLY_CHANNEL = 'skillwright:reply';
export const NOTICE_CHANNEL = 'skillwright:notice';

/** The URL scheme of the isolated frames that show HTML. */
export const FRAME_SCHEME = 'skillwright-preview';
