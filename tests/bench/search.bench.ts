import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { listEnabledSkills } from '../../electron/skills/lookup.ts';
import { generateLibrary, createTextGenerator, type GeneratedLibrary } from './generate.ts';
import {
  measureDuration,
  measureLongestStall,
  reportMedianTime,
  openLibrary,
  openWorkspace,
  getPercentile,
  reportRow,
  runCli,
  type Bench,
} from './measure.ts';

export default async function benchmarkSearch(bench: Bench) {
  for (const size of bench.sizes.filter((count) => count >= 1000)) await benchmarkSpeed(bench, size);
  if (bench.skills && bench.requests) await benchmarkQuality(bench, bench.skills, bench.requests);
}

async function getRetainedMb(): Promise<number> {
  setFlagsFromString('--expose-gc');
  runInNewContext('gc()');
  // Array buffers are freed asynchronously after garbage collection.
  await setTimeout(100);
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return (heapUsed + arrayBuffers) / 1e6;
}

/** Indexes on this thread, because `process.memoryUsage` reports only the calling thread's heap. */
async function measureIndexMb(bench: Bench, library: GeneratedLibrary): Promise<number> {
  const { skills, close } = openLibrary(bench, library, 'direct');
  await skills.getLibrary();
  const initialMb = await getRetainedMb();
  await skills.indexLibrary(() => {}, new AbortController().signal);
  const indexMb = (await getRetainedMb()) - initialMb;
  // This use keeps the index reachable during the measurement.
  await skills.search('guide', { scope: 'all', limit: 1, isPartialQuery: true });
  close();
  return indexMb;
}

async function benchmarkSpeed(bench: Bench, size: number) {
  const library = generateLibrary(size);
  const { skills, home, close } = openLibrary(bench, library);
  const reportMetric = (name: string, value: number, limit?: number, unit?: string) =>
    reportRow({
      name: `${name}, ${size.toLocaleString('en')} skills`,
      value,
      unit,
      target: limit && size <= 10_000 ? { max: limit } : undefined,
    });

  await skills.getLibrary();
  const enabledSkills = await listEnabledSkills(skills.getContext());
  let stallMs = 0;
  const buildIndex = () => skills.indexLibrary(() => {}, new AbortController().signal);
  reportMetric(
    'Search: indexing, cold',
    await measureDuration(async () => (stallMs = await measureLongestStall(buildIndex))),
  );
  reportMetric('Search: longest stall while indexing', stallMs, 50);
  reportMetric('Search: memory of the index', await measureIndexMb(bench, library), 50, 'MB');

  const keystrokeDurations: number[] = [];
  const requestDurations: number[] = [];
  for (let seed = 0; seed < 10; seed++) {
    const { generateWords, topic } = createTextGenerator(seed);
    const query = topic.slice(1, 3).join(' ');
    for (let end = 1; end <= query.length; end++) {
      const options = { scope: 'all', limit: 100, isPartialQuery: true } as const;
      keystrokeDurations.push(await measureDuration(() => skills.search(query.slice(0, end), options)));
    }
    for (const request of [generateWords(150), generateWords(150)]) {
      requestDurations.push(
        await measureDuration(() => skills.rank([...enabledSkills], request, { limit: 10 })),
      );
    }
  }
  reportMetric('Search: ranking at a keystroke (p95)', getPercentile(keystrokeDurations, 0.95), 30);
  reportMetric('Search: ranking a request of 150 words', getPercentile(requestDurations, 0.5), 50);
  close();

  await reportMedianTime(`skillwright search, warm, ${size.toLocaleString('en')} skills`, { runs: 3 }, () =>
    runCli({ home }, '-w', library.workspace, 'search', createTextGenerator(1).generateWords(10)),
  );
}

async function benchmarkQuality(bench: Bench, directory: string, requestsFile: string) {
  const { skills, close } = openWorkspace(bench, directory);
  const rootIds = (await skills.getLibrary()).roots.map(({ id }) => id);
  await skills.setEnablement('root', rootIds, true);
  const enabledSkills = await listEnabledSkills(skills.getContext());

  const results: { isTuning: boolean; hitIndex: number }[] = [];
  for (const line of readFileSync(requestsFile, 'utf8').trim().split('\n')) {
    const { query, skill }: { query: string; skill: string } = JSON.parse(line);
    const hits = await skills.rank(enabledSkills, query, { limit: 10, waitsForIndex: true });
    results.push({
      // Split by skill, so that no held-out skill was tuned on.
      isTuning: createHash('sha1').update(skill).digest().readUInt8() % 2 === 0,
      hitIndex: hits.findIndex(({ id }) => id === `repo/${skill}` || id === `workspace/${skill}`),
    });
  }
  close();

  const { tuning: tuningResults = [], 'held-out': heldOutResults = [] } = Object.groupBy(results, (result) =>
    result.isTuning ? 'tuning' : 'held-out',
  );
  for (const [splitName, splitResults] of Object.entries({
    tuning: tuningResults,
    'held-out': heldOutResults,
    all: results,
  })) {
    if (splitResults.length === 0) continue;
    for (const [rankLabel, maxRank, min] of [
      ['top 1', 1, 72],
      ['top 10', 10, 95.2],
    ] as const) {
      const value =
        (100 * splitResults.filter(({ hitIndex }) => hitIndex >= 0 && hitIndex < maxRank).length) /
        splitResults.length;
      reportRow({
        name: `Expected skill in the ${rankLabel}, ${splitName} (${splitResults.length} requests)`,
        value,
        unit: '%',
        target: { min },
      });
    }
  }
}
