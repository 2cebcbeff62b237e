import type { Locations } from '../platform/locations.ts';
import type { RankerClient } from '../search/skill-search.ts';
import type { ScanContext } from '../skills/roots.ts';
import { getBuildTime } from '../skills/scan-cache.ts';
import type { Scanner } from '../skills/scanner.ts';
import type { WorkspaceScan } from '../skills/workspace-walk.ts';
import type { CatalogFunctions, CatalogWorkerData, ScanSettings } from './catalog-worker.ts';
import { createWorkerHost, type Remote, type WorkerOptions } from './host.ts';
import { createSkillReplica, type EncodedScan, type SkillReplica } from './skill-replica.ts';

export type CatalogClient = ReturnType<typeof createCatalogClient>;

/** Implements the scanner and the ranker of the workspace at `workspacePath` in one worker thread. */
export function createCatalogClient(workspacePath: string, locations: Locations, options: WorkerOptions) {
  const workerData: CatalogWorkerData = { workspacePath, locations, buildTime: getBuildTime() };
  const host = createWorkerHost<CatalogFunctions>({ ...options, workerData });
  /** A new thread starts with an empty replica, so the client's must be replaced with it. */
  const replicasByThread = new WeakMap<object, SkillReplica>();

  /** Encoding and decoding are part of the task, so no other call changes a replica in between. */
  function runWithReplica<Result>(
    task: (remote: Remote<CatalogFunctions>, replica: SkillReplica) => Promise<Result>,
  ): Promise<Result> {
    return host.run((remote) => {
      const replica = replicasByThread.get(remote) ?? createSkillReplica();
      replicasByThread.set(remote, replica);
      return task(remote, replica);
    });
  }

  const scanner: Scanner = {
    scanScope: (context, scope) =>
      runWithReplica(async (remote, replica) =>
        decodeResult(replica, await remote.scanScope(getSettings(context), scope)),
      ),
    continueWalk: (context, walkId, limits) =>
      runWithReplica(async (remote, replica) => {
        const scan = await remote.continueWalk(getSettings(context), walkId, limits);
        return scan && decodeResult(replica, scan);
      }),
    buildLibraryUpdate: (context, scan, revisions) =>
      runWithReplica((remote, replica) => {
        const settings = { ...getSettings(context), enablement: context.enablement };
        return remote.buildLibraryUpdate(
          settings,
          replica.encodeScan({ ...scan, plainDirectories: [] }),
          revisions,
        );
      }),
    saveLibrary: (context) => host.functions.saveLibrary(getSettings(context)),
    readSkillTree: (context, ...args) => host.functions.readSkillTree(getSettings(context), ...args),
    listNestedSkills: (context, skills) =>
      runWithReplica((remote, replica) =>
        remote.listNestedSkills(getSettings(context), replica.encodeSkills(skills)),
      ),
    findNearestIds: host.functions.findNearestIds,
  };

  const ranker: RankerClient = {
    rank: (skills, ...args) =>
      runWithReplica((remote, replica) => remote.rank(replica.encodeSkills(skills), ...args)),
    indexBatch: (skills) =>
      runWithReplica((remote, replica) => remote.indexBatch(replica.encodeSkills(skills))),
    saveIndex: host.functions.saveIndex,
  };

  return { scanner, ranker, release: host.release, dispose: host.dispose };
}

function decodeResult(replica: SkillReplica, encodedScan: EncodedScan): WorkspaceScan {
  const scan = replica.decodeScan(encodedScan);
  replica.update(scan);
  return scan;
}

/** A scan depends only on the enablement of roots. That of skills may have thousands of entries. */
function getSettings({ userDirectories, enablement, hiddenDirectory }: ScanContext): ScanSettings {
  return {
    userDirectories,
    hiddenDirectory,
    enablement: { ...enablement, skill: new Map(), pin: new Map() },
  };
}
