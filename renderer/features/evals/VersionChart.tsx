import { useCallback } from 'react';
import { useTranslation } from 'react-i18next';
import { getPassRate } from '../../../shared/domain/evals.ts';
import { sendRequest } from '../../ipc/client.ts';
import { useJob } from '../../state/evals.ts';
import { formatDateTime } from '../../state/history.ts';
import { Collapsible, Section } from '../../ui/Layout.tsx';
import { useAsyncValue } from '../../ui/useAsyncValue.ts';
import type { SkillTabProps } from '../../widgets/skill-props.ts';
import { ScoreText } from './RunHistory.tsx';
import {
  getComparableSegments,
  SERIES,
  getTestedVersions,
  type Series,
  type TestedVersion,
} from './tested-versions.ts';
import styles from './comparison.module.css';

const MAX_PLOTTED_VERSIONS = 8;
const PLOT_BOUNDS = { left: 46, right: 520, top: 10, bottom: 110 };
/** Each series has its own marker shape, so that series are distinguishable without color and when they overlap. */
const MARKER_PATHS: Record<Series, string> = {
  trigger: 'm0 -7l7 7l-7 7l-7 -7z',
  with: 'm-3 0a3 3 0 1 0 6 0a3 3 0 1 0 -6 0',
  without: 'm-5 -5h10v10h-10z',
};

const getShortDigest = ({ digest }: TestedVersion) => digest.slice(0, 6);
const scaleY = (rate: number) => PLOT_BOUNDS.bottom - rate * (PLOT_BOUNDS.bottom - PLOT_BOUNDS.top);

export function VersionChart({ workspaceId, document: { topLevelId: id } }: SkillTabProps) {
  const { t } = useTranslation();
  const loadScores = useCallback(() => sendRequest('evals.scores', { workspaceId, id }), [workspaceId, id]);
  const { value = [] } = useAsyncValue(loadScores, useJob(workspaceId, id) === undefined);
  const versions = getTestedVersions(value);
  if (versions.length === 0) return null;
  const series = SERIES.filter((name) => versions.some(({ scores }) => scores[name]));

  return (
    <Section title={t('evals.chart')} hint={t('evals.chartHint')}>
      <Plot versions={versions.slice(-MAX_PLOTTED_VERSIONS)} series={series} />
      <p className={`row small ${styles.chartLegend}`}>
        {series.map((name) => (
          <span key={name} className="row">
            <svg className={styles.series} data-series={name} width="16" height="16" aria-hidden>
              <path d={`M8 8${MARKER_PATHS[name]}`} />
            </svg>
            {t(`evals.${name}`)}
          </span>
        ))}
      </p>
      <Collapsible label={t('evals.asTable')}>
        <VersionTable versions={versions} series={series} />
      </Collapsible>
    </Section>
  );
}

interface ChartProps {
  versions: TestedVersion[];
  series: Series[];
}

function Plot({ versions, series }: ChartProps) {
  const { t } = useTranslation();
  const scaleX = (index: number) =>
    PLOT_BOUNDS.left + ((index + 0.5) * (PLOT_BOUNDS.right - PLOT_BOUNDS.left)) / versions.length;
  const getSegments = (name: Series) =>
    getComparableSegments(versions, name).map((indexes) =>
      indexes.flatMap((index) => {
        const score = versions[index]?.scores[name];
        const rate = score && getPassRate(score);
        return rate === undefined ? [] : [`${scaleX(index)} ${scaleY(rate)}`];
      }),
    );

  return (
    <svg className={styles.versionChart} viewBox="0 0 520 134" role="img" aria-label={t('evals.chartLabel')}>
      {[0, 0.5, 1].map((rate) => (
        <g key={rate}>
          <line x1={PLOT_BOUNDS.left} x2={PLOT_BOUNDS.right} y1={scaleY(rate)} y2={scaleY(rate)} />
          <text x={PLOT_BOUNDS.left - 6} y={scaleY(rate) + 4} textAnchor="end">
            {rate * 100}%
          </text>
        </g>
      ))}
      {versions.map((version, index) => (
        <text key={index} x={scaleX(index)} y={PLOT_BOUNDS.bottom + 20} textAnchor="middle">
          <title>{`${version.model} · ${formatDateTime(version.at)}`}</title>
          {getShortDigest(version)}
        </text>
      ))}
      {series.map((name) => (
        <g key={name} className={styles.series} data-series={name}>
          {getSegments(name).map((points, index) => (
            <polyline key={index} points={points.join(' ')} />
          ))}
          {getSegments(name)
            .flat()
            .map((point) => (
              <path key={point} d={`M${point}${MARKER_PATHS[name]}`} />
            ))}
        </g>
      ))}
    </svg>
  );
}

function VersionTable({ versions, series }: ChartProps) {
  const { t } = useTranslation();
  const segments = new Map(series.map((name) => [name, getComparableSegments(versions, name)]));
  const startsSegment = (name: Series, index: number) =>
    segments
      .get(name)
      ?.slice(1)
      .some(([firstIndex]) => firstIndex === index);
  return (
    <table className={`${styles.versionTable} small selectable`}>
      <thead>
        <tr>
          <th>{t('evals.version')}</th>
          {series.map((name) => (
            <th key={name}>{t(`evals.${name}`)}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {versions.map((version, index) => (
          <tr key={index}>
            <th scope="row">
              <code>{getShortDigest(version)}</code>
              <p className="muted">
                {version.model} · {formatDateTime(version.at)}
              </p>
            </th>
            {series.map((name) => {
              const score = version.scores[name];
              return (
                <td key={name}>
                  {score ? <ScoreText score={score} /> : t('evals.notRun')}
                  {startsSegment(name, index) && <p className="muted">{t('evals.notComparable')}</p>}
                </td>
              );
            })}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
