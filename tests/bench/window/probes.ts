import { setTimeout as sleep } from 'node:timers/promises';
import type { App } from '../../support/window/app.ts';
import { getPercentile } from '../measure.ts';

export interface ElementCondition {
  selector: string;
  text?: string;
  isAbsent?: boolean;
}

/** Waits for the first frame that satisfies `condition`, and returns its Unix timestamp in ms. */
export function waitForElement(app: App, condition: ElementCondition): Promise<number> {
  return app.page.evaluate(async ({ selector, text = '', isAbsent = false }) => {
    const deadline = Date.now() + 30_000;
    const isPresent = () =>
      [...document.querySelectorAll(selector)].some((element) => element.textContent.includes(text));
    do {
      if (Date.now() > deadline)
        throw new Error(`Timed out after 30 s waiting for ${selector} with text "${text}".`);
      await new Promise(requestAnimationFrame);
    } while (isPresent() === isAbsent);
    // The frame is laid out and painted before the next task.
    await new Promise((resolve) => setTimeout(resolve));
    return Date.now();
  }, condition);
}

export async function measureUntilRendered(
  app: App,
  condition: ElementCondition,
  action: () => unknown,
): Promise<number> {
  const renderedAt = waitForElement(app, condition);
  const start = Date.now();
  await action();
  return (await renderedAt) - start;
}

/** Clicks through the DOM, so that Playwright's actionability checks are not included in the measurement. */
export const clickElement = (app: App, selector: string): Promise<void> =>
  app.page.evaluate(
    (targetSelector) => document.querySelector<HTMLElement>(targetSelector)?.click(),
    selector,
  );

export const getMedian = (durations: number[]): number => getPercentile(durations, 0.5);

/** Waits until the main process and its threads use less than 1/8 of a core for `sampleMs`. */
export async function waitForIdle(app: App, sampleMs = 300): Promise<void> {
  const getCpuMs = () =>
    app.electron.evaluate(async () => {
      // The debugger interrupts running code, and loses a promise that is settled there.
      await new Promise(setImmediate);
      const { user, system } = process.cpuUsage();
      return (user + system) / 1000;
    });
  for (const deadline = Date.now() + 60_000; Date.now() < deadline;) {
    const initialCpuMs = await getCpuMs();
    await sleep(sampleMs);
    if ((await getCpuMs()) - initialCpuMs < sampleMs / 8) return;
  }
  throw new Error('The main process did not become idle within 60 s.');
}

/** Returns the sum of the working sets of all the app's processes. */
export const getMemoryMb = (app: App): Promise<number> =>
  app.electron.evaluate(
    (electron) =>
      electron.app.getAppMetrics().reduce((sum, { memory }) => sum + memory.workingSetSize, 0) / 1024,
  );

/** Returns the longest event loop delay in ms of the main process during `operation`. */
export async function measureMainStall(app: App, operation: () => Promise<unknown>): Promise<number> {
  const probe = await app.electron.evaluateHandle(async () => {
    // See the comment in `waitForIdle`.
    await new Promise(setImmediate);
    const histogram = process.getBuiltinModule('node:perf_hooks').monitorEventLoopDelay({ resolution: 4 });
    histogram.enable();
    return histogram;
  });
  await operation();
  return probe.evaluate(async (histogram) => {
    await new Promise(setImmediate);
    histogram.disable();
    return histogram.max / 1e6;
  });
}

/** Returns the longest timer delay in ms of the page during `operation`: one task and the frame after it. */
export async function measurePageStall(app: App, operation: () => Promise<unknown>): Promise<number> {
  const probe = await app.page.evaluateHandle(() => {
    const ticks = { lastTickAt: performance.now(), longestMs: 0 };
    const timer = setInterval(() => {
      ticks.longestMs = Math.max(ticks.longestMs, performance.now() - ticks.lastTickAt);
      ticks.lastTickAt = performance.now();
    }, 4);
    return { ticks, timer };
  });
  await operation();
  return probe.evaluate(({ ticks, timer }) => (clearInterval(timer), ticks.longestMs));
}
