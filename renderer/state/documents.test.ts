import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { undo } from '@codemirror/commands';
import { acceptChunk, rejectChunk, unifiedMergeView } from '@codemirror/merge';
import { StateEffect } from '@codemirror/state';
import Sqlite from 'better-sqlite3';
import { describe, expect, onTestFinished, test } from 'vitest';
import { matchAppError } from '../../tests/support/services/app-error.ts';
import type { Tree } from '../../tests/support/files/tree.ts';
import { connectTempStores } from '../../tests/support/renderer/stores.ts';
import { sendRequest } from '../ipc/client.ts';
import {
  isDescriptionUnsaved,
  readDescription,
  revertDescription,
  saveDescription,
  setDescription,
} from './description.ts';
import type { DocumentModel } from './document-model.ts';
import {
  closeDocuments,
  discardUnsavedText,
  getDocuments,
  listUnsavedFileIds,
  openDocument,
  restoreUnsavedText,
  saveFiles,
} from './documents.ts';
import { flushDrafts } from './drafts.ts';
import { useEditor } from './editor.ts';
import { selectEntry, useLibrary } from './library.ts';
import { setFlaggedTurn, useReplay } from './replay.ts';

const createSkillText = (name: string, description = 'Plans trips.') =>
  `---\nname: ${name}\ndescription: ${description}\n---\n\nPack.\n`;
const TRIPS_TEXT = createSkillText('trips');
const toId = (path: string) => `workspace/skills/${path}`;

const getText = (model: DocumentModel) => model.state.editorState.doc.toString();
const appendText = (model: DocumentModel, suffix: string) => model.editText((text) => text + suffix);

/** The argument of a CodeMirror command. */
const toCommandTarget = (model: DocumentModel) => ({
  state: model.state.editorState,
  dispatch: model.dispatch.bind(model),
});

async function createFixture(tree: Tree = {}, homeTree: Tree = {}) {
  const stores = await connectTempStores(
    { 'skills/trips/SKILL.md': TRIPS_TEXT, 'skills/trips/notes.md': 'Notes\n', ...tree },
    homeTree,
  );
  const workspaceId = stores.workspace.id;
  const resolvePath = (path: string) => join(stores.workspace.path, 'skills', path);
  return {
    ...stores,
    workspaceId,
    resolvePath,
    openFile: (path = 'trips/SKILL.md') => openDocument(workspaceId, toId(path)),
    readFile: (path = 'trips/SKILL.md') => readFileSync(resolvePath(path), 'utf8'),
    writeFile: (text: string, path = 'trips/SKILL.md') => writeFileSync(resolvePath(path), text),
    /** Sends a request for the entry at `path`, after storing the drafts as the window's actions do. */
    sendMutation: async (channel: string, path: string, input = {}) => {
      await flushDrafts();
      const reply = await sendRequest(channel, { workspaceId, id: toId(path), ...input });
      await stores.waitForReplies();
      return reply;
    },
  };
}

