import { useEffect, useId, useState, type ClipboardEvent, type RefObject } from 'react';
import { flushSync } from 'react-dom';
import { useTranslation } from 'react-i18next';
import { getFilePath } from '../../ipc/client.ts';
import { attachFiles } from '../../state/attachments.ts';
import { updateMessageDraft, useMessageDraft } from '../../state/drafts.ts';
import { handleKeys } from '../../ui/events.ts';
import { reportRejection } from '../../ui/toasts.ts';
import { useCompletions, type Completion } from './completions.ts';
import styles from './composer.module.css';

interface MessageInputProps {
  inputRef: RefObject<HTMLTextAreaElement | null>;
  draftKey: string;
  label: string;
  shouldFocusOnMount: boolean;
  onEnter: () => void;
  onEscape?: () => void;
}

/** The textarea for the draft `draftKey`, with completion after `/` and `@`. */
export function MessageInput({
  inputRef,
  draftKey,
  label,
  shouldFocusOnMount,
  onEnter,
  onEscape,
}: MessageInputProps) {
  const { t } = useTranslation();
  const listId = useId();
  const { text } = useMessageDraft(draftKey);
  /** Undefined if there is nothing to complete or the list was dismissed. */
  const [caret, setCaret] = useState<number>();
  const [requestedIndex, setRequestedIndex] = useState<number>();
  const completions = useCompletions(text.slice(0, caret ?? 0));
  const highlightedIndex = Math.min(
    requestedIndex ?? (completions[0]?.isLowConfidence ? -1 : 0),
    completions.length - 1,
  );
  const highlightedCompletion = completions[highlightedIndex];
  const [firstCompletion] = completions;

  useEffect(() => {
    if (shouldFocusOnMount) inputRef.current?.focus();
    inputRef.current?.setSelectionRange(inputRef.current.value.length, inputRef.current.value.length);
  }, [draftKey, inputRef, shouldFocusOnMount]);

  function acceptCompletion({ from, insertText }: Completion): void {
    const textBeforeCaret = `${text.slice(0, from)}${insertText} `;
    flushSync(() =>
      updateMessageDraft(draftKey, { text: textBeforeCaret + text.slice(caret).replace(/^ /, '') }),
    );
    inputRef.current?.setSelectionRange(textBeforeCaret.length, textBeforeCaret.length);
    setCaret(undefined);
  }

  function handlePaste(event: ClipboardEvent): void {
    const files = [...event.clipboardData.files];
    // Office applications copy an image of the selection along with its text. Prefer the text.
    const isText =
      event.clipboardData.getData('text/plain') !== '' && !files.some((file) => getFilePath(file));
    if (files.length === 0 || isText) return;
    event.preventDefault();
    reportRejection(attachFiles(draftKey, files));
  }

  function dismissCompletionsAndSubmit(): void {
    setCaret(undefined);
    onEnter();
  }

  const moveHighlight = (offset: number) =>
    setRequestedIndex((Math.max(highlightedIndex + offset, -1) + completions.length) % completions.length);
  const keyHandlers = firstCompletion
    ? {
        Enter: highlightedCompletion
          ? () => acceptCompletion(highlightedCompletion)
          : dismissCompletionsAndSubmit,
        Tab: () => acceptCompletion(highlightedCompletion ?? firstCompletion),
        ArrowDown: () => moveHighlight(1),
        ArrowUp: () => moveHighlight(-1),
        Escape: () => setCaret(undefined),
      }
    : { Enter: onEnter, Escape: onEscape };

  return (
    <>
      {firstCompletion && (
        <CompletionList
          id={listId}
          completions={completions}
          highlightedIndex={highlightedIndex}
          onHighlight={setRequestedIndex}
          onAccept={acceptCompletion}
        />
      )}
      <textarea
        ref={inputRef}
        value={text}
        aria-label={label}
        aria-autocomplete="list"
        aria-controls={firstCompletion && listId}
        aria-activedescendant={highlightedCompletion && `${listId}-${highlightedIndex}`}
        placeholder={t('composer.placeholder')}
        onChange={({ target }) => {
          updateMessageDraft(draftKey, { text: target.value });
          setCaret(target.selectionStart);
          setRequestedIndex(undefined);
        }}
        onSelect={({ currentTarget }) => currentTarget.selectionStart !== caret && setCaret(undefined)}
        onBlur={() => setCaret(undefined)}
        onPaste={handlePaste}
        onKeyDown={(event) => handleKeys(event, keyHandlers)}
      />
    </>
  );
}

interface CompletionListProps {
  id: string;
  completions: Completion[];
  highlightedIndex: number;
  onHighlight: (index: number) => void;
  onAccept: (completion: Completion) => void;
}

/** The focus stays in the textarea, which references the highlighted option with `aria-activedescendant`. */
function CompletionList({ id, completions, highlightedIndex, onHighlight, onAccept }: CompletionListProps) {
  const { t } = useTranslation();
  return (
    <div
      id={id}
      className={`popup ${styles.completions}`}
      role="listbox"
      aria-label={t(completions[0]?.kind === 'file' ? 'composer.files' : 'chat.completions')}
    >
      {completions.map((completion, index) => (
        <div
          key={completion.key}
          id={`${id}-${index}`}
          className="option"
          role="option"
          aria-selected={index === highlightedIndex}
          data-highlighted={index === highlightedIndex ? '' : undefined}
          onMouseMove={() => onHighlight(index)}
          onMouseDown={(event) => {
            event.preventDefault();
            onAccept(completion);
          }}
        >
          <strong className="truncate truncate-start">
            <bdi>{completion.label ?? completion.insertText}</bdi>
          </strong>
          {completion.hint && <code className="truncate muted">{completion.hint}</code>}
          <span className="grow truncate muted small">{completion.detail}</span>
        </div>
      ))}
    </div>
  );
}
