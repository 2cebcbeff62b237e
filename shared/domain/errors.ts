import { formatMessage, type Message, type MessageCode, type MessageParams } from '../i18n/messages.ts';

/** An expected failure with a message code. Any other thrown value is a bug. */
export class AppError extends Error {
  readonly reason: Message;

  constructor(code: MessageCode, params: MessageParams = {}) {
    super(formatMessage({ code, params }));
    this.name = 'AppError';
    this.reason = { code, params };
  }
}

export function serializeError(error: unknown): Message {
  if (error instanceof AppError) return error.reason;
  return { code: 'unexpected', params: { detail: getErrorMessage(error) } };
}

/** Returns the message of any thrown value. */
export function getErrorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
