import {
  getAttemptTotals,
  getCoverage,
  getSideTotals,
  SIDES,
  type ComparedCase,
  type Comparison,
  type ComparisonSide,
  type ComparisonTotals,
} from '../../shared/domain/comparison.ts';
import { getPassRate, type Score } from '../../shared/domain/evals.ts';
import { formatMessage } from '../../shared/i18n/messages.ts';
import {
  summarizeAttempts,
  type Query,
  type Rankings,
  type TriggerResult,
} from '../../shared/domain/triggers.ts';
import { toSingleLine } from './output.ts';

const formatQuery = ({ query, shouldTrigger }: Query) =>
  `${shouldTrigger ? 'should load' : 'should not load'}: ${JSON.stringify(query)}`;

function formatScore(score: Score): string {
  const { passed, failed, errors } = score;
  const passRate = getPassRate(score);
  const summary =
    passRate === undefined
      ? 'no verdict'
      : `${passed} of ${passed + failed} passed (${Math.round(passRate * 100)}%)`;
  return errors > 0 ? `${summary}, ${errors} with errors` : summary;
}

function formatCompetingSkillCount(competingSkillCount: number): string {
  return `Tested against ${competingSkillCount} ${competingSkillCount === 1 ? 'competing skill' : 'competing skills'}: the others that are enabled, or in this skill's root.`;
}

export function formatRankings({ rows, skillCount }: Rankings): string[] {
  return [
    "Offline ranking: by words, not a model's choice",
    ...rows.flatMap(({ rank, competingSkills, ...test }) => [
      `${rank === undefined ? 'no match' : `#${rank} of ${skillCount}`}  ${formatQuery(test)}`,
      ...competingSkills.map((competingSkill) => `    #${competingSkill.rank} ${competingSkill.id}`),
    ]),
    formatCompetingSkillCount(skillCount - 1),
  ].map(toSingleLine);
}

export function formatTriggerResult(
  { rows, score, competingSkillCount = 0 }: TriggerResult,
  queryCount: number,
): string[] {
  const lines = rows.flatMap((row) => {
    const { verdict, hitCount, completedCount, loadCounts, errors, rankerCount } = summarizeAttempts(row);
    const loadedSkills = loadCounts
      .map(({ skill, count }) => `${skill?.id ?? 'no skill'} (${count})`)
      .join(', ');
    return [
      `${verdict.padEnd(5)} ${formatQuery(row)}`,
      ...(completedCount > 0
        ? [`      loaded ${hitCount}/${completedCount}; loaded skills: ${loadedSkills}`]
        : []),
      ...(rankerCount > 0
        ? [`      decided by the ranker, not the model, in ${rankerCount}/${completedCount}`]
        : []),
      ...new Set(errors.map((error) => `      ${formatMessage(error)}`)),
    ];
  });
  const notRunSuffix = queryCount > rows.length ? `, ${queryCount - rows.length} not run` : '';
  return [
    `Trigger tests: ${formatScore(score)}${notRunSuffix}`,
    ...lines,
    formatCompetingSkillCount(competingSkillCount),
  ].map(toSingleLine);
}

export function formatComparison(comparison: Comparison): string[] {
  const { cases } = comparison;
  const { gradedCount, caseCount } = getCoverage(comparison);
  return [
    'With and without (model-graded)',
    ...SIDES.map((side) => formatTotals(getSideTotals(cases, side), side)),
    `  The pass rates cover the cases that were graded on both sides: ${gradedCount} of ${caseCount}.`,
    ...cases.flatMap((comparedCase) => [
      `case ${comparedCase.id}: ${JSON.stringify(comparedCase.prompt)}`,
      ...(comparedCase.expectations.length === 0 ? ['  Not graded: the case has no expectations.'] : []),
      ...SIDES.flatMap((side) => formatAttempt(comparedCase, side)),
    ]),
  ].map(toSingleLine);
}

function formatTotals({ score, tokens, ms }: ComparisonTotals, side: ComparisonSide): string {
  return `  ${side} the skill: ${formatScore(score)}, ${tokens} tokens, ${(ms / 1000).toFixed(1)} s`;
}

function formatAttempt(comparedCase: ComparedCase, side: ComparisonSide): string[] {
  if (!comparedCase[side]) return [`  ${side} the skill: not run`];
  const { grades, error, refused, stepLimit, filesOmitted } = comparedCase[side];
  const lines = [
    error && `error ${formatMessage(error)}`,
    stepLimit && 'The agent reached the step limit without finishing.',
    filesOmitted && `Files too many or too large to keep, which the grader didn't see: ${filesOmitted}.`,
    refused > 0 &&
      `Requests refused: ${refused}. Commands need --allow sandbox, or --allow shell to run outside it.`,
    ...grades.flatMap(({ passed, reason, quote, quoteMissing }, index) => [
      `${passed ? 'pass' : 'fail'}  ${comparedCase.expectations[index]}`,
      reason && `      ${reason}`,
      quote && `      ${JSON.stringify(quote)}${quoteMissing ? ' (not in the output)' : ''}`,
    ]),
  ];
  return [
    formatTotals(getAttemptTotals(comparedCase, side), side),
    ...lines.filter(Boolean).map((line) => `    ${line}`),
  ];
}
