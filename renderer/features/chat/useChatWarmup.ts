import { useEffect } from 'react';
import type { ModelChoice } from '../../../shared/domain/settings.ts';
import { sendRequest } from '../../ipc/client.ts';
import { useWorkspace } from '../../state/app.ts';

/** Must be well below the idle timeout of the main process's tokenizer. */
const WARMUP_TTL_MS = 20_000;
/** Delays the first request until the window has finished opening. */
const INITIAL_DELAY_MS = 500;

let lastWarmup = { key: '', timestamp: 0 };

/**
 * Sends `chats.prepare` when the composer mounts and when `text` changes, at most once per `WARMUP_TTL_MS`
 * for the same workspace and model.
 */
export function useChatWarmup(text: string, model: ModelChoice | null): void {
  const workspaceId = useWorkspace()?.id;
  const { providerId, modelId } = model ?? {};
  useEffect(() => {
    if (workspaceId === undefined || providerId === undefined || modelId === undefined) return undefined;
    const requestWarmup = () => {
      const key = `${workspaceId} ${providerId} ${modelId}`;
      if (key === lastWarmup.key && Date.now() - lastWarmup.timestamp < WARMUP_TTL_MS) return;
      lastWarmup = { key, timestamp: Date.now() };
      // The same error recurs when the message is sent, and is reported then.
      sendRequest('chats.prepare', { workspaceId, model: { providerId, modelId } }).catch(() => {});
    };
    const timer = setTimeout(requestWarmup, text ? 0 : INITIAL_DELAY_MS);
    return () => clearTimeout(timer);
  }, [workspaceId, providerId, modelId, text]);
}
