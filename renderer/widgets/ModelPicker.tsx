import { Combobox } from '@base-ui/react/combobox';
import { Check, ChevronDown, Plus, Search } from 'lucide-react';
import { useEffect, useMemo, useRef, useState, type Ref } from 'react';
import { useTranslation } from 'react-i18next';
import { LOCAL_PROVIDER_ID } from '../../shared/domain/local-models.ts';
import { getModelRemovedError, isSameModel } from '../../shared/domain/models.ts';
import { matchesWords } from '../../shared/domain/search.ts';
import type { ModelChoice } from '../../shared/domain/settings.ts';
import { useApp } from '../state/app.ts';
import { useModelSelection } from '../state/model-selection.ts';
import { Button } from '../ui/Button.tsx';
import { reportRejection } from '../ui/toasts.ts';
import { LocalModelsButton, LocalModelsDialog } from './LocalModels.tsx';
import { ProviderDialog } from './ProviderDialog.tsx';
import styles from './model-picker.module.css';

interface ModelOption extends ModelChoice {
  providerName: string;
  name: string;
}

type AddModelDialog = 'provider' | 'local';

const matchesOption = (option: ModelOption, query: string) =>
  matchesWords(`${option.providerName} ${option.name}`, query);

/** Shows and changes the enclosing chat's model or, outside the composer, the default model. */
export function ModelPicker() {
  const { t } = useTranslation();
  const hasModels = useApp((state) => state.providers.length + state.localModels.models.length > 0);
  const [activeDialog, setActiveDialog] = useState<AddModelDialog>();
  const triggerRef = useRef<HTMLButtonElement>(null);
  const hadDialog = useRef(false);
  const providerIdsAtOpen = useRef<string[]>([]);
  const { selectModel } = useModelSelection();

  // The first model may arrive after the dialog has closed, and replace the button that has the focus.
  useEffect(() => {
    if (hasModels && hadDialog.current && document.activeElement === document.body)
      triggerRef.current?.focus();
  }, [hasModels]);

  function openDialog(dialog: AddModelDialog) {
    providerIdsAtOpen.current = useApp.getState().providers.map(({ id }) => id);
    setActiveDialog(dialog);
  }

  /** The provider dialog sets only the default model. A chat that opened it switches to that model too. */
  async function selectAddedProvider() {
    const { model } = useApp.getState().settings;
    if (
      model &&
      model.providerId !== LOCAL_PROVIDER_ID &&
      !providerIdsAtOpen.current.includes(model.providerId)
    )
      await selectModel(model);
  }

  function closeDialog() {
    if (activeDialog === 'provider') reportRejection(selectAddedProvider());
    hadDialog.current = true;
    setActiveDialog(undefined);
    // The element that opened the dialog may be unmounted, so restore the focus explicitly.
    requestAnimationFrame(() => triggerRef.current?.focus());
  }

  return (
    <>
      {hasModels ? (
        <ModelCombobox triggerRef={triggerRef} onAdd={openDialog} />
      ) : (
        <Button ref={triggerRef} onClick={() => openDialog('provider')}>
          {t('settings.pickModel')}
        </Button>
      )}
      {activeDialog === 'provider' && (
        <ProviderDialog onClose={closeDialog} onSelectLocal={() => setActiveDialog('local')} />
      )}
      {activeDialog === 'local' && <LocalModelsDialog onClose={closeDialog} />}
    </>
  );
}

function ModelCombobox({
  triggerRef,
  onAdd,
}: {
  triggerRef: Ref<HTMLButtonElement>;
  onAdd: (dialog: AddModelDialog) => void;
}) {
  const { t } = useTranslation();
  const providers = useApp((state) => state.providers);
  const localModels = useApp((state) => state.settings.localModels);
  const basicModelId = useApp(
    (state) => state.localModels.downloadableModels.find(({ isBasic }) => isBasic)?.id,
  );
  const { model, selectModel } = useModelSelection();
  const choice = model && !getModelRemovedError(model, providers, localModels) ? model : null;
  const [isOpen, setIsOpen] = useState(false);
  const options = useMemo(
    () => [
      ...localModels.map(({ path, name, offerId }): ModelOption => ({
        providerId: LOCAL_PROVIDER_ID,
        providerName: t('localModels.thisComputer'),
        modelId: path,
        name: offerId && offerId === basicModelId ? t('localModels.basicName', { name }) : name,
      })),
      ...providers.flatMap(({ id: providerId, name: providerName, models }) =>
        models.map(({ id: modelId }): ModelOption => ({ providerId, providerName, modelId, name: modelId })),
      ),
    ],
    [providers, localModels, basicModelId, t],
  );
  const selectedOption = (choice && options.find((option) => isSameModel(option, choice))) ?? null;

  function requestDialog(dialog: AddModelDialog) {
    setIsOpen(false);
    onAdd(dialog);
  }

  function selectOption(option: ModelChoice | null) {
    // Typeahead on the closed picker would otherwise switch the chat to another provider.
    if (!option || !isOpen) return;
    const { providerId, modelId } = option;
    reportRejection(selectModel({ providerId, modelId }));
  }

  return (
    <Combobox.Root
      items={options}
      value={selectedOption}
      onValueChange={selectOption}
      open={isOpen}
      onOpenChange={setIsOpen}
      filter={matchesOption}
      isItemEqualToValue={isSameModel}
      itemToStringLabel={(option: ModelOption) => option.name}
      autoHighlight
    >
      <Combobox.Trigger
        ref={triggerRef}
        render={<Button variant="quiet" className={styles.modelPicker} data-model-picker />}
        aria-label={t('settings.model')}
        title={selectedOption ? `${selectedOption.providerName} · ${selectedOption.modelId}` : undefined}
      >
        <span className="truncate">{selectedOption?.name ?? choice?.modelId ?? t('settings.pickModel')}</span>
        <ChevronDown />
      </Combobox.Trigger>
      <Combobox.Portal>
        <Combobox.Positioner className="popup-layer" align="start" sideOffset={4} collisionPadding={12}>
          <Combobox.Popup className={`popup ${styles.modelPopup}`} aria-label={t('settings.pickModel')}>
            <div className="search">
              <Search />
              <Combobox.Input
                aria-label={t('settings.searchModels')}
                placeholder={t('settings.searchModels')}
              />
            </div>
            <Combobox.Empty className={`${styles.emptyMessage} muted`}>
              {t('settings.noModelMatch')}
            </Combobox.Empty>
            <Combobox.List className={styles.modelList} aria-label={t('settings.models')}>
              {(option: ModelOption) => (
                <Combobox.Item
                  key={`${option.providerId}/${option.modelId}`}
                  value={option}
                  className="option"
                >
                  <span className="truncate" title={option.modelId}>
                    {option.name}
                  </span>
                  {option === selectedOption && <Check />}
                  <span className={`${styles.modelProvider} muted small truncate`}>
                    {option.providerName}
                  </span>
                </Combobox.Item>
              )}
            </Combobox.List>
            <Button variant="quiet" icon={Plus} onClick={() => requestDialog('provider')}>
              {t('settings.addProvider')}
            </Button>
            <LocalModelsButton variant="quiet" onClick={() => requestDialog('local')} />
          </Combobox.Popup>
        </Combobox.Positioner>
      </Combobox.Portal>
    </Combobox.Root>
  );
}
