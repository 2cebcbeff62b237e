import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'vite';

/** Bundles the script `name` of this directory as `worker.mjs`. Node can't run the source, which imports Markdown. */
export async function buildWorker(name: string, outputDirectory: string): Promise<void> {
  const ssr = join(import.meta.dirname, name);
  const output = { entryFileNames: 'worker.mjs' };
  await build({
    configFile: false,
    logLevel: 'error',
    build: { ssr, outDir: outputDirectory, rolldownOptions: { output } },
  });
  symlinkSync(
    join(import.meta.dirname, '../../../node_modules'),
    join(outputDirectory, 'node_modules'),
    'junction',
  );
}
