import assert from 'node:assert';
import { CLI_PATH } from '../support/process/build-output.ts';
import { connectMcp } from '../support/cli/mcp.ts';
import { generateLibrary, generateSkill, createTextGenerator } from './generate.ts';
import {
  measureDuration,
  createEnvironment,
  reportMedianTime,
  openLibrary,
  getPercentile,
  reportRow,
  type Bench,
} from './measure.ts';

export default async function benchmarkMcp(bench: Bench) {
  for (const count of bench.sizes) {
    const library = generateLibrary(count);
    const { home, close } = openLibrary(bench, library);
    close();
    const sizeLabel = `${count.toLocaleString('en')} skills`;
    const id = `${library.rootId}/${generateSkill(count - 1).name}`;

    /** Starts a server process, and times its start-up and its first search. */
    async function startSession() {
      const start = performance.now();
      const args = [CLI_PATH, 'mcp', '-w', library.workspace];
      const server = await connectMcp({ command: process.execPath, args, env: createEnvironment(home) });
      const startupMs = performance.now() - start;
      const searchMs = await measureDuration(async () => assert.ok((await server.search(id)).includes(id)));
      return { server, startupMs, searchMs };
    }

    let lastSession = await startSession();
    reportRow({ name: `MCP: start, cold, ${sizeLabel}`, value: lastSession.startupMs });
    reportRow({ name: `MCP: first search, cold, ${sizeLabel}`, value: lastSession.searchMs });
    const warmSessions: (typeof lastSession)[] = [];
    while (warmSessions.length < 3) {
      await lastSession.server.close();
      warmSessions.push((lastSession = await startSession()));
    }
    const getMedian = (key: 'startupMs' | 'searchMs') =>
      getPercentile(
        warmSessions.map((session) => session[key]),
        0.5,
      );
    reportRow({ name: `MCP: start, warm, ${sizeLabel}`, value: getMedian('startupMs') });
    reportRow({ name: `MCP: first search, warm, ${sizeLabel}`, value: getMedian('searchMs') });

    const { server } = lastSession;
    await reportMedianTime(`MCP: \`skill_search\`, ${sizeLabel}`, {}, (run) =>
      server.search(createTextGenerator(run).generateWords(6)),
    );
    await reportMedianTime(`MCP: \`skill\`, ${sizeLabel}`, {}, async () =>
      assert.equal((await server.load(id)).id, id),
    );
    await server.close();
  }
}
