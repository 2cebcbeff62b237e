import { t as translate } from 'i18next';
import { Check } from 'lucide-react';
import { useEffect, useId, useRef, useState } from 'react';
import { useTranslation } from 'react-i18next';
import { create } from 'zustand';
import { serializeError } from '../../shared/domain/errors.ts';
import type { Message } from '../../shared/i18n/messages.ts';
import { localizeMessage } from '../i18n/i18n.ts';
import { sendRequest } from '../ipc/client.ts';
import { showView, useApp } from '../state/app.ts';
import { ErrorNotice } from '../ui/Feedback.tsx';
import { toastManager } from '../ui/toasts.ts';
import styles from './local-models.module.css';

/** Stores a focus request, because the field is not mounted until the navigation to Settings completes. */
const useFocusRequest = create(() => ({ isPending: false }));

export const focusMirrorField = (): void => useFocusRequest.setState({ isPending: true });

/** Whether a different mirror could resolve `error`. Every hub error has a `host` parameter. */
export const isHubError = ({ code, params }: Message): boolean =>
  code === 'download-bad-endpoint' || params?.host !== undefined;

/** Reports a hub's failure while the list of models is closed, with an action that opens the field in Settings. */
export function showHubError(error: Message): void {
  const id = localizeMessage(error);
  toastManager.add({
    id,
    type: 'error',
    description: id,
    // The user may have closed the list during a long download.
    timeout: 0,
    actionProps: {
      children: translate('localModels.setMirror'),
      onClick() {
        toastManager.close(id);
        showView('settings');
        focusMirrorField();
      },
    },
  });
}

/** Saves on Enter and on blur, and then shows the normalized address. */
export function MirrorField() {
  const { t } = useTranslation();
  const id = useId();
  const inputRef = useRef<HTMLInputElement>(null);
  const savedAddress = useApp((state) => state.settings.downloadMirror);
  const isFocusPending = useFocusRequest((state) => state.isPending);
  const [draft, setDraft] = useState<string>();
  const [result, setResult] = useState<'saved' | Message>();
  const error = result === 'saved' ? undefined : result;

  useEffect(() => {
    if (!isFocusPending) return;
    inputRef.current?.focus();
    inputRef.current?.select();
    useFocusRequest.setState({ isPending: false });
  }, [isFocusPending]);

  useEffect(() => {
    if (error && document.activeElement === inputRef.current)
      inputRef.current?.form?.scrollIntoView({ block: 'nearest' });
  }, [error]);

  async function saveDraft(): Promise<void> {
    if (draft === undefined) return;
    try {
      await sendRequest('localModels.setMirror', { address: draft });
      // Text typed while the request was pending stays a draft.
      if (inputRef.current?.value !== draft) return;
      setDraft(undefined);
      setResult('saved');
    } catch (rejection) {
      setResult(serializeError(rejection));
    }
  }

  return (
    <form
      className={`field ${styles.mirrorField}`}
      onSubmit={(event) => {
        event.preventDefault();
        void saveDraft();
      }}
    >
      <div className="row">
        <label htmlFor={id}>{t('localModels.mirror')}</label>
        <span className={`row small ${styles.mirrorStatus}`} role="status">
          {result === 'saved' && <Check />}
          {result === 'saved' && t('localModels.mirrorSaved')}
        </span>
      </div>
      <input
        ref={inputRef}
        id={id}
        className="input"
        inputMode="url"
        spellCheck={false}
        placeholder={t('localModels.mirrorPlaceholder')}
        aria-invalid={error !== undefined}
        aria-describedby={`${id}-hint`}
        value={draft ?? savedAddress ?? ''}
        onChange={(event) => {
          setDraft(event.target.value);
          setResult(undefined);
        }}
        onBlur={() => void saveDraft()}
      />
      <div id={`${id}-hint`}>
        {error ? <ErrorNotice error={error} /> : <p className="muted small">{t('localModels.mirrorHint')}</p>}
      </div>
    </form>
  );
}
