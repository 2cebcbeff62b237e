import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runShellCommand } from '../../electron/agent/tool-support/command-runner.ts';
import { ensureChatDirectory } from '../../electron/platform/chat-directories.ts';
import { getSandboxStatus } from '../../electron/sandbox/status.ts';
import { formatMessage } from '../../shared/i18n/messages.ts';
import { generateLibrary, generateMonorepo } from './generate.ts';
import {
  measureDuration,
  measureLongestStall,
  measureMedians,
  openWorkspace,
  reportRow,
  type Bench,
} from './measure.ts';

const RUN_COUNT = 9;
const target = { max: 150 };

export default async function benchmarkSandbox(bench: Bench) {
  const status = await getSandboxStatus();
  if (!status.isAvailable) return console.error(`Skipped. ${formatMessage(status.reason)}`);
  const createEmptyDirectory = () => mkdtempSync(join(bench.home, 'workspace-'));
  const library = generateLibrary(bench.sizes.at(-1) ?? 10_000);

  await measureWorkspace(bench, 'an empty workspace', createEmptyDirectory());
  await measureWorkspace(bench, '200,000 files', generateMonorepo());
  await measureWorkspace(
    bench,
    `${library.count.toLocaleString('en')} user skills`,
    createEmptyDirectory(),
    library.root,
  );
}

async function measureWorkspace(bench: Bench, name: string, directory: string, userRoot?: string) {
  const { close, locations, workspace, skills } = openWorkspace(bench, directory, [], 'direct');
  if (userRoot) locations.agentSkills = userRoot;
  const turnController = new AbortController();
  const context = {
    callId: 'call',
    workspace: workspace.path,
    chatDirectory: ensureChatDirectory(locations, 'chat'),
    skills,
    signal: turnController.signal,
    emit: () => {},
  };
  const runCommand = (command: string, isConfined = true) =>
    runShellCommand(
      {
        command,
        commandSkills: {},
        confinement: isConfined ? { writesWorkspace: false, hosts: [] } : undefined,
        userEnvironment: process.env,
        timeoutMs: 600_000,
      },
      context,
    );
  const secretPath = join(directory, 'bench.pem');

  try {
    // A message scans the skills before any command runs.
    await skills.scanEnabledRoots();
    reportRow({
      name: `First confined command, ${name}`,
      value: await measureDuration(() => runCommand('true')),
    });
    const [confinedMs = NaN] = await measureMedians(RUN_COUNT, () => runCommand('true'));
    const [unconfinedMs = NaN] = await measureMedians(RUN_COUNT, () => runCommand('true', false));
    reportRow({ name: `Added by confinement, ${name}`, value: confinedMs - unconfinedMs, target });
    reportRow({ name: `Longest stall, ${name}`, value: await measureLongestStall(() => runCommand('true')) });

    writeFileSync(secretPath, 'dummy');
    if ((await runCommand('cat bench.pem')).status !== 1) throw new Error(`${secretPath} was not hidden.`);
  } finally {
    rmSync(secretPath, { force: true });
    turnController.abort();
    close();
  }
}
