import { Search, X } from 'lucide-react';
import { useCallback, useEffect, useId, useRef, useState, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import {
  MAX_CHAT_HITS,
  createTermPattern,
  splitSearchTerms,
  type ChatHit,
} from '../../../shared/domain/search.ts';
import { sendRequest } from '../../ipc/client.ts';
import { useApp } from '../../state/app.ts';
import { openChat, getChatTitle, setChatSearchQuery, useChats } from '../../state/chats.ts';
import { IconButton } from '../../ui/Button.tsx';
import { handleKeys } from '../../ui/events.ts';
import { ErrorNotice } from '../../ui/Feedback.tsx';
import { useAsyncValue } from '../../ui/useAsyncValue.ts';
import styles from './search.module.css';

const MAX_QUERY_CHARACTERS = 500;

/** The search box above the chat list. While the query is not blank, the hits replace `children`. */
export function ChatSearch({ workspaceId, children }: { workspaceId: number; children: ReactNode }) {
  const { t } = useTranslation();
  const listId = useId();
  const inputRef = useRef<HTMLInputElement>(null);
  const chats = useChats((state) => state.chats);
  const isChatViewVisible = useApp((state) => state.view === 'chats');
  const query = useChats((state) => state.searchQuery);
  const [highlightedIndex, setHighlightedIndex] = useState(0);
  const isSearching = query.trim() !== '';
  const { value: searchResult, error } = useAsyncValue(
    useCallback(async () => {
      const terms = splitSearchTerms(query);
      return terms.length > 0
        ? { terms, hits: await sendRequest('chats.search', { workspaceId, query }) }
        : undefined;
    }, [workspaceId, query]),
    chats,
  );
  const { terms = [], hits = [] } = searchResult ?? {};
  const highlightedHit = isSearching ? hits[highlightedIndex] : undefined;
  const highlightedOptionId = highlightedHit && `${listId}-${highlightedIndex}`;

  useEffect(() => {
    if (highlightedOptionId)
      document.getElementById(highlightedOptionId)?.scrollIntoView({ block: 'nearest' });
  }, [highlightedOptionId]);

  function updateQuery(text: string): void {
    setChatSearchQuery(text);
    setHighlightedIndex(0);
    inputRef.current?.focus();
  }

  const openHit = ({ chatId, message }: ChatHit) => openChat(chatId, message && { seq: message.seq, terms });
  const moveHighlight = (offset: number) =>
    setHighlightedIndex(Math.max(0, Math.min(highlightedIndex + offset, hits.length - 1)));

  return (
    <>
      <div className={`${styles.chatSearch} row`}>
        <label className="search">
          <Search />
          <input
            ref={inputRef}
            data-find={isChatViewVisible || undefined}
            role="combobox"
            value={query}
            maxLength={MAX_QUERY_CHARACTERS}
            placeholder={t('composer.search')}
            aria-label={t('composer.search')}
            aria-expanded={isSearching}
            aria-controls={isSearching ? listId : undefined}
            aria-activedescendant={highlightedOptionId}
            onChange={(event) => updateQuery(event.target.value)}
            onKeyDown={(event) =>
              handleKeys(event, {
                ArrowDown: () => moveHighlight(1),
                ArrowUp: () => moveHighlight(-1),
                Enter: highlightedHit && (() => openHit(highlightedHit)),
                Escape: () => updateQuery(''),
              })
            }
          />
        </label>
        {query && (
          <IconButton
            label={t('skills.clearSearch')}
            icon={X}
            tabIndex={-1}
            onClick={() => updateQuery('')}
          />
        )}
      </div>
      {isSearching ? (
        <div className={`scroll ${styles.searchResults}`}>
          {error && <ErrorNotice error={error} />}
          <div id={listId} role="listbox" aria-label={t('composer.hits')}>
            {hits.map((hit, index) => (
              <div
                key={hit.chatId}
                id={`${listId}-${index}`}
                className={styles.searchResult}
                role="option"
                aria-selected={index === highlightedIndex}
                onClick={() => {
                  setHighlightedIndex(index);
                  openHit(hit);
                }}
              >
                <p className="truncate">{highlightTerms(getChatTitle(hit), terms)}</p>
                {hit.message && (
                  <p className={`${styles.snippet} muted small`}>
                    {highlightTerms(hit.message.snippet, terms)}
                  </p>
                )}
              </div>
            ))}
          </div>
          <p className="muted small" role="status">
            {searchResult && hits.length === 0 && t('composer.noHits')}
            {hits.length === MAX_CHAT_HITS && t('composer.hitLimitHint', { limit: MAX_CHAT_HITS })}
          </p>
        </div>
      ) : (
        children
      )}
    </>
  );
}

function highlightTerms(text: string, terms: string[]): ReactNode[] {
  return text
    .split(createTermPattern(terms))
    .map((part, index) => (index % 2 ? <mark key={index}>{part}</mark> : part));
}
