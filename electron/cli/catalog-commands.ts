import { InvalidArgumentError } from 'commander';
import { foldName, isWithin, getLastSegment } from '../../shared/domain/ids.ts';
import type { Skill, Library, SkillResult } from '../../shared/domain/skills.ts';
import { listEnabledSkills } from '../skills/lookup.ts';
import { parseId } from '../skills/resolve.ts';
import { createContextOption } from './model-options.ts';
import {
  logProblems,
  toSingleLine,
  formatEnabled,
  logMessage,
  logProblemCount,
  outputClosedSignal,
  writeOutput,
} from './output.ts';
import type { Cli } from './context.ts';

export function addListCommand({ program, withWorkspace }: Cli): void {
  program
    .command('list')
    .description('list the enabled top-level skills')
    .option('--all', 'include disabled skills')
    .action(({ all: includesDisabled }: { all?: true }) =>
      withWorkspace(async ({ skills, printResult }) => {
        const library = await (includesDisabled ? skills.getLibrary() : skills.getEnabledLibrary());
        const listedSkills = library.skills.filter(({ enabled }) => includesDisabled ?? enabled);
        printResult(listedSkills, () =>
          listedSkills.map(
            (skill) => (includesDisabled ? `${formatEnabled(skill.enabled)}  ` : '') + formatSkillRow(skill),
          ),
        );
        logProblems(library.problems);
      }),
    );
}

function formatSkillRow({ id, description }: Skill): string {
  return toSingleLine(description ? `${id}  ${description}` : id);
}

export function addMcpCommand({ program, withWorkspace }: Cli): void {
  program
    .command('mcp')
    .description('serve the enabled skills to another agent, as an MCP server over stdio')
    .action(() =>
      withWorkspace(async ({ skills }) => {
        const { serveSkills } = await import('../mcp/server.ts');
        if (process.stdin.isTTY) logMessage('This command is for an MCP client to start. Ctrl+C ends.');
        await serveSkills(skills, outputClosedSignal, ({ message }) => logMessage(`error: ${message}`));
      }),
    );
}

export function addPromptCommand({ program, withWorkspace }: Cli): void {
  program
    .command('prompt')
    .description('print all the skills text that a message would send, and count its tokens')
    .argument('[message]', 'adds its matches, and the skills that it calls with /')
    .addOption(createContextOption())
    .action((message: string | undefined, { context: contextWindow }: { context?: number }) =>
      withWorkspace(async (context) => {
        const { workbench, isJsonOutput, printResult } = context;
        const { buildPromptPreview } = await import('../services/prompt-preview.ts');
        const { text, tokens, budget, problems } = await buildPromptPreview(context, message, contextWindow);
        printResult({ text, tokens, budget }, () => [text]);
        if (!isJsonOutput) logMessage(`${tokens} tokens; the budget is ${budget}`);
        if (contextWindow !== undefined && workbench.store.settings.get().skillsBudget !== null)
          logMessage('--context has no effect: the budget is fixed in the app’s settings.');
        logProblemCount(problems);
      }),
    );
}

export function addRootsCommand({ program, withWorkspace }: Cli): void {
  program
    .command('roots')
    .description('list the skill roots, with their enablement and skill counts')
    .action(() =>
      withWorkspace(async ({ skills, isJsonOutput, printResult }) => {
        const { roots, problems } = await skills.getLibrary();
        printResult(roots, () =>
          roots.map(
            ({ id, enabled, topLevelSkillCount }) =>
              `${formatEnabled(enabled)} ${String(topLevelSkillCount).padStart(5)}  ${toSingleLine(id)}`,
          ),
        );
        logProblems(problems);
        if (!isJsonOutput && roots.some((root) => !root.enabled && root.topLevelSkillCount > 0)) {
          logMessage('To enable a root, run "skillwright enable <id>".');
        }
      }),
    );
}

export function addSearchCommand({ program, withWorkspace }: Cli): void {
  program
    .command('search')
    .description('rank the enabled skills against a query')
    .argument('[query...]', 'words or a whole request (default: one query a line from standard input)')
    .option('--limit <count>', 'the maximum number of results for a query', parseLimit, 10)
    .action((words: string[], { limit }: { limit: number }) =>
      withWorkspace(async ({ skills, printResult, isJsonOutput }) => {
        async function runQuery(query: string): Promise<void> {
          const enabledSkills = await listEnabledSkills(skills.getContext());
          const hits = await skills.rank(enabledSkills, query, { limit, waitsForIndex: true });
          printResult(hits, () =>
            hits.map(({ id, description }) => toSingleLine(`${id}  ${description}`).trimEnd()),
          );
          if (hits.length === 0 && !isJsonOutput) logMessage('No enabled skill matches.');
        }

        if (words.length > 0) return runQuery(words.join(' '));
        if (process.stdin.isTTY) logMessage('Type one query a line. Ctrl+C ends.');
        const { createInterface } = await import('node:readline');
        for await (const query of createInterface({
          input: process.stdin,
          crlfDelay: Infinity,
          signal: outputClosedSignal,
        })) {
          if (outputClosedSignal.aborted) break;
          await runQuery(query);
          if (!isJsonOutput) writeOutput('\n');
        }
      }),
    );
}

function parseLimit(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Give a whole number, 1 or more.');
  return Number(text);
}

export function addShowCommand({ program, withWorkspace }: Cli): void {
  program
    .command('show')
    .description('print a skill or one of its files, as the skill tool returns it')
    .argument('<id>', 'the id of a skill or file, or the name of a skill')
    .option('--offset <number>', 'continue a truncated result', parseOffset)
    .action((id: string, { offset }: { offset?: number }) =>
      withWorkspace(async ({ skills, printResult }) => {
        const result = await skills.load(id, { caller: 'model', offset }).catch(async (error: unknown) => {
          logLoadFailureCauses(id, await skills.getLibrary());
          throw error;
        });
        printResult(result, () => formatSkillResult(result));
        if (result.type === 'skill') logProblems((await skills.openDocument(result.id)).problems);
        if (result.truncated) logMessage(`There is more: add --offset ${result.nextOffset}`);
      }),
    );
}

/**
 * The skill tool's error does not reveal disabled or invalid skills to the model, so they are logged for the
 * user.
 */
function logLoadFailureCauses(input: string, { problems, skills }: Library): void {
  const requestedId = parseId(input);
  const matchesRequest = (id: string) =>
    isWithin(requestedId, id) || foldName(getLastSegment(id)) === foldName(input);
  logProblems(problems.filter(({ id, conflictingIds }) => !conflictingIds && matchesRequest(id)));
  const matchedSkill = skills.findLast(({ id }) => matchesRequest(id));
  if (matchedSkill && !matchedSkill.enabled)
    logMessage(
      `${matchedSkill.id} is disabled. Run "skillwright enable ${matchedSkill.switchedOn ? matchedSkill.rootId : matchedSkill.id}".`,
    );
}

function parseOffset(input: string): number {
  if (!/^\d+$/.test(input)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(input);
}

function formatSkillResult(result: SkillResult): string[] {
  const content = result.content.replace(/\r?\n$/, '');
  if (result.type === 'file') return [content];
  const { id, name, description, children } = result;
  return [
    ...[`id: ${id}`, `name: ${name}`, `description: ${description}`].map(toSingleLine),
    '',
    content,
    ...(children.length > 0 ? ['', 'children:'] : []),
    ...children.map((child) => toSingleLine(`  ${child.type.padEnd(5)}  ${child.id}`)),
    ...(result.note ? ['', result.note] : []),
  ];
}
