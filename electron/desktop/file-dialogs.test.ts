import { rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { createTempWorkspace } from '../../tests/support/services/temp-workspace.ts';
import { createFileDialogs } from './file-dialogs.ts';

const showDialog = vi.hoisted(() => vi.fn());
vi.mock('electron', () => ({ dialog: { showOpenDialog: showDialog, showSaveDialog: showDialog } }));

const FILTER = { name: 'Skill', extensions: ['skill'] };
const DIALOGS = {
  directory: (dialogs) => dialogs.pickDirectory('pickWorkspace'),
  file: (dialogs) => dialogs.pickFile('pickImport', FILTER),
  save: (dialogs) => dialogs.pickNewFile('exportSkill', 'meals.skill', FILTER),
};

/** `selectPath` uses a new instance each time, as after a restart, and returns the options that Electron received. */
function createFixture(platform = 'linux') {
  const { store, workspace } = createTempWorkspace({ 'first/': '', 'second/': '' });
  async function selectPath(kind: keyof typeof DIALOGS, path?: string) {
    showDialog.mockResolvedValueOnce({
      canceled: !path,
      filePath: path ?? '',
      filePaths: path ? [path] : [],
    });
    const dialogs = createFileDialogs({ store, platform, showWindow() {}, getLanguage: () => 'en' });
    expect(await DIALOGS[kind](dialogs)).toBe(path);
    return showDialog.mock.lastCall[1];
  }
  return {
    selectPath,
    firstDirectory: join(workspace.path, 'first'),
    secondDirectory: join(workspace.path, 'second'),
  };
}

test('each dialog opens in its last directory, if that still exists, and cancelling changes nothing', async () => {
  const { selectPath, firstDirectory, secondDirectory } = createFixture();
  expect((await selectPath('directory', join(firstDirectory, 'project'))).defaultPath).toBe(homedir());
  expect(await selectPath('file', join(secondDirectory, 'a.skill'))).not.toHaveProperty('defaultPath');
  expect((await selectPath('save', join(firstDirectory, 'b.skill'))).defaultPath).toBe('meals.skill');

  for (let count = 0; count < 2; count++) {
    expect((await selectPath('directory')).defaultPath).toBe(firstDirectory);
    expect((await selectPath('file')).defaultPath).toBe(secondDirectory);
    expect((await selectPath('save')).defaultPath).toBe(join(firstDirectory, 'meals.skill'));
  }
  rmSync(firstDirectory, { recursive: true });
  expect((await selectPath('save')).defaultPath).toBe('meals.skill');
});

test.each(['darwin', 'linux', 'win32'])(
  'dot directories are requested only on macOS: %s',
  async (platform) => {
    const { selectPath } = createFixture(platform);
    for (const kind of ['directory', 'file', 'save'] as const)
      expect((await selectPath(kind)).properties.includes('showHiddenFiles')).toBe(platform === 'darwin');
  },
);
