import { createContext, Script, type Context } from 'node:vm';

const callScript = new Script('callback()');
let scriptContext: Context | undefined;

/**
 * Runs the synchronous `callback`, and returns false if it had to be interrupted after `timeoutMs`. An
 * interruption skips `finally` blocks, so `callback` must not hold a resource. `node:vm` is used only for its
 * watchdog, which also interrupts a regular expression.
 */
export function runWithTimeout(callback: () => void, timeoutMs: number): boolean {
  scriptContext ??= createContext();
  scriptContext.callback = callback;
  try {
    callScript.runInContext(scriptContext, { timeout: timeoutMs, displayErrors: false });
    return true;
  } catch (error) {
    // The timeout error belongs to `scriptContext`, so it is not an instance of this context's `Error`.
    if ((error as NodeJS.ErrnoException | undefined)?.code === 'ERR_SCRIPT_EXECUTION_TIMEOUT') return false;
    throw error;
  } finally {
    scriptContext.callback = undefined;
  }
}
