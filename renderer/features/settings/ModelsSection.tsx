import { Pencil, Plus, Trash2 } from 'lucide-react';
import { useRef, useState } from 'react';
import { useTranslation } from 'react-i18next';
import { requiresApiKey } from '../../../shared/domain/provider-presets.ts';
import type { ProviderStatus } from '../../../shared/domain/providers.ts';
import { sendRequest } from '../../ipc/client.ts';
import { useApp } from '../../state/app.ts';
import { Button, IconButton } from '../../ui/Button.tsx';
import { ConfirmDialog } from '../../ui/Dialog.tsx';
import { restoreLostFocus } from '../../ui/focus.ts';
import { Section } from '../../ui/Layout.tsx';
import { reportRejection } from '../../ui/toasts.ts';
import { ModelPicker } from '../../widgets/ModelPicker.tsx';
import { ProviderDialog } from '../../widgets/ProviderDialog.tsx';
import styles from './settings.module.css';

export function ModelsSection() {
  const { t } = useTranslation();
  const providers = useApp((state) => state.providers);
  const hasKeychain = useApp((state) => state.hasKeychain);
  const hasLocalModel = useApp((state) => state.localModels.models.length > 0);
  const [isDialogOpen, setIsDialogOpen] = useState(false);
  const addButtonRef = useRef<HTMLButtonElement>(null);

  async function removeProvider(id: string): Promise<void> {
    await sendRequest('providers.remove', { id });
    restoreLostFocus(addButtonRef.current);
  }

  return (
    <Section
      title={t('settings.models')}
      hint={t('settings.modelsHint')}
      trailingContent={
        <Button ref={addButtonRef} icon={Plus} onClick={() => setIsDialogOpen(true)}>
          {t('settings.addProvider')}
        </Button>
      }
    >
      {(providers.length > 0 || hasLocalModel) && (
        <div className={`card card-row ${styles.setting}`}>
          <div className="grow">
            <p>{t('settings.currentModel')}</p>
            <p className="muted small">{t('settings.currentModelHint')}</p>
          </div>
          <ModelPicker />
        </div>
      )}
      {providers.length === 0 ? (
        <p className="card card-row muted">{t('settings.noProviders')}</p>
      ) : (
        <>
          <div className="card">
            {providers.map((provider) => (
              <ProviderRow
                key={provider.id}
                provider={provider}
                onRemove={() => reportRejection(removeProvider(provider.id))}
              />
            ))}
          </div>
          {!hasKeychain && <p className="muted small">{t('settings.noKeychain')}</p>}
        </>
      )}
      {isDialogOpen && <ProviderDialog onClose={() => setIsDialogOpen(false)} />}
    </Section>
  );
}

function ProviderRow({ provider, onRemove }: { provider: ProviderStatus; onRemove: () => void }) {
  const { t } = useTranslation();
  const [dialog, setDialog] = useState<'edit' | 'remove'>();
  const closeDialog = () => setDialog(undefined);
  const { name, baseUrl, models } = provider;
  const keyStatus = provider.key === 'none' && requiresApiKey(baseUrl) ? 'missing' : provider.key;
  return (
    <div className={`card-row ${styles.provider}`} role="group" aria-label={name}>
      <div className="grow">
        <p className="truncate">{name}</p>
        <p className="muted small truncate" title={baseUrl}>
          {t('settings.modelCount', { count: models.length })} · {baseUrl}
        </p>
      </div>
      <span className="badge" data-key-status={keyStatus}>
        {t(`settings.key.${keyStatus}`)}
      </span>
      <IconButton
        label={t('settings.editProvider', { name })}
        icon={Pencil}
        onClick={() => setDialog('edit')}
      />
      <IconButton
        label={t('settings.removeProvider', { name })}
        icon={Trash2}
        onClick={() => setDialog('remove')}
      />
      {dialog === 'edit' && <ProviderDialog savedProvider={provider} onClose={closeDialog} />}
      {dialog === 'remove' && (
        <ConfirmDialog
          title={t('settings.removeProviderTitle', { name })}
          confirmLabel={t('common.remove')}
          onClose={closeDialog}
          onConfirm={onRemove}
        >
          {t('settings.removeProviderHint')}
        </ConfirmDialog>
      )}
    </div>
  );
}
