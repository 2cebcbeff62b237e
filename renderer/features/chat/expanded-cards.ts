import { createContext, use, useState } from 'react';

/**
 * The keys of the expanded cards. They are stored outside the rows, which are unmounted when they scroll out
 * of view.
 */
export const ExpandedCardsContext = createContext(new Set<string>());

export function useCardExpansion(key: string): [isExpanded: boolean, toggleExpanded: () => void] {
  const expandedKeys = use(ExpandedCardsContext);
  const [isExpanded, setIsExpanded] = useState(expandedKeys.has(key));
  function toggleExpanded(): void {
    if (isExpanded) expandedKeys.delete(key);
    else expandedKeys.add(key);
    setIsExpanded(!isExpanded);
  }
  return [isExpanded, toggleExpanded];
}
