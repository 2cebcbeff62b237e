import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createApp, type App } from '../../support/window/app.ts';
import { removeDirectory, createSkillFile, writeTree } from '../../support/files/tree.ts';
import { createTextGenerator, type GeneratedLibrary } from '../generate.ts';
import { getPercentile, reportRow } from '../measure.ts';
import {
  clickElement,
  waitForIdle,
  measureMainStall,
  getMedian,
  getMemoryMb,
  waitForElement,
  measureUntilRendered,
} from './probes.ts';

const RUN_COUNT = 5;
const getRowSelector = (name: string) => `[role="treeitem"]:has(> .switch[aria-label$="${name}"])`;
const ROOT_ROW_SELECTOR = getRowSelector('.claude/skills');
const SCAN_FINISHED = { selector: '[role="status"]', text: 'Looking for skills', isAbsent: true };

/** Runs a search, which triggers indexing, and waits until the index is built. */
async function searchAndWaitForIdle(app: App): Promise<void> {
  await app.page.getByRole('searchbox', { name: 'Search skills' }).fill('guide');
  await waitForIdle(app, 1000);
  await app.page.getByRole('searchbox', { name: 'Search skills' }).fill('');
}

/** Opens the library and enables its root. Returns the memory in MB that the app used with an empty workspace. */
export async function benchmarkFirstOpen(app: App, { workspace }: GeneratedLibrary): Promise<number> {
  await app.launch();
  await app.request('workspaces.open', { path: app.createDirectory() });
  await app.clickMenu('show-skills');
  await searchAndWaitForIdle(app);
  const baselineMb = await getMemoryMb(app);

  const stallMs = await measureMainStall(app, async () => {
    await app.request('workspaces.open', { path: workspace });
    await waitForElement(app, { selector: ROOT_ROW_SELECTOR });
    await clickElement(app, `${ROOT_ROW_SELECTOR} .switch`);
    await searchAndWaitForIdle(app);
  });
  reportRow({
    name: 'Longest main-process stall: first scan and indexing',
    value: stallMs,
    target: { max: 50 },
  });
  await reportMemory(app, 'after indexing', baselineMb);
  return baselineMb;
}

export async function reportMemory(app: App, label: string, baselineMb: number): Promise<void> {
  await searchAndWaitForIdle(app);
  const value = (await getMemoryMb(app)) - baselineMb;
  reportRow({ name: `Memory above an empty workspace, ${label}`, value, unit: 'MB', target: { max: 100 } });
}

const EMPTY_APP = {
  'package.json': '{ "main": "main.cjs" }',
  'index.html': '<p>Empty</p>',
  'main.cjs': `const { app, BrowserWindow, Menu } = require('electron');
    app.setPath('userData', process.env.SKILLWRIGHT_HOME);
    Menu.setApplicationMenu(null);
    app.whenReady().then(() => {
      const window = new BrowserWindow({ width: 1280, height: 820, webPreferences: { spellcheck: false } });
      window.webContents.session.setSpellCheckerLanguages([]);
      window.loadFile('index.html');
    });`,
};

export async function benchmarkLaunch(app: App): Promise<void> {
  const emptyApp = createApp();
  const entry = emptyApp.createDirectory(EMPTY_APP);
  const durations = { baseline: [] as number[], listed: [] as number[], verified: [] as number[] };
  await app.quit();
  try {
    for (let run = 0; run <= RUN_COUNT; run++) {
      const baselineStart = Date.now();
      await emptyApp.launch({ entry });
      durations.baseline.push((await waitForElement(emptyApp, { selector: 'p' })) - baselineStart);
      await emptyApp.quit();

      const start = Date.now();
      await app.launch();
      durations.listed.push((await waitForElement(app, { selector: ROOT_ROW_SELECTOR })) - start);
      durations.verified.push((await waitForElement(app, SCAN_FINISHED)) - start);
      await app.quit();
    }
  } finally {
    await emptyApp.dispose();
  }
  reportRow({
    name: 'Launch',
    value: getMedian(durations.listed.slice(1)),
    baseline: { name: 'empty Electron window', value: getMedian(durations.baseline.slice(1)) },
    target: { maxRatio: 1.5 },
  });
  reportRow({ name: 'Launch to the verified list', value: getMedian(durations.verified.slice(1)) });
}

