// Scans one workspace and owns its search index. They share a thread, because the index follows the scanned skills.
import { workerData } from 'node:worker_threads';
import type { Ranker, RankOptions } from '../search/ranker.ts';
import { buildLibraryUpdate } from '../skills/library-builder.ts';
import { findNearestIds } from '../skills/nearest-ids.ts';
import type { ScanContext } from '../skills/roots.ts';
import { saveLibrary } from '../skills/saved-library.ts';
import { createScanState, directScanner, type ScanState } from '../skills/scanner.ts';
import { listNestedSkills, readSkillTree, type TreeOptions, type TreeRoot } from '../skills/skill-tree.ts';
import {
  continueWalk,
  scanScope,
  type ScanScope,
  type WalkLimits,
  type WorkspaceScan,
} from '../skills/workspace-walk.ts';
import { exposeFunctions } from './host.ts';
import { createSkillReplica, type EncodedScan, type EncodedSkills } from './skill-replica.ts';

export interface CatalogWorkerData extends Pick<ScanContext, 'workspacePath' | 'locations'> {
  buildTime: number;
}

/** The part of a `ScanContext` that is sent with each call. */
export type ScanSettings = Omit<ScanContext, keyof CatalogWorkerData | keyof ScanState | 'scanner'>;

const { workspacePath, locations, buildTime } = workerData as CatalogWorkerData;
const scanState = createScanState(locations, buildTime);
const replica = createSkillReplica();
let ranker: Promise<Ranker> | undefined;

/** Loaded on first use, so that the first scan does not wait for it. */
const loadRanker = () =>
  (ranker ??= import('../search/ranker.ts').then(({ createRanker }) =>
    createRanker(locations.data, workspacePath),
  ));

function createContext(settings: ScanSettings): ScanContext {
  return { ...settings, ...scanState, workspacePath, locations, scanner: directScanner };
}

function encodeResult(scan: WorkspaceScan): EncodedScan {
  const encodedScan = replica.encodeScan(scan);
  replica.update(scan);
  return encodedScan;
}

const functions = {
  scanScope: (settings: ScanSettings, scope: ScanScope) =>
    encodeResult(scanScope(createContext(settings), scope)),
  continueWalk(settings: ScanSettings, walkId: number, limits: WalkLimits) {
    const scan = continueWalk(createContext(settings), walkId, limits);
    return scan && encodeResult(scan);
  },
  buildLibraryUpdate: (
    settings: ScanSettings,
    scan: EncodedScan,
    revisions: Parameters<typeof buildLibraryUpdate>[2],
  ) => buildLibraryUpdate(createContext(settings), replica.decodeScan(scan), revisions),
  saveLibrary: (settings: ScanSettings) => saveLibrary(createContext(settings)),
  readSkillTree: (settings: ScanSettings, root: TreeRoot, options?: TreeOptions) =>
    readSkillTree(createContext(settings), root, options),
  listNestedSkills: (settings: ScanSettings, skills: EncodedSkills) =>
    listNestedSkills(createContext(settings), replica.decodeSkills(skills)),
  findNearestIds,

  rank: async (skills: EncodedSkills, query: string, options: RankOptions) =>
    (await loadRanker()).rank(replica.decodeSkills(skills), query, options),
  indexBatch: async (skills: EncodedSkills) => (await loadRanker()).indexBatch(replica.decodeSkills(skills)),
  saveIndex: async () => (await loadRanker()).saveIndex(),
};

export type CatalogFunctions = typeof functions;
exposeFunctions(functions);
