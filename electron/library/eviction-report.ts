import { basename } from 'node:path';
import type { Message } from '../../shared/i18n/messages.ts';
import { MEGABYTE } from '../skills/skill-files.ts';
import type { Eviction } from '../store/version-eviction.ts';

const MAX_NAME_COUNT = 5;

/** Receives a message for the user whenever versions or backups are evicted. */
export type EvictionListener = (message: Message) => void;

/** Lists the distinct base names of `paths`, and counts those past `MAX_NAME_COUNT`. */
export function formatNames(paths: string[]): string {
  const names = [...new Set(paths)].map((path) => basename(path));
  const omittedCount = names.length - MAX_NAME_COUNT;
  return names.slice(0, MAX_NAME_COUNT).join(', ') + (omittedCount > 0 ? ` (+${omittedCount})` : '');
}

/** Returns one message for each kind of eviction. `budget` is in bytes. */
export function describeEvictions(evictions: Eviction[], budget: number): Message[] {
  return [...Map.groupBy(evictions, ({ kind }) => kind)].map(([kind, group]) => ({
    code: `history-${kind}-evicted`,
    params: {
      limit: Math.round(budget / MEGABYTE),
      count: group.reduce((sum, { count }) => sum + count, 0),
      names: formatNames(group.map(({ directory }) => directory)),
    },
  }));
}
