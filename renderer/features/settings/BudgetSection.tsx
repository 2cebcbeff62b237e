import { useTranslation } from 'react-i18next';
import { sendRequest } from '../../ipc/client.ts';
import { useApp } from '../../state/app.ts';
import { Select, Switch } from '../../ui/Field.tsx';
import { Section } from '../../ui/Layout.tsx';
import { reportRejection } from '../../ui/toasts.ts';
import styles from './settings.module.css';

const BUDGET_OPTIONS = [1_000, 2_000, 4_000, 8_000, 12_000, 25_000, 50_000, 100_000];

export function BudgetSection() {
  const { t } = useTranslation();
  const budget = useApp((state) => state.settings.skillsBudget);
  const rankerLoads = useApp((state) => state.settings.rankerLoads);
  return (
    <Section title={t('routing.budget')} hint={t('routing.settingHint')}>
      <div className="card">
        <label className={`card-row ${styles.setting}`}>
          <div className="grow">
            {t('routing.perMessage')}
            {budget === null && <p className="muted small">{t('routing.automaticHint')}</p>}
          </div>
          <Select
            value={String(budget ?? '')}
            options={[
              { value: '', label: t('routing.automatic') },
              ...BUDGET_OPTIONS.map((count) => ({
                value: String(count),
                label: t('common.tokens', { count }),
              })),
            ]}
            onChange={(size) =>
              reportRejection(sendRequest('settings.update', { skillsBudget: size ? Number(size) : null }))
            }
          />
        </label>
        <div className={`card-row ${styles.setting}`}>
          <div className="grow">
            {t('routing.rankerLoads')}
            <p className="muted small">{t('routing.rankerLoadsHint')}</p>
          </div>
          <Switch
            label={t('routing.rankerLoads')}
            checked={rankerLoads}
            onChange={(isEnabled) =>
              reportRejection(sendRequest('settings.update', { rankerLoads: isEnabled }))
            }
          />
        </div>
      </div>
    </Section>
  );
}
