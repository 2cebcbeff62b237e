import { history, isolateHistory } from '@codemirror/commands';
import { updateOriginalDoc } from '@codemirror/merge';
import { EditorState, Transaction, type Text, type TransactionSpec } from '@codemirror/state';
import PQueue from 'p-queue';
import { serializeError } from '../../shared/domain/errors.ts';
import { applyNameRewrite, type NameRewrite } from '../../shared/domain/skill-mutation.ts';
import type { Message } from '../../shared/i18n/messages.ts';
import type { DiskText, Draft, OpenedFile } from '../../shared/ipc/editor.ts';
import { sendRequest } from '../ipc/client.ts';
import { showErrorToast } from '../ui/toasts.ts';
import {
  deleteFileDraft,
  flushDrafts,
  isDifferentSkill,
  isFileDraftStored,
  saveFileDraft,
} from './drafts.ts';
import { computeChanges, mergeDocs, toDoc } from './text-merge.ts';

// This module loads CodeMirror. Code in the start-up bundle imports only its types.

/** A snapshot of a file on disk. `digest` is null if the file did not exist. */
interface Revision {
  doc: Text;
  digest: string | null;
}

/** A change on disk that is not yet merged with the unsaved text. */
export interface Conflict {
  disk: Revision;
  /** `disk.doc`, with the editor's text in each chunk that was resolved to the editor's side. */
  incomingDoc: Text;
}

/** Symbolic links and shared roots give one file several ids. A model has the one by which it was last opened. */
interface DocumentLocation {
  workspaceId: number;
  id: string;
  /** The real path, which identifies the file. */
  path: string;
}

/** An immutable snapshot of `model`. */
export interface DocumentState extends DocumentLocation {
  model: DocumentModel;
  writable: boolean;
  /** The text, selection and undo history. */
  editorState: EditorState;
  /** The revision on which the text is based. */
  base: Revision;
  conflict?: Conflict;
  isDirty: boolean;
  canSave: boolean;
  /** Whether the text was ever dirty, so that the undo history contains user input. */
  wasEdited: boolean;
  /** The error of the last save or reload. */
  error?: Message;
}

/** The part of `EditorView` that a model uses. */
interface DocumentView {
  update(transactions: readonly Transaction[]): void;
}

interface DocumentOwner {
  onChange: () => void;
  /** Called when the model no longer represents the file with its id. */
  onObsolete: () => void;
}

const toRevision = (disk?: DiskText): Revision => ({
  doc: toDoc(disk?.text ?? ''),
  digest: disk?.digest ?? null,
});

const toBaseRevision = (draft: Draft): Revision => ({ doc: toDoc(draft.baseText), digest: draft.baseDigest });

const toDraft = ({ editorState, base }: DocumentState): Draft => ({
  text: editorState.doc.toString(),
  baseText: base.doc.toString(),
  baseDigest: base.digest,
});

const SEPARATE_UNDO_STEP = isolateHistory.of('full');

/** The text of one open file, and its relation to the disk. It exists with or without a view. */
export class DocumentModel {
  readonly #owner: DocumentOwner;
  readonly #views = new Set<DocumentView>();
  /** Serializes saves and reloads. Otherwise a reload could mistake a save for an external change. */
  readonly #diskQueue = new PQueue({ concurrency: 1 });
  #state: DocumentState;
  /** The error of the last failed reload. Unlike that of a save, the next successful reload clears it. */
  #reloadError: Message | undefined;
  /** Sent with each write, because the CLI can put another skill at the file's path without a notice. */
  #skillKey: number | undefined;
  #isDisposed = false;

