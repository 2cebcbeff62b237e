import { useTranslation } from 'react-i18next';
import type { ScoreChange, Suggestion } from '../../../shared/domain/triggers.ts';
import { useMessageFormatter } from '../../i18n/i18n.ts';
import { saveDescription } from '../../state/description.ts';
import { openDocument } from '../../state/documents.ts';
import { dismissSuggestion } from '../../state/evals.ts';
import type { SkillRef } from '../../state/history.ts';
import { Button } from '../../ui/Button.tsx';
import { DiffView } from '../../ui/DiffView.tsx';
import { Notice } from '../../ui/Feedback.tsx';
import styles from './triggers.module.css';

interface SuggestionCardProps {
  skillRef: SkillRef;
  suggestion: Suggestion;
  /** Called when the card, which has the focus, is accepted or discarded. */
  onDismiss: () => void;
}

export function SuggestionCard({ skillRef, suggestion, onDismiss }: SuggestionCardProps) {
  const { t } = useTranslation();
  const formatMessage = useMessageFormatter();
  const {
    description,
    diff,
    exampleCount,
    heldOutChange,
    competingSkills,
    skippedSkills,
    cancelled: isCancelled,
    fatalError,
  } = suggestion;
  const hasRegression = [heldOutChange, ...competingSkills].some(({ before, after }) => after < before);

  function dismissCard(): void {
    dismissSuggestion(skillRef);
    onDismiss();
  }

  // If the save fails, the description remains as unsaved text, and its field shows the cause.
  async function acceptSuggestion(): Promise<void> {
    const model = await openDocument(skillRef.workspaceId, `${skillRef.id}/SKILL.md`);
    await saveDescription(model, description);
    dismissCard();
  }

  return (
    <section className={`card stack ${styles.triggerSuggestion}`} aria-label={t('triggers.suggestion')}>
      <div>
        <h3>{t('triggers.suggestion')}</h3>
        <p className="muted small">{t('triggers.suggestionHint', { count: exampleCount })}</p>
      </div>
      <DiffView text={diff} />
      <ul>
        <ScoreLine label={t('triggers.heldOut')} change={heldOutChange} />
        {competingSkills.map((competingSkill) => (
          <ScoreLine
            key={competingSkill.id}
            label={t('triggers.competingSkillTests', { name: competingSkill.name })}
            change={competingSkill}
          />
        ))}
        {skippedSkills.map(({ id, name, error }) => (
          <li key={id} className="muted small">
            {t('triggers.skippedTests', { name, reason: formatMessage(error) })}
          </li>
        ))}
        {competingSkills.length + skippedSkills.length === 0 && (
          <li className="muted small">{t('triggers.noCompetingSkillTests')}</li>
        )}
      </ul>
      {isCancelled && <Notice>{t('triggers.cancelled')}</Notice>}
      {fatalError && (
        <Notice variant="warning">{t('evals.fatalError', { reason: formatMessage(fatalError) })}</Notice>
      )}
      {hasRegression && <Notice variant="warning">{t('triggers.regression')}</Notice>}
      <div className="row">
        <Button variant={hasRegression ? 'plain' : 'primary'} onClick={acceptSuggestion}>
          {t('triggers.accept')}
        </Button>
        <Button onClick={dismissCard}>{t('triggers.discard')}</Button>
      </div>
    </section>
  );
}

function ScoreLine({
  label,
  change: { before, after, total, errors },
}: {
  label: string;
  change: ScoreChange;
}) {
  const { t } = useTranslation();
  return (
    <li className="row">
      <span className="grow">{label}</span>
      {errors > 0 && <span className="muted small">{t('triggers.errors', { count: errors })}</span>}
      <span
        className={styles.resultSummary}
        data-verdict={after > before ? 'pass' : after < before ? 'fail' : undefined}
      >
        {total > 0 ? t('triggers.scoreChange', { before, after, total }) : t('triggers.notScored')}
      </span>
    </li>
  );
}
