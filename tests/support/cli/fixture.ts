import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, test as base } from '../window/app.ts';
import { CLI_PATH } from '../process/build-output.ts';
import { createSkillFile, writeTree } from '../files/tree.ts';
import { startModelServer } from '../models/server.ts';

export const MEALS = 'workspace/skills/meals';
export const sampleTree = {
  'skills/meals/SKILL.md': createSkillFile('meals', 'Plans meals.', 'Cook for $ARGUMENTS.\n'),
  'skills/meals/desserts/SKILL.md': createSkillFile('desserts'),
  'skills/meals/desserts/pie.md': 'Bake the pie.\n',
  'skills/trips/SKILL.md': createSkillFile('trips'),
  'api/.git/': '',
  'api/skills/release/SKILL.md': createSkillFile('release'),
};

function createCli(app) {
  const workspace = app.createDirectory(sampleTree);
  function spawnCli(args, { env = {}, cwd = workspace } = {}) {
    const child = spawn(process.execPath, [CLI_PATH, ...args], { cwd, env: { ...app.env, ...env } });
    const output = { out: '', err: '' };
    child.stdout.setEncoding('utf8').on('data', (text) => (output.out += text));
    child.stderr.setEncoding('utf8').on('data', (text) => (output.err += text));
    return { child, output, completion: once(child, 'close').then(([status]) => ({ status, ...output })) };
  }
  const runCli = (...args) => spawnCli(args).completion;
  async function runJson(...args) {
    const { status, out, err } = await runCli(...args, '--json');
    expect(status, err).toBe(0);
    return JSON.parse(out);
  }
  const listSkillIds = async (...args) => (await runJson('list', ...args)).map(({ id }) => id);
  return {
    workspace,
    start: spawnCli,
    run: runCli,
    runJson,
    listSkillIds,
    writeFiles: (tree) => writeTree(workspace, tree),
  };
}

/** Adds the fixtures `cli`, which runs in a temporary copy of `sampleTree`, and `server`, a scripted model. */
export const test = base.extend({
  cli: ({ app }, provide) => provide(createCli(app)),
  // oxlint-disable-next-line no-empty-pattern -- Playwright parses fixture dependencies from this pattern.
  server: async ({}, provide) => {
    const server = await startModelServer(['Hello.'], { apiKey: 'secret-key' });
    await provide(server);
    await server.close();
  },
});
