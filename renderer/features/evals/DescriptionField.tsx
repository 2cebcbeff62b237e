import { useCallback, useId, useState, type RefObject } from 'react';
import { useTranslation } from 'react-i18next';
import { useMessageFormatter } from '../../i18n/i18n.ts';
import {
  getDescriptionSource,
  isDescriptionUnsaved,
  readDescription,
  revertDescription,
  saveDescription,
  setDescription,
} from '../../state/description.ts';
import type { DocumentState } from '../../state/document-model.ts';
import { openInEditor } from '../../state/editor.ts';
import { Button } from '../../ui/Button.tsx';
import { Notice } from '../../ui/Feedback.tsx';
import { Field } from '../../ui/Field.tsx';
import { useAsyncValue } from '../../ui/useAsyncValue.ts';
import styles from './triggers.module.css';

export interface DescriptionEditor {
  text: string;
  isUnsaved: boolean;
  /** Undefined until the document is open and `text` is its description. */
  setText?: (text: string) => void;
}

/** Binds to the description in `file`, the skill's `SKILL.md`. `savedDescription` is the one on disk. */
export function useDescriptionEditor(
  file: DocumentState | undefined,
  savedDescription: string,
): DescriptionEditor {
  const model = file?.model;
  const source = file && getDescriptionSource(file);
  const isUnsaved = file !== undefined && isDescriptionUnsaved(file);
  // The last input is shown as typed, because the file has it without leading and trailing spaces.
  const [lastInput, setLastInput] = useState<{ source: string; text: string }>();
  const needsParsing = isUnsaved && lastInput?.source !== source;
  const parseDescription = useCallback(
    async () => (model && needsParsing ? { source, text: await readDescription(model) } : undefined),
    [model, needsParsing, source],
  );
  const parsedInput = useAsyncValue(parseDescription).value;
  const currentInput = [lastInput, parsedInput].find((entry) => entry?.source === source);

  function setText(text: string): void {
    if (!model) return;
    // During a conflict, `savedDescription` is not the description of the model's base revision.
    if (text.trim() === savedDescription && !model.state.conflict) revertDescription(model);
    else setDescription(model, text);
    setLastInput({ source: getDescriptionSource(model.state), text });
  }

  const isReady = file?.writable && (currentInput !== undefined || !isUnsaved);
  return { text: currentInput?.text ?? savedDescription, isUnsaved, setText: isReady ? setText : undefined };
}

interface DescriptionFieldProps {
  file?: DocumentState;
  editor: DescriptionEditor;
  writable: boolean;
  inputRef: RefObject<HTMLTextAreaElement | null>;
}

export function DescriptionField({ file, editor, writable, inputRef }: DescriptionFieldProps) {
  const { t } = useTranslation();
  const id = useId();
  const { text, isUnsaved, setText } = editor;

  // Each button is removed or disabled by its own action, so the focus moves to the field.
  function discardChange(): void {
    inputRef.current?.focus();
    if (file) revertDescription(file.model);
  }

  async function saveChange(): Promise<void> {
    inputRef.current?.focus();
    if (file) await saveDescription(file.model, text);
  }

  return (
    <>
      <Field id={id} label={t('triggers.description')}>
        <textarea
          id={id}
          ref={inputRef}
          className={`input ${styles.triggerDescription}`}
          readOnly={!setText}
          value={text}
          onChange={(event) => setText?.(event.target.value)}
        />
        {writable && (
          <div className="row">
            <span className="grow muted small">
              {t(isUnsaved ? 'triggers.unsavedHint' : 'triggers.liveRankingHint')}
            </span>
            {isUnsaved && <Button onClick={discardChange}>{t('triggers.discard')}</Button>}
            <Button
              variant={isUnsaved ? 'primary' : 'plain'}
              disabled={!isUnsaved || !setText || !file?.canSave || !text.trim()}
              onClick={saveChange}
            >
              {t('triggers.saveDescription')}
            </Button>
          </div>
        )}
      </Field>
      {file && <SaveProblemNotice file={file} />}
    </>
  );
}

function SaveProblemNotice({ file: { id, conflict, error, isDirty } }: { file: DocumentState }) {
  const { t } = useTranslation();
  const formatMessage = useMessageFormatter();
  if (conflict) {
    const openButton = <Button onClick={() => openInEditor(id)}>{t('triggers.openFile')}</Button>;
    return (
      <Notice variant="warning" action={openButton}>
        {t('triggers.conflict')}
      </Notice>
    );
  }
  if (!error || !isDirty) return null;
  return (
    <Notice variant="error">
      {formatMessage(error)} {t('editor.textRetained')}
    </Notice>
  );
}
