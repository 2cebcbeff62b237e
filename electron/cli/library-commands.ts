import { Option } from 'commander';
import { AppError } from '../../shared/domain/errors.ts';
import { TEMPLATES, type Template } from '../../shared/domain/skills.ts';
import { parseId } from '../skills/resolve.ts';
import { isRootEnabled } from '../skills/roots.ts';
import { logMessage, toSingleLine } from './output.ts';
import type { Cli, CommandContext } from './context.ts';

interface NewOptions {
  to: string;
  template: Template;
  description?: string;
}

export function addNewCommand({ program, withWorkspace }: Cli): void {
  program
    .command('new')
    .description('create a skill from a template')
    .argument('<name>')
    .requiredOption('--to <root>', 'the id of a root; workspace/skills is created if it is missing')
    .addOption(new Option('--template <name>', 'what to start from').choices(TEMPLATES).default('minimal'))
    .option('--description <text>', 'what the skill does, and when to use it')
    .action((name: string, { to, template, description = '' }: NewOptions) =>
      withWorkspace(async ({ authoring, skills, printResult }) => {
        const { createSkill } = await import('../library/create.ts');
        const rootId = parseId(to) || to;
        const id = await createSkill(authoring, { name, rootId, template, description });
        const { directory: path } = authoring.locateId(id);
        const isEnabled = isRootEnabled(skills.getContext(), rootId);
        printResult({ id, path, enabled: isEnabled }, () => [
          `Created ${toSingleLine(id)} in ${toSingleLine(path)}`,
        ]);
        if (!description.trim())
          logMessage('Give it a description in SKILL.md: the agent picks a skill by that.');
        if (!isEnabled)
          logMessage(`It stays disabled until its root is enabled. Run "skillwright enable ${rootId}".`);
      }),
    );
}

export function addRemovalCommands({ program, withWorkspace }: Cli): void {
  program
    .command('remove')
    .description('move a skill from its root to a backup for "restore"')
    .argument('<id>', 'the id of a top-level skill')
    .action((id: string) => withWorkspace((context) => runRemove(context, id)));

  program
    .command('restore')
    .description('restore the latest backup of a removed or replaced skill')
    .argument('<id>', 'the id that the skill had')
    .option('--replace', 'replace, and back up, another skill that now has the name')
    .action((id: string, { replace = false }: { replace?: boolean }) =>
      withWorkspace((context) => runRestore(context, id, replace)),
    );
}

async function runRemove({ authoring, printResult }: CommandContext, inputId: string): Promise<void> {
  const { removeSkill } = await import('../library/remove.ts');
  const { id, linked } = await removeSkill(authoring, inputId);
  printResult({ id, linked }, () => [`Removed ${linked ? 'the link ' : ''}${toSingleLine(id)}`]);
  logMessage('"skillwright restore" with the same id restores it.');
}

async function runRestore(
  { authoring, printResult }: CommandContext,
  inputId: string,
  isReplaceRequested: boolean,
): Promise<void> {
  const { getLatestBackup, restoreSkill } = await import('../library/remove.ts');
  const backup = getLatestBackup(authoring, inputId);
  // Restoring a replaced skill undoes the replacement, so it implies `--replace`.
  const replace = isReplaceRequested || backup.reason === 'replaced';
  const { id, replacedBackupId } = await restoreSkill(authoring, backup.id, { replace }).catch(
    (error: unknown) => {
      const isNameTaken = error instanceof AppError && error.reason.code === 'install-name-taken';
      throw isNameTaken ? new AppError('restore-name-taken', { id: inputId }) : error;
    },
  );
  printResult({ id, replaced: Boolean(replacedBackupId) }, () => [`Restored ${toSingleLine(id)}`]);
  if (replacedBackupId) logMessage('The replaced skill was backed up. Run "restore" again to restore it.');
}
