import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '../support/window/app.ts';
import { runCommand } from '../support/cli/command.ts';
import { createSkillFile } from '../support/files/tree.ts';

test.skip(process.platform !== 'linux', 'Other systems allow no such pipe, or no path this long.');

/** If expanded, the last YAML alias would contain 2⁴⁰ scalars. */
const ALIASES = Array.from(
  { length: 40 },
  (_, index) => `l${index + 1}: &l${index + 1} [*l${index}, *l${index}]`,
).join('\n');
const tree = {
  'skills/meals/SKILL.md': createSkillFile('meals'),
  'skills/pipe/': '',
  'skills/huge/SKILL.md': createSkillFile('huge'),
  'skills/aliases/SKILL.md': `---\nname: aliases\nl0: &l0 ha\n${ALIASES}\ndescription: *l40\nmetadata: {a: *l40}\n---\n`,
  'skills/deep/SKILL.md': createSkillFile('deep'),
  [`skills/deep/${'d/'.repeat(1000)}last.md`]: 'Last',
};

/** The exit status and output of `show`, `export` and `import`. Aliases are not expanded, so they succeed. */
const expectedOutcomes = {
  pipe: [
    [1, /skills\/pipe: .*pipe or device/],
    [1, /pipe or device/],
    [1, /SKILL\.md is a pipe/],
  ],
  huge: [
    [1, /skills\/huge: .*limit of 2 MB/],
    [1, /limit of 2 MB/],
    [1, /SKILL\.md exceeds the limit/],
  ],
  aliases: [
    [0, /description: \*l40/],
    [0, /aliases\.skill/],
    [0, /not as text/],
  ],
  deep: [
    [0, /more files than are listed/],
    [1, /deep\/d\/.*… is too long/],
    [1, /d\/.*… is too long/],
  ],
  meals: [
    [0, /# meals/],
    [0, /meals\.skill/],
    [0, /new +workspace\/skills\/meals/],
  ],
} as const;

test('a FIFO, a 1 GB file, nested aliases and 1,000 nested directories block no command and affect no other skill', async ({
  app,
}) => {
  const [workspace, outputDirectory] = [app.createDirectory(tree), app.createDirectory()];
  execFileSync('mkfifo', [join(workspace, 'skills/pipe/SKILL.md')]);
  truncateSync(join(workspace, 'skills/huge/SKILL.md'), 2 ** 30);
  async function expectCommandResult(args: string[], status: number, expectedOutput: RegExp) {
    const result = await runCommand(app, workspace, ...args);
    expect(result, args.join(' ')).toMatchObject({ status, output: expect.stringMatching(expectedOutput) });
    expect(result.peakMb, args.join(' ')).toBeLessThan(500);
  }

  await expectCommandResult(['enable', 'workspace/skills'], 0, /^on/);
  await expectCommandResult(['list'], 0, /Use for meals.*skills\/huge: .*2 MB.*skills\/pipe: .*pipe/s);
  await expectCommandResult(['search', 'meals'], 0, /^workspace\/skills\/meals/);
  await expectCommandResult(
    ['lint'],
    1,
    /aliases\/SKILL.*value-not-text.*huge\/SKILL.*file-too-large.*pipe\/SKILL.*file-not-regular/s,
  );
  for (const [name, [showOutcome, exportOutcome, importOutcome]] of Object.entries(expectedOutcomes)) {
    const id = `workspace/skills/${name}`;
    await expectCommandResult(['show', id], ...showOutcome);
    await expectCommandResult(['export', id, '-o', outputDirectory], ...exportOutcome);
    await expectCommandResult(
      ['-w', outputDirectory, 'import', `skills/${name}`, '--to', 'workspace/skills'],
      ...importOutcome,
    );
    expect(existsSync(join(outputDirectory, 'skills', name))).toBe(importOutcome[0] === 0);
  }
  expect(readFileSync(join(outputDirectory, 'skills/meals/SKILL.md'), 'utf8')).toBe(createSkillFile('meals'));
});
