import { RotateCcw, X } from 'lucide-react';
import { useCallback, useMemo } from 'react';
import { useTranslation } from 'react-i18next';
import { useWorkspace } from '../../state/app.ts';
import { useChats } from '../../state/chats.ts';
import { listUnsavedFileIds, saveFiles, useDirtyDocumentIds } from '../../state/documents.ts';
import { useFileDrafts } from '../../state/drafts.ts';
import { findContainingSkill } from '../../state/library-rows.ts';
import { useLibrary, useSkills } from '../../state/library.ts';
import { dismissReplay, useReplay, prepareReplay, type FlaggedTurn } from '../../state/replay.ts';
import { Button, IconButton } from '../../ui/Button.tsx';
import { useAsyncValue } from '../../ui/useAsyncValue.ts';
import { confirmRestart } from '../../widgets/RestartDialog.tsx';
import styles from './replay-bar.module.css';

/** Shown in the library view for any selected skill, because the fix may belong in a competing skill. */
export function ReplayBar() {
  const workspaceId = useWorkspace()?.id;
  const turn = useReplay((state) => state.turn);
  return turn && workspaceId !== undefined ? <FlaggedTurnBar workspaceId={workspaceId} turn={turn} /> : null;
}

function FlaggedTurnBar({ workspaceId, turn }: { workspaceId: number; turn: FlaggedTurn }) {
  const { t } = useTranslation();
  const skills = useSkills();
  const skill = skills.find(({ id }) => id === turn.skillId);
  const chat = useChats(({ chats }) => chats.find(({ id }) => id === turn.chatId));
  const selectedId = useLibrary((state) => state.selectedId);
  const selectedSkillId = findContainingSkill(selectedId ?? '', skills)?.id ?? turn.skillId;

  // The selected skill is included, because it may compete with the flagged one.
  const listUnsavedIds = useCallback(async () => {
    const skillIds = [...new Set([turn.skillId, selectedSkillId])];
    return (await Promise.all(skillIds.map((id) => listUnsavedFileIds(workspaceId, id)))).flat();
  }, [workspaceId, turn.skillId, selectedSkillId]);
  const [dirtyIds, fileDrafts] = [useDirtyDocumentIds(), useFileDrafts()];
  const revision = useMemo(() => [dirtyIds, fileDrafts], [dirtyIds, fileDrafts]);
  const hasUnsavedText = !!useAsyncValue(listUnsavedIds, revision).value?.length;
  if (!skill || !chat) return null;

  async function saveAndReplayTurn(): Promise<void> {
    // After a failed save, a replay would test stale content.
    if (await saveFiles(workspaceId, await listUnsavedIds()))
      await confirmRestart(await prepareReplay(workspaceId, turn));
  }

  const isHiddenFromModel = turn.shouldTrigger && !(skill.enabled && skill.modelInvocable);
  const hintKey = isHiddenFromModel
    ? 'usage.notAdvertised'
    : turn.shouldTrigger
      ? 'usage.shouldLoadHint'
      : 'usage.shouldNotLoadHint';
  return (
    <section className={`${styles.replayBar} row`} aria-label={t('usage.replay')}>
      <div className="grow">
        <p className="truncate" title={turn.text}>
          {turn.text}
        </p>
        <p className="muted small">{t(hintKey, { name: skill.name })}</p>
      </div>
      <Button
        variant="primary"
        icon={RotateCcw}
        title={t('usage.replayHint')}
        disabled={chat.running}
        onClick={saveAndReplayTurn}
      >
        {t(hasUnsavedText ? 'usage.saveAndReplay' : 'usage.replay')}
      </Button>
      <IconButton label={t('usage.dismiss')} icon={X} onClick={dismissReplay} />
    </section>
  );
}
