import { BookOpen, FolderX, LoaderCircle } from 'lucide-react';
import { useTranslation } from 'react-i18next';
import { AUTHORING_GUIDE_ID, type Library } from '../../../shared/domain/skills.ts';
import { useMessageFormatter } from '../../i18n/i18n.ts';
import { useWorkspace } from '../../state/app.ts';
import { openSkill, useLibrary } from '../../state/library.ts';
import { Button } from '../../ui/Button.tsx';
import { EmptyState } from '../../ui/Feedback.tsx';
import { SplitPane } from '../../ui/Layout.tsx';
import { LibraryPane } from './LibraryPane.tsx';
import { showNewSkillDialog } from './NewSkillDialog.tsx';
import { ProblemsPane } from './ProblemsPane.tsx';
import { SkillPane } from './SkillPane.tsx';
import { LibrarySlotsContext, type LibrarySlots } from './slots.ts';

export function LibraryView({ slots }: { slots: LibrarySlots }) {
  const { t } = useTranslation();
  const formatMessage = useMessageFormatter();
  const workspaceId = useWorkspace()?.id;
  const library = useLibrary((state) => state.library);
  const error = useLibrary((state) => state.error);

  if (error) return <EmptyState icon={FolderX} title={t('skills.cannotScan')} hint={formatMessage(error)} />;
  if (!library || workspaceId === undefined) {
    return (
      <div className="empty" role="status">
        <LoaderCircle className="spin" />
        <p>{t('skills.scanning')}</p>
      </div>
    );
  }
  return (
    <LibrarySlotsContext value={slots}>
      <SplitPane id="skills" sidePane={<LibraryPane library={library} />}>
        <div className="pane">
          <MainPane workspaceId={workspaceId} library={library} />
          <slots.ReplayBar />
        </div>
      </SplitPane>
    </LibrarySlotsContext>
  );
}

function MainPane({ workspaceId, library }: { workspaceId: number; library: Library }) {
  const selectedId = useLibrary((state) => state.selectedId);
  const showsProblems = useLibrary((state) => state.showsProblems);
  if (showsProblems) return <ProblemsPane workspaceId={workspaceId} problems={library.problems} />;
  if (selectedId === undefined) return <EmptySelection workspaceId={workspaceId} library={library} />;
  return <SkillPane workspaceId={workspaceId} library={library} id={selectedId} />;
}

function EmptySelection({ workspaceId, library }: { workspaceId: number; library: Library }) {
  const { t } = useTranslation();
  const populatedRoots = library.roots.filter(
    (root) => root.scope !== 'builtin' && root.topLevelSkillCount > 0,
  );
  const hintKey =
    populatedRoots.length === 0
      ? 'add'
      : populatedRoots.some((root) => root.enabled)
        ? 'choose'
        : 'enableRoots';
  return (
    <div className="pane">
      <EmptyState icon={BookOpen} title={t(`skills.${hintKey}`)} hint={t(`skills.${hintKey}Hint`)}>
        <Button onClick={() => showNewSkillDialog(workspaceId)}>{t('authoring.newSkill')}</Button>
        <Button onClick={() => openSkill(AUTHORING_GUIDE_ID)}>{t('skills.openAuthoringGuide')}</Button>
      </EmptyState>
    </div>
  );
}
