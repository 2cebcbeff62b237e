import { join } from 'node:path';
import { AppError, serializeError } from '../../shared/domain/errors.ts';
import {
  matchRows,
  scoreRows,
  summarizeAttempts,
  type ScoreChange,
  type Query,
  type Suggestion,
  type TriggerRow,
} from '../../shared/domain/triggers.ts';
import type { Message } from '../../shared/i18n/messages.ts';
import { wrapInTag } from '../agent/prompt.ts';
import { streamReply } from '../agent/reply.ts';
import type { Authoring } from '../library/authoring.ts';
import { computeDiff } from '../platform/diff.ts';
import { maskJson, maskSecrets } from '../platform/secrets/masking.ts';
import { truncateToTokens } from '../platform/tokens.ts';
import type { DiscoveredSkill } from '../skills/directory-scan.ts';
import { MAX_LENGTHS } from '../skills/frontmatter/findings.ts';
import { findFrontmatterEnd } from '../skills/frontmatter/parse.ts';
import { readSkillText, SKILL_FILE } from '../skills/skill-files.ts';
import template from '../../resources/prompts/suggest-description.md?raw';
import { replaceDescription, extractDescription } from './description.ts';
import { readQueries } from './queries.ts';
import { findFatalError } from './stop-conditions.ts';
import { createTestLibrary, rankQueries, type TestLibrary } from './test-library.ts';
import { createProgressCounter, getLatestTriggerResult, runQuery, type TriggerOptions } from './triggers.ts';

const MAX_COMPETING_SKILLS = 5;
const MAX_BODY_TOKENS = 1_000;
const MAX_DESCRIPTION_LENGTH = MAX_LENGTHS.description;

const toNamedSkill = ({ id, metadata }: DiscoveredSkill) => ({ id, name: metadata.name });

/**
 * Splits the queries into examples and a held-out set. Returns `undefined` unless the latest run tested the current
 * description and has a failure, and at least one query is held out.
 */
export async function planSuggestion(authoring: Authoring, id: string) {
  const result = getLatestTriggerResult(authoring, id)?.result;
  if (!result) return undefined;
  const { queries } = readQueries(authoring, id);
  const rows = matchRows(queries, result.rows).filter((row) => row !== undefined);
  if (scoreRows(rows).failed === 0) return undefined;
  const library = await createTestLibrary(authoring.skills, id);
  if (result.description !== library.testedSkill.metadata.description) return undefined;

  const { fail: failedRows = [], pass: passedRows = [] } = Object.groupBy(
    rows,
    (row) => summarizeAttempts(row).verdict,
  );
  // Alternating rows puts failures and passes in both sets whenever there are enough.
  const examples = [
    ...failedRows.filter((_, index) => index % 2 === 0),
    ...passedRows.filter((_, index) => index % 2 === 1),
  ];
  const heldOutQueries = queries.filter(({ query }) => !examples.some((row) => row.query === query));
  if (heldOutQueries.length === 0) return undefined;

  const { competingSkills, skippedSkills } = await findCompetingSkills(authoring, library, rows);
  const queryCount =
    heldOutQueries.length + competingSkills.flatMap((competingSkill) => competingSkill.queries).length;
  return { library, examples, heldOutQueries, competingSkills, skippedSkills, queryCount };
}

/** Returns the skills that have trigger tests, among those that were loaded for `rows` or rank near `testedSkill`. */
async function findCompetingSkills(
  authoring: Authoring,
  { testedSkill, invocableSkills }: TestLibrary,
  rows: TriggerRow[],
) {
  const rankings = await rankQueries(authoring.skills, testedSkill.id, rows);
  const loadedSkills = rows
    .flatMap((row) => summarizeAttempts(row).loadCounts)
    .flatMap(({ skill }) => skill ?? []);
  const ids = new Set(
    [...loadedSkills, ...rankings.rows.flatMap((row) => row.competingSkills)].map(({ id }) => id),
  );
  const competingSkills: { skill: DiscoveredSkill; queries: Query[] }[] = [];
  const skippedSkills: Suggestion['skippedSkills'] = [];
  for (const id of ids) {
    const skill = invocableSkills.find((candidate) => candidate.id === id);
    if (!skill || skill === testedSkill || competingSkills.length === MAX_COMPETING_SKILLS) continue;
    try {
      const { queries } = readQueries(authoring, id);
      if (queries.length > 0) competingSkills.push({ skill, queries });
    } catch (error) {
      skippedSkills.push({ ...toNamedSkill(skill), error: serializeError(error) });
    }
  }
  return { competingSkills, skippedSkills };
}

