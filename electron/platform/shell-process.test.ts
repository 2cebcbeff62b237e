import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { requireCommand } from '../../tests/support/files/prerequisites.ts';
import { createTempDirectory } from '../../tests/support/services/temp-workspace.ts';
import { POWERSHELL_ARGUMENTS } from './shell-process.ts';

function runPowerShell(command) {
  const program = requireCommand(process.platform === 'win32' ? 'powershell' : 'pwsh');
  const { status, stdout, stderr } = spawnSync(program, POWERSHELL_ARGUMENTS, {
    cwd: createTempDirectory({ 'script.ps1': 'Write-Output from-script' }),
    env: {
      ...process.env,
      SKILLWRIGHT_COMMAND: command,
      TEST_NODE: process.execPath,
      POWERSHELL_TELEMETRY_OPTOUT: '1',
      POWERSHELL_UPDATECHECK: 'Off',
    },
    encoding: 'utf8',
  });
  return { status, output: stdout + stderr };
}

test.each([
  ['Write-Output "你好" # comment', 0, '你好'],
  ['no-such-program --help', 1, 'no-such-program'],
  ['no-such-program; Write-Output after', 1, 'no-such-program'],
  ['Get-Content missing.txt', 1, 'missing.txt'],
  ['throw "custom failure"', 1, 'custom failure'],
  ['if (', 1, 'if'],
  ['try { Get-Content missing.txt -ErrorAction Stop } catch { "handled" }', 0, 'handled'],
  ['& $env:TEST_NODE -e "console.log(42); process.exitCode = 3"', 3, '42'],
  ['& $env:TEST_NODE -e "console.error(42)" 2>&1', 0, '42'],
  ['Get-Item script.ps1 | Select-Object Name', 0, 'script.ps1'],
  ['Write-Output before; exit 7', 7, 'before'],
  ['./script.ps1', 0, 'from-script'],
])('`%s` exits with %i', (command, status, expectedText) => {
  expect(runPowerShell(command)).toEqual({ status, output: expect.stringContaining(expectedText) });
});
