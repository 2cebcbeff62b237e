import { sep } from 'node:path';
import { InvalidArgumentError } from 'commander';
import { isLintRule } from '../../shared/i18n/lint-rules.ts';
import { formatMessage } from '../../shared/i18n/messages.ts';
import { tryRealPath, getRelativeSegments } from '../platform/file-system.ts';
import { EXIT_CODES, logMessage, toSingleLine } from './output.ts';
import type { Cli, CommandContext } from './context.ts';

interface LintOptions {
  fix?: true;
  errorsOnly?: true;
  ignore?: string[];
}

export function addLintCommand(cli: Cli): void {
  cli.program
    .command('lint')
    .description('check skills, and exit with 1 on an error or a warning')
    .argument(
      '[path...]',
      'files, skill directories or their ancestors (default: the workspace’s skills, enabled or not)',
    )
    .option('--fix', 'apply the safe fixes, keeping a version of each skill first')
    .option('--errors-only', 'show warnings, but exit with 1 only for errors')
    .option('--ignore <rules>', 'a comma-separated list of rules to skip', parseRules)
    .action((paths: string[], options: LintOptions) => {
      const workspacePath = cli.getWorkspacePath();
      if (cli.program.getOptionValueSource('workspace') === 'cli') logExternalPaths(paths, workspacePath);
      const runCommand = (context?: CommandContext) => runLintCommand(cli, context, paths, options);
      // A fix stores a version first. Otherwise the database is read only for root enablement.
      if (options.fix) return cli.withWorkspace(runCommand);
      return paths.length > 0 ? runCommand() : cli.withOptionalWorkspace(runCommand);
    });
}

/** `paths` resolve against the working directory, so they can be outside the workspace given by `-w`. */
function logExternalPaths(paths: string[], workspacePath: string): void {
  for (const path of paths) {
    const realPath = tryRealPath(path);
    if (realPath && !getRelativeSegments(workspacePath, realPath))
      logMessage(`-w does not apply to ${realPath}, which is outside the workspace ${workspacePath}.`);
  }
}

function parseRules(input: string, previousRules: string[] = []): string[] {
  const rules = input.split(',').map((rule) => rule.trim());
  const unknownRule = rules.find((rule) => !isLintRule(rule));
  if (unknownRule !== undefined) throw new InvalidArgumentError(`There is no rule named "${unknownRule}".`);
  return [...previousRules, ...rules];
}

async function runLintCommand(
  { locations, getWorkspacePath, printResult }: Cli,
  context: CommandContext | undefined,
  paths: string[],
  { fix, errorsOnly, ignore }: LintOptions,
): Promise<void> {
  const { lintPaths } = await import('../services/lint.ts');
  const workspacePath = getWorkspacePath();
  const request = { locations, workspacePath, authoring: context?.authoring, paths, ignore, fix };
  const { findings, fixedFiles, skillCount } = await lintPaths(request);

  const rows = findings.map(({ file, line, severity, message, fix: findingFix }) => ({
    file: formatDisplayPath(file),
    line,
    rule: message.code,
    severity,
    message: formatMessage(message),
    fixable: findingFix !== undefined,
  }));
  printResult(rows, () =>
    rows.map((row) => toSingleLine(`${row.file}:${row.line}: ${row.severity}: ${row.message} [${row.rule}]`)),
  );

  const countRows = (requestedSeverity: string) =>
    rows.filter(({ severity }) => severity === requestedSeverity).length;
  const [errorCount, warningCount] = [countRows('error'), countRows('warning')];
  const fixableCount = rows.filter((row) => row.fixable).length;
  for (const file of fixedFiles) logMessage(`Fixed ${formatDisplayPath(file)}`);
  logMessage(
    `Skills checked: ${skillCount}. ` +
      `Errors: ${errorCount}. Warnings: ${warningCount}.` +
      (fixableCount > 0 && !fix ? ` Fixable with --fix: ${fixableCount}.` : ''),
  );
  if (skillCount === 0) {
    const path = paths.join(', ') || workspacePath;
    logMessage(`error: ${formatMessage({ code: 'lint-nothing-checked', params: { path } })}`);
  }
  if (skillCount === 0 || (errorsOnly ? errorCount : errorCount + warningCount) > 0)
    process.exitCode = EXIT_CODES.failure;
}

/**
 * Returns `path` relative to the working directory if it is inside it, so that terminals and CI can link to
 * it.
 */
function formatDisplayPath(path: string): string {
  return getRelativeSegments('.', path)?.join(sep) || path;
}