/** Proposes a description and scores it against the current one. It writes no file. */
export async function suggestDescription(
  authoring: Authoring,
  id: string,
  options: TriggerOptions,
): Promise<Suggestion | undefined> {
  const { runs, signal, update } = options;
  const plan = await planSuggestion(authoring, id);
  if (!plan) throw new AppError('suggest-needs-failure');
  const { library, examples, heldOutQueries, skippedSkills } = plan;
  const { testedSkill } = library;
  const text = readSkillText(join(testedSkill.directory, SKILL_FILE));
  const onRun = createProgressCounter(update, 1 + 2 * runs * plan.queryCount);

  let description: string;
  try {
    description = await requestDescription(testedSkill, text, examples, options);
  } catch (error) {
    if (signal.aborted) return undefined;
    throw error;
  }
  onRun();
  const diff = computeDiff(text, replaceDescription(text, description)).text;
  const proposedLibrary = await createTestLibrary(authoring.skills, id, description);

  let fatalError: Message | undefined;

  /** Reruns the current description too: reusing a random failure would bias the result toward any replacement. */
  async function compareDescriptions(skill: DiscoveredSkill, queries: Query[]): Promise<ScoreChange> {
    const change = { before: 0, after: 0, total: 0, errors: 0 };
    for (const test of queries) {
      const getVerdict = async (testLibrary: TestLibrary) => {
        if (fatalError) return undefined;
        const row = await runQuery({ ...options, authoring, library: testLibrary, skill }, test, runs, onRun);
        fatalError = findFatalError(row.attempts);
        return summarizeAttempts(row).verdict;
      };
      const [verdictBefore, verdictAfter] = [await getVerdict(library), await getVerdict(proposedLibrary)];
      if (signal.aborted || fatalError) break;
      if (verdictBefore === 'error' || verdictAfter === 'error') change.errors++;
      else {
        change.total++;
        change.before += Number(verdictBefore === 'pass');
        change.after += Number(verdictAfter === 'pass');
      }
    }
    return change;
  }

  const heldOutChange = await compareDescriptions(testedSkill, heldOutQueries);
  const competingSkills: Suggestion['competingSkills'] = [];
  for (const { skill, queries } of plan.competingSkills)
    competingSkills.push({ ...toNamedSkill(skill), ...(await compareDescriptions(skill, queries)) });
  return {
    description,
    diff,
    exampleCount: examples.length,
    heldOutChange,
    competingSkills,
    skippedSkills,
    cancelled: signal.aborted,
    fatalError,
  };
}

async function requestDescription(
  { metadata }: DiscoveredSkill,
  text: string,
  examples: TriggerRow[],
  { model, signal }: TriggerOptions,
): Promise<string> {
  const promptInput = {
    name: metadata.name,
    description: metadata.description,
    instructions: truncateToTokens(maskSecrets(text.slice(findFrontmatterEnd(text) ?? 0)), MAX_BODY_TOKENS),
    requests: examples.map((row) => ({
      request: row.query,
      should_load: row.shouldTrigger,
      worked: summarizeAttempts(row).verdict === 'pass',
      taken_by: summarizeAttempts(row).loadCounts.flatMap(({ skill }) => skill?.name ?? []),
    })),
  };
  const content = `${wrapInTag('skill_under_test', JSON.stringify(maskJson(promptInput)))}\n\nWrite the description.`;
  const instructions = template.trim().replace('{limit}', String(MAX_DESCRIPTION_LENGTH));
  await model.load?.(signal);
  let reply = '';
  const messages = [{ role: 'user' as const, content }];
  for await (const event of streamReply({ model, instructions, messages, tools: [], signal })) {
    if (event.type === 'text') reply += event.text;
  }
  const description = extractDescription(reply, metadata.description);
  if (!description || description.length > MAX_DESCRIPTION_LENGTH)
    throw new AppError('suggest-unusable', { limit: MAX_DESCRIPTION_LENGTH });
  return description;
}
