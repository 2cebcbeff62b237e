/**
 * The build inserts this into the HTML in place of each CSP nonce. Each launch replaces it with a random
 * value.
 */
export const NONCE_PLACEHOLDER = 'skillwright-nonce';
