import type { ProviderData, StoredEvent } from './chat.ts';

/** The continuation of the text or reasoning block `seq`, from the UTF-16 index `offset`. */
export interface BlockDelta {
  type: 'delta';
  seq: number;
  offset: number;
  text: string;
  /** Set if the block's `providerData` has changed. */
  providerData?: ProviderData;
}

/** A change to a chat's log. A whole event is new, or replaces the one with its `seq`. */
export type EventUpdate = StoredEvent | BlockDelta;

/** Returns a copy of `log` with `updates` applied. `log` may already include the first of them, or all. */
export function applyEventUpdates(log: StoredEvent[], updates: EventUpdate[]): StoredEvent[] {
  const updatedLog = [...log];
  for (const update of updates) {
    const event = update.type === 'delta' ? applyDelta(updatedLog[update.seq], update) : update;
    if (event) updatedLog[update.seq] = event;
  }
  return updatedLog;
}

function applyDelta(block: StoredEvent | undefined, { offset, text, providerData }: BlockDelta) {
  if (!block || !('block' in block)) return undefined;
  // `slice` would flatten the string, which makes applying many deltas quadratic.
  const prefix = block.text.length === offset ? block.text : block.text.slice(0, offset);
  return { ...block, text: prefix + text, ...(providerData && { providerData }) };
}
