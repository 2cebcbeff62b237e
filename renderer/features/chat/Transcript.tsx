import { useVirtualizer, type Virtualizer } from '@tanstack/react-virtual';
import { ArrowDown } from 'lucide-react';
import { useLayoutEffect, useEffect, useEffectEvent, useMemo, useRef, useState } from 'react';
import { useTranslation } from 'react-i18next';
import type { Activity } from '../../../shared/domain/chat.ts';
import { createTermPattern } from '../../../shared/domain/search.ts';
import { useChats, stopRun } from '../../state/chats.ts';
import { Button, IconButton } from '../../ui/Button.tsx';
import { handleKeys, ignoreRepeatedEscape } from '../../ui/events.ts';
import { ActivityIndicator } from './ActivityIndicator.tsx';
import { ExpandedCardsContext } from './expanded-cards.ts';
import { getVisibleRows, isFinishedGroup, locateEvent } from './step-groups.ts';
import { GroupExpansionContext, useGroupExpansion, type GroupExpansion } from './StepGroup.tsx';
import type { Row } from './transcript-rows.ts';
import { TranscriptRow } from './TranscriptRow.tsx';
import styles from './chat.module.css';

/** Within this distance of the bottom, the transcript auto-scrolls as the reply streams. */
const AUTO_SCROLL_THRESHOLD_PX = 60;
const ESTIMATED_ROW_HEIGHT_PX = 70;
const SEARCH_HIGHLIGHT_NAME = 'chat-hit';
/** The number of animation frames to wait for the rows around the hit to be rendered and measured. */
const LAYOUT_FRAME_COUNT = 4;

interface TranscriptProps {
  rows: Row[];
  isRunning: boolean;
  activity?: Activity;
}

