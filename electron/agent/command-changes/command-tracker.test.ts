import { execFileSync } from 'node:child_process';
import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import type { ChatEvent } from '../../../shared/domain/chat.ts';
import { collectSideEffects } from '../../../shared/domain/side-effects.ts';
import { getChangesByTurn } from '../../../shared/domain/turn-changes.ts';
import type { Tree } from '../../../tests/support/files/tree.ts';
import { createTempFileTools } from '../../../tests/support/services/file-tools.ts';
import { formatChatAsMarkdown } from '../../chats/export.ts';
import { backUpCommandChanges, undoTurn } from '../../chats/revert.ts';
import { writeFileAtomically } from '../../platform/save-file.ts';
import { appendEvent } from '../event-log.ts';
import { createWorkerHost } from '../../workers/host.ts';
import { getUnfinishedTaskParams } from '../notices.ts';
import type { BackgroundProcesses } from '../tool-support/define-tool.ts';
import { saveImageSnapshot } from '../tool-support/image-snapshots.ts';
import { createCommandTracker } from './command-tracker.ts';

const SKILL_TEXT = '---\nname: notes\ndescription: Takes notes.\n---\nOld.\n';

function setUpTracker(tree: Tree = {}, limits = {}, createBaseline?) {
  const tools = createTempFileTools(tree);
  const { store, workspace, chatDirectory, skills, history, locations, turn } = tools;
  const getEvents = () => store.chats.listEvents('chat');
  const emit = (event: ChatEvent) => store.chats.saveEvents('chat', [appendEvent(getEvents(), event)]);
  emit({ type: 'user', text: 'Go.' });
  const trackerOptions = {
    workspace: workspace.path,
    chatDirectory,
    dataDirectory: locations.data,
    skills,
    recordVersion: history.recordVersion,
    backUpCommandChanges: (changes) => backUpCommandChanges(turn, changes),
    limits,
    createBaseline,
  };
  const tracker = createCommandTracker(trackerOptions);
  onTestFinished(() => tracker.close());
  const runUntracked = (command: string) =>
    execFileSync('bash', ['-ec', command], {
      cwd: workspace.path,
      env: { ...process.env, CHAT_DIR: chatDirectory },
    });

  async function startCommand(command: string, options = {}) {
    const callId = `call-${getEvents().length}`;
    emit({ type: 'tool-call', callId, tool: 'shell', input: { command }, by: 'model' });
    const { signal } = new AbortController();
    const finishTracking = await tracker.start({
      callId,
      emit,
      signal,
      command,
      mayWriteWorkspace: true,
      isIsolated: true,
      ...options,
    });
    runUntracked(command);
    return async (backgroundProcesses?: BackgroundProcesses) => {
      const output = await finishTracking(backgroundProcesses);
      emit({
        type: 'tool-result',
        callId,
        output,
        status: 'completed',
        details: { kind: 'command' },
        tokens: 0,
      });
      return output;
    };
  }

  return {
    ...tools,
    tracker,
    trackerOptions,
    getEvents,
    runUntracked,
    startCommand,
    runCommand: async (command: string, options = {}) => (await startCommand(command, options))(),
    listChanges: () =>
      (getChangesByTurn(getEvents()).get(0)?.files ?? [])
        .map(({ path, change, irreversibleReason }) => [path, change, irreversibleReason].join(' ').trim())
        .sort(),
    undo: () => undoTurn(turn, workspace.path, locations, emit),
  };
}

/** Describes each entry below `directory` by its mode and contents, without following links. */
function describeTree(directory: string): Record<string, unknown> {
  return Object.fromEntries(
    readdirSync(directory).map((name) => {
      const path = join(directory, name);
      const stats = lstatSync(path);
      if (stats.isSymbolicLink()) return [name, readlinkSync(path)];
      return [name, [stats.mode, stats.isDirectory() ? describeTree(path) : readFileSync(path, 'hex')]];
    }),
  );
}

