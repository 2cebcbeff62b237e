import { spawnSync } from 'node:child_process';
import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createTempDirectory } from '../../tests/support/services/temp-workspace.ts';

const COMPLETE_SYSTEM = {
  bwrap: '',
  socat: '',
  ldd: 'echo "libgtk-3.so.0 => /lib/libgtk-3.so.0"',
  'xvfb-run': '',
  xauth: '',
  'apt-get': '[ "$1" = --help ] || echo "$*" >> "$PATH/apt.log"',
};
const MINIMAL_SYSTEM = { ldd: 'echo "libgtk-3.so.0 => not found"', 'apt-get': COMPLETE_SYSTEM['apt-get'] };

/** Runs `setUpWindow` with a PATH that contains only `commands`, which maps each name to a line of shell. */
function runWindowSetup(commands: Record<string, string>, { uid = 0, display = '' } = {}) {
  const binDirectory = createTempDirectory({
    'apt.log': '',
    ...Object.fromEntries(Object.entries(commands).map(([name, line]) => [name, `#!/bin/sh\n${line}\n`])),
  });
  for (const name of Object.keys(commands)) chmodSync(join(binDirectory, name), 0o755);
  const script = `
    import { setUpWindow } from ${JSON.stringify(new URL('./electron.js', import.meta.url))};
    process.getuid = () => ${uid};
    try { console.log((await setUpWindow())[0] ?? 'ready'); } catch (error) { console.log(error.message); }`;
  const { stdout } = spawnSync(process.execPath, ['--input-type=module', '--eval', script], {
    env: { PATH: binDirectory, DISPLAY: display, ELECTRON_EXEC_PATH: join(binDirectory, 'electron') },
    encoding: 'utf8',
  });
  return { outcome: stdout.trim(), apt: readFileSync(join(binDirectory, 'apt.log'), 'utf8') };
}

const testOnLinux = test.runIf(process.platform === 'linux');

testOnLinux('a complete system needs no packages, and uses xvfb only without a display', () => {
  expect(runWindowSetup(COMPLETE_SYSTEM, { display: ':0' })).toEqual({ outcome: 'ready', apt: '' });
  expect(runWindowSetup(COMPLETE_SYSTEM)).toEqual({ outcome: 'xvfb-run', apt: '' });
});

testOnLinux('root installs only the missing packages', () => {
  expect(runWindowSetup(MINIMAL_SYSTEM).apt).toMatch(/^update\ninstall -y .*libgtk-3-0.* xvfb xauth\n$/);
  expect(runWindowSetup(MINIMAL_SYSTEM, { display: ':0' }).apt).not.toContain('xvfb');
  expect(runWindowSetup({ ...MINIMAL_SYSTEM, ldd: COMPLETE_SYSTEM.ldd }).apt).toMatch(
    /recommends bubblewrap socat xvfb xauth\n$/,
  );
});

testOnLinux('a non-root user is given one install command', () => {
  expect(runWindowSetup(MINIMAL_SYSTEM, { uid: 1000 })).toEqual({
    outcome: expect.stringMatching(/\n\n {2}sudo sh -c 'apt-get update.* libgtk-3-0 .* xvfb xauth'$/),
    apt: '',
  });
});

testOnLinux('the sandbox’s packages are installed as root, and are optional otherwise', () => {
  const { socat: _socat, ...system } = COMPLETE_SYSTEM;
  expect(runWindowSetup(system).apt).toMatch(/\ninstall -y \S+ bubblewrap socat\n$/);
  expect(runWindowSetup(system, { uid: 1000 })).toEqual({ outcome: 'xvfb-run', apt: '' });
});

testOnLinux('a failing apt source does not stop the install', () => {
  const aptGet = `${COMPLETE_SYSTEM['apt-get']}; [ "$1" != update ]`;
  expect(runWindowSetup({ ...MINIMAL_SYSTEM, 'apt-get': aptGet }).outcome).toBe('xvfb-run');
});

testOnLinux('a failed install names its command', () => {
  expect(runWindowSetup({ ...MINIMAL_SYSTEM, 'apt-get': 'exit 100' }).outcome).toMatch(
    /failed.*\n\n.*apt-get install/,
  );
});

testOnLinux('the ALSA package name comes from the updated package lists', () => {
  const aptCache = 'read -r first < "$PATH/apt.log" && [ "$first" = update ]';
  expect(runWindowSetup({ ...MINIMAL_SYSTEM, 'apt-cache': aptCache }).apt).toContain(' libasound2t64 ');
  expect(runWindowSetup({ ...MINIMAL_SYSTEM, 'apt-cache': 'exit 100' }).apt).toContain(' libasound2 ');
});