describe('one model for each file', () => {
  test('concurrent opens and a symbolic link return the same model', async () => {
    const { workspaceId, openFile } = await createFixture({ 'skills/trips/link.md': { link: 'notes.md' } });
    const [firstModel, secondModel] = await Promise.all([
      openFile('trips/notes.md'),
      openFile('trips/notes.md'),
    ]);
    appendText(firstModel, 'Mine');
    expect(secondModel).toBe(firstModel);
    expect(await openFile('trips/link.md')).toBe(firstModel);
    expect(getDocuments(workspaceId)).toMatchObject([{ id: toId('trips/link.md'), isDirty: true }]);
  });

  test('workspaces share the model of a user skill, and keep their own documents', async () => {
    const { workspaceId, openFile, openWorkspace } = await createFixture(
      {},
      { '.agents/skills/meals/SKILL.md': createSkillText('meals') },
    );
    const ownModel = await openFile();
    const sharedModel = await openDocument(workspaceId, 'user/agents/meals/SKILL.md');
    const otherWorkspace = await openWorkspace();
    expect(await openDocument(otherWorkspace.id, 'user/agents/meals/SKILL.md')).toBe(sharedModel);
    expect(getDocuments(workspaceId)).toEqual([ownModel.state]);
    await sendRequest('workspaces.forget', { workspaceId });
    await expect.poll(() => getDocuments(workspaceId)).toEqual([]);
  });

  test('the undo history needs no view, and an attached view receives each transaction', async () => {
    const model = await (await createFixture()).openFile();
    const viewTexts: string[] = [];
    const detachView = model.attachView({ update: ([{ newDoc }]) => viewTexts.push(newDoc.toString()) });
    appendText(model, 'Go.');
    detachView();
    undo(toCommandTarget(model));
    expect(viewTexts).toEqual([`${TRIPS_TEXT}Go.`]);
    expect(model.state).toMatchObject({ isDirty: false, canSave: false });
  });

  test('only documents that were never edited are evicted', async () => {
    const names = [1, 2, 3, 4, 5, 6, 7].map((index) => `trips/${index}.md`);
    const { workspaceId, openFile } = await createFixture(
      Object.fromEntries(names.map((name) => [`skills/${name}`, name])),
    );
    appendText(await openFile(), 'Go.');
    for (const name of names) await openFile(name);
    expect(getDocuments(workspaceId).map(({ id }) => id)).toEqual(
      ['trips/SKILL.md', ...names.slice(1)].map(toId),
    );
  });
});

describe('saving and reloading', () => {
  test('text that is typed during a save stays unsaved, in the draft', async () => {
    const { store, openFile, readFile, holdReply, waitForReplies } = await createFixture();
    const model = await openFile();
    appendText(model, 'One.');
    const { held, release } = holdReply('files.save');
    const pendingSave = model.save();
    await held;
    appendText(model, ' Two.');
    void model.reload();
    release();
    expect(await pendingSave).toBe(true);
    await waitForReplies();
    expect(model.state.conflict).toBeUndefined();
    expect(store.drafts.get(model.state.path)).toMatchObject({
      text: `${TRIPS_TEXT}One. Two.`,
      baseText: readFile(),
    });
  });

  test('a save over a change on disk writes nothing and starts a conflict', async () => {
    const { openFile, readFile, writeFile } = await createFixture();
    const model = await openFile();
    appendText(model, 'Mine.');
    writeFile(`${TRIPS_TEXT}Theirs.`);
    expect(await model.save()).toBe(false);
    expect(readFile()).toBe(`${TRIPS_TEXT}Theirs.`);
    model.resolveConflict('editor');
    expect(await model.save()).toBe(true);
    expect(readFile()).toBe(`${TRIPS_TEXT}Mine.`);
  });

  test('the error of a reload is cleared once the file can be read again', async () => {
    const { openFile, writeFile } = await createFixture();
    const model = await openFile('trips/notes.md');
    writeFile('\0\0\0', 'trips/notes.md');
    await model.reload();
    expect(model.state.error).toBeDefined();
    writeFile('Notes\n', 'trips/notes.md');
    await model.reload();
    expect(model.state.error).toBeUndefined();
  });

  test('Keep both retains both insertions at the same offset', async () => {
    const { openFile, readFile, writeFile } = await createFixture();
    const model = await openFile();
    appendText(model, 'Mine.\n');
    writeFile(`${TRIPS_TEXT}Theirs.\n`);
    await model.reload();
    model.resolveConflict('both');
    await model.save();
    expect(readFile()).toBe(`${TRIPS_TEXT}Mine.\nTheirs.\n`);
  });

  test.each([
    ['Mine', acceptChunk, 'theirs\nb\nc\nd\nmine\n'],
    ['Disk’s', rejectChunk, 'theirs\nb\nc\nd\ntheirs\n'],
  ])('the choice of %s for the last chunk ends the conflict', async (_label, chooseSide, expectedText) => {
    const { openFile, readFile, writeFile } = await createFixture({
      'skills/trips/notes.md': 'a\nb\nc\nd\ne\n',
    });
    const model = await openFile('trips/notes.md');
    model.editText(() => 'mine\nb\nc\nd\nmine\n');
    writeFile('theirs\nb\nc\nd\ntheirs\n', 'trips/notes.md');
    await model.reload();
    const mergeView = unifiedMergeView({ original: model.state.conflict.incomingDoc });
    model.dispatch({ effects: StateEffect.appendConfig.of(mergeView) });
    rejectChunk(toCommandTarget(model), 0);
    expect(model.state.conflict).toBeDefined();
    chooseSide(toCommandTarget(model), getText(model).lastIndexOf('mine'));
    expect(model.state.conflict).toBeUndefined();
    await model.save();
    expect(readFile('trips/notes.md')).toBe(expectedText);
  });

  test('unsaved files are listed and saved whether or not they are open', async () => {
    const { workspaceId, openFile, readFile, writeFile } = await createFixture({
      'skills/trips-copy/SKILL.md': createSkillText('trips-copy'),
    });
    appendText(await openFile('trips/notes.md'), 'Closed');
    appendText(await openFile('trips-copy/SKILL.md'), 'Another skill');
    await flushDrafts();
    closeDocuments(() => true);
    appendText(await openFile(), 'Open');
    const ids = await listUnsavedFileIds(workspaceId, toId('trips'));
    expect(ids).toEqual(['trips/SKILL.md', 'trips/notes.md'].map(toId));

    writeFile('Theirs', 'trips/notes.md');
    expect(await saveFiles(workspaceId, ids)).toBe(false);
    expect(readFile()).toBe(`${TRIPS_TEXT}Open`);
    expect(useEditor.getState()).toMatchObject({
      tab: 'edit',
      pendingCursor: { id: toId('trips/notes.md') },
    });
  });
});

