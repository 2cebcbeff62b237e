import { Plus, X } from 'lucide-react';
import { useTranslation } from 'react-i18next';
import { sendRequest } from '../../ipc/client.ts';
import { useApp, useWorkspace } from '../../state/app.ts';
import { Button, IconButton } from '../../ui/Button.tsx';
import { Select } from '../../ui/Field.tsx';
import { Section } from '../../ui/Layout.tsx';
import { reportRejection } from '../../ui/toasts.ts';
import { LocalModelList } from '../../widgets/LocalModels.tsx';
import { BudgetSection } from './BudgetSection.tsx';
import { ModelsSection } from './ModelsSection.tsx';
import { RetainedDataSection, StorageSection } from './RetainedDataSection.tsx';
import { PermissionRulesSections, SandboxSection } from './PermissionSections.tsx';
import { McpSection } from './WorkspaceSections.tsx';
import styles from './settings.module.css';

export function SettingsView() {
  const { t } = useTranslation();
  const workspace = useWorkspace();
  return (
    <div className="pane">
      <header className="bar">
        <h1>{t('app.settings')}</h1>
      </header>
      <div className="scroll">
        <div className="page">
          <AppearanceSection />
          <ModelsSection />
          <LocalModelsSection />
          <UserDirectoriesSection />
          <BudgetSection />
          <SandboxSection />
          {workspace && <PermissionRulesSections key={workspace.id} workspace={workspace} />}
          {workspace && <McpSection key={`mcp-${workspace.id}`} workspace={workspace} />}
          <StorageSection />
          <RetainedDataSection />
        </div>
      </div>
    </div>
  );
}

function AppearanceSection() {
  const { t } = useTranslation();
  const settings = useApp((state) => state.settings);
  return (
    <Section title={t('settings.appearance')}>
      <div className="card">
        <label className={`card-row ${styles.setting}`}>
          <span className="grow">{t('settings.language')}</span>
          <Select
            value={settings.language}
            // Each label is in its own language, so that it is readable whichever locale is active.
            options={[
              { value: 'system', label: t('settings.system') },
              { value: 'en', label: 'English' },
              { value: 'zh', label: '简体中文' },
            ]}
            onChange={(language) => reportRejection(sendRequest('settings.update', { language }))}
          />
        </label>
        <label className={`card-row ${styles.setting}`}>
          <span className="grow">{t('settings.theme')}</span>
          <Select
            value={settings.theme}
            options={(['system', 'light', 'dark'] as const).map((value) => ({
              value,
              label: t(`settings.${value}`),
            }))}
            onChange={(theme) => reportRejection(sendRequest('settings.update', { theme }))}
          />
        </label>
      </div>
    </Section>
  );
}

function UserDirectoriesSection() {
  const { t } = useTranslation();
  const directories = useApp((state) => state.settings.userFolders);
  return (
    <Section
      title={t('settings.directories')}
      hint={t('settings.directoriesHint')}
      trailingContent={
        <Button icon={Plus} onClick={() => sendRequest('userDirectories.add')}>
          {t('settings.addDirectory')}
        </Button>
      }
    >
      <div className="card">
        {directories.length === 0 && <p className="card-row muted">{t('settings.noDirectories')}</p>}
        {directories.map(({ name, path }) => (
          <div key={name} className="card-row">
            <div className="grow">
              <p className="truncate">user/{name}</p>
              <p className="muted small selectable">{path}</p>
            </div>
            <IconButton
              label={t('settings.removeDirectory', { name })}
              icon={X}
              onClick={() => sendRequest('userDirectories.remove', { name })}
            />
          </div>
        ))}
      </div>
    </Section>
  );
}

function LocalModelsSection() {
  const { t } = useTranslation();
  return (
    <Section title={t('localModels.title')} hint={t('localModels.hint')}>
      <LocalModelList />
    </Section>
  );
}
