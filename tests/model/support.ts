import { execFile } from 'node:child_process';
import { test as base, type App } from '../support/window/app.ts';
import { CLI_PATH } from '../support/process/build-output.ts';
import { createSkillFile } from '../support/files/tree.ts';
import { createObservedEngine } from '../support/models/local-engine.ts';

export { expect } from '../support/window/app.ts';

export const modelFile = process.env.SKILLWRIGHT_TEST_MODEL ?? '';

/** `expectedAnswer` appears only in the skill's body, so a correct answer requires loading the skill. */
export const EXPENSES = {
  id: 'workspace/skills/expenses',
  request: 'How much can I claim for meals on a business trip?',
  expectedAnswer: /47/,
  tree: {
    'skills/expenses/SKILL.md': createSkillFile(
      'expenses',
      'The travel expense policy. Use for questions about claiming meals, taxis, hotels and receipts.',
      '# Expenses\n\n- Meals while travelling are refunded up to 47 euros a day.\n- Send receipts to the finance team within 12 days.\n',
    ),
    'skills/release/SKILL.md': createSkillFile(
      'release',
      'Cuts a release.',
      'Tag the commit as ship-<version>.\n',
    ),
    'skills/roses/SKILL.md': createSkillFile('roses', 'Explains how to prune roses.', 'Cut above a bud.\n'),
  },
};

/** Adds the fixture `localModel`: the model in `modelFile`, behind the local adapter. */
export const test = base.extend({
  // oxlint-disable-next-line no-empty-pattern -- Playwright parses fixture dependencies from this pattern.
  localModel: async ({}, provide) => {
    const engine = createObservedEngine();
    await provide(engine.createModel(modelFile));
    engine.stop();
  },
});

/** Runs the built CLI with `--json`, and resolves to the parsed output lines, regardless of the exit status. */
export function runCli(app: App, workspace: string, ...args: string[]) {
  const command = [CLI_PATH, '--json', '-w', workspace, ...args];
  return new Promise((resolve, reject) =>
    execFile(process.execPath, command, { env: app.env, maxBuffer: Infinity }, (error, stdout) =>
      stdout
        ? resolve(
            stdout
              .trim()
              .split('\n')
              .map((line) => JSON.parse(line)),
          )
        : reject(error),
    ),
  );
}
