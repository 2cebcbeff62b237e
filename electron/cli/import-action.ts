import { AppError } from '../../shared/domain/errors.ts';
import type { ZipNameEncoding } from '../../shared/domain/sources.ts';
import { formatMessage } from '../../shared/i18n/messages.ts';
import { planImport, type ImportReport } from '../services/imports.ts';
import { parseId } from '../skills/resolve.ts';
import { readSource, type ImportSource } from '../sources/read-source.ts';
import {
  EXIT_CODES,
  logMessage,
  logExcludedPaths,
  formatExcludedPath,
  renameJsonKeys,
  toSingleLine,
} from './output.ts';
import type { CommandContext } from './context.ts';

export interface ImportOptions {
  to: string;
  only?: string[];
  preview?: boolean;
  replace?: boolean;
  zipNames: ZipNameEncoding;
}

export async function runImport(
  context: CommandContext,
  sourceLocation: string,
  options: ImportOptions,
): Promise<void> {
  const { authoring, printResult } = context;
  const { only = [], preview: isPreview = false, replace: shouldReplace, zipNames } = options;
  const rootId = parseId(options.to) || options.to;
  const source = await readSourceInterruptibly(sourceLocation, zipNames);
  const { reports, duplicatePaths, install } = await planImport(context, source, {
    rootId,
    only,
    isPreview,
  });

  if (source.legacyName)
    logMessage(
      `Names such as ${source.legacyName} were read as ${zipNames}. If that is wrong, set --zip-names.`,
    );
  const conflicts = reports.filter(({ state }) => state === 'update' || state === 'same');
  if (!isPreview && !shouldReplace && conflicts.length > 0) {
    for (const report of conflicts)
      logMessage(`${report.state.padEnd(7)} ${report.id}`, ...formatChanges(report));
    throw new AppError('import-exists', { ids: conflicts.map(({ id }) => id).join(', ') });
  }
  const unloadableReports = reports.filter(({ isLoadable }) => !isLoadable);
  // `installSkills` rejects these updates, and their findings give the cause.
  if (!isPreview)
    for (const report of unloadableReports)
      if (report.state === 'update') logMessage(...formatFindings(report));
  if (!isPreview) await install();

  const jsonReports = reports.map((report) =>
    renameJsonKeys(report, { directoryName: 'folderName', excludedPaths: 'leftOut' }),
  );
  printResult(jsonReports, () => reports.flatMap(formatReport));
  logExcludedPaths(source.excludedPaths);
  for (const path of duplicatePaths) logMessage(`excluded: ${path} (a duplicate)`);
  for (const { id } of unloadableReports)
    logMessage(`error: ${id} can't be loaded until its SKILL.md is fixed.`);
  if (!isPreview && unloadableReports.length > 0) process.exitCode = EXIT_CODES.failure;
  if (isPreview) logMessage('Nothing was imported. Omit --preview to import.');
  else if ((await authoring.listDestinations()).some(({ id, enabled }) => id === rootId && !enabled))
    logMessage(`${rootId} is disabled. Run "skillwright enable ${rootId}".`);
}

/** SIGINT or SIGTERM aborts the read, which terminates git and removes the partial download. */
async function readSourceInterruptibly(
  sourceLocation: string,
  zipNames: ZipNameEncoding,
): Promise<ImportSource> {
  const abortController = new AbortController();
  const onInterrupt = () => abortController.abort(new AppError('import-cancelled'));
  process.once('SIGINT', onInterrupt).once('SIGTERM', onInterrupt);
  try {
    const source = await readSource(sourceLocation, { zipNames, signal: abortController.signal });
    abortController.signal.throwIfAborted();
    return source;
  } finally {
    process.off('SIGINT', onInterrupt).off('SIGTERM', onInterrupt);
  }
}

function formatReport(report: ImportReport): string[] {
  const { id, state, path, files, scripts, hosts, allowedTools, excludedPaths, diffs = {} } = report;
  const formatList = (label: string, items: string[]) =>
    items.length > 0 ? [`  ${label}: ${items.join(', ')}`] : [];
  const fileCountText = `${files.length} ${files.length === 1 ? 'file' : 'files'}`;
  const summaryLines = [
    `${state.padEnd(7)} ${id} (${fileCountText}${path ? ` from ${path}` : ''})`,
    ...formatList('scripts', scripts),
    ...formatList('hosts', hosts),
    ...formatList('allowed-tools', allowedTools),
    ...formatFindings(report),
    ...excludedPaths.map((excludedPath) => `  ${formatExcludedPath(excludedPath)}`),
    ...formatChanges(report),
  ];
  const hunks = Object.entries(diffs).flatMap(([file, { diff }]) =>
    diff ? [toSingleLine(`--- a/${file}`), toSingleLine(`+++ b/${file}`), diff.text] : [],
  );
  return [...summaryLines.map(toSingleLine), ...hunks];
}

function formatFindings({ findings }: ImportReport): string[] {
  return findings.map(
    ({ file, line, severity, message }) => `  ${severity}: ${file}:${line}: ${formatMessage(message)}`,
  );
}

function formatChanges({ state, changes, localOnly, linked }: ImportReport): string[] {
  if (state !== 'update') return [];
  return [
    ...changes.map(({ kind, path }) => `  ${kind}: ${path}`),
    ...(linked ? ['  only the link is replaced'] : localOnly.map((path) => `  removed: ${path}`)),
  ];
}
