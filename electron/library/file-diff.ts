import type { FileDiff } from '../../shared/domain/history.ts';
import { computeDiff } from '../platform/diff.ts';
import { tryDecodeText } from './snapshot.ts';

/** `from` or `to` is `undefined` if the file doesn't exist on that side. */
export function computeFileDiff(from: Uint8Array | undefined, to: Uint8Array | undefined): FileDiff {
  if (from && to && Buffer.compare(from, to) === 0) return { unseen: 'mode' };
  const [oldText, newText] = [tryDecodeText(from), tryDecodeText(to)];
  if (oldText === undefined || newText === undefined) return { unseen: 'binary' };
  const diff = computeDiff(oldText, newText);
  return diff.text ? { diff } : { unseen: from && to ? 'format' : 'empty' };
}
