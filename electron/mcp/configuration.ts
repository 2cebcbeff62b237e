import type { McpConfigurations } from '../../shared/ipc/settings.ts';
import { findLocations, type Locations } from '../platform/locations.ts';

/**
 * Builds each MCP client's server configuration, which runs `cli` with the app's `executable` in Node mode.
 */
export function buildClientConfigurations(
  { executable, cli }: { executable: string; cli: string },
  locations: Locations,
  workspacePath: string,
): McpConfigurations {
  // A client forwards few environment variables, and its environment may differ from the app's.
  const defaultLocations = findLocations(locations.resources, {});
  const env = {
    ELECTRON_RUN_AS_NODE: '1',
    ...(locations.data !== defaultLocations.data && { SKILLWRIGHT_HOME: locations.data }),
    ...(locations.agentSkills !== defaultLocations.agentSkills && { AGENTS_DIR: locations.agentSkills }),
  };
  const args = [cli, 'mcp', '-w', workspacePath];

  const serverConfiguration = { type: 'stdio', command: executable, args, env };
  const json = JSON.stringify({ mcpServers: { skillwright: serverConfiguration } }, null, 2);
  const toml = [
    '[mcp_servers.skillwright]',
    `command = ${formatTomlString(executable)}`,
    `args = [${args.map(formatTomlString).join(', ')}]`,
    '',
    '[mcp_servers.skillwright.env]',
    ...Object.entries(env).map(([name, value]) => `${name} = ${formatTomlString(value)}`),
  ].join('\n');
  return { claudeCode: json, codex: toml, cursor: json };
}

/** TOML basic strings use JSON's escapes, and also require one for DEL (U+007F). */
function formatTomlString(text: string): string {
  return JSON.stringify(text).replaceAll('\u007f', '\\u007f');
}
