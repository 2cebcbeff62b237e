import { foldName } from '../../../shared/domain/ids.ts';
import type { Message } from '../../../shared/i18n/messages.ts';
import type { FileFinding, Finding, Problem, SkillFindings } from '../../../shared/domain/skills.ts';
import type { DiagnosticFilter } from '../../state/problems.ts';

/** A load problem or a lint finding. `id` is the id of its skill. */
export type Diagnostic = { id: string; severity: Finding['severity']; message: Message } & (
  | { problem: Problem; finding?: undefined }
  | { problem?: undefined; finding: FileFinding }
);

export type ProblemRow = { key: string; id: string } & (
  | { diagnostic: Diagnostic }
  | { diagnostic?: undefined; count: number }
);

export function collectDiagnostics(problems: Problem[], reports: SkillFindings[]): Diagnostic[] {
  return [
    ...problems.flatMap((problem) =>
      (problem.conflictingIds ?? [problem.id]).map((id): Diagnostic => ({
        id,
        problem,
        message: problem.message,
        severity: problem.conflictingIds ? 'warning' : 'error',
      })),
    ),
    ...reports.flatMap(({ id, findings }) =>
      findings.map((finding): Diagnostic => ({
        id,
        finding,
        message: finding.message,
        severity: finding.severity,
      })),
    ),
  ];
}

export function filterDiagnostics(
  diagnostics: Diagnostic[],
  filter: DiagnosticFilter,
  query: string,
  formatMessage: (message: Message) => string,
): Diagnostic[] {
  const terms = foldName(query).split(/\s+/).filter(Boolean);
  return diagnostics.filter(({ id, severity, message, problem, finding }) => {
    if (filter === 'errors' && severity !== 'error') return false;
    if (filter === 'fixable' && !(problem ?? finding).fix) return false;
    if (terms.length === 0) return true;
    const text = foldName(`${id}/${finding?.file ?? ''} ${message.code} ${formatMessage(message)}`);
    return terms.every((term) => text.includes(term));
  });
}

/**
 * Builds a heading row for each skill, followed by its diagnostics. Skills with an error are listed first.
 */
export function buildProblemRows(diagnostics: Diagnostic[]): ProblemRow[] {
  const groups = new Map<string, Diagnostic[]>();
  for (const { id, severity } of diagnostics) if (severity === 'error') groups.set(id, []);
  for (const diagnostic of diagnostics)
    groups
      .set(diagnostic.id, groups.get(diagnostic.id) ?? [])
      .get(diagnostic.id)
      ?.push(diagnostic);
  return [...groups].flatMap(([id, group]) => [
    { key: id, id, count: group.length },
    ...group.map((diagnostic, index) => ({ key: `${id}\0${index}`, id, diagnostic })),
  ]);
}
