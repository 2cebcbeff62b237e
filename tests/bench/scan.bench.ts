import assert from 'node:assert';
import { readdirSync, statSync } from 'node:fs';
import { listEnabledSkills } from '../../electron/skills/lookup.ts';
import { generateLibrary, generateSkill, type GeneratedLibrary } from './generate.ts';
import {
  measureLongestStall,
  reportMedianTime,
  measureMedians,
  openLibrary,
  reportRow,
  type Bench,
} from './measure.ts';
import { PI, getPiModuleUrl } from './baseline-tools.ts';

type PiScan = (options: { dir: string; source: string }) => { skills: unknown[] };

export default async function benchmarkScan(bench: Bench) {
  const moduleUrl = getPiModuleUrl();
  const scanWithPi: PiScan | undefined = moduleUrl && (await import(moduleUrl)).loadSkillsFromDir;
  const libraries = bench.sizes.map(generateLibrary);
  for (const library of libraries) await benchmarkScanTimes(bench, library, scanWithPi);
  for (const library of libraries.slice(-1)) await benchmarkSkillTool(bench, library);
}

async function benchmarkScanTimes(bench: Bench, library: GeneratedLibrary, scanWithPi?: PiScan) {
  const { count, root, rootId } = library;
  const runs = count > 10_000 ? 1 : count > 1000 ? 3 : 9;
  const coldWorkspaces = (['direct', 'worker'] as const).map((mode) =>
    Array.from({ length: runs + 1 }, () => openLibrary(bench, library, mode)),
  );
  const closeCallbacks = coldWorkspaces.flat().map(({ close }) => close);
  const warmWorkspace = openLibrary(bench, library);
  const [coldScanMs = NaN, workerScanMs = NaN, baselineMs] = await measureMedians(
    runs,
    ...coldWorkspaces.map((workspaces) => async () => {
      const { skills } = workspaces.pop() ?? assert.fail();
      const enabledSkills = await listEnabledSkills(skills.getContext());
      assert.equal(enabledSkills.filter((skill) => skill.rootId === rootId).length, count);
    }),
    scanWithPi && (() => assert.equal(scanWithPi({ dir: root, source: 'path' }).skills.length, count)),
  );
  for (const close of closeCallbacks) close();
  const [rescanMs = NaN, statMs] = await measureMedians(
    runs * 3,
    () => listEnabledSkills(warmWorkspace.skills.getContext()),
    () => readdirSync(root).forEach((name) => statSync(`${root}/${name}/SKILL.md`)),
  );
  warmWorkspace.close();

  const sizeLabel = count.toLocaleString('en');
  const baseline = { name: PI.name, value: baselineMs };
  const isLarge = count >= 10_000;
  reportRow({
    name: `First scan, ${sizeLabel} skills`,
    value: coldScanMs,
    baseline,
    ...(count >= 1000 && { target: { minSpeedup: 3 } }),
  });
  reportRow({
    name: `First scan in a new worker thread, ${sizeLabel} skills`,
    value: workerScanMs,
    baseline,
  });
  const rescanRow = { name: `Rescan, ${sizeLabel} skills`, value: rescanMs };
  reportRow({ ...rescanRow, baseline, ...(isLarge && { target: { minSpeedup: 10 } }) });
  if (isLarge)
    reportRow({ ...rescanRow, baseline: { name: '`stat` only', value: statMs }, target: { maxRatio: 2 } });
}

async function benchmarkSkillTool(bench: Bench, library: GeneratedLibrary) {
  const { skills, close } = openLibrary(bench, library);
  const sizeLabel = `${library.count.toLocaleString('en')} skills`;
  const stallMs = await measureLongestStall(() => skills.getLibrary());
  reportRow({ name: `Longest stall in a first scan, ${sizeLabel}`, value: stallMs, target: { max: 50 } });

  const { name } = generateSkill(library.count >> 1);
  const loadSkill = (id: string) => skills.load(id, { caller: 'model' });
  await reportMedianTime(`\`skill\` tool by id, ${sizeLabel}`, {}, () =>
    loadSkill(`${library.rootId}/${name}`),
  );
  await reportMedianTime(`\`skill\` tool by name, ${sizeLabel}`, { runs: 3 }, () => loadSkill(name));
  await reportMedianTime(`\`skill\` tool, unknown name, ${sizeLabel}`, { runs: 1 }, () =>
    assert.rejects(loadSkill('unknown-skill')),
  );
  close();
}
