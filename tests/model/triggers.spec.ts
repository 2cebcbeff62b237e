import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, modelFile, runCli, test } from './support.ts';

const { SKILLWRIGHT_TEST_SKILLS: skillsDirectory, SKILLWRIGHT_TEST_REQUESTS: requestsFile } = process.env;
const SKILL_COUNT = 20;
const REQUESTS_PER_SKILL = 2;
const TARGETS = { minCorrectShare: 0.85, maxFalsePositiveCount: 2 };

/** Model-written, and not used to choose the ranker's thresholds. */
const UNRELATED_REQUESTS = [
  'Which river flows through Budapest?',
  'Great, that helped a lot.',
  'What is 15% of 240?',
  'Write a limerick about a forgetful penguin.',
  'How do I stop my bread from going stale so quickly?',
  'Explain the difference between weather and climate.',
  'I have a job interview on Monday and I am nervous. How can I calm down beforehand?',
  'Show me the first line of todo.txt.',
  '长城有多长？',
  'Suggest a board game for four adults and a child.',
];

/** Takes evenly spaced skills from the odd positions in sorted order. The thresholds were chosen on the even ones. */
function sampleRequests() {
  const requests = readFileSync(requestsFile, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const heldOutGroups = [...Map.groupBy(requests, ({ skill }) => skill)]
    .toSorted(([left], [right]) => (left < right ? -1 : 1))
    .filter(([, group], index) => index % 2 === 1 && group.length >= REQUESTS_PER_SKILL);
  const indexes = Array.from({ length: SKILL_COUNT }, (_, index) =>
    Math.floor((index * heldOutGroups.length) / SKILL_COUNT),
  );
  return [...new Set(indexes)].map((index) => ({
    path: heldOutGroups[index][0],
    queries: heldOutGroups[index][1].slice(0, REQUESTS_PER_SKILL).map(({ query }) => query),
  }));
}

/** Runs `skillwright eval` on each sampled skill, and resolves to one attempt for each request. */
async function runTriggerTests(app, options: string[]) {
  const skills = sampleRequests();
  const files = skills.flatMap(({ path, queries }, index) => {
    const tests = [
      ...queries.map((query) => ({ query, should_trigger: true })),
      ...(index === 0 ? UNRELATED_REQUESTS : []).map((query) => ({ query, should_trigger: false })),
    ];
    return [
      [`skills/${basename(path)}/SKILL.md`, readFileSync(join(skillsDirectory, path, 'SKILL.md'))],
      [`skills/${basename(path)}/evals/eval_queries.json`, JSON.stringify(tests)],
    ];
  });
  const workspace = app.createDirectory(Object.fromEntries(files));
  await runCli(app, workspace, 'enable', 'workspace/skills');

  const attempts = [];
  for (const { path } of skills) {
    const id = `workspace/skills/${basename(path)}`;
    const [{ trigger }] = await runCli(
      app,
      workspace,
      'eval',
      id,
      '--runs',
      '1',
      '--model',
      modelFile,
      ...options,
    );
    attempts.push(...trigger.rows.map((row) => ({ ...row, ...row.attempts[0] })));
  }
  return attempts;
}

function reportAttempts(attempts) {
  const relatedAttempts = attempts.filter(({ shouldTrigger }) => shouldTrigger);
  const unrelatedAttempts = attempts.filter(({ shouldTrigger }) => !shouldTrigger);
  const outcomes = {
    'Correct skill': relatedAttempts.filter(({ hit }) => hit),
    'Wrong skill': relatedAttempts.filter(({ hit, took: loadedSkills }) => !hit && loadedSkills?.length),
    'No skill': relatedAttempts.filter(({ took: loadedSkills }) => loadedSkills?.length === 0),
    'False positive': unrelatedAttempts.filter(({ took: loadedSkills }) => loadedSkills?.length),
    Error: attempts.filter(({ error }) => error),
  };
  console.log(
    `${basename(modelFile)}: ${relatedAttempts.length} requests, and ${unrelatedAttempts.length} that need no skill`,
  );
  for (const [name, matchingAttempts] of Object.entries(outcomes)) {
    const rankerCount = matchingAttempts.filter(({ by }) => by === 'ranker').length;
    console.log(
      `${name}: ${matchingAttempts.length} (ranker ${rankerCount}, model ${matchingAttempts.length - rankerCount})`,
    );
  }
  return {
    correctShare: outcomes['Correct skill'].length / relatedAttempts.length,
    falsePositiveCount: outcomes['False positive'].length,
    errors: outcomes.Error,
  };
}

test.describe('skill loading with 20 skills enabled', () => {
  test.skip(!skillsDirectory || !requestsFile, 'Requires --skills and --requests.');
  test.describe.configure({ timeout: 60 * 60_000 });

  test('under the default settings', async ({ app }) => {
    const { correctShare, falsePositiveCount } = reportAttempts(await runTriggerTests(app, []));
    expect(correctShare).toBeGreaterThanOrEqual(TARGETS.minCorrectShare);
    expect(falsePositiveCount).toBeLessThanOrEqual(TARGETS.maxFalsePositiveCount);
  });

  test('with ranker loads disabled', async ({ app }) => {
    const { errors } = reportAttempts(await runTriggerTests(app, ['--no-ranker-loads']));
    expect(errors).toEqual([]);
  });
});