describe.skipIf(process.platform === 'win32')('tracking of commands', () => {
  test('lists files in $CHAT_DIR, without dependency directories, and opens no link or pipe', async () => {
    const { runCommand, listChanges, getEvents } = setUpTracker({ 'src/a': 'a' });
    const output = await runCommand(
      'ln -s "$PWD/src" "$CHAT_DIR/link"; cd "$CHAT_DIR"; mkdir -p out env/lib node_modules .secrets .skillwright-images; touch .secrets/a .skillwright-images/a; mkfifo pipe; echo chart > out/chart.png; touch env/pyvenv.cfg env/lib/a.py node_modules/a.js',
      { mayWriteWorkspace: false },
    );
    expect(output).toBe('\n[Files created: "$CHAT_DIR/link", "$CHAT_DIR/pipe", "$CHAT_DIR/out/chart.png"]');
    await runCommand('cd "$CHAT_DIR"; rm link pipe', { mayWriteWorkspace: false });
    expect(listChanges()).toEqual(['$CHAT_DIR/out/chart.png created']);
    expect(collectSideEffects(getEvents())).toEqual({ paths: [], commands: [] });
    expect(getUnfinishedTaskParams(getEvents()).files).toBe('"$CHAT_DIR/out/chart.png"');
    expect(formatChatAsMarkdown('Chat', getEvents(), 'en')).toContain(
      'Deleted: `$CHAT_DIR/link`, `$CHAT_DIR/pipe`',
    );
  });

  test('does not scan the workspace for a command that cannot write to it', async () => {
    const { runCommand } = setUpTracker({ a: '', b: '', c: '' }, { maxEntries: 2 });
    expect(await runCommand('touch d', { mayWriteWorkspace: false })).toBe('');
  });

  test('a command with network access or without the sandbox remains a side effect', async () => {
    const { runCommand, getEvents } = setUpTracker();
    await runCommand('touch a');
    await runCommand('touch b', { isIsolated: false });
    expect(collectSideEffects(getEvents())).toEqual({ paths: ['a', 'b'], commands: ['touch b'] });
  });

  test('undo restores contents, modes, links and directories, and a second undo changes nothing', async () => {
    const { runCommand, runUntracked, undo, workspace, listChanges, add, readText } = setUpTracker({
      'old/deep/a': 'a',
      text: 'one',
      script: 'ls',
      replaced: 'file',
      same: 'same',
      '.env': 'KEY=1',
      blank: '',
      link: { link: 'text' },
    });
    runUntracked(
      'head -c 1500000 /dev/urandom > binary; chmod 600 .env; chmod 755 old/deep/a; mkdir -m 700 empty',
    );
    const originalTree = describeTree(workspace.path);
    await runCommand(
      'printf two > text; chmod +x script; rm -r old empty .env blank replaced; mkdir -p new/deep replaced; touch same new/deep/b replaced/c',
    );
    await runCommand(
      'printf x >> binary; printf three > text; ln -sf script link; ln -s /nonexistent dangling; mkdir leaf',
    );
    expect(listChanges()).toEqual([
      '.env deleted',
      'binary modified',
      'blank deleted',
      'dangling created',
      'empty/ deleted',
      'leaf/ created',
      'link modified',
      'new/deep/b created',
      'old/deep/a deleted',
      'replaced deleted',
      'replaced/c created',
      'script modified',
      'text modified',
    ]);
    expect((await undo()).skippedPaths).toEqual([]);
    expect(describeTree(workspace.path)).toEqual(originalTree);
    add({ text: 'three' });
    expect(await undo()).toEqual({ restoredPaths: [], skippedPaths: [] });
    expect(readText('text')).toBe('three');
  });

  test('stores only the originals of files that changed', async () => {
    const { runCommand, store } = setUpTracker({ '.env': 'KEY=1', a: 'a' });
    await runCommand('echo b > a; touch temporary');
    await runCommand('rm temporary');
    expect(store.fileChanges.list('chat', 0).map(({ path }) => path)).toEqual(['a']);
  });

  test('lists a changed dependency directory as one irreversible entry', async () => {
    const { runCommand, listChanges, undo, getPath } = setUpTracker({
      'node_modules/a/b/c.js': '1',
      '.git/HEAD': 'main',
    });
    await runCommand(
      'echo 22 > node_modules/a/b/c.js; touch .git/lock; rm .git/lock; mkdir -p .venv/bin; touch .venv/bin/python',
    );
    expect(listChanges()).toEqual(['.venv/ created dependency', 'node_modules/ modified dependency']);
    await undo();
    expect(existsSync(getPath('.venv/bin/python'))).toBe(true);
  });

  test('undo skips a file that the user changed after a command, or between two', async () => {
    const { runCommand, add, undo, readText } = setUpTracker({
      after: '1',
      between: '1',
      before: '1',
      deleted: '1',
    });
    await runCommand('echo 2 | tee after between created; rm deleted');
    add({ between: 'user\n', before: 'user', unrelated: 'user' });
    await runCommand('echo 3 | tee -a between before');
    add({ after: 'user', created: 'user', deleted: 'user' });
    expect(await undo()).toMatchObject({
      restoredPaths: ['before'],
      skippedPaths: ['after', 'between', 'created', 'deleted'],
    });
    expect(['before', 'between', 'deleted', 'unrelated'].map(readText)).toEqual([
      'user',
      'user\n3\n',
      'user',
      'user',
    ]);
  });

  test('undo reverts a file that both `edit` and commands changed', async () => {
    const { runCommand, edit, undo, readText } = setUpTracker({ a: 'one\n' });
    await runCommand('echo two >> a');
    await edit({ path: 'a', old: 'one', new: '1' });
    await runCommand('echo three >> a');
    expect(readText('a')).toBe('1\ntwo\nthree\n');
    await undo();
    expect(readText('a')).toBe('one\n');
  });

  test('undo loses no edit that was made while the command ran', async () => {
    const { startCommand, listChanges, undo, getPath, readText } = setUpTracker({
      saved: '1',
      both: '1',
      external: '1',
    });
    const finishCommand = await startCommand('echo command > both');
    for (const path of ['saved', 'both', 'new/saved']) writeFileAtomically(getPath(path), Buffer.from('app'));
    writeFileSync(getPath('external'), 'other editor');
    await finishCommand();
    expect(listChanges()).toEqual(['both modified concurrent', 'external modified']);
    const { copyDirectory } = await undo();
    expect(['saved', 'both', 'new/saved'].map(readText)).toEqual(['app', 'app', 'app']);
    expect(readFileSync(join(copyDirectory, 'external'), 'utf8')).toBe('other editor');
  });

  test("a change during another chat's command is irreversible", async () => {
    const { startCommand, runUntracked, listChanges, trackerOptions } = setUpTracker();
    const finishCommand = await startCommand('true');
    const otherTracker = createCommandTracker({ ...trackerOptions, backUpCommandChanges: undefined });
    const { signal } = new AbortController();
    await otherTracker.start({
      callId: 'other',
      signal,
      emit: () => {},
      command: '',
      mayWriteWorkspace: true,
    });
    runUntracked('touch other');
    await otherTracker.close();
    await finishCommand();
    expect(listChanges()).toEqual(['other created concurrent']);
  });

  test('a worker thread detects the same changes, and keeps the originals for Undo', async () => {
    const entryPath = join(import.meta.dirname, '../../workers/baseline-worker.ts');
    const { runCommand, listChanges, undo, readText } = setUpTracker({ a: '1', b: '2' }, {}, (workerData) => {
      const timeouts = { timeoutMs: 100_000, idleTimeoutMs: 100_000 };
      const host = createWorkerHost({ name: 'baseline', entryPath, workerData, ...timeouts });
      onTestFinished(host.dispose);
      return host.functions;
    });
    await runCommand('echo changed > a; rm b; touch c');
    expect(listChanges().sort()).toEqual(['a modified', 'b deleted', 'c created']);
    await undo();
    expect([readText('a'), readText('b')]).toEqual(['1', '2']);
  });

  test('reports the changes of background processes when the run ends', async () => {
    const { startCommand, runCommand, runUntracked, tracker, listChanges, undo, readText } = setUpTracker({
      a: '1',
    });
    await (
      await startCommand('true')
    )({ terminate: () => {}, terminated: Promise.resolve() });
    runUntracked('echo 2 > a');
    expect(await runCommand('touch b')).toBe('\n[Files created: "b"]');
    runUntracked('echo 3 > a; touch "$CHAT_DIR/late"');
    await tracker.close();
    expect(listChanges()).toEqual(['$CHAT_DIR/late created', 'a modified', 'b created']);
    await undo();
    expect(readText('a')).toBe('1');
  });

  test('names the limit that makes a change irreversible, and prefers the files that a command names', async () => {
    const { runCommand, listChanges, undo, readText } = setUpTracker(
      { large: 'x'.repeat(20), named: '1', unnamed: '1' },
      { maxFileBytes: 10, maxFileCount: 0 },
    );
    await runCommand('echo 2 | tee named unnam?d large; head -c 50 /dev/zero > output');
    await runCommand('echo 3 >> output');
    expect(listChanges()).toEqual([
      'large modified too-large',
      'named modified',
      'output created',
      'unnamed modified over-budget',
    ]);
    expect((await undo()).restoredPaths).toEqual(['named', 'output']);
    expect(['named', 'unnamed'].map(readText)).toEqual(['1', '2\n']);
  });

  test('undo does not remove what may be the only copy of a file that it cannot restore', async () => {
    const { runCommand, listChanges, undo, readText } = setUpTracker(
      { large: 'x'.repeat(20) },
      { maxFileBytes: 10 },
    );
    await runCommand('cp large moved');
    await runCommand('rm large');
    expect(listChanges()).toEqual(['large deleted too-large', 'moved created only-copy']);
    await undo();
    expect(readText('moved')).toHaveLength(20);
  });

  test('undo does not write through a link that replaced a directory', async () => {
    const { runCommand, runUntracked, undo, getPath } = setUpTracker({
      'src/a': '1',
      'src/b': '1',
      'other/b': '1',
    });
    await runCommand('rm src/a');
    runUntracked('rm -r src; ln -s other src');
    expect((await undo()).skippedPaths).toEqual(['src/a']);
    expect(readdirSync(getPath('other'))).toEqual(['b']);
  });

  test('an incomplete scan says so, and reports no unscanned file as created or deleted', async () => {
    const { runCommand, listChanges, getEvents } = setUpTracker(
      { 'z/1': '', 'z/2': '', 'z/3': '', 'z/4': '' },
      { maxEntries: 4 },
    );
    expect(await runCommand('touch a')).toContain('incomplete');
    expect(listChanges()).toEqual(['a created']);
    expect(collectSideEffects(getEvents()).commands).toEqual(['touch a']);
  });

  test('counts the changes that exceed the list, and still undoes them', async () => {
    const { runCommand, undo, workspace } = setUpTracker({}, { maxListedCount: 2 });
    expect(await runCommand('touch a b c d e')).toBe('\n[Files created: "a", "b"]\n[3 more files changed]');
    await undo();
    expect(readdirSync(workspace.path)).toEqual([]);
  });

  test("records a skill's versions before and after a command", async () => {
    const { runCommand, history, getPath, store } = setUpTracker({
      'skills/notes/SKILL.md': SKILL_TEXT,
      'skills/notes/old.md': 'old',
      'skills/notes/.env': 'KEY=1',
    });
    const directory = getPath('skills/notes');
    const originalDigest = history.getCurrentDigest(directory);
    await runCommand('cd skills/notes; echo New. >> SKILL.md; rm old.md .env; touch new.md');
    const versions = history.listVersions(directory);
    expect(versions.map(({ reason }) => reason)).toEqual(['agent', 'outside']);
    expect(versions[1].digest).toBe(originalDigest);
    const { files } = store.versions.read(directory, versions[1].id);
    expect(files.map(({ digest }) => String(store.versions.getContent(digest)))).toEqual([SKILL_TEXT, 'old']);
  });
});

test('an image snapshot that is stored during a command is not one of its changes', async () => {
  const { chatDirectory, workspace, tracker } = setUpTracker();
  const events: ChatEvent[] = [];
  const { signal } = new AbortController();
  const finishTracking = await tracker.start({
    callId: 'a',
    emit: (event) => events.push(event),
    signal,
    command: 'plot',
  });
  saveImageSnapshot({ workspace: workspace.path, chatDirectory }, Buffer.from('image'));
  writeFileSync(join(chatDirectory, 'chart.png'), 'image');
  await finishTracking();
  expect(events).toMatchObject([{ type: 'command-changes', files: [{ path: '$CHAT_DIR/chart.png' }] }]);
});
