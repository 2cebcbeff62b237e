import { create, type StoreApi, type UseBoundStore } from 'zustand';
import { onDisconnect } from '../ipc/client.ts';

const resetCallbacks: (() => void)[] = [];

/** Creates a store for state that belongs to no workspace. */
export function createGlobalStore<State>(createState: () => State): UseBoundStore<StoreApi<State>> {
  const store = create<State>(createState);
  resetCallbacks.push(() => store.setState(createState(), true));
  return store;
}

/** Calls `listener` on each change of `store`, until the client disconnects. */
export function watchStore<State>(
  store: Pick<StoreApi<State>, 'subscribe'>,
  listener: (state: State, previousState: State) => void,
): void {
  onDisconnect(store.subscribe(listener));
}

/** Resets every store to its initial state. */
export function resetStores(): void {
  for (const resetStore of resetCallbacks) resetStore();
}
