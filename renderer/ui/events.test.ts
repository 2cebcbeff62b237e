import { afterEach, expect, test, vi } from 'vitest';
import { ignoreRepeatedEscape, suppressRepeatedActivation } from './events.ts';

afterEach(() => void vi.unstubAllGlobals());

test('a held or double-pressed Escape does not stop a run, and a separate press does', () => {
  vi.stubGlobal('window', new EventTarget());
  suppressRepeatedActivation();
  const stopRun = vi.fn();

  function pressKey(key: string, timeStamp: number, repeat = false): void {
    const event = Object.assign(new Event('keydown'), { key, repeat });
    window.dispatchEvent(Object.defineProperty(event, 'timeStamp', { value: timeStamp }));
  }

  // The first press dismisses the reason input, which moves the focus to where Escape stops the run.
  pressKey('Escape', 0);
  const handleEscape = ignoreRepeatedEscape(stopRun);
  window.addEventListener('keydown', (event) => event.key === 'Escape' && handleEscape());
  pressKey('Escape', 150);
  pressKey('Escape', 700, true);
  expect(stopRun).not.toHaveBeenCalled();

  pressKey('Escape', 1000);
  expect(stopRun).toHaveBeenCalledTimes(1);
  pressKey('a', 1100);
  pressKey('Escape', 1200);
  expect(stopRun).toHaveBeenCalledTimes(2);
});
