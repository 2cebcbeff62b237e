import { join } from 'node:path';
import axe from 'axe-core';
import { expect, type App } from './app.ts';
import { getButton } from './chat.ts';

/** If set, each audited screen is saved in this directory, in every theme, language and width. */
export const screenshotDirectory = process.env.SKILLWRIGHT_SCREENSHOTS;

async function findSeriousViolations({ page }: App, colorScheme: 'light' | 'dark'): Promise<string[]> {
  await page.emulateMedia({ colorScheme });
  // Evaluating the source costs as much as an audit, so each page does it once.
  if (!(await page.evaluate(() => 'axe' in globalThis))) await page.evaluate(axe.source);
  // The Content Security Policy blocks preloading. The themes differ only in colour.
  const options: axe.RunOptions = {
    preload: false,
    resultTypes: ['violations'],
    ...(colorScheme === 'dark' && { runOnly: ['color-contrast', 'link-in-text-block'] }),
  };
  const violations = await page.evaluate(
    async (runOptions) =>
      (await (globalThis as unknown as { axe: typeof axe }).axe.run(runOptions)).violations,
    options,
  );
  await page.emulateMedia({ colorScheme: null });
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
}

/** Audits the current screen in both themes. `name` labels its failures and screenshots. */
export async function auditScreen(app: App, name: string): Promise<void> {
  for (const theme of ['light', 'dark'] as const) {
    expect.soft(await findSeriousViolations(app, theme), `${name}, ${theme}`).toEqual([]);
  }
  if (!screenshotDirectory) return;
  for (const language of ['zh', 'en'] as const) {
    for (const width of [900, 1600]) {
      for (const theme of ['dark', 'light'] as const) {
        const path = join(screenshotDirectory, `${name}-${language}-${width}-${theme}.png`);
        await app.screenshot(path, { language, width, theme, height: width === 900 ? 700 : 900 });
      }
    }
  }
}

export const showView = ({ page }: App, name: RegExp) =>
  page.getByRole('navigation').getByRole('button', { name }).click();

/** Audits the open popup with `role`, and closes it. */
export async function auditPopup(app: App, role: 'dialog' | 'menu' | 'listbox', name: string) {
  await expect(app.page.getByRole(role)).toBeVisible();
  await auditScreen(app, name);
  await app.page.keyboard.press('Escape');
  await expect(app.page.getByRole(role)).toBeHidden();
}

export async function chooseMenuItem(app: App, menu: string, item: string) {
  await getButton(app, menu).click();
  await app.page.getByRole('menuitem', { name: item }).click();
}
