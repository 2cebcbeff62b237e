import { Autocomplete } from '@base-ui/react/autocomplete';
import { LoaderCircle, PlugZap } from 'lucide-react';
import { useId, useMemo, useState } from 'react';
import { useTranslation } from 'react-i18next';
import { requiresApiKey, providerPresets } from '../../shared/domain/provider-presets.ts';
import type { ModelInfo, ProviderStatus } from '../../shared/domain/providers.ts';
import { matchesWords } from '../../shared/domain/search.ts';
import { useApp } from '../state/app.ts';
import { Button } from '../ui/Button.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { ErrorNotice, Notice } from '../ui/Feedback.tsx';
import { Field, SelectField, TextField } from '../ui/Field.tsx';
import { LocalModelsButton } from './LocalModels.tsx';
import { useProviderForm } from './useProviderForm.ts';
import styles from './model-picker.module.css';

interface ProviderDialogProps {
  savedProvider?: ProviderStatus;
  onClose: () => void;
  /** If set, the dialog shows a button for selecting a local model instead. */
  onSelectLocal?: () => void;
}

/** Adds a provider, or edits `savedProvider`. */
export function ProviderDialog({ savedProvider, onClose, onSelectLocal }: ProviderDialogProps) {
  const { t } = useTranslation();
  const hasKeychain = useApp((state) => state.hasKeychain);
  const { form, status, ...actions } = useProviderForm(savedProvider, onClose);
  const usesSavedKey =
    savedProvider !== undefined && savedProvider.key !== 'none' && form.apiKey === undefined;
  const keyPlaceholder = requiresApiKey(form.baseUrl) ? undefined : t('settings.keyOptional');
  const modelId = form.model.trim();
  const isTesting = status?.state === 'testing';

  return (
    <Dialog
      title={
        savedProvider
          ? t('settings.editProvider', { name: savedProvider.name })
          : t('settings.addProviderTitle')
      }
      onClose={onClose}
    >
      <form
        className="stack"
        spellCheck={false}
        onSubmit={(event) => {
          event.preventDefault();
          // React would bubble the event through the portal to a form that encloses the model picker.
          event.stopPropagation();
          void actions.saveProvider();
        }}
      >
        <div className={styles.fieldPair}>
          {!savedProvider && (
            <SelectField
              label={t('settings.provider')}
              value={form.preset}
              options={[
                ...providerPresets.map(({ id, name, region }) => ({
                  value: id,
                  label: region ? t(`settings.region-${region}`, { name }) : name,
                })),
                { value: '', label: t('settings.otherServer') },
              ]}
              onChange={actions.setPreset}
            />
          )}
          <TextField
            label={t('settings.name')}
            value={form.name}
            placeholder={URL.parse(form.baseUrl)?.host}
            onChange={actions.setName}
          />
        </div>
        <TextField
          label={t('settings.address')}
          value={form.baseUrl}
          placeholder="http://localhost:8080/v1"
          onChange={actions.setBaseUrl}
        />
        <div className={styles.keyField}>
          <TextField
            type="password"
            autoComplete="off"
            label={t('settings.apiKey')}
            hint={t(hasKeychain ? 'settings.keyInKeychain' : 'settings.noKeychain')}
            value={form.apiKey ?? ''}
            placeholder={usesSavedKey ? t('settings.keyRetained') : keyPlaceholder}
            onChange={actions.setApiKey}
          />
          {usesSavedKey && (
            <Button variant="quiet" className="small" onClick={actions.removeApiKey}>
              {t('settings.removeKey')}
            </Button>
          )}
        </div>
        <div className={`row ${styles.connectionTest}`}>
          <Button
            icon={isTesting ? LoaderCircle : PlugZap}
            aria-busy={isTesting}
            onClick={() => void actions.testConnection()}
          >
            {t('settings.test')}
          </Button>
          <p role="status">
            {status?.state === 'connected' && t('settings.connected', { count: status.count })}
          </p>
        </div>
        <div className={styles.fieldPair}>
          <ModelField value={form.model} models={form.models} onChange={actions.setModel} />
          <TextField
            label={t('settings.contextSize')}
            hint={t('settings.contextSizeHint')}
            disabled={!modelId}
            value={form.contextSizes.get(modelId) ?? ''}
            placeholder={form.models.find(({ id }) => id === modelId)?.contextWindow?.toString()}
            onChange={actions.setContextSize}
          />
        </div>
        {status?.state === 'invalid-size' && (
          <Notice variant="error">{t('settings.invalidContextSize')}</Notice>
        )}
        {status?.state === 'failed' && <ErrorNotice error={status.error} />}
        {status?.state === 'needs-model' && <Notice variant="error">{t('settings.needsModel')}</Notice>}
        <div className="dialog-actions">
          {onSelectLocal && (
            <LocalModelsButton variant="quiet" className={styles.localModelButton} onClick={onSelectLocal} />
          )}
          <Button onClick={onClose}>{t('common.cancel')}</Button>
          <Button type="submit" variant="primary">
            {t('common.save')}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}

interface ModelFieldProps {
  value: string;
  models: ModelInfo[];
  onChange: (value: string) => void;
}

/** Suggests `models` but accepts any id, because some servers list no models. */
function ModelField({ value, models, onChange }: ModelFieldProps) {
  const { t } = useTranslation();
  const id = useId();
  const [isOpen, setIsOpen] = useState(false);
  const modelIds = useMemo(() => models.map((model) => model.id), [models]);
  // An exact match is a completed selection, so the list is not filtered.
  const suggestions = modelIds.includes(value)
    ? modelIds
    : modelIds.filter((name) => matchesWords(name, value));
  return (
    <Field id={id} label={t('settings.model')} hint={t('settings.modelHint')}>
      <Autocomplete.Root
        items={suggestions}
        mode="none"
        value={value}
        onValueChange={onChange}
        // An open list hides the rest of the dialog from screen readers, so an empty list stays closed.
        open={isOpen && suggestions.length > 0}
        onOpenChange={setIsOpen}
        openOnInputClick
      >
        <Autocomplete.Input
          id={id}
          className="input"
          onBlur={() => suggestions.length === 0 && setIsOpen(false)}
          placeholder={t(modelIds.length > 0 ? 'settings.modelListed' : 'settings.modelUnlisted')}
        />
        <Autocomplete.Portal>
          <Autocomplete.Positioner className="popup-layer" sideOffset={4} collisionPadding={12}>
            <Autocomplete.Popup className={`popup ${styles.modelSuggestions}`}>
              <Autocomplete.List aria-label={t('settings.models')}>
                {(name: string) => (
                  <Autocomplete.Item key={name} value={name} className="option">
                    <span className="truncate">{name}</span>
                  </Autocomplete.Item>
                )}
              </Autocomplete.List>
            </Autocomplete.Popup>
          </Autocomplete.Positioner>
        </Autocomplete.Portal>
      </Autocomplete.Root>
    </Field>
  );
}
