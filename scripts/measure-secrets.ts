// Prints the locations of masked secrets in the text files below a directory, and the CPU time of detection.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { findSecrets } from '../electron/platform/secrets/detection.ts';
import { isSecretPath } from '../electron/platform/secrets/paths.ts';

const directory = process.argv[2] ?? '.';
const totals = { files: 0, bytes: 0, secretFiles: 0, maskedFiles: 0, maskedValues: 0, cpuMs: 0 };

for (const path of readdirSync(directory, { recursive: true, encoding: 'utf8' })) {
  if (!statSync(join(directory, path), { throwIfNoEntry: false })?.isFile()) continue;
  const bytes = readFileSync(join(directory, path));
  if (bytes.includes(0)) continue;
  const text = bytes.toString();
  const usageBefore = process.cpuUsage();
  const matches = findSecrets(text, { path, knownValues: [] });
  const { user, system } = process.cpuUsage(usageBefore);
  totals.cpuMs += (user + system) / 1000;
  totals.files++;
  totals.bytes += bytes.length;
  totals.secretFiles += Number(isSecretPath(path));
  totals.maskedFiles += Number(matches.length > 0);
  totals.maskedValues += matches.length;
  for (const { start } of matches) console.log(`${path}:${text.slice(0, start).split('\n').length}`);
}
console.log(totals);
