import { getBigramId, type TermId, type Terms } from './analyzer.ts';
import type { QueryClause } from './query.ts';

/**
 * A document's terms, sorted by id. The top 6 bits of an id are its bucket. Each element packs the id's other
 * 24 bits and the term weight: the saturated term frequency, from 1 to 255. A header of `BUCKET_COUNT + 1`
 * elements stores the start index of each bucket and the end index of the last.
 */
export type TermVector = Uint32Array;

const BUCKET_COUNT = 64;
const getBucket = (termId: TermId): number => termId >>> 24;
const getSuffix = (termId: TermId): number => termId & 0xffffff;

export interface DocumentFields {
  name: string;
  description: string;
  body: string;
}

/**
 * BM25F field weights and length normalization (`b`). `averageLength` is a constant and not the library's
 * average, so that a document's vector never depends on another document.
 */
const FIELDS = [
  { field: 'name', weight: 4, b: 0.5, averageLength: 5 },
  { field: 'description', weight: 5, b: 0.5, averageLength: 35 },
  { field: 'body', weight: 1, b: 0.9, averageLength: 1000 },
] as const;
/** For word bigrams in the name or description. Bigrams of the body would triple the index for little gain. */
const BIGRAM_WEIGHT = 32;
/** BM25's saturation parameter: the weighted term frequency at which a term has half its maximum weight. */
const K1 = 8;

/** In characters. Bounds the time to index one file, for which a search may have to wait. */
const MAX_BODY_LENGTH = 100_000;
const MAX_METADATA_LENGTH = 5000;

/** Reused, because temporary buffers allocated between the long-lived vectors would fragment the heap. */
let sharedBuffer = new Uint32Array(0);

export function getBigrams(words: TermId[]): TermId[] {
  return words.slice(1).map((word, index) => getBigramId(words[index] ?? 0, word));
}

export function buildTermVector(document: DocumentFields, analyzeText: (text: string) => Terms): TermVector {
  const bigrams: TermId[] = [];
  const fieldTerms = FIELDS.map(({ field, weight, b, averageLength }) => {
    const { words, subterms } = analyzeText(
      document[field].slice(0, field === 'body' ? MAX_BODY_LENGTH : MAX_METADATA_LENGTH),
    );
    if (field !== 'body') bigrams.push(...getBigrams(words));
    const occurrenceWeight = weight / (1 - b + (b * words.length) / averageLength);
    return { termIds: words.concat(subterms), occurrenceWeight };
  });
  fieldTerms.push({ termIds: bigrams, occurrenceWeight: BIGRAM_WEIGHT });

  // One element per occurrence, with its field index in the low 2 bits. Sorting groups a term's occurrences.
  const occurrenceCount = fieldTerms.reduce((sum, { termIds }) => sum + termIds.length, 0);
  if (sharedBuffer.length < BUCKET_COUNT + 1 + occurrenceCount)
    sharedBuffer = new Uint32Array(2 * (BUCKET_COUNT + 1 + occurrenceCount));
  const occurrences = sharedBuffer.subarray(BUCKET_COUNT + 1, BUCKET_COUNT + 1 + occurrenceCount);
  let writeIndex = 0;
  for (const [fieldIndex, { termIds }] of fieldTerms.entries())
    for (const termId of termIds) occurrences[writeIndex++] = (termId << 2) | fieldIndex;
  occurrences.sort();

  // The vector is built in place, over the occurrences that were already read.
  const vector = sharedBuffer;
  let end = BUCKET_COUNT + 1;
  let bucket = 0;
  let termFrequency = 0;
  for (let index = 0; index < occurrences.length; index++) {
    const occurrence = occurrences[index] ?? 0;
    const termId = occurrence >>> 2;
    termFrequency += fieldTerms[occurrence & 3]?.occurrenceWeight ?? 0;
    if (index + 1 < occurrences.length && (occurrences[index + 1] ?? 0) >>> 2 === termId) continue;
    while (bucket <= getBucket(termId)) vector[bucket++] = end;
    vector[end++] = (getSuffix(termId) << 8) | Math.ceil((255 * termFrequency) / (termFrequency + K1));
    termFrequency = 0;
  }
  return vector.fill(end, bucket, BUCKET_COUNT + 1).slice(0, end);
}

const PRIOR_TERM_WEIGHT = 40;
const PRIOR_DOCUMENT_COUNT = 5;
const SLOT_MASK = 0xffff;

interface QueryTerm {
  bucket: number;
  suffix: number;
  clauseIndex: number;
  /** The next term in the same hash slot. */
  next?: QueryTerm;
}

/**
 * Returns the BM25F score of each of `vectors`. A linear pass over the relevant buckets is fast enough without
 * an inverted index, so an edit changes one vector, and document frequency covers only the documents searched.
 */
