import { useTranslation } from 'react-i18next';
import { ModelPicker } from '../../widgets/ModelPicker.tsx';
import type { SkillTabProps } from '../../widgets/skill-props.ts';
import { ComparisonSection } from './ComparisonSection.tsx';
import { TriggerSection } from './TriggerSection.tsx';
import { VersionChart } from './VersionChart.tsx';
import styles from './tests-tab.module.css';

/** Tests belong to the top-level skill, whichever of its files is selected. */
export function TestsTab(props: SkillTabProps) {
  const { t } = useTranslation();
  return (
    <div className={`skill-page stack ${styles.tests}`}>
      <div className={`row ${styles.testsModel}`}>
        <span className="muted">{t('evals.defaultModel')}</span>
        <ModelPicker />
      </div>
      <TriggerSection {...props} />
      <ComparisonSection {...props} />
      <VersionChart {...props} />
    </div>
  );
}
