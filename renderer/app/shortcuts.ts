import { getShortcut, type Command } from '../../shared/domain/commands.ts';
import { getPlatform } from '../ipc/client.ts';

/** Formats the shortcut of `command` as native menus do: Ctrl+Shift+N, or ⇧⌘N on macOS. */
export const formatShortcut = (command: Command): string | undefined =>
  getShortcut(command, getPlatform())?.replace('Cmd+Shift+', '⇧⌘').replace('Cmd+', '⌘');