export function Transcript({ rows: allRows, isRunning, activity }: TranscriptProps) {
  const { t } = useTranslation();
  const scrollContainer = useRef<HTMLDivElement>(null);
  const [isAtBottom, setIsAtBottom] = useState(true);
  const [expandedKeys] = useState(() => new Set<string>());
  const [focusedSeq, setFocusedSeq] = useState<number>();
  const groupExpansion = useGroupExpansion();
  const { rows, runningGroupSeq } = useVisibleRows(
    allRows,
    groupExpansion,
    ({ seq }) => !isAtBottom || seq === focusedSeq || expandedKeys.has(String(seq)),
  );
  const hitRowSeq = useExpandSearchHit(allRows, groupExpansion, expandedKeys);
  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scrollContainer.current,
    getItemKey: useRowKeys(rows),
    estimateSize: () => ESTIMATED_ROW_HEIGHT_PX,
    overscan: 4,
    paddingStart: 12,
    paddingEnd: 12,
    anchorTo: 'end',
    followOnAppend: true,
    scrollEndThreshold: AUTO_SCROLL_THRESHOLD_PX,
  });

  const lastUserSeq = rows.findLast(({ kind }) => kind === 'user')?.seq;
  const lastRow = rows.at(-1);
  const pendingApprovalSeq = lastRow?.kind === 'approval' ? lastRow.seq : undefined;
  useLayoutEffect(() => virtualizer.scrollToEnd(), [virtualizer, lastUserSeq]);
  useScrollToSearchHit(
    virtualizer,
    hitRowSeq === undefined ? -1 : rows.findIndex(({ seq }) => seq === hitRowSeq),
  );

  // Shrinking the window or growing the message box would otherwise hide the end of the reply.
  const maintainScrollAtBottom = useEffectEvent(() => isAtBottom && virtualizer.scrollToEnd());
  useEffect(() => {
    const observer = new ResizeObserver(() => maintainScrollAtBottom());
    if (scrollContainer.current) observer.observe(scrollContainer.current);
    return () => observer.disconnect();
  }, []);
  // The next approval replaces the answered one without changing the row count, and a group that
  // collapses reduces it. The virtualizer follows neither.
  useLayoutEffect(() => void maintainScrollAtBottom(), [pendingApprovalSeq, runningGroupSeq]);

  function updateIsAtBottom(): void {
    if (!scrollContainer.current) return;
    const { scrollHeight, scrollTop, clientHeight } = scrollContainer.current;
    setIsAtBottom(scrollHeight - scrollTop - clientHeight <= AUTO_SCROLL_THRESHOLD_PX);
  }
  // Expanding a group moves the end of the transcript without a scroll event.
  useEffect(() => {
    if (groupExpansion.expandedSeqs.size === 0) return;
    const frameId = requestAnimationFrame(updateIsAtBottom);
    return () => cancelAnimationFrame(frameId);
  }, [groupExpansion]);

  return (
    <div className={styles.transcript}>
      <div
        ref={scrollContainer}
        className="scroll"
        role="log"
        aria-label={t('chat.transcript')}
        aria-busy={isRunning && pendingApprovalSeq === undefined}
        tabIndex={0}
        onKeyDown={(event) =>
          handleKeys(event, { Escape: isRunning ? ignoreRepeatedEscape(stopRun) : undefined })
        }
        // The virtualizer receives the scroll event after this handler, so its offset is stale here.
        onScroll={updateIsAtBottom}
      >
        <div className="virtual-list" style={{ height: virtualizer.getTotalSize() }}>
          {virtualizer.getVirtualItems().map(({ key, index, start }) => {
            const row = rows[index];
            const isLast = index === rows.length - 1;
            return (
              <div
                key={key}
                ref={virtualizer.measureElement}
                data-index={index}
                style={{ translate: `0 ${start}px` }}
                onFocus={() => setFocusedSeq(row?.seq)}
                onBlur={() => setFocusedSeq(undefined)}
              >
                <div className={styles.chatColumn} data-step={row?.isStep}>
                  <ExpandedCardsContext value={expandedKeys}>
                    <GroupExpansionContext value={groupExpansion}>
                      {row && (
                        <TranscriptRow
                          row={row}
                          isStreaming={isRunning && isLast}
                          isLast={isLast}
                          isEditable={!isRunning && row.kind === 'user'}
                        />
                      )}
                    </GroupExpansionContext>
                  </ExpandedCardsContext>
                  {isLast && isRunning && row?.kind !== 'end' && pendingApprovalSeq === undefined && (
                    <ActivityIndicator activity={activity} />
                  )}
                </div>
              </div>
            );
          })}
        </div>
      </div>
      {!isAtBottom && pendingApprovalSeq !== undefined && (
        <Button
          className={styles.scrollToLatest}
          variant="primary"
          icon={ArrowDown}
          onClick={() => virtualizer.scrollToEnd()}
        >
          {t('cards.waiting')}
        </Button>
      )}
      {!isAtBottom && pendingApprovalSeq === undefined && (
        <IconButton
          className={styles.scrollToLatest}
          variant="plain"
          label={t('chat.scrollToLatest')}
          icon={ArrowDown}
          onClick={() => virtualizer.scrollToEnd()}
        />
      )}
    </div>
  );
}

/** Omits the steps of collapsed groups. A group collapses when its turn ends, unless one of its steps `isInUse`. */
function useVisibleRows(
  allRows: Row[],
  { expandedSeqs, setExpanded }: GroupExpansion,
  isInUse: (step: Row) => boolean,
): { rows: Row[]; runningGroupSeq?: number } {
  const lastTurnRows = allRows.slice(allRows.findLastIndex(({ kind }) => kind === 'user') + 1);
  const group = lastTurnRows.find(({ kind }) => kind === 'steps');
  const runningGroupSeq = group && !isFinishedGroup(group) ? group.seq : undefined;
  const [previousSeq, setPreviousSeq] = useState(runningGroupSeq);
  let retainedSeq: number | undefined;
  if (previousSeq !== runningGroupSeq) {
    setPreviousSeq(runningGroupSeq);
    if (group && group.seq === previousSeq) {
      if (lastTurnRows.some((row) => row.isStep && isInUse(row))) retainedSeq = group.seq;
      setExpanded(group.seq, retainedSeq !== undefined);
    }
  }
  // React discards this render after a state update, but the virtualizer would still scroll for its rows.
  const rows = useMemo(
    () =>
      getVisibleRows(
        allRows,
        retainedSeq === undefined ? expandedSeqs : new Set([...expandedSeqs, retainedSeq]),
      ),
    [allRows, expandedSeqs, retainedSeq],
  );
  return { rows, runningGroupSeq };
}

