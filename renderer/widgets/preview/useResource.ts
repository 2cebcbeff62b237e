import { useEffect, useState } from 'react';
import { serializeError } from '../../../shared/domain/errors.ts';
import type { Message } from '../../../shared/i18n/messages.ts';

/**
 * Like `useAsyncValue`, for a value that holds a resource. `signal` aborts when the value is superseded or the
 * component unmounts, and a superseded value is never returned.
 */
export function useResource<Value>(loadValue: (signal: AbortSignal) => Promise<Value>): {
  value?: Value;
  error?: Message;
} {
  const [result, setResult] = useState<{ loadValue?: unknown; value?: Value; error?: Message }>({});

  useEffect(() => {
    const controller = new AbortController();
    loadValue(controller.signal).then(
      (value) => controller.signal.aborted || setResult({ loadValue, value }),
      (error: unknown) => controller.signal.aborted || setResult({ loadValue, error: serializeError(error) }),
    );
    return () => controller.abort();
  }, [loadValue]);

  return result.loadValue === loadValue ? result : {};
}

/** Calls `dispose` when `signal` aborts, or now if it already has. */
export function disposeOnAbort(signal: AbortSignal, dispose: () => void): void {
  if (signal.aborted) dispose();
  else signal.addEventListener('abort', dispose, { once: true });
}
