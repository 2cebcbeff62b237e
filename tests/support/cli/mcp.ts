import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport, type StdioServerParameters } from '@modelcontextprotocol/client/stdio';

/** Spawns `server` and connects the official MCP client to it. The caller must `close` it. */
export async function connectMcp(
  server: StdioServerParameters,
  options?: ConstructorParameters<typeof Client>[1],
) {
  const client = new Client({ name: 'test', version: '1.0.0' }, options);
  await client.connect(new StdioClientTransport(server));

  async function callTool(name: string, input: Record<string, unknown>) {
    const { content, isError } = await client.callTool({ name, arguments: input });
    return { failed: isError, text: content.map((part) => (part.type === 'text' ? part.text : '')).join('') };
  }
  return {
    client,
    call: callTool,
    load: async (id: string) => JSON.parse((await callTool('skill', { id })).text),
    search: async (query: string) => (await callTool('skill_search', { query })).text,
    close: () => client.close(),
  };
}
