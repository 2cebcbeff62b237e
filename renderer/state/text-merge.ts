import { Chunk } from '@codemirror/merge';
import { ChangeSet, Text } from '@codemirror/state';

export const DIFF_LIMITS = { scanLimit: 5000, timeout: 200 };

/** Splits only at `\n`. CodeMirror would also split at a lone `\r`, which a save would then replace. */
export const toDoc = (text: string): Text => Text.of(text.split('\n'));

/** Returns minimal changes, which preserve the cursor and the scroll position. */
export function computeChanges(from: Text, to: Text): ChangeSet {
  const edits = Chunk.build(from, to, DIFF_LIMITS).flatMap(({ fromA, fromB, changes }) =>
    changes.map((change) => ({
      from: fromA + change.fromA,
      to: fromA + change.toA,
      insert: to.slice(fromB + change.fromB, fromB + change.toB),
    })),
  );
  return ChangeSet.of(edits, from.length);
}

type Side = 'ours' | 'theirs';

/** Whole lines of the base text that at least one side changed. */
interface ChangedRegion {
  from: number;
  to: number;
  /** The length of each side's text for the region, minus the length of the base text. */
  lengthDeltas: Record<Side, number>;
}

/** Chunks that overlap or start at the same line form one region. Adjacent chunks stay separate. */
function findChangedRegions(base: Text, docs: Record<Side, Text>): ChangedRegion[] {
  const chunks = (['ours', 'theirs'] as const)
    .flatMap((side) => Chunk.build(base, docs[side], DIFF_LIMITS).map((chunk) => ({ side, chunk })))
    .sort((a, b) => a.chunk.fromA - b.chunk.fromA);
  const regions: ChangedRegion[] = [];
  for (const { side, chunk } of chunks) {
    let region = regions.at(-1);
    if (!region || (chunk.fromA >= region.to && chunk.fromA !== region.from)) {
      region = { from: chunk.fromA, to: chunk.toA, lengthDeltas: { ours: 0, theirs: 0 } };
      regions.push(region);
    }
    region.to = Math.max(region.to, chunk.toA);
    region.lengthDeltas[side] += chunk.toB - chunk.fromB - (chunk.toA - chunk.fromA);
  }
  return regions;
}

/**
 * Three-way merge. Text that both sides inserted at one offset is kept, `ours` first. Returns undefined if they
 * changed the same lines of `base` in any other way.
 */
export function mergeDocs(base: Text, ours: Text, theirs: Text): Text | undefined {
  // With a terminated last line, a change at the end of the text needs no special case.
  const appendNewline = (doc: Text) => doc.append(toDoc('\n'));
  const [baseDoc, docs] = [appendNewline(base), { ours: appendNewline(ours), theirs: appendNewline(theirs) }];
  const offsets = { ours: 0, theirs: 0 };
  let mergedText = '';
  let position = 0;
  for (const { from, to, lengthDeltas } of findChangedRegions(baseDoc, docs)) {
    const readSide = (side: Side) => {
      const start = from + offsets[side];
      offsets[side] += lengthDeltas[side];
      return docs[side].sliceString(start, to + offsets[side]);
    };
    const regionText = mergeRegion(baseDoc.sliceString(from, to), readSide('ours'), readSide('theirs'));
    if (regionText === undefined) return undefined;
    mergedText += baseDoc.sliceString(position, from) + regionText;
    position = to;
  }
  return toDoc((mergedText + baseDoc.sliceString(position)).slice(0, -1));
}

function mergeRegion(base: string, ours: string, theirs: string): string | undefined {
  if (theirs === base || theirs === ours) return ours;
  if (ours === base) return theirs;
  const theirOffsets = new Set(findInsertionOffsets(base, theirs));
  const offset = findInsertionOffsets(base, ours).find((candidate) => theirOffsets.has(candidate));
  if (offset === undefined) return undefined;
  const prefix = ours.slice(0, offset + ours.length - base.length);
  const suffix = theirs.slice(offset);
  const isEmptyLine = base[offset] === '\n' && (base[offset - 1] ?? '\n') === '\n';
  if (isEmptyLine && !prefix.endsWith('\n') && !suffix.startsWith('\n')) return `${prefix}\n${suffix}`;
  return isInsideWord(prefix + suffix, prefix.length) ? `${prefix} ${suffix}` : prefix + suffix;
}

const isInsideWord = (text: string, offset: number): boolean =>
  offset > 0 && /^\w\w$/.test(text.slice(offset - 1, offset + 1));

/**
 * Returns each offset of `base` at which one insertion produces `text`. An insertion that extends a word or a
 * number is excluded, because it replaces that word.
 */
function findInsertionOffsets(base: string, text: string): number[] {
  const insertedLength = text.length - base.length;
  if (insertedLength <= 0) return [];
  let [minOffset, maxOffset] = [base.length, 0];
  while (maxOffset < base.length && base[maxOffset] === text[maxOffset]) maxOffset++;
  while (minOffset > 0 && base[minOffset - 1] === text[minOffset - 1 + insertedLength]) minOffset--;
  return Array.from({ length: maxOffset - minOffset + 1 }, (_, index) => minOffset + index).filter(
    (offset) => !isInsideWord(text, offset) && !isInsideWord(text, offset + insertedLength),
  );
}
