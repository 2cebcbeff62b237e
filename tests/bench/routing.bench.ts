import { readFileSync } from 'node:fs';
import { findSkillMatches, formatSkillMatches } from '../../electron/search/matches.ts';
import { countTokens } from '../../electron/platform/tokens.ts';
import { generateLibrary, createTextGenerator } from './generate.ts';
import { reportMedianTime, openLibrary, openWorkspace, reportRow, type Bench } from './measure.ts';

export default async function benchmarkRouting(bench: Bench): Promise<void> {
  for (const size of bench.sizes) {
    const { skills, close } = openLibrary(bench, generateLibrary(size));
    const name = `The skills text of a message, rescan included: ${size.toLocaleString('en')} skills`;
    await reportMedianTime(name, { targetMs: 100 }, async (run) =>
      findSkillMatches(skills, await skills.getPromptSection(), createTextGenerator(run).generateWords(20), {
        waitsForIndex: run === 0,
      }),
    );
    close();
  }
  if (bench.skills && bench.requests) await benchmarkRealRequests(bench, bench.skills, bench.requests);
}

async function benchmarkRealRequests(bench: Bench, directory: string, requestsFile: string): Promise<void> {
  const { skills, close } = openWorkspace(bench, directory);
  const rootIds = (await skills.getLibrary()).roots.map(({ id }) => id);
  await skills.setEnablement('root', rootIds, true);
  const section = await skills.getPromptSection();
  const lines = readFileSync(requestsFile, 'utf8').trim().split('\n');
  let [describedCount, maxTokens] = [0, 0];
  for (const { query, skill } of lines.map((line) => JSON.parse(line))) {
    const matches = await findSkillMatches(skills, section, query, { waitsForIndex: true });
    const text = `${section.text}\n\n${formatSkillMatches(matches.skills)}`;
    if (text.includes(`/${skill}",`)) describedCount++;
    maxTokens = Math.max(maxTokens, await countTokens(text));
  }
  close();
  reportRow({
    name: 'Real requests whose expected skill is described to the model',
    value: (100 * describedCount) / lines.length,
    unit: '%',
  });
  reportRow({
    name: 'Largest skills text for the real requests',
    value: maxTokens,
    unit: 'tokens',
    target: { max: 4000 },
  });
}
