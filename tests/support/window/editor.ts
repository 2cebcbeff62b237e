import type { Page } from '@playwright/test';
import { expect, type App } from './app.ts';

export const getEditorText = (page: Page) => page.getByRole('textbox', { name: /^Text of / });
export const getFileTab = (page: Page, name: string) =>
  page.getByRole('list', { name: 'Open files' }).getByRole('button', { name, exact: true });
export const getFileRow = (page: Page, name: string) =>
  page.getByRole('tree', { name: 'Files' }).getByRole('treeitem', { name, exact: true });
export const getPageButton = (page: Page, name: string) => page.getByRole('button', { name, exact: true });
export const getFindingList = (page: Page) => page.getByRole('list', { name: 'Findings' });

export async function showSkills(app: App, directory?: string, flags: string[] = []): Promise<Page> {
  const page = await app.launch({ args: directory ? [directory, ...flags] : flags });
  await page
    .getByRole('navigation')
    .getByRole('button', { name: /^Skills/ })
    .click();
  return page;
}

export async function editSkill(page: Page, name: string): Promise<void> {
  await page.getByRole('searchbox').fill(name);
  await page
    .getByRole('tree', { name: 'Skills by root' })
    .getByRole('treeitem', { name, exact: true })
    .click();
  await page.getByRole('tab', { name: 'Edit' }).click();
  await expect(getEditorText(page)).toContainText(`name: ${name}`);
}

export async function typeAtEnd(page: Page, text: string): Promise<void> {
  await getEditorText(page).press('ControlOrMeta+End');
  await page.keyboard.insertText(text);
}

export async function saveFile(page: Page): Promise<void> {
  await page.keyboard.press('ControlOrMeta+s');
  await expect(getPageButton(page, 'Save')).toBeDisabled();
}

export async function answerPrompt(page: Page, name: string): Promise<void> {
  await page.getByRole('dialog').getByRole('textbox').fill(name);
  await page.keyboard.press('Enter');
  await expect(page.getByRole('dialog', { name: /^(New|Rename)/ })).toBeHidden();
}

export async function addEntry(page: Page, item: string, name: string): Promise<void> {
  await getPageButton(page, 'Add to the skill').click();
  await page.getByRole('menuitem', { name: item }).click();
  await answerPrompt(page, name);
}
