// Saves the fixture of the newest schema version. Run it once, after adding a migration.
import { constants, copyFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DATABASE_FILE, openStore } from '../electron/store/store.ts';
import { migrations } from '../electron/store/migrations/registry.ts';
import { createDirectory, removeDirectory } from '../tests/support/files/tree.ts';
import { getFixturePath, readSample, writeSample } from '../tests/support/store/sample.ts';

const version = migrations.length;
const dataDirectory = createDirectory();
try {
  const writer = openStore(dataDirectory);
  writeSample(writer);
  writer.close();
  // COPYFILE_EXCL: an existing fixture must never be overwritten.
  copyFileSync(join(dataDirectory, DATABASE_FILE), getFixturePath(version, 'db'), constants.COPYFILE_EXCL);

  const reader = openStore(dataDirectory);
  writeFileSync(getFixturePath(version, 'json'), `${JSON.stringify(readSample(reader), null, 2)}\n`);
  reader.close();
  console.log(`Saved the fixture of version ${version}. Now run: npm run format`);
} finally {
  removeDirectory(dataDirectory);
}
