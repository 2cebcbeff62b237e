import { setImmediate } from 'node:timers/promises';
import type { SearchScope, IndexProgress, SearchHit } from '../../shared/domain/search.ts';
import { listDistinctSkills, isSkillEnabled } from '../skills/library-builder.ts';
import { listEnabledSkills } from '../skills/lookup.ts';
import type { ScanContext } from '../skills/roots.ts';
import type { DiscoveredSkill } from '../skills/directory-scan.ts';
import { scanWorkspace, type WorkspaceScan } from '../skills/workspace-scan.ts';
import type { Ranker, RankOptions } from './ranker.ts';

/** A `Ranker` that may be on another thread. */
export interface RankerClient {
  rank(...args: Parameters<Ranker['rank']>): Promise<SearchHit[]>;
  indexBatch(skills: DiscoveredSkill[]): Promise<number>;
  saveIndex(): Promise<void>;
}

/** Runs on the calling thread. The ranker is loaded on first use, because most commands never search. */
export function createDirectRanker(dataDirectory: string, workspacePath: string): RankerClient {
  let ranker: Promise<Ranker> | undefined;
  const loadRanker = () =>
    (ranker ??= import('./ranker.ts').then(({ createRanker }) => createRanker(dataDirectory, workspacePath)));
  return {
    rank: async (...args) => (await loadRanker()).rank(...args),
    // Like a call to a worker, a batch is a task of its own, so the MCP server answers requests while it indexes.
    indexBatch: async (skills) => (await setImmediate(loadRanker())).indexBatch(skills),
    saveIndex: async () => (await loadRanker()).saveIndex(),
  };
}

const PROGRESS_INTERVAL_MS = 200;
const MAX_SKILLS_PER_BATCH = 2000;

interface IndexedRankOptions extends RankOptions {
  /** Indexes every body first. Otherwise a skill that is not yet indexed matches by name and description. */
  waitsForIndex?: boolean;
}

export interface SearchOptions extends IndexedRankOptions {
  scope: SearchScope;
}

export interface SkillSearch {
  /**
   * Rescans the disk, and returns hits best first. With `isPartialQuery`, searches the scan that the window last
   * received.
   */
  search(query: string, options: SearchOptions): Promise<SearchHit[]>;
  /** Like `search`, for `skills` from a scan that the caller just made. */
  rank(skills: DiscoveredSkill[], query: string, options: IndexedRankOptions): Promise<SearchHit[]>;
  /** Indexes the bodies of the skills that the window last received, enabled skills first. */
  indexLibrary(onProgress: (progress: IndexProgress) => void, signal: AbortSignal): Promise<void>;
  /** Like `indexLibrary`, for `skills` from a scan that the caller just made. */
  indexSkills(skills: DiscoveredSkill[], signal: AbortSignal): Promise<void>;
}

export function createSkillSearch(
  getContext: () => ScanContext,
  ranker: RankerClient,
): SkillSearch & { setDisplayedScan: (scan: WorkspaceScan) => void } {
  let displayedLibrary: { scan: WorkspaceScan; skills?: DiscoveredSkill[] } | undefined;

  async function listDisplayedSkills(context: ScanContext): Promise<DiscoveredSkill[]> {
    const currentLibrary = displayedLibrary ?? { scan: await scanWorkspace(context) };
    return (currentLibrary.skills ??= listDistinctSkills(context, currentLibrary.scan));
  }

  async function listCandidates({ scope, isPartialQuery }: SearchOptions): Promise<DiscoveredSkill[]> {
    const context = getContext();
    if (scope === 'all')
      return isPartialQuery
        ? listDisplayedSkills(context)
        : listDistinctSkills(context, await scanWorkspace(context));
    const enabledSkills = isPartialQuery
      ? (await listDisplayedSkills(context)).filter((skill) => isSkillEnabled(context, skill))
      : await listEnabledSkills(context);
    return enabledSkills.filter(({ metadata }) =>
      scope === 'model' ? metadata.modelInvocable : metadata.userInvocable,
    );
  }

  /** Other calls run between batches. `onProgress` is not called if indexing finishes quickly. */
  async function indexSkills(
    skills: DiscoveredSkill[],
    signal?: AbortSignal,
    onProgress?: (progress: IndexProgress) => void,
  ): Promise<void> {
    let nextProgressTime = performance.now() + PROGRESS_INTERVAL_MS;
    for (let indexedCount = 0; indexedCount < skills.length;) {
      if (signal?.aborted) return;
      if (performance.now() >= nextProgressTime) {
        nextProgressTime = performance.now() + PROGRESS_INTERVAL_MS;
        onProgress?.({ done: indexedCount, total: skills.length });
      }
      indexedCount += await ranker.indexBatch(
        skills.slice(indexedCount, indexedCount + MAX_SKILLS_PER_BATCH),
      );
    }
    await ranker.saveIndex();
  }

  const rank: SkillSearch['rank'] = async (skills, query, options) => {
    if (query.trim() === '') return [];
    if (options.waitsForIndex) await indexSkills(skills);
    return ranker.rank(skills, query, options);
  };

  return {
    rank,
    search: async (query, options) => rank(await listCandidates(options), query, options),
    async indexLibrary(onProgress, signal) {
      const context = getContext();
      const { enabledSkills = [], disabledSkills = [] } = Object.groupBy(
        await listDisplayedSkills(context),
        (skill) => (isSkillEnabled(context, skill) ? 'enabledSkills' : 'disabledSkills'),
      );
      await indexSkills([...enabledSkills, ...disabledSkills], signal, onProgress);
    },
    indexSkills,
    setDisplayedScan: (scan) => (displayedLibrary = { scan }),
  };
}