export function scoreDocuments(vectors: TermVector[], clauses: QueryClause[]): Float32Array {
  const clauseCount = clauses.length;
  const termWeights = new Uint8Array(vectors.length * clauseCount);
  const documentFrequency = new Uint32Array(clauseCount);
  const termWeightSums = new Float64Array(clauseCount);
  const { slots, chains, bucketRanges } = buildQueryTable(clauses);

  function matchDocument(vector: TermVector, rowOffset: number): void {
    for (const { from, to } of bucketRanges) {
      for (let index = vector[from] ?? 0, end = vector[to] ?? 0; index < end; index++) {
        const slot = slots[((vector[index] ?? 0) >>> 8) & SLOT_MASK];
        if (slot) matchTerm(vector, index, rowOffset, chains[slot]);
      }
    }
  }

  function matchTerm(vector: TermVector, index: number, rowOffset: number, firstTerm?: QueryTerm): void {
    const packedTerm = vector[index] ?? 0;
    for (let queryTerm = firstTerm; queryTerm; queryTerm = queryTerm.next) {
      const { bucket, suffix, clauseIndex } = queryTerm;
      if (suffix !== packedTerm >>> 8 || index < (vector[bucket] ?? 0) || index >= (vector[bucket + 1] ?? 0))
        continue;
      const previousWeight = termWeights[rowOffset + clauseIndex] ?? 0;
      const termWeight = Math.max(previousWeight, packedTerm & 255);
      if (previousWeight === 0) documentFrequency[clauseIndex] = (documentFrequency[clauseIndex] ?? 0) + 1;
      termWeightSums[clauseIndex] = (termWeightSums[clauseIndex] ?? 0) + termWeight - previousWeight;
      termWeights[rowOffset + clauseIndex] = termWeight;
    }
  }

  vectors.forEach((vector, index) => matchDocument(vector, index * clauseCount));
  const clauseWeights = Float64Array.from(
    clauses,
    ({ weight }, index) =>
      weight * getTermImportance(documentFrequency[index] ?? 0, termWeightSums[index] ?? 0, vectors.length),
  );
  const scores = new Float32Array(vectors.length);
  for (let index = 0; index < vectors.length; index++) {
    let sum = 0;
    for (let clauseIndex = 0; clauseIndex < clauseCount; clauseIndex++)
      sum += (termWeights[index * clauseCount + clauseIndex] ?? 0) * (clauseWeights[clauseIndex] ?? 0);
    scores[index] = sum;
  }
  return scores;
}

/** Damps the relevance of a query of one or two words, which matches many skills by chance. */
const QUERY_WEIGHT_PRIOR = 8;

/**
 * The divisor that makes scores comparable between queries and libraries: the inverse document frequency
 * of a term that only one skill has, times the square root of the query's length.
 */
export function getRelevanceScale(clauses: QueryClause[], documentCount: number): number {
  const queryWeight = clauses.reduce(
    (sum, { termIds, weight }) => sum + (termIds.length > 0 ? weight : 0),
    0,
  );
  return getInverseDocumentFrequency(1, documentCount) * Math.sqrt(queryWeight + QUERY_WEIGHT_PRIOR);
}

function getInverseDocumentFrequency(documentFrequency: number, documentCount: number): number {
  return Math.log(1 + (documentCount - documentFrequency + 0.5) / (documentFrequency + 0.5)) ** 0.75;
}

/**
 * Inverse document frequency, scaled by the term's mean weight in the documents that contain it, so that a term
 * that is only mentioned incidentally counts less. A prior smooths the mean of a rare term.
 */
function getTermImportance(documentFrequency: number, termWeightSum: number, documentCount: number): number {
  const meanTermWeight =
    (termWeightSum + PRIOR_DOCUMENT_COUNT * PRIOR_TERM_WEIGHT) / (documentFrequency + PRIOR_DOCUMENT_COUNT);
  return (
    (getInverseDocumentFrequency(documentFrequency, documentCount) *
      Math.sqrt(meanTermWeight / PRIOR_TERM_WEIGHT)) /
    255
  );
}

function buildQueryTable(clauses: QueryClause[]) {
  const slots = new Uint16Array(SLOT_MASK + 1);
  const chains: (QueryTerm | undefined)[] = [undefined];
  for (const [clauseIndex, { termIds }] of clauses.entries()) {
    for (const termId of termIds) {
      slots[termId & SLOT_MASK] =
        chains.push({
          bucket: getBucket(termId),
          suffix: getSuffix(termId),
          clauseIndex,
          next: chains[slots[termId & SLOT_MASK] ?? 0],
        }) - 1;
    }
  }
  // Merges the buckets to scan into ranges: skipping a gap of one bucket costs more than scanning it.
  const bucketRanges: { from: number; to: number }[] = [];
  for (const bucket of Uint8Array.from(clauses.flatMap(({ termIds }) => termIds.map(getBucket))).sort()) {
    const lastRange = bucketRanges.at(-1);
    if (lastRange && bucket <= lastRange.to + 1) lastRange.to = bucket + 1;
    else bucketRanges.push({ from: bucket, to: bucket + 1 });
  }
  return { slots, chains, bucketRanges };
}
