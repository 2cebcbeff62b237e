import { randomUUID } from 'node:crypto';
import { chmodSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { AppError } from '../../shared/domain/errors.ts';
import { getLastSegment } from '../../shared/domain/ids.ts';
import type { NameRewrite, SkillMutationEvent } from '../../shared/domain/skill-mutation.ts';
import { computeDigest, getRelativeSegments, tryLstat, tryRealPath } from '../platform/file-system.ts';
import { normalizeLineEndings } from '../platform/save-file.ts';
import { decodeText } from '../platform/text.ts';
import { SKILL_FILE } from '../skills/skill-files.ts';
import { scanWorkspace } from '../skills/workspace-scan.ts';
import type { Backup } from '../store/backups.ts';
import type { Authoring } from './authoring.ts';
import { copyTree, getTreeFingerprint } from './copy-tree.ts';
import type { ChangePlan } from './installer.ts';
import { assertNameAvailable, withChangeError } from './placement.ts';
import { planDetach, type RecordChange } from './record-changes.ts';
import { listUserLinks } from './skill-location.ts';
import { replaceSkillNameInBytes } from './skill-name.ts';
import type { EntryChange } from './transactions.ts';

/** A top-level skill, or an entry inside one. */
export interface MutationTarget {
  id: string;
  /** For a symbolic link, the path of the link and not of its target. */
  entry: string;
  /** The real path of the top-level skill that contains `entry`. Absent for a top-level skill itself. */
  skillDirectory?: string;
}

type Move = { kind: 'move'; from: MutationTarget; to: MutationTarget };
type Removal = { kind: 'remove'; from: MutationTarget };
/** `from` is the backup's original location. With `replace`, an existing entry at that path is removed. */
type Restore = { kind: 'restore'; from: MutationTarget; backup: Backup; replace: boolean };
export type SkillMutation = Move | Removal | Restore;

/**
 * Moves, removes or restores a skill or an entry. The files, the `name` in `SKILL.md` and the database change
 * together or not at all, even if the process is killed. Returns the id of the backup of any removed entry.
 */
export async function applySkillMutation(
  authoring: Authoring,
  mutation: SkillMutation,
): Promise<string | undefined> {
  const { mutationEvents, applyChanges } = authoring;
  const backupId = randomUUID();
  const event = describeMutation(authoring, mutation);
  // Listeners stop running jobs, so a mutation that is certain to fail doesn't reach them.
  assertApplicable(mutation);
  if (event) await mutationEvents.emitWillMutate(event);

  const applyPlan = (createPlan: () => Promise<MovePlan> | ChangePlan) =>
    applyChanges(async () => {
      assertApplicable(mutation);
      const { nameRewrite, ...plan }: MovePlan = await createPlan();
      return {
        ...plan,
        onCommit: () =>
          event && mutationEvents.emitDidMutate({ ...event, ...(nameRewrite && { nameRewrite }) }),
      };
    });

  if (mutation.kind !== 'move') {
    const isOccupied = Boolean(tryLstat(mutation.from.entry));
    await applyPlan(() =>
      mutation.kind === 'remove'
        ? planRemoval(authoring, mutation.from, backupId)
        : planRestore(authoring, mutation, backupId),
    );
    return isOccupied ? backupId : undefined;
  }
  try {
    await applyPlan(() => planMove(authoring, mutation, 'rename'));
  } catch (error) {
    if (!(error instanceof AppError && error.reason.params?.cause === 'EXDEV')) throw error;
    await applyPlan(() => planMove(authoring, mutation, 'copy'));
  }
  return undefined;
}

const isRootLink = ({ entry, skillDirectory }: MutationTarget): boolean =>
  skillDirectory === undefined && tryLstat(entry)?.isSymbolicLink() === true;

/** Returns the path to which the records of `target` are attached. */
const getRecordPath = (target: MutationTarget): string =>
  (isRootLink(target) && tryRealPath(target.entry)) || target.entry;

/** Whether the backup is an earlier state of the skill at its path, such as one that an import replaced. */
const restoresSameSkill = ({ store }: Authoring, { from, backup }: Restore): boolean =>
  backup.pathSuffix === null && backup.skillKey === store.skills.findKey(from.entry);

/** Returns undefined for a restore that displaces no other skill or entry. */
function describeMutation(authoring: Authoring, mutation: SkillMutation): SkillMutationEvent | undefined {
  const { from } = mutation;
  if (mutation.kind === 'restore' && (!tryLstat(from.entry) || restoresSameSkill(authoring, mutation)))
    return undefined;
  const path = getRecordPath(from);
  const isLinkOnly = isRootLink(from);
  const baseEvent = {
    workspaceId: authoring.workspace.id,
    from: { id: from.id, path },
    isTopLevel: from.skillDirectory === undefined,
    isLinkOnly,
  };
  if (mutation.kind !== 'move') return { ...baseEvent, kind: 'removed' };
  return {
    ...baseEvent,
    kind: 'moved',
    to: { id: mutation.to.id, path: isLinkOnly ? path : mutation.to.entry },
  };
}

function assertApplicable(mutation: SkillMutation): void {
  const { entry } = mutation.from;
  const name = basename(entry);
  if (mutation.kind === 'restore') {
    if (!mutation.replace && tryLstat(entry)) throw new AppError('install-name-taken', { name });
  } else if (!tryLstat(entry)) throw new AppError('entry-missing', { name });
  if (mutation.kind === 'move') assertNameAvailable(mutation.to.entry, entry);
}

/** Attaches the rows that are stored under the current ids of `target` to the skill's key. */
function planClaim(authoring: Authoring, target: MutationTarget): RecordChange[] {
  if (target.skillDirectory !== undefined) return [];
  const linkIds = isRootLink(target) ? [] : listUserLinks(authoring.skills.getContext(), target.entry);
  const aliases = [
    ...authoring.listAliases(target.entry),
    ...linkIds.map((id) => ({ workspaceId: null, id })),
  ];
  return [{ kind: 'claim', directory: getRecordPath(target), aliases }];
}

function planRemoval(authoring: Authoring, target: MutationTarget, backupId: string): ChangePlan {
  const { entry, skillDirectory } = target;
  const directory = skillDirectory ?? entry;
  const isEntry = skillDirectory !== undefined;
  const owner = isRootLink(target)
    ? undefined
    : {
        skillKey: authoring.store.skills.ensureKey(directory),
        pathSuffix: isEntry ? entry.slice(directory.length) : null,
      };
  return {
    changes: [{ id: backupId, entry, overwrite: true, owner }],
    records: [...planClaim(authoring, target), { kind: 'detach', path: entry, removalId: backupId }],
    versionsBefore: [{ directory, reason: isEntry ? 'outside' : 'remove' }],
    versionsAfter: isEntry ? [{ directory, reason: 'delete' }] : [],
    errorCode: isEntry ? 'change-failed' : 'install-failed',
  };
}

function planRestore(authoring: Authoring, restore: Restore, backupId: string): ChangePlan {
  const { from, backup, replace } = restore;
  const { store, backups } = authoring;
  const { entry, skillDirectory } = from;
  // Another process may have restored it while this one waited for the lock.
  backups.getBackup(backup.id);
  const skill =
    skillDirectory === undefined && backup.skillKey !== null ? store.skills.get(backup.skillKey) : undefined;
  const isSameSkill = restoresSameSkill(authoring, restore);
  const isPathUnused = !tryLstat(entry) && store.skills.findKey(entry) === undefined;
  const removal = planRemoval(authoring, from, backupId);
  const removalId = (skill?.directory === entry && skill.removalId) || backup.id;
  const createVersionRequests = (reason: 'outside' | 'restore') => [
    { directory: skillDirectory ?? entry, reason },
  ];
  return {
    ...removal,
    changes: removal.changes.map((change) => ({
      ...change,
      overwrite: replace,
      populate: (path) => backups.copyBackup(backup, path),
    })),
    records: isSameSkill
      ? []
      : [...(isPathUnused ? [] : (removal.records ?? [])), { kind: 'reattach', removalId }],
    restoredBackup: { id: backup.id, entry },
    versionsBefore: createVersionRequests('outside'),
    versionsAfter: createVersionRequests('restore'),
  };
}

type MovePlan = ChangePlan & { nameRewrite?: NameRewrite };

/** `method` is `copy` between file systems. */
async function planMove(
  authoring: Authoring,
  { from, to }: Move,
  method: 'rename' | 'copy',
): Promise<MovePlan> {
  const isTopLevel = from.skillDirectory === undefined;
  const records = [
    ...planClaim(authoring, from),
    ...planDetach(to.entry, isTopLevel ? authoring.listAliases(to.entry) : []),
  ];
  const renameChange: EntryChange = { entry: to.entry, source: from.entry, overwrite: false };
  const sourceRemoval: EntryChange = { entry: from.entry, overwrite: true, discard: true };
  const assertTargetAvailable = () => assertNameAvailable(to.entry, from.entry);

  if (isRootLink(from)) {
    // A relative link would resolve differently from another directory.
    const changes =
      dirname(from.entry) === dirname(to.entry)
        ? [renameChange]
        : [{ ...planLink(authoring, to.entry, getRecordPath(from)), overwrite: false }, sourceRemoval];
    return { changes, records, verify: assertTargetAvailable, errorCode: 'change-failed' };
  }

  const links = isTopLevel ? await findLinksTo(authoring, from.entry) : [];
  return withChangeError(from.entry, () => {
    const nameChange = planNameChange(authoring, from.entry, to.entry);
    // The changes that are staged from the source's contents must not discard a concurrent edit.
    const getFingerprint = () =>
      method === 'copy'
        ? getTreeFingerprint(from.entry)
        : nameChange && getTreeFingerprint(join(from.entry, SKILL_FILE));
    const initialFingerprint = getFingerprint();
    const copyChange: EntryChange = {
      entry: to.entry,
      populate: (path) => copyTree(from.entry, path),
      overwrite: false,
    };
    mkdirSync(dirname(to.entry), { recursive: true });
    records.push({ kind: 'move', from: from.entry, to: to.entry });
    if (nameChange) records.push({ kind: 'rebase-draft', rewrite: nameChange.rewrite });
    return {
      changes: [
        ...(method === 'copy' ? [copyChange, sourceRemoval] : [renameChange]),
        ...links.map((link) => planLink(authoring, link, to.entry)),
        // Last, so that a rollback never replaces a `SKILL.md` that the user edited after a crash.
        ...(nameChange ? [nameChange.change] : []),
      ],
      records,
      verify() {
        assertTargetAvailable();
        if (getFingerprint() !== initialFingerprint) throw new AppError('move-changed');
      },
      versionsBefore: [{ directory: from.skillDirectory ?? from.entry, reason: 'outside' }],
      versionsAfter: [{ directory: to.skillDirectory ?? to.entry, reason: 'move' }],
      errorCode: 'change-failed',
      nameRewrite: nameChange?.rewrite,
    };
  });
}

/** Returns the symbolic links to `directory` in all roots. Installers link one skill into several agents' roots. */
async function findLinksTo(authoring: Authoring, directory: string): Promise<string[]> {
  const { roots } = await scanWorkspace(authoring.skills.getContext());
  const links = roots.flatMap(({ candidate, skills }) =>
    skills
      .filter((skill) => skill.linked && skill.directory === directory)
      .map(({ id }) => join(candidate.path, getLastSegment(id))),
  );
  return [...new Set(links)];
}

/**
 * Within the workspace the link is relative, so that it works in a clone. On Windows it is a junction, which needs
 * no privilege and is always absolute.
 */
function planLink({ workspace }: Authoring, link: string, directory: string): EntryChange {
  const isRelative =
    process.platform !== 'win32' &&
    [link, directory].every((path) => getRelativeSegments(workspace.path, path));
  const target = isRelative ? relative(dirname(link), directory) : directory;
  return {
    entry: link,
    populate: (path) => symlinkSync(target, path, 'junction'),
    overwrite: true,
    discard: true,
  };
}

/** Plans the new `SKILL.md` of a skill that moves from `from` to `to`, if its `name` is that of its directory. */
function planNameChange({ skills }: Authoring, from: string, to: string) {
  const [oldName, newName] = [basename(from), basename(to)];
  const file = join(from, SKILL_FILE);
  const stats = tryLstat(from)?.isDirectory() ? tryLstat(file) : undefined;
  if (oldName === newName || !stats?.isFile() || !skills.getContext().files.getMetadata(from))
    return undefined;
  const oldBytes = readFileSync(file);
  const newBytes = replaceSkillNameInBytes(oldBytes, [oldName], newName);
  if (newBytes === oldBytes) return undefined;
  const rewrite: NameRewrite = {
    path: join(to, SKILL_FILE),
    oldName,
    newName,
    oldDigest: computeDigest(oldBytes),
    newDigest: computeDigest(newBytes),
    oldText: normalizeLineEndings(decodeText(oldBytes)),
    newText: normalizeLineEndings(decodeText(newBytes)),
  };
  const change: EntryChange = {
    entry: rewrite.path,
    stagingSibling: to,
    populate(path) {
      writeFileSync(path, newBytes, { mode: stats.mode });
      chmodSync(path, stats.mode);
    },
    overwrite: true,
    discard: true,
  };
  return { rewrite, change };
}
