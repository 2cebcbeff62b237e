import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { DATABASE_FILE } from '../../electron/store/store.ts';
import { expect, test } from '../support/window/app.ts';

test('the app quits even if storing the window bounds fails', async ({ app }) => {
  await app.launch();
  await app.request('app.state');
  const db = new Sqlite(join(app.data, DATABASE_FILE));
  db.exec("CREATE TRIGGER full BEFORE INSERT ON settings BEGIN SELECT RAISE(FAIL, 'disk is full'); END");
  db.close();
  const child = app.electron.process();
  void app.quit();
  try {
    await expect.poll(() => child.exitCode).toBe(0);
  } finally {
    child.kill('SIGKILL');
  }
});
