import { Check } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { openWorkspace, showView, useApp, useWorkspace } from '../state/app.ts';
import { getWorkspaceSkillCounts, setEnablement, useLibrary } from '../state/library.ts';
import { Button } from '../ui/Button.tsx';
import { LocalModelsButton, LocalModelsDialog } from '../widgets/LocalModels.tsx';
import { ModelPicker } from '../widgets/ModelPicker.tsx';
import { SampleWorkspaceLink, SamplePrompts } from '../widgets/SampleWorkspace.tsx';
import styles from './app.module.css';

/** Onboarding checklist: open a workspace, enable skills and select a model. */
export function Welcome() {
  const { t } = useTranslation();
  const workspace = useWorkspace();

  return (
    <div className={styles.welcome}>
      <div>
        <h1>{t('app.welcome')}</h1>
        <p className="muted">{t('app.welcomeHint')}</p>
        <ol className="card">
          <Step
            stepNumber={1}
            isDone={!!workspace}
            title={t('app.stepDirectory')}
            hint={workspace?.name ?? t('app.stepDirectoryHint')}
          >
            {!workspace && (
              <Button variant="primary" onClick={() => openWorkspace()}>
                {t('app.openDirectory')}
              </Button>
            )}
          </Step>
          <SkillsStep />
          <ModelStep />
        </ol>
        {workspace ? <SamplePrompts /> : <SampleWorkspaceLink />}
      </div>
    </div>
  );
}

function SkillsStep() {
  const { t } = useTranslation();
  const library = useLibrary((state) => state.library);
  const { rootIds, skillCount, enabledCount } = getWorkspaceSkillCounts(library);
  const needsEnabling = skillCount > 0 && enabledCount === 0;

  function getHint(): string {
    if (!library) return t('app.stepSkillsPending');
    if (skillCount === 0) return t('app.stepSkillsNone');
    return needsEnabling
      ? t('app.stepSkillsFound', { count: skillCount })
      : t('app.stepSkillsEnabled', { enabledCount, total: skillCount });
  }

  return (
    <Step stepNumber={2} isDone={!!library && !needsEnabling} title={t('app.stepSkills')} hint={getHint()}>
      {skillCount > 0 && <Button onClick={() => showView('skills')}>{t('app.review')}</Button>}
      {needsEnabling && (
        <Button variant="primary" onClick={() => setEnablement('root', rootIds, true)}>
          {t('app.enableAllRoots')}
        </Button>
      )}
    </Step>
  );
}

function ModelStep() {
  const { t } = useTranslation();
  const hasModel = useApp((state) => state.settings.model !== null);
  const [isDialogOpen, setIsDialogOpen] = useState(false);
  return (
    <Step
      stepNumber={3}
      isDone={hasModel}
      title={t('app.stepModel')}
      hint={t('app.stepModelHint')}
      footer={
        !hasModel && (
          <LocalModelsButton className={styles.stepDetails} onClick={() => setIsDialogOpen(true)} />
        )
      }
    >
      <ModelPicker />
      {isDialogOpen && <LocalModelsDialog onClose={() => setIsDialogOpen(false)} />}
    </Step>
  );
}

interface StepProps {
  stepNumber: number;
  isDone: boolean;
  title: string;
  hint: string;
  footer?: ReactNode;
  children: ReactNode;
}

function Step({ stepNumber, isDone, title, hint, footer, children }: StepProps) {
  const { t } = useTranslation();
  return (
    <li className="card-row">
      <span className={styles.stepIndicator} data-done={isDone}>
        {isDone ? <Check role="img" aria-label={t('app.done')} /> : stepNumber}
      </span>
      <div className="grow">
        <h2>{title}</h2>
        <p className="muted small selectable">{hint}</p>
        {footer}
      </div>
      <div className="row">{children}</div>
    </li>
  );
}
