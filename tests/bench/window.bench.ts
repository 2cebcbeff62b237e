import { createApp } from '../support/window/app.ts';
import { chooseModel } from '../support/window/chat.ts';
import { startModelServer } from '../support/models/server.ts';
import { generateLibrary } from './generate.ts';
import type { Bench } from './measure.ts';
import { benchmarkLongChat, benchmarkSending } from './window/chat.ts';
import {
  benchmarkChanges,
  benchmarkFirstOpen,
  benchmarkSearchInput,
  benchmarkLaunch,
  reportMemory,
} from './window/library.ts';

/** Large enough for the long chat, so that no compaction is triggered. */
const CONTEXT_WINDOW = 2_000_000;

/** Benchmarks the built app in Electron, on the largest library. */
export default async function benchmarkWindow({ sizes }: Bench) {
  const library = generateLibrary(Math.max(...sizes));
  const app = createApp();
  const model = await startModelServer();
  try {
    const baselineMb = await benchmarkFirstOpen(app, library);
    await benchmarkLaunch(app);
    await app.launch();
    await reportMemory(app, 'after a restart', baselineMb);
    await benchmarkSearchInput(app);
    await benchmarkChanges(app, library);
    await chooseModel(app, model, CONTEXT_WINDOW);
    await benchmarkSending(app, model);
    await benchmarkLongChat(app, model);
  } finally {
    await Promise.all([app.dispose(), model.close()]);
  }
}
