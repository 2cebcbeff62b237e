import { expect } from 'vitest';

/** Matches an `AppError` with `code` whose parameters include `params`. */
export const matchAppError = (code: string, params = {}) =>
  expect.objectContaining({ reason: { code, params: expect.objectContaining(params) } });
