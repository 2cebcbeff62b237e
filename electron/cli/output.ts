import { fstatSync, writeFileSync } from 'node:fs';
import { formatMessage, type Message } from '../../shared/i18n/messages.ts';
import type { Problem } from '../../shared/domain/skills.ts';
import type { ExcludedPath } from '../../shared/domain/sources.ts';
import { escapeCodeUnit } from '../../shared/domain/json.ts';
import { getErrorCode } from '../platform/file-system.ts';

export const EXIT_CODES = { success: 0, failure: 1, usageError: 2 };

/**
 * Characters that a terminal interprets: controls except tab and newline, line separators and bidi overrides.
 */
const TERMINAL_CONTROL_PATTERN = /[^\P{Cc}\t\n]|[\u2028-\u202e\u2066-\u2069]/gu;

/** Uses JSON's escape syntax, so JSON output parses to the same value. */
function escapeControlCharacters(text: string): string {
  return text.replace(TERMINAL_CONTROL_PATTERN, escapeCodeUnit);
}

const outputController = new AbortController();
/** Aborts, with the error, once standard output can't be written. Long-running commands must then stop. */
export const outputClosedSignal = outputController.signal;

let isOutputFile: boolean | undefined;

export function writeOutput(text: string): void {
  if (outputClosedSignal.aborted) return;
  clearProgress();
  const safeText = escapeControlCharacters(text.replace(/\r\n?/g, '\n'));
  try {
    // For a regular file, `process.stdout` ignores a short write, as on a full disk.
    if ((isOutputFile ??= fstatSync(process.stdout.fd).isFile())) writeFileSync(process.stdout.fd, safeText);
    else process.stdout.write(safeText);
  } catch (error) {
    closeOutput(error);
  }
}

export function writeJson(data: unknown): void {
  writeOutput(`${JSON.stringify(data)}\n`);
}

/** Writes `lines` to standard error, separately from the command's result. */
export function logMessage(...lines: string[]): void {
  clearProgress();
  process.stderr.write(escapeControlCharacters(lines.map((line) => `${toSingleLine(line)}\n`).join('')));
}

let isProgressVisible = false;

/** Shows `line` on standard error until the next output. Does nothing unless standard error is a terminal. */
export function logProgress(line: string): void {
  if (!process.stderr.isTTY) return;
  clearProgress();
  process.stderr.write(
    escapeControlCharacters(toSingleLine(line)).slice(0, (process.stderr.columns || Infinity) - 1),
  );
  isProgressVisible = true;
}

function clearProgress(): void {
  if (!isProgressVisible) return;
  process.stderr.cursorTo(0);
  process.stderr.clearLine(0);
  isProgressVisible = false;
}

export function logRetry(delayMs: number, error: Message): void {
  logMessage(`Retrying in ${Math.max(0, Math.ceil(delayMs / 1000))} s. ${formatMessage(error)}`);
}

const MAX_LISTED_CONFLICTS = 3;

/**
 * Logs one line per problem, but one line for all name conflicts, of which a large collection has hundreds.
 */
export function logProblems(problems: Problem[]): void {
  const conflictingNames: unknown[] = [];
  for (const { id, message, conflictingIds } of problems) {
    if (conflictingIds) conflictingNames.push(message.params?.name);
    else logMessage(`problem: ${id}: ${formatMessage(message)}`);
  }
  if (conflictingNames.length === 0) return;
  const listedNames =
    conflictingNames.slice(0, MAX_LISTED_CONFLICTS).join(', ') +
    (conflictingNames.length > MAX_LISTED_CONFLICTS ? ', …' : '');
  logMessage(`Conflicting names: ${conflictingNames.length} (${listedNames}). Those skills load by id only.`);
}

/** Logs only the number of problems, for commands whose result a long list would obscure. */
export function logProblemCount({ length }: Problem[]): void {
  if (length > 0) logMessage(`Problems in the enabled roots: ${length}. Run "skillwright list" to see them.`);
}

export function formatExcludedPath({ path, reason }: ExcludedPath): string {
  return `excluded: ${path} (${formatMessage({ code: `omitted-${reason}` })})`;
}

export function logExcludedPaths(excludedPaths: ExcludedPath[]): void {
  for (const excludedPath of excludedPaths) logMessage(formatExcludedPath(excludedPath));
}

/** Replaces tabs and line breaks, so that an id or description cannot be mistaken for another row. */
export function toSingleLine(text: string): string {
  return text.replace(/[\t\n\r]+/g, ' ');
}

/** Returns `value` with the documented `--json` spelling of each key in `jsonKeys`. The key order is unchanged. */
export function renameJsonKeys<Value extends object>(
  value: Value,
  jsonKeys: Partial<Record<keyof Value, string>>,
): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [jsonKeys[key as keyof Value] ?? key, item]),
  );
}

export function formatEnabled(isEnabled: boolean): string {
  return isEnabled ? 'on ' : 'off';
}

/** EPIPE means that a consumer such as `head` has read all it needs, so it doesn't change the exit status. */
export const isPipeClosed = (error: unknown): boolean => getErrorCode(error) === 'EPIPE';

function closeOutput(error: unknown): void {
  if (outputClosedSignal.aborted) return;
  if (!isPipeClosed(error)) {
    logMessage(
      `error: Standard output can't be written (${getErrorCode(error)}), so the result is incomplete.`,
    );
    process.exitCode = EXIT_CODES.failure;
  }
  outputController.abort(error);
}

export function handleOutputErrors(): void {
  process.stdout.on('error', closeOutput);
  // Errors on standard error are ignored, because standard output may still be open.
  process.stderr.on('error', () => {});
}
