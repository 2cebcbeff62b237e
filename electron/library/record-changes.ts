import { randomUUID } from 'node:crypto';
import { basename, dirname } from 'node:path';
import { applyNameRewrite, type NameRewrite } from '../../shared/domain/skill-mutation.ts';
import { getRelativeSegments } from '../platform/file-system.ts';
import type { SkillAlias } from '../store/skills.ts';
import type { Store } from '../store/store.ts';

/** The database's part of a directory transaction. It is serialized in the journal. Paths are real paths. */
export type RecordChange =
  | { kind: 'claim'; directory: string; aliases: SkillAlias[] }
  | { kind: 'move'; from: string; to: string }
  | { kind: 'detach'; path: string; removalId: string }
  | { kind: 'reattach'; removalId: string }
  | { kind: 'rebase-draft'; rewrite: NameRewrite };

export function applyRecordChange({ skills, drafts }: Store, change: RecordChange): void {
  switch (change.kind) {
    case 'claim':
      return change.aliases.forEach((alias) => skills.claimAlias(change.directory, alias));
    case 'move':
      return skills.move(change.from, change.to);
    case 'detach':
      return skills.detach(change.path, change.removalId);
    case 'reattach':
      return skills.reattach(change.removalId);
    case 'rebase-draft': {
      // Otherwise the draft would conflict with the rename's own change to the file.
      const draft = drafts.get(change.rewrite.path);
      return draft && drafts.save(applyNameRewrite(draft, change.rewrite));
    }
  }
}

/** Returns the ids that the top-level `entry` has in all workspaces. It need not exist. */
export type AliasLister = (entry: string) => SkillAlias[];

export function createAliasLister(store: Store, fixedRoots: { id: string; path: string }[]): AliasLister {
  const workspaces = store.workspaces.listAll();
  return (entry) => [
    ...fixedRoots
      .filter(({ path }) => path === dirname(entry))
      .map(({ id }) => ({ workspaceId: null, id: `${id}/${basename(entry)}` })),
    ...workspaces.flatMap(({ id: workspaceId, path }) => {
      const segments = getRelativeSegments(path, entry);
      // The first directory may have been a repo when a row was stored.
      return segments?.length
        ? ['workspace', 'repo'].map((scope) => ({ workspaceId, id: [scope, ...segments].join('/') }))
        : [];
    }),
  ];
}

/** Returns the changes that detach the records at `path`, so that a new entry there inherits none of them. */
export function planDetach(
  path: string,
  aliases: SkillAlias[] = [],
  removalId: string = randomUUID(),
): RecordChange[] {
  return [
    { kind: 'claim', directory: path, aliases },
    { kind: 'detach', path, removalId },
  ];
}
