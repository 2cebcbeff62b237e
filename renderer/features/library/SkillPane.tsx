import { Tabs } from '@base-ui/react/tabs';
import { MessageSquare, Pin, FileX } from 'lucide-react';
import { Suspense, useCallback, useDeferredValue, useState } from 'react';
import { useTranslation } from 'react-i18next';
import { getLastSegment } from '../../../shared/domain/ids.ts';
import { formatSkillCall } from '../../../shared/domain/message-syntax.ts';
import type { Library, Skill, SkillDocument } from '../../../shared/domain/skills.ts';
import { useMessageFormatter } from '../../i18n/i18n.ts';
import { sendRequest } from '../../ipc/client.ts';
import { startChatWithText } from '../../state/chats.ts';
import { getDocuments } from '../../state/documents.ts';
import { resolvesToFile, showSkillTab, useEditor } from '../../state/editor.ts';
import { findContainingSkill } from '../../state/library-rows.ts';
import { selectEntry, setEnablement, useSkills, openSkill, useLibrary } from '../../state/library.ts';
import { Button, CopyButton, IconButton } from '../../ui/Button.tsx';
import { Notice, EmptyState } from '../../ui/Feedback.tsx';
import { Switch } from '../../ui/Field.tsx';
import { useAsyncValue } from '../../ui/useAsyncValue.ts';
import { AlertIndicator, useVisibleAlertTarget } from '../../widgets/AlertIndicator.tsx';
import { HistoryTab } from './HistoryTab.tsx';
import { SkillMenu } from './LibraryMenus.tsx';
import { ModelViewTab } from './ModelViewTab.tsx';
import { PreviewTab } from './PreviewTab.tsx';
import { useLibrarySlots } from './slots.ts';
import styles from './library.module.css';

interface SkillPaneProps {
  workspaceId: number;
  library: Library;
  id: string;
}

/** Loads the document for `id`, and the id of the file that the editor shows for it. */
async function loadSelection(workspaceId: number, id: string) {
  try {
    const document = await sendRequest('skills.document', { workspaceId, id });
    return { id, document, fileId: document.type === 'skill' ? `${document.id}/SKILL.md` : document.id };
  } catch (error) {
    // A deleted file may still have text in the editor or in a draft.
    const { tab, pendingCursor } = useEditor.getState();
    const openFile = getDocuments(workspaceId).find((file) => resolvesToFile(id, file.id));
    const fileId = openFile?.id ?? (pendingCursor?.id === id ? id : undefined);
    const skill = findContainingSkill(id, useLibrary.getState().library?.skills ?? []);
    if (tab !== 'edit' || fileId === undefined || !skill) throw error;
    return { id, document: await sendRequest('skills.document', { workspaceId, id: skill.id }), fileId };
  }
}

export function SkillPane({ workspaceId, library, id }: SkillPaneProps) {
  const { t } = useTranslation();
  const formatMessage = useMessageFormatter();
  const { EditTab, TestsTab, FileTree } = useLibrarySlots();
  const tab = useEditor((state) => state.tab);
  const changeToken = useLibrary((state) => state.changeToken);
  const loadCurrentSelection = useCallback(() => loadSelection(workspaceId, id), [workspaceId, id]);
  // Deferred, so that rendering a long document does not block keyboard navigation to the next skill.
  const { value: selection, error } = useDeferredValue(useAsyncValue(loadCurrentSelection, changeToken));
  const document = selection?.document;
  useVisibleAlertTarget('tests', workspaceId, tab === 'tests' && !error ? document?.topLevelId : undefined);

  const [lastOpenedId, setLastOpenedId] = useState<string>();
  if (document && document.topLevelId !== lastOpenedId) setLastOpenedId(document.topLevelId);

  if (error) {
    const fallbackSkill = findContainingSkill(lastOpenedId ?? id, library.skills);
    return (
      <div className="pane">
        <EmptyState icon={FileX} title={t('skills.cannotOpen')} hint={formatMessage(error)}>
          {fallbackSkill && fallbackSkill.id !== id && (
            <Button onClick={() => openSkill(fallbackSkill.id)}>
              {t('skills.backToSkill', { name: fallbackSkill.name })}
            </Button>
          )}
        </EmptyState>
      </div>
    );
  }
  if (!document) return null;
  // Until the selected entry has loaded, the body still shows the previous one.
  const isCurrent = selection.id === id;
  const showsOtherSkill = !isCurrent && findContainingSkill(id, library.skills)?.id !== document.topLevelId;

  const tabs = [
    { name: 'preview', Content: PreviewTab },
    { name: 'modelView', Content: ModelViewTab },
    { name: 'tests', Content: TestsTab },
    { name: 'history', Content: HistoryTab },
  ] as const;

  return (
    <Tabs.Root className={`pane ${styles.skillPane}`} value={tab} onValueChange={showSkillTab}>
      <SkillHeader
        workspaceId={workspaceId}
        library={library}
        id={id}
        document={isCurrent ? document : undefined}
      />
      <Tabs.List className="tab-list" activateOnFocus>
        <Tabs.Tab value="edit" className="tab">
          {t('common.edit')}
        </Tabs.Tab>
        {tabs.map(({ name }) => (
          <Tabs.Tab key={name} value={name} className="tab" aria-label={t(`skills.${name}`)}>
            {name === 'modelView' ? (
              <>
                <span className={styles.longLabel}>{t('skills.modelView')}</span>
                <span className={styles.shortLabel}>{t('skills.modelViewShort')}</span>
              </>
            ) : (
              t(`skills.${name}`)
            )}
            {name === 'tests' && (
              <AlertIndicator
                predicate={(alert) => alert.workspaceId === workspaceId && alert.id === document.topLevelId}
              />
            )}
          </Tabs.Tab>
        ))}
      </Tabs.List>
      <div className={styles.skillBody} data-skill-body inert={showsOtherSkill}>
        <Tabs.Panel value="edit" className={styles.editPanel} tabIndex={-1}>
          <Suspense>
            <EditTab workspaceId={workspaceId} document={document} fileId={selection.fileId} />
          </Suspense>
        </Tabs.Panel>
        {tabs.map(({ name, Content }) => (
          <Tabs.Panel key={`${name} ${document.id}`} value={name} className="scroll">
            <Content workspaceId={workspaceId} document={document} />
          </Tabs.Panel>
        ))}
        {(tab === 'edit' || (tab !== 'tests' && document.entries.length > 1)) && (
          <FileTree key={document.topLevelId} workspaceId={workspaceId} document={document} />
        )}
      </div>
    </Tabs.Root>
  );
}

