import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { finished } from 'node:stream/promises';
import { version } from '../../package.json';
import type { Json } from '../../shared/domain/chat.ts';
import { AppError, serializeError } from '../../shared/domain/errors.ts';
import { stringifyOutput, type SkillToolContext } from '../agent/tool-support/define-tool.ts';
import { skillSearchTool } from '../agent/tools/skill-search.ts';
import { skillTool } from '../agent/tools/skill.ts';
import type { SkillCatalog } from '../library/skill-catalog.ts';
import { listEnabledSkills } from '../skills/lookup.ts';
import { isSkillPinned } from '../skills/enablement.ts';
import { buildServerInstructions } from './instructions.ts';

const READ_ONLY_ANNOTATIONS = {
  readOnlyHint: true,
  destructiveHint: false,
  idempotentHint: true,
  openWorldHint: false,
};

/** Serves `skills` over standard input and output. Resolves when standard input closes or `signal` aborts. */
export async function serveSkills(
  skills: SkillCatalog,
  signal: AbortSignal,
  onError: (error: Error) => void,
): Promise<void> {
  const context = skills.getContext();
  const invocableSkills = (await listEnabledSkills(context)).filter(
    ({ metadata }) => metadata.modelInvocable,
  );
  const pinnedSkills = invocableSkills.filter((skill) => isSkillPinned(context, skill));
  const instructions = buildServerInstructions(invocableSkills, pinnedSkills);

  const abortController = new AbortController();
  const indexingPromise = skills.indexSkills(invocableSkills, abortController.signal).catch(onError);
  const toolContext = createToolContext(skills, indexingPromise, abortController.signal);
  const connection = serveStdio(() => createServer(instructions, toolContext), { onerror: onError });

  await finished(process.stdin, { writable: false, signal }).catch(
    (error: Error) => signal.aborted || onError(error),
  );
  abortController.abort();
  await Promise.all([connection.close(), indexingPromise]);
}

/**
 * Unlike a chat, an MCP client has its own shell and no `/` skill calls, and its searches wait for
 * `indexingPromise`.
 */
function createToolContext(
  skills: SkillCatalog,
  indexingPromise: Promise<void>,
  signal: AbortSignal,
): SkillToolContext {
  return {
    skills: {
      load: (id, options) =>
        skills.load(id, { ...options, callerHasShell: true }).catch((error: unknown) => {
          const isUserOnly = serializeError(error).code === 'skill-person-only';
          throw isUserOnly ? new AppError('skill-person-only-in-app') : error;
        }),
      async search(query, options) {
        await indexingPromise;
        signal.throwIfAborted();
        return skills.search(query, { ...options, waitsForIndex: true });
      },
    },
  };
}

function createServer(instructions: string, context: SkillToolContext): McpServer {
  const server = new McpServer({ name: 'skillwright', title: 'Skillwright', version }, { instructions });
  for (const tool of [skillTool, skillSearchTool]) {
    const definition = {
      description: tool.description,
      inputSchema: tool.input,
      annotations: READ_ONLY_ANNOTATIONS,
    };
    server.registerTool(tool.name, definition, async (input) => {
      const { output, status } = await tool.call(input as Json, context);
      return { content: [{ type: 'text', text: stringifyOutput(output) }], isError: status !== 'completed' };
    });
  }
  return server;
}
