import { BookPlus, BookX, Flag, X } from 'lucide-react';
import { useCallback, useId, useState } from 'react';
import { useTranslation } from 'react-i18next';
import { isSameAttachment } from '../../../shared/domain/attachments.ts';
import type { StoredEvent } from '../../../shared/domain/chat.ts';
import { serializeError } from '../../../shared/domain/errors.ts';
import type { Skill } from '../../../shared/domain/skills.ts';
import type { Message } from '../../../shared/i18n/messages.ts';
import { sendRequest } from '../../ipc/client.ts';
import { useWorkspace } from '../../state/app.ts';
import { useChats } from '../../state/chats.ts';
import { openInEditor } from '../../state/editor.ts';
import { findContainingSkill } from '../../state/library-rows.ts';
import { getSkillsByIds, useSkills } from '../../state/library.ts';
import {
  dismissReplay,
  getLatestAttemptSeq,
  setFlaggedTurn,
  useReplay,
  type FlaggedTurn,
} from '../../state/replay.ts';
import { Button, IconButton } from '../../ui/Button.tsx';
import { Dialog, showDialog } from '../../ui/Dialog.tsx';
import { ErrorNotice, Notice } from '../../ui/Feedback.tsx';
import { Field, TextField } from '../../ui/Field.tsx';
import { Menu, MenuItem } from '../../ui/Menu.tsx';
import { useAsyncValue } from '../../ui/useAsyncValue.ts';
import type { EventOf } from './transcript-rows.ts';
import chatStyles from './chat.module.css';
import styles from './skill-usage.module.css';

const MAX_CANDIDATES = 5;

export function FlagTurnMenu({ userEvent }: { userEvent: EventOf<'user'> }) {
  const { t } = useTranslation();
  return (
    <Menu trigger={<IconButton label={t('usage.wrongSkill')} icon={Flag} />}>
      <FlagTurnMenuItems userEvent={userEvent} />
    </Menu>
  );
}

function FlagTurnMenuItems({ userEvent: { seq, text } }: { userEvent: EventOf<'user'> }) {
  const { t } = useTranslation();
  const workspaceId = useWorkspace()?.id;
  const { activeId: chatId, events = [] } = useChats((state) => state);
  const autoLoadedSkills = getAutoLoadedSkills(events, seq, useSkills());

  function showFlagDialog(wrongSkill?: Skill): void {
    if (!chatId || workspaceId === undefined) return;
    showDialog((onClose) => (
      <FlagTurnDialog
        workspaceId={workspaceId}
        turn={{ chatId, seq, text }}
        wrongSkill={wrongSkill}
        onClose={onClose}
      />
    ));
  }

  return (
    <>
      <MenuItem icon={BookPlus} onClick={() => showFlagDialog()}>
        {t('usage.flagMissedSkill')}
      </MenuItem>
      {autoLoadedSkills.map((skill) => (
        <MenuItem key={skill.id} icon={BookX} onClick={() => showFlagDialog(skill)}>
          {t('usage.flagWrongSkill', { name: skill.name })}
        </MenuItem>
      ))}
    </>
  );
}

interface FlagTurnDialogProps {
  workspaceId: number;
  turn: Pick<FlaggedTurn, 'chatId' | 'seq' | 'text'>;
  /** The skill that should not have been loaded. If undefined, the user selects the skill that should have been. */
  wrongSkill?: Skill;
  onClose: () => void;
}

function FlagTurnDialog({ workspaceId, turn, wrongSkill, onClose }: FlagTurnDialogProps) {
  const { t } = useTranslation();
  const queryId = useId();
  const [query, setQuery] = useState(turn.text.trim());
  const [skill, setSkill] = useState(wrongSkill);
  const [error, setError] = useState<Message>();
  const shouldTrigger = !wrongSkill;

  function openForReplay({ id }: Skill): void {
    setFlaggedTurn(workspaceId, { ...turn, skillId: id, shouldTrigger });
    onClose();
    openInEditor(id, undefined, workspaceId);
  }

  function saveTest(targetSkill: Skill): void {
    sendRequest('triggers.add', { workspaceId, id: targetSkill.id, query: query.trim(), shouldTrigger }).then(
      () => openForReplay(targetSkill),
      (rejection: unknown) => setError(serializeError(rejection)),
    );
  }

  return (
    <Dialog
      title={wrongSkill ? t('usage.flagWrongSkill', { name: wrongSkill.name }) : t('usage.flagMissedSkill')}
      onClose={onClose}
    >
      {!wrongSkill && (
        <SkillPicker
          workspaceId={workspaceId}
          defaultQuery={turn.text}
          selectedSkill={skill}
          onSelect={setSkill}
        />
      )}
      <Field
        id={queryId}
        label={t(wrongSkill ? 'usage.negativeQuery' : 'usage.positiveQuery')}
        hint={t('usage.testPrivacyHint')}
      >
        <textarea
          id={queryId}
          className={`input ${styles.queryInput}`}
          value={query}
          onChange={(event) => setQuery(event.target.value)}
        />
      </Field>
      {error && <ErrorNotice error={error} />}
      <div className="dialog-actions">
        <Button onClick={onClose}>{t('common.cancel')}</Button>
        <Button disabled={!skill} onClick={() => skill && openForReplay(skill)}>
          {t('usage.openOnly')}
        </Button>
        <Button variant="primary" disabled={!skill || !query.trim()} onClick={() => skill && saveTest(skill)}>
          {t('usage.saveTest')}
        </Button>
      </div>
    </Dialog>
  );
}

