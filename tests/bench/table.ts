/** One row of the results table. */
export interface Row {
  name: string;
  value: number;
  /** Defaults to milliseconds. */
  unit?: string;
  /** A baseline tool or lower bound measured in the same run and unit. `value` is undefined if it was unavailable. */
  baseline?: { name: string; value: number | undefined };
  target?: { max: number } | { min: number } | { minSpeedup: number } | { maxRatio: number };
}

export const TABLE_HEADER =
  '| Measure | Result | Baseline | Ratio | Target | Status |\n| --- | --: | --- | --: | --- | --- |';

const formatNumber = (value: number) =>
  value.toLocaleString('en', { maximumFractionDigits: value < 100 ? 1 : 0 });

export function formatTableRow(row: Row): string {
  const { name, value, unit = 'ms', baseline } = row;
  const formatValue = (number: number) => `${formatNumber(number)}${unit === '%' ? '' : ' '}${unit}`.trim();
  const baselineCell =
    baseline && `${baseline.name}: ${baseline.value === undefined ? 'skipped' : formatValue(baseline.value)}`;
  const [target, isMet] = evaluateTarget(row, formatValue);
  const status = target && (isMet === undefined ? 'skipped' : isMet ? 'met' : '**missed**');
  return `| ${[name, formatValue(value), baselineCell, formatRatio(row), target, status].join(' | ')} |`;
}

function formatRatio({ value, baseline, target }: Row): string {
  if (!baseline?.value) return '';
  return target && 'minSpeedup' in target
    ? `${(baseline.value / value).toFixed(1)}× faster`
    : `${(value / baseline.value).toFixed(2)}×`;
}

function evaluateTarget(
  { value, baseline, target }: Row,
  formatValue: (value: number) => string,
): [string?, boolean?] {
  if (!target) return [];
  if ('max' in target) return [`under ${formatValue(target.max)}`, value < target.max];
  if ('min' in target) return [`at least ${formatValue(target.min)}`, value >= target.min];
  const ratio = baseline?.value ? value / baseline.value : undefined;
  if ('maxRatio' in target)
    return [`within ${target.maxRatio}×`, ratio === undefined ? ratio : ratio <= target.maxRatio];
  return [`${target.minSpeedup}× faster`, ratio === undefined ? ratio : ratio <= 1 / target.minSpeedup];
}
