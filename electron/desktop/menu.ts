import { app, Menu, type ContextMenuParams, type MenuItemConstructorOptions as Item } from 'electron';
import { COMMANDS, getShortcut, type Command } from '../../shared/domain/commands.ts';
import type { Language } from '../../shared/i18n/messages.ts';
import { labels, type Label } from './labels.ts';

const SEPARATOR: Item = { type: 'separator' };

/** Electron's own labels for roles are English only. */
const createRoleItemFactory =
  (language: Language) =>
  (...roles: (Label & Item['role'])[]): Item[] =>
    roles.map((role) => ({ role, label: labels[role][language] }));

export function buildApplicationMenu(language: Language, runCommand: (command: Command) => void): Menu {
  const isMac = process.platform === 'darwin';
  const createRoleItems = createRoleItemFactory(language);
  const createSubmenu = (name: Label, submenu: Item[]): Item => ({ label: labels[name][language], submenu });
  const createCommandItem = (id: Command): Item => ({
    id,
    label: COMMANDS[id][language],
    accelerator: getShortcut(id, process.platform),
    click: () => runCommand(id),
  });
  const settingsItems = [SEPARATOR, createCommandItem('show-settings'), SEPARATOR];

  const macMenu: Item = {
    label: app.name,
    submenu: [
      ...createRoleItems('about'),
      ...settingsItems,
      ...createRoleItems('services'),
      SEPARATOR,
      ...createRoleItems('hide', 'hideOthers', 'unhide'),
      SEPARATOR,
      ...createRoleItems('quit'),
    ],
  };

  return Menu.buildFromTemplate([
    ...(isMac ? [macMenu] : []),
    createSubmenu('file', [
      createCommandItem('new-chat'),
      createCommandItem('new-skill'),
      createCommandItem('import'),
      SEPARATOR,
      createCommandItem('open-workspace'),
      createCommandItem('open-sample'),
      createCommandItem('reveal-workspace'),
      ...(isMac ? [] : [...settingsItems, ...createRoleItems('about', 'quit')]),
    ]),
    createSubmenu('edit', [
      // The `undo` and `redo` roles act only on Chromium's undo history, not on the editor's.
      createCommandItem('undo'),
      createCommandItem('redo'),
      SEPARATOR,
      ...createRoleItems('cut', 'copy', 'paste', 'selectAll'),
      SEPARATOR,
      createCommandItem('find'),
    ]),
    createSubmenu('view', [
      createCommandItem('palette'),
      SEPARATOR,
      createCommandItem('show-chats'),
      createCommandItem('show-skills'),
      createCommandItem('show-problems'),
      SEPARATOR,
      createCommandItem('toggle-theme'),
      ...createRoleItems('resetZoom', 'zoomIn', 'zoomOut'),
      SEPARATOR,
      ...createRoleItems('togglefullscreen'),
      ...(app.isPackaged ? [] : createRoleItems('toggleDevTools')),
    ]),
    { ...createSubmenu('window', createRoleItems('minimize', 'close')), role: 'window' },
  ]);
}

/** Returns undefined unless `target` is an editable field or has selected text. */
export function buildContextMenu(language: Language, target: ContextMenuParams): Menu | undefined {
  const createRoleItems = createRoleItemFactory(language);
  if (!target.isEditable)
    return target.selectionText ? Menu.buildFromTemplate(createRoleItems('copy')) : undefined;
  const { canCut, canCopy, canPaste, canSelectAll } = target.editFlags;
  const enabledFlags = [canCut, canCopy, canPaste, canSelectAll];
  return Menu.buildFromTemplate(
    createRoleItems('cut', 'copy', 'paste', 'selectAll').map((item, index) => ({
      ...item,
      enabled: enabledFlags[index],
    })),
  );
}
