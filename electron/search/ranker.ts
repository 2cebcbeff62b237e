import { join } from 'node:path';
import { getLastSegment } from '../../shared/domain/ids.ts';
import type { SearchHit } from '../../shared/domain/search.ts';
import { computeDigest } from '../platform/file-system.ts';
import type { DiscoveredSkill } from '../skills/directory-scan.ts';
import { hasSameItems } from '../skills/scan-cache.ts';
import { foldText } from './analyzer.ts';
import { getRelevanceScale, scoreDocuments, type TermVector } from './bm25.ts';
import { parseQuery, type QueryOptions } from './query.ts';
import { buildDraftVector, openSearchIndex } from './search-index.ts';

export interface RankOptions extends QueryOptions {
  limit: number;
}

/** A search indexes a small library or a few edits itself, and may also have to wait for one batch. */
const INDEXING_BUDGET_MS = { search: 15, batch: 8 };
const MIN_INDEXED_COUNT = 10;

/** Added to the BM25F score, which is always far smaller. */
const NAME_BOOST = { id: 30_000, name: 20_000, namePrefix: 10_000 };
const SUBSTRING_BOOST = 0.01;

export type Ranker = ReturnType<typeof createRanker>;

/** Opens a workspace's index, and creates its ranker. It ranks only the skills that each call passes. */
export function createRanker(dataDirectory: string, workspacePath: string) {
  const indexName = `search-${computeDigest(workspacePath).slice(0, 16)}`;
  const searchIndex = openSearchIndex(join(dataDirectory, 'cache', indexName));
  /** The last two fully indexed lists: those of the window's keystrokes and of a chat's messages. */
  let recentLists: { skills: DiscoveredSkill[]; vectors: TermVector[] }[] = [];
  const foldedNames = new WeakMap<DiscoveredSkill, FoldedNames>();

  function getVectors(skills: DiscoveredSkill[], { isPartialQuery }: RankOptions): TermVector[] {
    const recentList = recentLists.find((list) => hasSameItems(list.skills, skills));
    if (recentList) return recentList.vectors;
    let elapsedMs = 0;
    let unindexedCount = 0;
    let isComplete = true;
    const vectors = skills.map((skill) => {
      if (skill.isDraft) return buildDraftVector(skill);
      if (searchIndex.isIndexed(skill)) return searchIndex.getCachedVector(skill);
      const shouldIndex =
        ++unindexedCount <= MIN_INDEXED_COUNT || (!isPartialQuery && elapsedMs < INDEXING_BUDGET_MS.search);
      const start = performance.now();
      const vector = shouldIndex ? searchIndex.indexSkill(skill) : searchIndex.getCachedVector(skill);
      elapsedMs += performance.now() - start;
      isComplete &&= shouldIndex;
      return vector;
    });
    if (isComplete) recentLists = [{ skills, vectors }, ...recentLists].slice(0, 2);
    return vectors;
  }

  function getFoldedNames(skill: DiscoveredSkill): FoldedNames {
    const cachedNames = foldedNames.get(skill);
    if (cachedNames) return cachedNames;
    const id = foldText(skill.id);
    const names = { id, name: foldText(skill.metadata.name), directoryName: getLastSegment(id) };
    foldedNames.set(skill, names);
    return names;
  }

  /** Best first; ties keep the order of `skills`. A skill that is not yet indexed matches by its metadata. */
  function rank(skills: DiscoveredSkill[], query: string, options: RankOptions): SearchHit[] {
    const vectors = getVectors(skills, options);
    const clauses = parseQuery(query, searchIndex.vocabulary, options);
    const scores = scoreDocuments(vectors, clauses);
    const scale = options.normalize ? getRelevanceScale(clauses, skills.length) : 1;
    const foldedQuery = query.length > 1000 ? '' : foldText(query).trim();
    const topHits: SearchHit[] = [];
    let minScore = 0;
    const truncateHits = () => topHits.sort((a, b) => b.score - a.score).splice(options.limit);
    skills.forEach((skill, index) => {
      const score =
        (scores[index] ?? 0) / scale +
        (foldedQuery ? getNameBoost(getFoldedNames(skill), foldedQuery, options) : 0);
      if (score <= minScore) return;
      const { name, description } = skill.metadata;
      if (topHits.push({ id: skill.id, name, description, score }) > 2 * options.limit) {
        minScore = truncateHits()[0]?.score ?? 0;
      }
    });
    truncateHits();
    return topHits;
  }

  /** Indexes the new and changed bodies among the first of `skills`. Returns how many skills it covered. */
  function indexBatch(skills: DiscoveredSkill[]): number {
    const deadline = performance.now() + INDEXING_BUDGET_MS.batch;
    for (const [index, skill] of skills.entries()) {
      if (!skill.isDraft) searchIndex.indexSkill(skill);
      getFoldedNames(skill);
      if (performance.now() > deadline) return index + 1;
    }
    return skills.length;
  }

  return { rank, indexBatch, saveIndex: searchIndex.save };
}

interface FoldedNames {
  id: string;
  name: string;
  directoryName: string;
}

function getNameBoost(
  { id, name, directoryName }: FoldedNames,
  foldedQuery: string,
  { isPartialQuery }: RankOptions,
): number {
  if (id === foldedQuery) return NAME_BOOST.id;
  if (name === foldedQuery || directoryName === foldedQuery) return NAME_BOOST.name;
  if (!isPartialQuery) return 0;
  if (name.startsWith(foldedQuery)) return NAME_BOOST.namePrefix;
  return name.includes(foldedQuery) || id.includes(foldedQuery) ? SUBSTRING_BOOST : 0;
}