interface SkillPickerProps {
  workspaceId: number;
  /** The search query while the search field is blank. */
  defaultQuery: string;
  selectedSkill?: Skill;
  onSelect: (skill: Skill) => void;
}

function SkillPicker({ workspaceId, defaultQuery, selectedSkill, onSelect }: SkillPickerProps) {
  const { t } = useTranslation();
  const skills = useSkills();
  const [searchText, setSearchText] = useState('');
  const query = searchText.trim() || defaultQuery;
  const { value: ids, error } = useAsyncValue(
    useCallback(
      () => sendRequest('search.skills', { workspaceId, query, scope: 'all', limit: MAX_CANDIDATES }),
      [workspaceId, query],
    ),
  );
  const matches = getSkillsByIds(ids ?? [], skills);
  // The selected skill stays listed even if it doesn't match the query.
  const candidates =
    selectedSkill && !matches.some(({ id }) => id === selectedSkill.id)
      ? [selectedSkill, ...matches]
      : matches;

  return (
    <>
      <TextField
        label={t('usage.skill')}
        placeholder={t('skills.search')}
        value={searchText}
        onChange={setSearchText}
      />
      <div className={styles.skillPicker} role="radiogroup" aria-label={t('usage.candidates')}>
        {candidates.map((skill) => (
          <label key={skill.id} className="option" title={skill.id}>
            <input
              type="radio"
              name="skill"
              checked={skill.id === selectedSkill?.id}
              onChange={() => onSelect(skill)}
            />
            <span className="truncate">{skill.name}</span>
            <span className="grow truncate muted small">{skill.description}</span>
            {!skill.enabled && <span className="badge">{t('usage.disabled')}</span>}
          </label>
        ))}
        {ids && candidates.length === 0 && <p className="muted small">{t('usage.noCandidates')}</p>}
        {error && <ErrorNotice error={error} />}
      </div>
    </>
  );
}

/** Shows whether the turn that starts at `seq` passed, if it is the latest replay of the flagged turn. */
export function ReplayVerdict({ seq }: { seq: number }) {
  const chatId = useChats((state) => state.activeId);
  const turn = useReplay((state) => state.turn);
  return turn && turn.chatId === chatId && seq > turn.seq && <Verdict turn={turn} seq={seq} />;
}

function Verdict({ turn, seq }: { turn: FlaggedTurn; seq: number }) {
  const { t } = useTranslation();
  const events = useChats((state) => state.events) ?? [];
  const skills = useSkills();
  const skill = skills.find(({ id }) => id === turn.skillId);
  if (!skill || getLatestAttemptSeq(events, turn.seq) !== seq) return null;
  // An edited message is not a replay of the flagged one.
  if (!isSameMessage(events, turn.seq, seq)) return null;

  const wasLoaded = getAutoLoadedSkills(events, seq, skills).includes(skill);
  const hasPassed = wasLoaded === turn.shouldTrigger;
  const action = hasPassed ? (
    <IconButton label={t('usage.dismiss')} icon={X} onClick={dismissReplay} />
  ) : (
    <Button onClick={() => openInEditor(skill.id)}>{t('usage.editAgain')}</Button>
  );
  return (
    <div className={chatStyles.annotation}>
      <Notice variant={hasPassed ? 'success' : 'warning'} action={action}>
        {t(`usage.${hasPassed ? 'passed' : 'failed'}${wasLoaded ? 'Loaded' : 'NotLoaded'}`, {
          name: skill.name,
        })}
      </Notice>
    </div>
  );
}

/**
 * Returns the top-level skills that a model or the ranker loaded in the turn that starts at `seq`. Explicit
 * user invocations are excluded.
 */
function getAutoLoadedSkills(events: StoredEvent[], seq: number, skills: Skill[]): Skill[] {
  const skillCallIds = new Set<string>();
  const autoLoadedSkills = new Set<Skill>();
  for (const event of events.slice(seq + 1)) {
    if (event.type === 'user' && !event.agent) break;
    if (event.type === 'tool-call' && event.tool === 'skill' && (event.by !== 'person' || event.agent)) {
      skillCallIds.add(event.callId);
    } else if (
      event.type === 'tool-result' &&
      event.details?.kind === 'skill' &&
      skillCallIds.has(event.callId)
    ) {
      const skill = findContainingSkill(event.details.id, skills);
      if (skill) autoLoadedSkills.add(skill);
    }
  }
  return [...autoLoadedSkills];
}

/** Whether the messages at `firstSeq` and `secondSeq` have the same text and attachments. */
function isSameMessage(events: StoredEvent[], firstSeq: number, secondSeq: number): boolean {
  const [firstEvent, secondEvent] = [events[firstSeq], events[secondSeq]];
  if (firstEvent?.type !== 'user' || secondEvent?.type !== 'user') return false;
  const [firstFiles = [], secondFiles = []] = [firstEvent.attachments, secondEvent.attachments];
  return (
    firstEvent.text === secondEvent.text &&
    firstFiles.length === secondFiles.length &&
    firstFiles.every((file) => secondFiles.some((other) => isSameAttachment(file, other)))
  );
}