describe('renames and removals', () => {
  const COPY_TREE = { 'skills/trips-copy/SKILL.md': createSkillText('trips-copy') };

  test.each([
    ['the body', (text: string) => `${text}Go.`],
    ['the line below the name', (text: string) => text.replace('Plans', 'Books')],
    ['a new line above the name', (text: string) => text.replace('\n', '\nlicense: MIT\n')],
  ])('a rename with unsaved text in %s causes no conflict', async (_location, transformText) => {
    const { openFile, readFile, sendMutation } = await createFixture();
    const model = await openFile();
    model.editText(transformText);
    await sendMutation('skills.move', 'trips', { name: 'tours' });
    await model.reload();
    expect(model.state.id).toBe(toId('tours/SKILL.md'));
    expect(model.state.conflict).toBeUndefined();
    expect(await model.save()).toBe(true);
    expect(readFile('tours/SKILL.md')).toBe(transformText(createSkillText('tours')));
    undo(toCommandTarget(model));
    expect(getText(model)).toBe(createSkillText('tours'));
  });

  test('a rename causes no conflict with the draft of a file that is not open', async () => {
    const { openFile, sendMutation } = await createFixture();
    appendText(await openFile(), 'Go.');
    closeDocuments(() => true);
    await sendMutation('skills.move', 'trips', { name: 'tours' });
    const model = await openFile('tours/SKILL.md');
    expect(getText(model)).toBe(`${createSkillText('tours')}Go.`);
    expect(model.state.conflict).toBeUndefined();
  });

  test('a skill with unsaved text that is renamed to the name of a removed skill has one model', async () => {
    const { workspaceId, openFile, sendMutation, reload } = await createFixture(COPY_TREE);
    appendText(await openFile(), 'Removed.');
    const model = await openFile('trips-copy/SKILL.md');
    appendText(model, 'Copy.');
    await sendMutation('skills.remove', 'trips');
    await sendMutation('skills.move', 'trips-copy', { name: 'trips' });
    expect(await openFile()).toBe(model);
    appendText(model, ' Typed.');
    expect(getDocuments(workspaceId)).toEqual([model.state]);
    await flushDrafts();
    await reload();
    const restoredModel = await openFile();
    expect(getText(restoredModel)).toBe(`${TRIPS_TEXT}Copy. Typed.`);
    expect(restoredModel.state.conflict).toBeUndefined();
  });

  test('a rename onto an open file that was deleted externally leaves one model', async () => {
    const { workspaceId, openFile, sendMutation, resolvePath } = await createFixture(COPY_TREE);
    await openFile();
    const model = await openFile('trips-copy/SKILL.md');
    appendText(model, 'Copy.');
    rmSync(resolvePath('trips'), { recursive: true });
    await sendMutation('skills.move', 'trips-copy', { name: 'trips' });
    expect(getDocuments(workspaceId)).toEqual([model.state]);
    expect(getText(model)).toBe(`${TRIPS_TEXT}Copy.`);
  });

  test('a new skill inherits no text from a removed one, and undoing the removal restores it', async () => {
    const { workspaceId, openFile, sendMutation } = await createFixture();
    appendText(await openFile(), 'Unsaved.');
    const { backupId } = await sendMutation('skills.remove', 'trips');
    expect(getDocuments(workspaceId)).toEqual([]);

    await sendRequest('skills.create', {
      workspaceId,
      rootId: 'workspace/skills',
      name: 'trips',
      description: 'New.',
      template: 'minimal',
    });
    expect((await openFile()).state.isDirty).toBe(false);
    expect(await listUnsavedFileIds(workspaceId, toId('trips'))).toEqual([]);

    await sendMutation('skills.remove', 'trips');
    await sendRequest('removed.restore', { workspaceId, backupId });
    expect(getText(await openFile())).toBe(`${TRIPS_TEXT}Unsaved.`);
  });

  test('a new file inherits no text from a deleted one', async () => {
    const { workspaceId, openFile, sendMutation } = await createFixture();
    appendText(await openFile('trips/notes.md'), 'Unsaved.');
    await sendMutation('entries.delete', 'trips/notes.md');
    await sendMutation('entries.create', 'trips/notes.md', { kind: 'file' });
    expect(getText(await openFile('trips/notes.md'))).toBe('');
    expect(await listUnsavedFileIds(workspaceId, toId('trips'))).toEqual([]);
  });

  test('a skill that is moved out of a user root is closed in other workspaces, where its new id denotes another skill', async () => {
    const { workspaceId, openWorkspace, waitForReplies } = await createFixture(
      {},
      { '.agents/skills/meals/SKILL.md': createSkillText('meals') },
    );
    const ownText = createSkillText('meals', 'Another skill.');
    const otherWorkspace = await openWorkspace({ 'skills/meals/SKILL.md': ownText });
    await waitForReplies();
    selectEntry('user/agents/meals');
    appendText(await openDocument(otherWorkspace.id, 'user/agents/meals/SKILL.md'), 'Unsaved.');
    await flushDrafts();
    await sendRequest('skills.move', { workspaceId, id: 'user/agents/meals', rootId: 'workspace/skills' });

    expect(useLibrary.getState().selectedId).toBeUndefined();
    expect(getText(await openDocument(otherWorkspace.id, toId('meals/SKILL.md')))).toBe(ownText);
    expect(getText(await openDocument(workspaceId, toId('meals/SKILL.md')))).toBe(
      `${createSkillText('meals')}Unsaved.`,
    );
  });

  test('the unsaved text of a deleted file is restored with it after its skill was renamed', async () => {
    const { workspaceId, openFile, sendMutation } = await createFixture();
    appendText(await openFile('trips/notes.md'), 'Unsaved.');
    const backupId = await sendMutation('entries.delete', 'trips/notes.md');
    await sendMutation('skills.move', 'trips', { name: 'tours' });
    await sendRequest('removed.restore', { workspaceId, backupId });
    expect(getText(await openFile('tours/notes.md'))).toBe('Notes\nUnsaved.');
  });

  test('discarding the draft of a deleted file can be undone, and the draft is then restored with the file', async () => {
    const { workspaceId, store, openFile, sendMutation } = await createFixture();
    appendText(await openFile('trips/notes.md'), 'Unsaved.');
    const backupId = await sendMutation('entries.delete', 'trips/notes.md');
    const [{ path }] = store.drafts.list();
    const { draft } = await sendRequest('drafts.find', { workspaceId, path });
    discardUnsavedText(path);
    await restoreUnsavedText(path, draft);

    expect(await listUnsavedFileIds(workspaceId, toId('trips'))).toEqual([]);
    await sendRequest('removed.restore', { workspaceId, backupId });
    expect(getText(await openFile('trips/notes.md'))).toBe('Notes\nUnsaved.');
  });

  test.each([
    ['other contents', createSkillText('trips', 'Imported.')],
    ['the same contents', TRIPS_TEXT],
  ])(
    'an open file inherits no text after another process replaced its skill with %s',
    async (_name, text) => {
      const { store, openFile, writeFile, resolvePath } = await createFixture();
      const model = await openFile();
      appendText(model, 'Unsaved.');
      await flushDrafts();
      store.skills.detach(resolvePath('trips'), 'removal');
      writeFile(text);
      await model.reload();
      expect(getText(await openFile())).toBe(text);
      expect(store.drafts.list()).toHaveLength(1);
    },
  );

  test.each([
    ['dirty', 'Second.'],
    ['clean', ''],
  ])(
    'a %s document does not overwrite the draft of a skill that another process restored',
    async (_state, suffix) => {
      const { store, openFile, resolvePath } = await createFixture();
      appendText(await openFile(), 'First.');
      await flushDrafts();
      closeDocuments(() => true);
      store.skills.detach(resolvePath('trips'), 'first');
      const model = await openFile();
      appendText(model, suffix);
      await flushDrafts();
      store.skills.detach(resolvePath('trips'), 'second');
      store.skills.reattach('first');

      await model.reload();
      expect(getText(await openFile())).toBe(`${TRIPS_TEXT}First.`);
      expect(store.drafts.list()).toHaveLength(suffix ? 2 : 1);
    },
  );

  describe('before the reload that follows a replacement by another process', () => {
    /** Opens a skill, and then replaces it with one that has the same text and a draft. */
    async function createReplacedFixture() {
      const fixture = await createFixture();
      const { store, openFile, resolvePath } = fixture;
      const model = await openFile();
      const { path, base } = model.state;
      const replaceSkill = (removalId: string) => store.skills.detach(resolvePath('trips'), removalId);
      replaceSkill('first');
      store.skills.ensureKey(resolvePath('trips'));
      store.drafts.save({ path, text: 'Other.', baseText: TRIPS_TEXT, baseDigest: base.digest });
      const listDraftTexts = () => store.drafts.list().map((draft) => store.drafts.get(draft.path).text);
      return { ...fixture, model, replaceSkill, listDraftTexts };
    }

    test('typed text stays with its own skill, and returns with it', async () => {
      const { store, model, openFile, replaceSkill, listDraftTexts } = await createReplacedFixture();
      for (const suffix of ['One.', 'Two.']) {
        appendText(model, suffix);
        await flushDrafts();
      }
      expect(listDraftTexts()).toEqual([`${TRIPS_TEXT}One.Two.`, 'Other.']);
      await model.reload();
      expect(getText(await openFile())).toBe('Other.');

      closeDocuments(() => true);
      replaceSkill('second');
      store.skills.reattach('first');
      expect(getText(await openFile())).toBe(`${TRIPS_TEXT}One.Two.`);
    });

    test("undoing the typed text does not delete the other skill's draft", async () => {
      const { model, waitForReplies, listDraftTexts } = await createReplacedFixture();
      appendText(model, 'One.');
      await flushDrafts();
      undo(toCommandTarget(model));
      await waitForReplies();
      expect(listDraftTexts()).toEqual(['Other.']);
    });

    test("a save does not write the other skill's file", async () => {
      const { model, readFile } = await createReplacedFixture();
      appendText(model, 'One.');
      expect(await model.save()).toBe(false);
      expect(readFile()).toBe(TRIPS_TEXT);
    });

    test('a draft write that failed is neither shown in the other skill nor superseded by it', async () => {
      const { model, openFile, waitForReplies, listDraftTexts, store } = await createReplacedFixture();
      const connection = new Sqlite(store.path);
      onTestFinished(() => void connection.close());
      connection.exec(
        "CREATE TRIGGER refusal BEFORE INSERT ON drafts BEGIN SELECT raise(ABORT, 'Refused'); END",
      );
      appendText(model, 'One.');
      await model.reload();
      appendText(await openFile(), 'Two.');
      await waitForReplies();
      connection.exec('DROP TRIGGER refusal');
      await flushDrafts();
      await waitForReplies();
      expect(listDraftTexts().toSorted()).toEqual([`${TRIPS_TEXT}One.`, 'Other.Two.']);
    });
  });

  test('the flagged turn is updated when its skill is renamed, and dismissed when it is removed', async () => {
    const { sendMutation, workspace } = await createFixture();
    setFlaggedTurn(workspace.id, {
      chatId: 'chat',
      seq: 0,
      text: 'Plan',
      skillId: toId('trips'),
      shouldTrigger: true,
    });
    await sendMutation('skills.move', 'trips', { name: 'tours' });
    expect(useReplay.getState().turn?.skillId).toBe(toId('tours'));
    await sendMutation('skills.remove', 'tours');
    expect(useReplay.getState().turn).toBeUndefined();
  });
});

