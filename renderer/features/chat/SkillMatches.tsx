import { ChevronRight } from 'lucide-react';
import { useTranslation } from 'react-i18next';
import { getLastSegment } from '../../../shared/domain/ids.ts';
import { useCardExpansion } from './expanded-cards.ts';
import type { EventOf } from './transcript-rows.ts';
import { openSkill } from '../../state/library.ts';
import styles from './skill-matches.module.css';

/** Lists the skill matches that were sent with a message, in rank order. */
export function SkillMatches({ event: { seq, skills, tokens } }: { event: EventOf<'matches'> }) {
  const { t } = useTranslation();
  const [isExpanded, toggleExpanded] = useCardExpansion(String(seq));
  return (
    <div className={`${styles.skillMatches} small`}>
      <button type="button" className="disclosure" aria-expanded={isExpanded} onClick={toggleExpanded}>
        <ChevronRight className="chevron" />
        {t('routing.matchCount', { count: skills.length })} · {t('common.tokens', { count: tokens })}
      </button>
      {isExpanded && (
        <ol>
          {skills.map(({ id, name, description }) => (
            <li key={id}>
              <button
                type="button"
                className="row"
                title={t('chat.openSkill', { id })}
                onClick={() => openSkill(id)}
              >
                <span className="truncate">{name || getLastSegment(id)}</span>
                <span className="grow truncate muted">{description}</span>
              </button>
            </li>
          ))}
        </ol>
      )}
    </div>
  );
}
