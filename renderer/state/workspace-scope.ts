import { createStore, useStore, type StoreApi } from 'zustand';
import type { SkillMutationEvent } from '../../shared/domain/skill-mutation.ts';
import { onDisconnect, onNotice } from '../ipc/client.ts';
import { getActiveWorkspaceId, useApp, useWorkspaceId } from './app.ts';
import { watchStore } from './stores.ts';

/** Owns a workspace's state from its first use until the workspace is removed from the list. */
interface WorkspaceScope {
  controller: AbortController;
  /** Keyed by the function that created each. */
  resources: Map<unknown, unknown>;
}

/** The key `undefined` has the state that is shown while no workspace is open. */
const scopes = new Map<number | undefined, WorkspaceScope>();

const isListed = (workspaceId: number | undefined) =>
  workspaceId === undefined || useApp.getState().workspaces.some(({ id }) => id === workspaceId);

function disposeScope(workspaceId: number | undefined): void {
  scopes.get(workspaceId)?.controller.abort();
  scopes.delete(workspaceId);
}

/**
 * Returns a getter that calls `createResource` once for each workspace. `signal` aborts when the workspace is
 * removed from the list. For an unlisted workspace the getter returns a disposed instance, so late writes have no
 * effect.
 */
export function createWorkspaceResource<Resource, Id extends number | undefined = number>(
  createResource: (workspaceId: Id, signal: AbortSignal) => Resource,
): (workspaceId: Id) => Resource {
  return (workspaceId) => {
    const scope = scopes.get(workspaceId) ?? { controller: new AbortController(), resources: new Map() };
    scopes.set(workspaceId, scope);
    if (!scope.resources.has(createResource))
      scope.resources.set(createResource, createResource(workspaceId, scope.controller.signal));
    if (!isListed(workspaceId)) disposeScope(workspaceId);
    return scope.resources.get(createResource) as Resource;
  };
}

/** A hook that reads the active workspace's state. It has no `setState`, so components must call actions. */
interface WorkspaceStoreHook<State> {
  <Slice>(selector: (state: State) => Slice): Slice;
  getState: () => State;
}

/**
 * Creates one store for each workspace. Export `useActiveStore`, and keep `getStore` for the module's actions. Its
 * `workspaceId` defaults to the active workspace, so an asynchronous action calls it before its first `await`.
 */
export function createWorkspaceStore<State>(createState: () => State) {
  /** Notified of each change in any workspace's store. */
  const listeners = new Set<() => void>();
  const getResource = createWorkspaceResource<StoreApi<State>, number | undefined>(() => {
    const store = createStore(createState);
    store.subscribe(() => listeners.forEach((listener) => listener()));
    return store;
  });
  const getStore = (workspaceId = getActiveWorkspaceId()) => getResource(workspaceId);
  const getState = () => getStore().getState();
  const useSlice = <Slice>(selector: (state: State) => Slice) =>
    useStore(getResource(useWorkspaceId()), selector);
  const useActiveStore: WorkspaceStoreHook<State> = Object.assign(useSlice, { getState });

  /** Calls `listener` when the active workspace's selected slice changes, which a switch can also cause. */
  function watchActiveStore<Slice>(
    selector: (state: State) => Slice,
    listener: (slice: Slice) => void,
  ): void {
    let slice = selector(getState());
    function compareSlice(): void {
      const previousSlice = slice;
      slice = selector(getState());
      if (slice !== previousSlice) listener(slice);
    }
    listeners.add(compareSlice);
    onDisconnect(() => listeners.delete(compareSlice));
    watchStore(useApp, compareSlice);
  }

  const getAllStores = () => useApp.getState().workspaces.map(({ id }) => getResource(id));
  return { useActiveStore, getStore, getAllStores, watchActiveStore };
}

/**
 * Returns `event` as it applies to the ids of the workspace `workspaceId`, or undefined if it affects none. Other
 * workspaces share only `user/` ids, so for them a move out of a user root is a removal.
 */
export function scopeMutation(
  event: SkillMutationEvent,
  workspaceId: number,
): SkillMutationEvent | undefined {
  if (workspaceId === event.workspaceId) return event;
  if (!event.from.id.startsWith('user/')) return undefined;
  return event.kind === 'moved' && !event.to.id.startsWith('user/') ? { ...event, kind: 'removed' } : event;
}

/** Calls `listener` on each mutation, once for each workspace in which its ids are valid. */
export function onWorkspaceMutation(
  listener: (workspaceId: number, event: SkillMutationEvent) => void,
): () => void {
  return onNotice('library.mutated', (event) => {
    for (const { id } of useApp.getState().workspaces) {
      const scopedEvent = scopeMutation(event, id);
      if (scopedEvent) listener(id, scopedEvent);
    }
  });
}

export function subscribeToWorkspaceList(): void {
  watchStore(useApp, () => {
    for (const workspaceId of scopes.keys()) if (!isListed(workspaceId)) disposeScope(workspaceId);
  });
  onDisconnect(() => [...scopes.keys()].forEach(disposeScope));
}
