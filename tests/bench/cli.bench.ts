import assert from 'node:assert';
import { CLI_PATH } from '../support/process/build-output.ts';
import { generateLibrary, generateSkill } from './generate.ts';
import { reportMedianTime, measureMedians, openLibrary, reportRow, runNode, type Bench } from './measure.ts';
import { OPENSKILLS, getOpenskillsScript } from './baseline-tools.ts';

export default async function benchmarkCli(bench: Bench) {
  const openskills = getOpenskillsScript();
  for (const count of bench.sizes) {
    const library = generateLibrary(count);
    const { home, close } = openLibrary(bench, library);
    close();
    const runScript = (script: string, ...args: string[]) => runNode(script, args, home, library.workspace);
    const { name } = generateSkill(count - 1);
    const createListOperation = (script: string) => () => assert.ok(runScript(script, 'list').includes(name));
    const sizeLabel = `${count.toLocaleString('en')} skills`;

    const [value = NaN, baselineMs] = await measureMedians(
      5,
      createListOperation(CLI_PATH),
      openskills ? createListOperation(openskills) : undefined,
    );
    reportRow({
      name: `\`skillwright list\`, ${sizeLabel}`,
      value,
      baseline: { name: OPENSKILLS.name, value: baselineMs },
      ...(count >= 10_000 && { target: { minSpeedup: 2 } }),
    });
    if (count !== bench.sizes.at(-1)) continue;
    const id = `${library.rootId}/${name}`;
    for (const args of [['show', id], ['roots'], ['enable', id]])
      await reportMedianTime(`\`skillwright ${args[0]}\`, ${sizeLabel}`, { runs: 3 }, () =>
        runScript(CLI_PATH, ...args),
      );
  }
}