  /** Use `openDocument`, which ensures that a file has only one model. */
  constructor(workspaceId: number, id: string, file: OpenedFile, owner: DocumentOwner) {
    const { path, writable, disk, draft } = file;
    const diskRevision = toRevision(disk);
    const editorState = EditorState.create({
      doc: draft ? toDoc(draft.text) : diskRevision.doc,
      extensions: [history(), EditorState.readOnly.of(!writable)],
    });
    const base = draft ? toBaseRevision(draft) : diskRevision;
    const isDirty = draft !== undefined;
    this.#owner = owner;
    this.#skillKey = file.skillKey;
    this.#state = {
      model: this,
      workspaceId,
      id,
      path,
      writable,
      editorState,
      base,
      isDirty,
      canSave: false,
      wasEdited: isDirty,
    };
    this.#update({});
    this.#reconcileWithDisk(diskRevision);
  }

  get state(): DocumentState {
    return this.#state;
  }

  /** `view` must dispatch to `applyTransactions`. Returns the function that detaches it. */
  attachView(view: DocumentView): () => void {
    this.#views.add(view);
    return () => void this.#views.delete(view);
  }

  dispatch(...specs: TransactionSpec[]): void {
    this.applyTransactions([this.#state.editorState.update(...specs)]);
  }

  applyTransactions(transactions: readonly Transaction[]): void {
    this.#commit(transactions, {});
  }

  /** Replaces the text with `transform(text)`, as if the user had typed the difference. */
  editText(transform: (text: string) => string): void {
    const { editorState, writable } = this.#state;
    if (!writable) return;
    const changes = computeChanges(editorState.doc, toDoc(transform(editorState.doc.toString())));
    this.dispatch({ changes, userEvent: 'input.type' });
  }

  /**
   * Writes the text to disk. With `transformBase`, it writes `transformBase(baseText)`, and any other change
   * stays unsaved. Resolves to false if a conflict or an error, which `state` then has, prevented the write.
   */
  async save(transformBase?: (baseText: string) => string): Promise<boolean> {
    const isSaved = await this.#enqueue(async () => {
      const { workspaceId, id, editorState, base, conflict, canSave } = this.#state;
      if (!canSave) return !conflict;
      const doc = transformBase ? toDoc(transformBase(base.doc.toString())) : editorState.doc;
      const input = {
        workspaceId,
        id,
        text: doc.toString(),
        baseDigest: base.digest,
        skillKey: this.#skillKey,
      };
      try {
        const { digest, versionWarning: versioningError } = await sendRequest('files.save', input);
        this.#update({ base: { doc, digest }, error: undefined });
        // The save deleted the draft, so any remaining unsaved text is stored again immediately.
        void flushDrafts();
        if (versioningError) showErrorToast(versioningError);
        return true;
      } catch (error) {
        if (serializeError(error).code !== 'save-stale') throw error;
        await this.#readDisk();
        return false;
      }
    });
    return isSaved === true;
  }

  /** Applies a change on disk to clean text, or starts a conflict with dirty text. */
  async reload(): Promise<void> {
    await this.#enqueue(
      async () => {
        await this.#readDisk();
        if (this.#state.error && this.#state.error === this.#reloadError) this.#update({ error: undefined });
      },
      (error) => (this.#reloadError = error),
    );
  }

  /** Ends the conflict in the model. Nothing is written until a save, and Undo restores the previous text. */
  resolveConflict(resolution: 'editor' | 'disk' | 'both'): void {
    const { editorState, base, conflict } = this.#state;
    if (!conflict) return;
    const { disk, incomingDoc } = conflict;
    const doc =
      resolution === 'both'
        ? mergeDocs(base.doc, editorState.doc, incomingDoc)
        : { editor: editorState.doc, disk: disk.doc }[resolution];
    if (doc) this.#replaceText(doc, { base: disk, conflict: undefined });
  }

  /** Updates `location` after a move. `nameRewrite` is applied to both the base and the text, so it causes no conflict. */
  moveTo(location: DocumentLocation, nameRewrite?: NameRewrite): void {
    this.#update(location);
    if (nameRewrite?.path !== location.path) return;
    const draft = applyNameRewrite(toDraft(this.#state), nameRewrite);
    // Undo must not restore the old name.
    this.#replaceText(toDoc(draft.text), { base: toBaseRevision(draft) }, Transaction.addToHistory.of(false));
    if (this.#state.conflict) void this.reload();
  }

  /** After this, the model sends no request and changes no draft. */
  dispose(): void {
    this.#isDisposed = true;
  }

  /** A rejection of `task` is stored in `error`, and leaves the text unchanged. */
  #enqueue<Result>(
    task: () => Promise<Result>,
    onError?: (error: Message) => void,
  ): Promise<Result | undefined> {
    return this.#diskQueue.add(async () => {
      const { id } = this.#state;
      try {
        return this.#isDisposed ? undefined : await task();
      } catch (caughtError) {
        const error = serializeError(caughtError);
        onError?.(error);
        if (id === this.#state.id) this.#update({ error });
        return undefined;
      }
    });
  }

  async #readDisk(): Promise<void> {
    const { workspaceId, id, path, isDirty, editorState } = this.#state;
    const wasDraftStored = isFileDraftStored(path);
    const file = await sendRequest('files.open', { workspaceId, id });
    if (this.#isDisposed || id !== this.#state.id) return;
    // Drafts move with their skill, so a draft other than this model's text reveals a replacement even without a key.
    const expectedText = isDirty ? editorState.doc.toString() : undefined;
    const wasReplaced = wasDraftStored && isFileDraftStored(path) && file.draft?.text !== expectedText;
    if (wasReplaced || file.path !== path || isDifferentSkill(this.#skillKey, file.skillKey))
      return this.#owner.onObsolete();
    this.#skillKey ??= file.skillKey;
    this.#reconcileWithDisk(toRevision(file.disk));
  }

  #reconcileWithDisk(disk: Revision): void {
    const { editorState, base, conflict, isDirty } = this.#state;
    if (disk.digest === (conflict?.disk ?? base).digest) return;
    if (disk.digest === null) {
      // The file was deleted. The text stays, so that a save recreates it.
      this.#update({ base: { doc: base.doc, digest: null }, conflict: undefined });
    } else if (disk.doc.eq(base.doc) || disk.doc.eq(editorState.doc)) {
      this.#update({ base: disk, conflict: undefined });
    } else if (isDirty) {
      this.#update({ conflict: { disk, incomingDoc: disk.doc } });
    } else {
      this.#replaceText(disk.doc, { base: disk, error: undefined });
    }
  }

  #replaceText(
    doc: Text,
    changes: Partial<DocumentState>,
    annotations: TransactionSpec['annotations'] = SEPARATE_UNDO_STEP,
  ): void {
    const { editorState } = this.#state;
    this.#commit(
      [editorState.update({ changes: computeChanges(editorState.doc, doc), annotations })],
      changes,
    );
  }

  /** Applies `transactions` and `changes` as one state change, and then updates the views. */
  #commit(transactions: readonly Transaction[], changes: Partial<DocumentState>): void {
    const editorState = transactions.at(-1)?.state ?? this.#state.editorState;
    let { base, conflict } = { ...this.#state, ...changes };
    for (const effect of transactions.flatMap(({ effects }) => effects))
      if (conflict && effect.is(updateOriginalDoc)) conflict = { ...conflict, incomingDoc: effect.value.doc };
    // No chunk differs any more, so the conflict is resolved.
    if (conflict?.incomingDoc.eq(editorState.doc)) [base, conflict] = [conflict.disk, undefined];
    this.#update({ ...changes, editorState, base, conflict });
    for (const view of this.#views) view.update(transactions);
  }

  /** The only writer of `#state`. It derives the flags, and keeps the stored draft in sync. */
  #update(changes: Partial<DocumentState>): void {
    const previousState = this.#state;
    const { path, writable, editorState, base, conflict, wasEdited } = { ...previousState, ...changes };
    const isDirty = conflict !== undefined || !editorState.doc.eq(base.doc);
    const canSave = writable && !conflict && (isDirty || base.digest === null);
    const state = { ...previousState, ...changes, isDirty, canSave, wasEdited: wasEdited || isDirty };
    this.#state = state;
    if (this.#isDisposed) return;

    const hasMoved = path !== previousState.path;
    if (previousState.isDirty && (hasMoved || !isDirty)) deleteFileDraft(previousState.path, this.#skillKey);
    if (
      isDirty &&
      (hasMoved || editorState.doc !== previousState.editorState.doc || base !== previousState.base)
    )
      saveFileDraft(path, () => toDraft(state), this.#skillKey);
    this.#owner.onChange();
  }
}
