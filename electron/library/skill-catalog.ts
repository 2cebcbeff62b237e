import type { LibraryUpdate } from '../../shared/domain/library-changes.ts';
import type { Library, ModelView, SkillDocument, SkillResult } from '../../shared/domain/skills.ts';
import type { Workspace } from '../../shared/domain/workspaces.ts';
import { directLinter, type Linter } from '../lint/linter.ts';
import type { Locations } from '../platform/locations.ts';
import {
  createDirectRanker,
  createSkillSearch,
  type RankerClient,
  type SkillSearch,
} from '../search/skill-search.ts';
import { hasSkillFileName, type DiscoveredSkill } from '../skills/directory-scan.ts';
import { assertRootsExist, findSkillsWithLinks, isSkillPinned } from '../skills/enablement.ts';
import { getCacheKey, getLibrary } from '../skills/library-builder.ts';
import {
  resolveEnabledDirectory,
  findContainingSkills,
  listEnabledSkills,
  resolveAnyTarget,
  resolveEnabledTarget,
  type SkillDirectory,
  type Caller,
} from '../skills/lookup.ts';
import { buildPromptSection, type PromptSection } from '../skills/prompt-section.ts';
import { readTarget, type ReadOptions } from '../skills/reader.ts';
import { findTopLevelSkill } from '../skills/resolve.ts';
import type { ScanContext } from '../skills/roots.ts';
import { isSameCacheKey } from '../skills/scan-cache.ts';
import { createScanState, directScanner, type Scanner } from '../skills/scanner.ts';
import { getSkillsBudget } from '../skills/token-budget.ts';
import {
  createLibrarySnapshot,
  createSkillSnapshot,
  watchTargets,
  type WatchTarget,
} from '../skills/watcher.ts';
import {
  applyProblemFix,
  scanWorkspace,
  scanEnabledRoots,
  scanRoots,
  createScanCoordinator,
  type WorkspaceScan,
} from '../skills/workspace-scan.ts';
import type { EnablementKind } from '../store/enablement.ts';
import type { Store } from '../store/store.ts';
import { buildSkillDocument, buildModelView } from './skill-document.ts';

export interface LoadOptions extends ReadOptions {
  /** The caller, which determines whether user-only or model-only skills may be loaded. */
  caller: Caller;
  /** The skills that the user invoked in this chat. A model may load their files even if they are user-only. */
  userInvokedIds?: string[];
}

/** The skills of one workspace. Every call rereads the disk and the enablement. */
export interface SkillCatalog extends SkillSearch {
  linter: Linter;
  /** Returns the current enablement and settings, for callers that resolve ids themselves. */
  getContext(): ScanContext;
  /**
   * Returns a catalog whose context `transformContext` modifies, to override enablement or hide a directory.
   * Stores nothing.
   */
  withContextTransform(transformContext: ContextTransform): SkillCatalog;
  /** Returns every root and skill, enabled or not. */
  getLibrary(): Promise<Library>;
  /**
   * Returns the library for the window, as the changes from the revision `since` if that is the latest. It does not
   * wait for the walk of a large workspace: `onUpdate` is called if the rest of that walk changes the result.
   */
  getLibraryUpdate(since: number | undefined, onUpdate: () => void): Promise<LibraryUpdate>;
  /** Saves the library that `getLibraryUpdate` last returned, if it is large. */
  saveLibrary(): Promise<void>;
  /** Scans once for a caller that needs both `getEnabledLibrary` and `getPromptSection`. */
  scanEnabledRoots(): Promise<WorkspaceScan>;
  /** The library of the enabled roots only, which needs no walk of the workspace. */
  getEnabledLibrary(enabledScan?: WorkspaceScan): Promise<Library>;
  /**
   * Returns the skills section of the instructions, within the budget for `contextWindow`, which may be
   * unknown.
   */
  getPromptSection(contextWindow?: number, enabledScan?: WorkspaceScan): Promise<PromptSection>;
  /** The setting that lets the ranker load a clear best match itself for a small model. */
  isRankerLoadEnabled(): boolean;
  /** The `skill` tool. Throws an `AppError` that a model can act on. */
  load(id: string, options: LoadOptions): Promise<SkillResult>;
  /** Returns the real directory of an enabled skill, for the `shell` tool. Throws as `load` does. */
  resolveDirectory(
    id: string,
    caller: Caller,
    userInvokedIds?: string[],
  ): Promise<{ path: string; topLevelSkill: SkillDirectory }>;
  /** Returns the top-level skills, enabled or not, that contain the absolute `paths`. */
  findContainingSkills(paths: string[]): SkillDirectory[];
  openDocument(id: string): Promise<SkillDocument>;
  getModelView(id: string): Promise<ModelView>;
  setEnablement(kind: EnablementKind, ids: string[], isEnabled: boolean): Promise<void>;
  fixProblem(id: string): Promise<void>;
  /** Calls `onChange` after external changes, until `signal` aborts. */
  watch(onChange: () => void, signal: AbortSignal): void;
}