/** Clears the search input afterwards. */
export async function benchmarkSearchInput(app: App): Promise<void> {
  const searchInput = app.page.getByRole('searchbox', { name: 'Search skills' });
  const durations: number[] = [];
  for (let run = 0; run < RUN_COUNT; run++) {
    for (const key of createTextGenerator(run).generateWords(2)) {
      const probe = await searchInput.evaluateHandle(measureNextResults);
      await searchInput.press(key === ' ' ? 'Space' : key);
      const durationMs = await probe.evaluate(({ latency }) => latency);
      if (durationMs !== null) durations.push(durationMs);
    }
    await searchInput.fill('');
  }
  reportRow({ name: 'Search keystroke (median)', value: getMedian(durations) });
  reportRow({
    name: 'Search keystroke (p95)',
    value: getPercentile(durations, 0.95),
    target: { max: 30 },
  });
}

/** Runs in the page. `latency` resolves to null if the keystroke changes no visible row within 300 ms. */
function measureNextResults(searchInput: Element) {
  const getRowsText = () =>
    [...document.querySelectorAll('[role="treeitem"]')].map((row) => row.textContent).join();
  const initialText = getRowsText();
  const latency = new Promise<number | null>((resolve) => {
    async function pollRows({ timeStamp }: Event): Promise<void> {
      while (getRowsText() === initialText) {
        if (performance.now() - timeStamp > 300) return resolve(null);
        await new Promise(requestAnimationFrame);
      }
      setTimeout(() => resolve(performance.now() - timeStamp));
    }
    searchInput.addEventListener('keydown', (event) => void pollRows(event), { once: true });
  });
  return { latency };
}

export async function benchmarkChanges(app: App, { root }: GeneratedLibrary): Promise<void> {
  // This name sorts first, so its row is in the viewport.
  const name = '0-bench';
  const [directory, rowSelector] = [join(root, name), getRowSelector(name)];
  const createContent = (body: string) => createSkillFile(name, 'Comes and goes.', body);
  const durations: Record<string, number[]> = {};
  async function measureChange(
    label: string,
    ...measureArgs: [Parameters<typeof measureUntilRendered>[1], () => unknown]
  ) {
    await waitForIdle(app, 150);
    (durations[label] ??= []).push(await measureUntilRendered(app, ...measureArgs));
  }

  await clickElement(app, ROOT_ROW_SELECTOR);
  try {
    for (let run = 0; run < RUN_COUNT; run++) {
      await measureChange('External change: skill added', { selector: rowSelector }, () =>
        writeTree(directory, { 'SKILL.md': createContent('First words') }),
      );
      await clickElement(app, rowSelector);
      await waitForElement(app, { selector: '.markdown', text: 'First words' });
      await measureChange(
        'External change: open skill edited',
        { selector: '.markdown', text: 'Other words' },
        () => writeFileSync(join(directory, 'SKILL.md'), createContent('Other words')),
      );
      for (const isEnabled of [false, true]) {
        await measureChange(
          'Root enablement toggle',
          { selector: `${ROOT_ROW_SELECTOR}[aria-checked="${isEnabled}"]` },
          () => clickElement(app, `${ROOT_ROW_SELECTOR} .switch`),
        );
      }
      await measureChange('External change: skill removed', { selector: rowSelector, isAbsent: true }, () =>
        removeDirectory(directory),
      );
    }
  } finally {
    removeDirectory(directory);
  }
  for (const [label, samples] of Object.entries(durations))
    reportRow({
      name: label,
      value: getMedian(samples),
      target: { max: label.includes('toggle') ? 100 : 200 },
    });
}
