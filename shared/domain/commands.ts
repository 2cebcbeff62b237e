import type { Language } from '../i18n/messages.ts';

interface CommandEntry extends Record<Language, string> {
  /** Pressed with Ctrl, or with ⌘ on macOS. */
  key?: string;
  windowsKey?: string;
}

const commandTable = {
  'new-chat': { en: 'New Chat', zh: '新建对话', key: 'N' },
  'new-skill': { en: 'New Skill…', zh: '新建技能…', key: 'Shift+N' },
  import: { en: 'Import Skills…', zh: '导入技能…', key: 'Shift+O' },
  'open-workspace': { en: 'Open Folder…', zh: '打开文件夹…', key: 'O' },
  'show-chats': { en: 'Chats', zh: '对话', key: '1' },
  'show-skills': { en: 'Skills', zh: '技能', key: '2' },
  'show-problems': { en: 'Problems', zh: '问题', key: '3' },
  'show-settings': { en: 'Settings…', zh: '设置…', key: ',' },
  find: { en: 'Find', zh: '查找', key: 'F' },
  'toggle-theme': { en: 'Toggle Dark Theme', zh: '切换深色主题' },
  'reveal-workspace': { en: 'Reveal Workspace in File Manager', zh: '在文件管理器中显示工作区' },
  'open-sample': { en: 'Try a Sample', zh: '试用示例' },
  palette: { en: 'Command Palette…', zh: '命令面板…', key: 'K' },
  undo: { en: 'Undo', zh: '撤销', key: 'Z' },
  redo: { en: 'Redo', zh: '重做', key: 'Shift+Z', windowsKey: 'Y' },
} satisfies Record<string, CommandEntry>;

export type Command = keyof typeof commandTable;

/** The labels and shortcuts in the native menus and in the palette, in the palette's order. */
export const COMMANDS: Record<Command, CommandEntry> = commandTable;

/** Returns the shortcut as an Electron accelerator, which is also its display form on Windows and Linux. */
export function getShortcut(command: Command, platform: string): string | undefined {
  const { key, windowsKey = key } = COMMANDS[command];
  return key && `${platform === 'darwin' ? 'Cmd' : 'Ctrl'}+${platform === 'win32' ? windowsKey : key}`;
}
