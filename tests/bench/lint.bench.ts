import { lintText } from '../../electron/lint/file.ts';
import { countTokens } from '../../electron/platform/tokens.ts';
import { createSkillFile } from '../support/files/tree.ts';
import { generateLibrary } from './generate.ts';
import { generateBody } from './inputs.ts';
import { reportMedianTime, runCli, type Bench } from './measure.ts';

export default async function benchmarkLint(bench: Bench) {
  const skillsDirectory = bench.skills ?? generateLibrary(1000).workspace;
  const lintContext = { path: 'SKILL.md', directoryName: 'meals', pathExists: () => false };

  for (const language of ['en', 'zh'] as const) {
    const text = createSkillFile('meals', 'Plans meals.', generateBody(300_000, language));
    // Each run appends one more character, to simulate typing.
    const getEditedText = (run: number) => text + 'a'.repeat(run);
    await reportMedianTime(`Findings in 300 KB (${language})`, { targetMs: 100 }, (run) =>
      lintText(getEditedText(run), lintContext),
    );
    await reportMedianTime(`Findings and token count in 300 KB (${language})`, { targetMs: 100 }, (run) => {
      lintText(getEditedText(run), lintContext);
      return countTokens(getEditedText(run));
    });
  }

  const options = { runs: 1, targetMs: 3000 };
  await reportMedianTime('skillwright lint -w DIRECTORY', options, () =>
    runCli(bench, 'lint', '-w', skillsDirectory),
  );
  await reportMedianTime('skillwright lint DIRECTORY', options, () => runCli(bench, 'lint', skillsDirectory));
}