/** Expands the group and the sub-agent's card that contain the search hit, and returns the `seq` of its row. */
function useExpandSearchHit(
  allRows: Row[],
  { setExpanded }: GroupExpansion,
  expandedKeys: Set<string>,
): number | undefined {
  const searchHit = useChats((state) => state.searchHit);
  const [handledHit, setHandledHit] = useState<{ searchHit: typeof searchHit; rowSeq?: number }>();
  if (searchHit !== handledHit?.searchHit) {
    const { row, group } = searchHit ? locateEvent(allRows, searchHit.seq) : {};
    setHandledHit({ searchHit, rowSeq: row?.seq });
    if (group) setExpanded(group.seq, true);
    if (row?.kind === 'tool') expandedKeys.add(String(row.seq));
  }
  return handledHit?.rowSeq;
}

/**
 * Returns `getItemKey`. A new function makes the virtualizer lay out every row, so it changes only when the
 * keys do.
 */
function useRowKeys(rows: Row[]): (index: number) => number {
  const createState = () => ({ rows, getKey: (index: number) => rows[index]?.seq ?? index });
  const [state, setState] = useState(createState);
  if (state.rows.length === rows.length && state.rows.every(({ seq }, index) => seq === rows[index]?.seq))
    return state.getKey;
  // The virtualizer also reads the render that React discards. With the old keys, it takes any insertion for an append.
  const nextState = createState();
  setState(nextState);
  return nextState.getKey;
}

/** Scrolls the transcript to the search hit's row, at `index`, and highlights the search terms in it. */
function useScrollToSearchHit(virtualizer: Virtualizer<HTMLDivElement, Element>, index: number): void {
  const searchHit = useChats((state) => state.searchHit);
  // Only a new hit scrolls: `index` also changes when a group above the hit is expanded.
  const scrolledHit = useRef<typeof searchHit>(undefined);

  useLayoutEffect(() => {
    if (!searchHit || index < 0) return;
    const shouldScroll = scrolledHit.current !== searchHit;
    if (shouldScroll) virtualizer.scrollToIndex(index, { align: 'start' });
    let remainingFrames = LAYOUT_FRAME_COUNT;

    const highlightMatches = () => {
      const scrollContainer = virtualizer.scrollElement;
      const row = scrollContainer?.querySelector(`[data-index="${index}"]`);
      if (!scrollContainer || !row || remainingFrames-- > 0) {
        frameId = requestAnimationFrame(highlightMatches);
        return;
      }
      const ranges = findMatchRanges(row, createTermPattern(searchHit.terms));
      CSS.highlights.set(SEARCH_HIGHLIGHT_NAME, new Highlight(...ranges));
      if (!shouldScroll) return;
      scrolledHit.current = searchHit;
      // A row can be taller than the viewport, so scroll to the first match within it.
      const offsetTop =
        (ranges[0] ?? row).getBoundingClientRect().top - scrollContainer.getBoundingClientRect().top;
      virtualizer.scrollToOffset(scrollContainer.scrollTop + offsetTop - scrollContainer.clientHeight / 3);
    };
    let frameId = requestAnimationFrame(highlightMatches);

    return () => {
      cancelAnimationFrame(frameId);
      CSS.highlights.delete(SEARCH_HIGHLIGHT_NAME);
    };
  }, [virtualizer, searchHit, index]);
}

function findMatchRanges(element: Element, pattern: RegExp): Range[] {
  const ranges: Range[] = [];
  const textWalker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  for (let node = textWalker.nextNode(); node; node = textWalker.nextNode()) {
    for (const { 0: matchedText, index } of node.textContent?.matchAll(pattern) ?? []) {
      const range = new Range();
      range.setStart(node, index);
      range.setEnd(node, index + matchedText.length);
      ranges.push(range);
    }
  }
  return ranges;
}