/** Describes and acts on the selected entry `id`. `document` is undefined while that entry loads. */
function SkillHeader({ workspaceId, library, id, document }: SkillPaneProps & { document?: SkillDocument }) {
  const { t } = useTranslation();
  const skill = document
    ? library.skills.find((candidate) => candidate.id === document.topLevelId)
    : findContainingSkill(id, library.skills);
  const entry = document ?? { id, name: skill?.id === id ? skill.name : getLastSegment(id) };
  const root = library.roots.find((candidate) => candidate.id === skill?.rootId);
  return (
    <header className={styles.skillHeader} data-skill-header>
      <div className="row">
        <div className={`row grow ${styles.skillTitle}`}>
          {skill && skill.id !== entry.id && (
            <>
              <button type="button" className="disclosure" onClick={() => selectEntry(skill.id)}>
                <span className="truncate">{skill.name}</span>
              </button>
              <span className="muted">/</span>
            </>
          )}
          <h1 className="truncate" title={entry.name}>
            {entry.name}
          </h1>
        </div>
        {skill && <SkillControls skill={skill} />}
        {skill && (
          <SkillMenu workspaceId={workspaceId} skill={skill} selectedId={entry.id} document={document} />
        )}
      </div>
      <div className={`row ${styles.skillId}`} data-skill-id>
        <code className="truncate truncate-start muted selectable" title={document?.path}>
          <bdi>{entry.id}</bdi>
        </code>
        <CopyButton text={entry.id} />
        {document?.writable === false && <span className="badge">{t('authoring.readOnly')}</span>}
        {skill?.modelInvocable === false && <span className="badge">{t('skills.userOnly')}</span>}
        {skill?.userInvocable === false && <span className="badge">{t('skills.modelOnly')}</span>}
      </div>
      {root?.enabled === false && (
        <Notice
          action={
            <Button title={root.id} onClick={() => setEnablement('root', [root.id], true)}>
              {t('skills.enableRoot')}
            </Button>
          }
        >
          {t('skills.rootDisabled')}
        </Notice>
      )}
    </header>
  );
}

function SkillControls({ skill }: { skill: Skill }) {
  const { t } = useTranslation();
  const skills = useSkills();
  return (
    <>
      {skill.userInvocable && (
        <Button
          icon={MessageSquare}
          className={styles.useInChat}
          disabled={!skill.enabled}
          title={t(skill.enabled ? 'skills.useInChat' : 'skills.enableFirst')}
          aria-label={t('skills.useInChat')}
          onClick={() => startChatWithText(`${formatSkillCall(skill, skills)} `)}
        >
          <span>{t('skills.useInChat')}</span>
        </Button>
      )}
      {skill.modelInvocable && skill.rootId !== 'builtin' && (
        <IconButton
          icon={Pin}
          label={t('routing.pin')}
          title={t('routing.pinHint')}
          aria-pressed={skill.pinned ?? false}
          onClick={() => setEnablement('pin', [skill.id], !skill.pinned)}
        />
      )}
      <Switch
        label={t('skills.enableSkillLabel', { name: skill.name })}
        checked={skill.switchedOn}
        isInactive={skill.switchedOn && !skill.enabled}
        onChange={(checked) => setEnablement('skill', [skill.id], checked)}
      />
    </>
  );
}