describe('the description in Tests', () => {
  test('is the unsaved text of SKILL.md, which survives a quit and is saved for a replay', async () => {
    const { workspaceId, openFile, readFile, reload, waitForReplies } = await createFixture();
    setDescription(await openFile(), 'Trips: books and packs. ');
    window.dispatchEvent(new Event('beforeunload'));
    await waitForReplies();
    await reload();
    const unsavedIds = await listUnsavedFileIds(workspaceId, toId('trips'));
    expect(await readDescription(await openFile())).toBe('Trips: books and packs.');
    await saveFiles(workspaceId, unsavedIds);
    expect(readFile()).toBe(createSkillText('trips', '"Trips: books and packs."'));
  });

  test('an accepted suggestion replaces the typed one, and other unsaved text stays unsaved', async () => {
    const { store, openFile, readFile, waitForReplies } = await createFixture();
    const model = await openFile();
    appendText(model, 'Half a sente');
    setDescription(model, 'Typed.');
    expect(await saveDescription(model, 'Suggested.')).toBe(true);
    await waitForReplies();
    expect(readFile()).toBe(createSkillText('trips', 'Suggested.'));
    expect(isDescriptionUnsaved(model.state)).toBe(false);
    expect(store.drafts.get(model.state.path)?.text).toBe(`${readFile()}Half a sente`);
  });

  test('saving it keeps an external edit of the body', async () => {
    const { openFile, readFile, writeFile } = await createFixture();
    const model = await openFile();
    writeFile(`${TRIPS_TEXT}More.\n`);
    await saveDescription(model, 'Suggested.');
    expect(readFile()).toBe(`${createSkillText('trips', 'Suggested.')}More.\n`);
  });

  test.each([
    createSkillText('trips', '>\n  Plans\n  trips.'),
    '---\nname: trips\n---\nPack.\n',
    '---\n---\nPack.\n',
    'Pack.\n',
  ])('discarding it restores %j exactly', async (text) => {
    const model = await (await createFixture({ 'skills/trips/SKILL.md': text })).openFile();
    setDescription(model, 'Typed.');
    expect(isDescriptionUnsaved(model.state)).toBe(true);
    revertDescription(model);
    expect(getText(model)).toBe(text);
  });

  test('is not saved into frontmatter from which it could not be read back', async () => {
    const text = '---\n{ name: trips, description: Old }\n---\n';
    const { openFile, readFile } = await createFixture({ 'skills/trips/SKILL.md': text });
    await expect(saveDescription(await openFile(), 'New')).rejects.toThrow(
      matchAppError('description-not-set'),
    );
    expect(readFile()).toBe(text);
  });
});