type ContextTransform = (context: ScanContext) => ScanContext;

interface CatalogDependencies {
  workspace: Workspace;
  store: Store;
  locations: Locations;
  /** Each of these defaults to an implementation on the calling thread. */
  linter?: Linter;
  scanner?: Scanner;
  ranker?: RankerClient;
}

/** Shared by all catalogs, so that a window's revision never matches another catalog's. */
let lastRevision = 0;

/** Create one per workspace: it caches the files that it reads. */
export function createSkillCatalog(
  dependencies: CatalogDependencies,
  transformContext: ContextTransform = (context) => context,
): SkillCatalog {
  const { workspace, store, locations, linter = directLinter, scanner = directScanner } = dependencies;
  const { ranker = createDirectRanker(locations.data, workspace.path) } = dependencies;
  const scanState = createScanState(locations);
  const getContext = (): ScanContext =>
    transformContext({
      workspacePath: workspace.path,
      locations,
      ...scanState,
      scanner,
      userDirectories: store.settings.get().userFolders,
      enablement: store.enablement.get(workspace.id),
    });
  const { setDisplayedScan, ...search } = createSkillSearch(getContext, ranker);
  const readTopLevelTree = (context: ScanContext, topLevelSkill: DiscoveredSkill) =>
    scanner.readSkillTree(context, { topLevelSkill, id: topLevelSkill.id, path: topLevelSkill.directory });

  /** Keyed by the array of enabled skills, whose identity changes with any edit, enablement change or pin. */
  const sectionCache = new WeakMap<DiscoveredSkill[], PromptSection>();

  async function getPromptSection(
    contextWindow?: number,
    enabledScan?: WorkspaceScan,
  ): Promise<PromptSection> {
    const context = getContext();
    const budget = getSkillsBudget(store.settings.get().skillsBudget, contextWindow);
    const enabledSkills = await listEnabledSkills(context, enabledScan);
    const cachedSection = sectionCache.get(enabledSkills);
    if (cachedSection?.budget === budget) return cachedSection;
    const section = await buildPromptSection(enabledSkills, budget, (skill) => isSkillPinned(context, skill));
    sectionCache.set(enabledSkills, section);
    return section;
  }

  const scans = createScanCoordinator(getContext);
  let hasScanned = false;
  let openSkillId = '';
  const resetCallbacks = new Set<(target: WatchTarget) => void>();
  const libraryTarget: WatchTarget = {
    isRelevantFile: (name) => hasSkillFileName({ name }),
    async takeSnapshot() {
      // The first snapshot only determines which directories to watch, and a second one follows.
      const scan = hasScanned ? scans.rescan() : scans.getLatestScan();
      hasScanned = true;
      return createLibrarySnapshot(workspace.path, await scan);
    },
  };
  const openSkillTarget: WatchTarget = {
    displayedSnapshot: { items: [], directories: [] },
    isRelevantFile: () => true,
    async takeSnapshot() {
      const context = getContext();
      const topLevelSkill = findTopLevelSkill(context, openSkillId);
      return topLevelSkill
        ? createSkillSnapshot(topLevelSkill, await readTopLevelTree(context, topLevelSkill))
        : { items: [], directories: [] };
    },
  };

  function markDisplayed(scan: WorkspaceScan): void {
    setDisplayedScan(scan);
    libraryTarget.displayedSnapshot = createLibrarySnapshot(workspace.path, scan);
  }

  return {
    ...search,
    linter,
    getContext,
    withContextTransform: (transform) => createSkillCatalog(dependencies, transform),

    async getLibrary() {
      const scan = await scans.rescan();
      markDisplayed(scan);
      return getLibrary(getContext(), scan);
    },

    saveLibrary: () => scanner.saveLibrary(getContext()),

    async getLibraryUpdate(since, onUpdate) {
      const { scan, isSearching, fullScan } = await scans.scanProgressively();
      markDisplayed(scan);
      const context = getContext();
      const update = await scanner.buildLibraryUpdate(context, scan, { since, revision: ++lastRevision });
      fullScan
        ?.then((completedScan) => {
          if (!isSearching && isSameCacheKey(getCacheKey(context, scan), getCacheKey(context, completedScan)))
            return;
          scans.allowReuse();
          onUpdate();
        })
        // The next request fails in the same way, and reports the error to its caller.
        .catch(() => {});
      return isSearching ? { ...update, isSearching } : update;
    },

    scanEnabledRoots: () => scanEnabledRoots(getContext()),

    async getEnabledLibrary(enabledScan) {
      const context = getContext();
      return getLibrary(context, enabledScan ?? (await scanEnabledRoots(context)));
    },

    getPromptSection,
    isRankerLoadEnabled: () => store.settings.get().rankerLoads,

    async load(id, { caller, offset, argumentText, callerHasShell, userInvokedIds }) {
      const context = getContext();
      const target = await resolveEnabledTarget(context, id, caller, userInvokedIds);
      return readTarget(context, target, {
        offset,
        callerHasShell,
        argumentText: caller === 'user' ? argumentText : undefined,
      });
    },

    resolveDirectory: (id, caller, userInvokedIds) =>
      resolveEnabledDirectory(getContext(), id, caller, userInvokedIds),
    findContainingSkills: (paths) => findContainingSkills(getContext(), paths),

    async openDocument(id) {
      const context = getContext();
      const target = resolveAnyTarget(context, id);
      openSkillId = target.topLevelSkill.id;
      const tree = await readTopLevelTree(context, target.topLevelSkill);
      if (openSkillId === target.topLevelSkill.id) {
        openSkillTarget.displayedSnapshot = createSkillSnapshot(target.topLevelSkill, tree);
        for (const resetBaseline of resetCallbacks) resetBaseline(openSkillTarget);
      }
      return buildSkillDocument(context, target, tree, linter);
    },

    async getModelView(id) {
      const context = getContext();
      return buildModelView(context, resolveAnyTarget(context, id));
    },

    async setEnablement(kind, ids, isEnabled) {
      if (kind === 'root') {
        assertRootsExist(await scanRoots(getContext(), ids), ids);
        store.enablement.set(workspace.id, kind, ids, isEnabled);
      } else {
        const skills = findSkillsWithLinks(await scanWorkspace(getContext()), ids);
        store.enablement.setForSkills(workspace.id, kind, skills, isEnabled);
      }
    },

    fixProblem: async (id) => applyProblemFix(await scanWorkspace(getContext()), id),

    watch(onChange, signal) {
      if (signal.aborted) return;
      const handleChange = (scannedTargets: WatchTarget[]) => {
        if (scannedTargets.includes(libraryTarget)) scans.allowReuse();
        onChange();
      };
      const resetBaseline = watchTargets([libraryTarget, openSkillTarget], handleChange, signal);
      resetCallbacks.add(resetBaseline);
      signal.addEventListener('abort', () => resetCallbacks.delete(resetBaseline), { once: true });
    },
  };
}
