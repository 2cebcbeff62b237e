import assert from 'node:assert';
import { EventEmitter, once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { Library } from '../../shared/domain/skills.ts';
import { removeDirectory, createSkillFile, writeTree } from '../support/files/tree.ts';
import { getWindowLibrary } from '../support/services/library-update.ts';
import { generateLibrary, generateMonorepo, type GeneratedLibrary } from './generate.ts';
import {
  measureDuration,
  measureLongestStall,
  openLibrary,
  openWorkspace,
  getPercentile,
  reportRow,
  type Bench,
} from './measure.ts';

/** The delay for new watchers to start, and for the rescan that follows to finish. */
const SETTLE_DELAY_MS = 400;

export default async function benchmarkWatch(bench: Bench) {
  for (const count of bench.sizes.slice(-1)) await benchmarkChanges(bench, generateLibrary(count));
  await benchmarkMonorepo(bench);
}

async function benchmarkChanges(bench: Bench, library: GeneratedLibrary) {
  const { skills, close } = openLibrary(bench, library);
  const directory = join(library.root, 'zz-added');
  const id = `${library.rootId}/zz-added`;
  const events = new EventEmitter();
  const controller = new AbortController();
  const durations = {
    'skill added': [] as number[],
    'open skill edited': [] as number[],
    'skill removed': [] as number[],
  };

  async function measureChange(
    name: keyof typeof durations,
    applyChange: () => void,
    isReflected: (library: Library) => unknown,
  ) {
    await setTimeout(SETTLE_DELAY_MS);
    const applyAndWait = async () => {
      applyChange();
      do await once(events, 'change', { signal: AbortSignal.timeout(60_000) });
      while (!(await isReflected(await getWindowLibrary(skills))));
    };
    durations[name].push(await measureDuration(applyAndWait));
  }
  const isListed = (snapshot: Library) => snapshot.skills.some((skill) => skill.id === id);
  const addSkill = () => writeTree(directory, { 'SKILL.md': createSkillFile('zz-added') });
  const editSkill = () => appendFileSync(join(directory, 'SKILL.md'), 'More');

  try {
    const stallMs = await measureLongestStall(async () => {
      await skills.getLibrary();
      skills.watch(() => events.emit('change'), controller.signal);
      await setTimeout(3 * SETTLE_DELAY_MS);
      for (let run = 0; run < 3; run++) {
        await measureChange('skill added', addSkill, isListed);
        await skills.openDocument(id);
        await measureChange('open skill edited', editSkill, async () =>
          (await skills.openDocument(id)).content.includes('More'),
        );
        await measureChange(
          'skill removed',
          () => removeDirectory(directory),
          (snapshot) => !isListed(snapshot),
        );
      }
    });
    const sizeLabel = `${library.count.toLocaleString('en')} skills`;
    for (const [name, values] of Object.entries(durations))
      reportRow({
        name: `External change, until the library update: ${name}, ${sizeLabel}`,
        value: getPercentile(values, 0.5),
        target: { max: 200 },
      });
    reportRow({ name: `Longest stall while watching, ${sizeLabel}`, value: stallMs, target: { max: 50 } });
  } finally {
    controller.abort();
    removeDirectory(directory);
    close();
  }
}

async function benchmarkMonorepo(bench: Bench) {
  const directory = generateMonorepo();
  const firstLevelDurations: number[] = [];
  const fullScanDurations: number[] = [];
  const countWorkspaceRoots = ({ roots }: Library) =>
    roots.filter(({ scope }) => scope === 'workspace').length;
  const stallMs = await measureLongestStall(async () => {
    for (let run = 0; run < 3; run++) {
      const { skills, close } = openWorkspace(bench, directory);
      const deepScan = Promise.withResolvers<void>();
      const start = performance.now();
      assert.equal(countWorkspaceRoots(await getWindowLibrary(skills, deepScan.resolve)), 1);
      firstLevelDurations.push(performance.now() - start);
      await deepScan.promise;
      assert.equal(countWorkspaceRoots(await getWindowLibrary(skills)), 21);
      fullScanDurations.push(performance.now() - start);
      close();
    }
  });
  const name = 'A monorepo of 200,000 files';
  reportRow({
    name: `${name}: first-level roots`,
    value: getPercentile(firstLevelDurations, 0.5),
    target: { max: 200 },
  });
  reportRow({
    name: `${name}: all roots`,
    value: getPercentile(fullScanDurations, 0.5),
    target: { max: 2000 },
  });
  reportRow({ name: `${name}: longest stall`, value: stallMs, target: { max: 50 } });
}
