import type { Command } from 'commander';
import { setMixedEnablement } from '../services/enablement.ts';
import { parseId } from '../skills/resolve.ts';
import { toSingleLine, logMessage, formatEnabled } from './output.ts';
import type { Cli, CommandContext } from './context.ts';

export function addPinCommands({ program, withWorkspace }: Cli): void {
  for (const isPinned of [true, false]) {
    program
      .command(isPinned ? 'pin' : 'unpin')
      .description(isPinned ? "describe skills to the model even when they don't all fit" : 'unpin skills')
      .argument('<id...>', 'ids of top-level skills')
      .action((inputIds: string[]) =>
        withWorkspace(async ({ skills, printResult }) => {
          const ids = [...new Set(inputIds.map((id) => parseId(id) || id))];
          await skills.setEnablement('pin', ids, isPinned);
          const states = ids.map((id) => ({ id, pinned: isPinned }));
          printResult(states, () =>
            ids.map((id) => `${isPinned ? 'pinned' : 'unpinned'}  ${toSingleLine(id)}`),
          );
        }),
      );
  }
}

export function addEnablementCommands({ program, withWorkspace }: Cli): void {
  for (const isEnableCommand of [true, false]) {
    program
      .command(isEnableCommand ? 'enable' : 'disable')
      .description(`${isEnableCommand ? 'enable' : 'disable'} roots or single skills in this workspace`)
      .argument('[id...]', 'ids of roots or top-level skills')
      .option('--all', 'every workspace and repo root')
      .action((ids: string[], { all: includesAllRoots = false }: { all?: boolean }, command: Command) => {
        if (ids.length === 0 && !includesAllRoots) command.error('error: give at least one id, or --all');
        return withWorkspace((context) => setEnablement(context, ids, includesAllRoots, isEnableCommand));
      });
  }
}

async function setEnablement(
  { skills, printResult }: CommandContext,
  inputIds: string[],
  includesAllRoots: boolean,
  isEnabled: boolean,
) {
  const results = await setMixedEnablement(skills, inputIds, { isEnabled, includesAllRoots });
  const states = results.map(({ id, enabled }) => ({ id, enabled }));
  printResult(states, () =>
    states.map(({ id, enabled }) => `${formatEnabled(enabled)}  ${toSingleLine(id)}`),
  );
  for (const { id, disabledRootId } of results) {
    if (disabledRootId)
      logMessage(
        `${id} stays disabled until its root is enabled. Run "skillwright enable ${disabledRootId}".`,
      );
  }
  if (results.length === 0) logMessage('No workspace or repo root was found here.');
}
