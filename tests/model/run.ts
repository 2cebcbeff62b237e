// Runs the specs in this directory against a real model, and passes its options as environment variables.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';

const stringOption = { type: 'string' } as const;
const { values, positionals } = parseArgs({
  options: { model: stringOption, server: stringOption, skills: stringOption, requests: stringOption },
  allowPositionals: true,
});
const env = { ...process.env };
for (const name of ['model', 'server', 'skills', 'requests'] as const) {
  const variable = `SKILLWRIGHT_TEST_${name.toUpperCase()}`;
  const value = values[name] ?? env[variable];
  if (value) env[variable] = resolve(env.INIT_CWD ?? '.', value);
}

if (!existsSync(env.SKILLWRIGHT_TEST_MODEL ?? '')) {
  console.error(`These tests need a chat model as a .gguf file:

  npm run test:model -- --model <file.gguf>      (or set SKILLWRIGHT_TEST_MODEL)

Download one with "Run a model on this computer" in the app, or from a GGUF repository on Hugging Face,
such as ibm-granite/granite-4.0-350m-GGUF. See docs/local-models.md.`);
  process.exit(2);
}

const playwright = createRequire(import.meta.url).resolve('@playwright/test/cli');
const args = [playwright, 'test', '--config', import.meta.dirname, ...positionals];
process.exitCode = spawnSync(process.execPath, args, { env, stdio: 'inherit' }).status ?? 1;
