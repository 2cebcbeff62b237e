import { useEffect, useState } from 'react';
import { serializeError } from '../../shared/domain/errors.ts';
import type { Message } from '../../shared/i18n/messages.ts';

interface AsyncResult<Value> {
  value?: Value;
  error?: Message;
}

/**
 * Calls `loadValue` whenever `loadValue` or `revision` changes. The previous result is kept until the next one
 * arrives, so a refresh does not flicker. The result of a superseded call is discarded.
 */
export function useAsyncValue<Value>(
  loadValue: () => Promise<Value>,
  revision?: unknown,
): AsyncResult<Value> {
  const [result, setResult] = useState<AsyncResult<Value>>({});

  useEffect(() => {
    let isCurrent = true;
    loadValue().then(
      (value) => isCurrent && setResult({ value }),
      (error: unknown) => isCurrent && setResult({ error: serializeError(error) }),
    );
    return () => {
      isCurrent = false;
    };
  }, [loadValue, revision]);

  return result;
}
