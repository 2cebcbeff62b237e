import { expect, test } from 'vitest';
import { findLocations } from '../platform/locations.ts';
import { buildClientConfigurations } from './configuration.ts';

const EXECUTABLE = String.raw`C:\Program Files\new\Skillwright.exe`;
const APP = { executable: EXECUTABLE, cli: String.raw`C:\Program Files\new\cli.js` };
const WORKSPACE = String.raw`C:\users\O'Neil\"技能"`;

test('spaces, quotes and backslashes are preserved in every format', () => {
  const { claudeCode, codex, cursor } = buildClientConfigurations(
    APP,
    findLocations('resources', {}),
    WORKSPACE,
  );
  for (const text of [claudeCode, cursor]) {
    expect(JSON.parse(text).mcpServers.skillwright).toEqual({
      type: 'stdio',
      command: EXECUTABLE,
      args: [APP.cli, 'mcp', '-w', WORKSPACE],
      env: { ELECTRON_RUN_AS_NODE: '1' },
    });
  }
  expect(codex).toContain(String.raw`command = "C:\\Program Files\\new\\Skillwright.exe"`);
  expect(codex).toContain(String.raw`"mcp", "-w", "C:\\users\\O'Neil\\\"技能\""]`);
});

test('directories overridden by environment variables are passed as absolute paths', () => {
  const locations = findLocations('resources', { SKILLWRIGHT_HOME: 'data', AGENTS_DIR: 'agents' });
  expect(
    JSON.parse(buildClientConfigurations(APP, locations, WORKSPACE).cursor).mcpServers.skillwright.env,
  ).toEqual({
    ELECTRON_RUN_AS_NODE: '1',
    SKILLWRIGHT_HOME: locations.data,
    AGENTS_DIR: locations.agentSkills,
  });
});
