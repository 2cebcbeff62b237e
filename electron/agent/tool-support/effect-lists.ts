// Formats lists of changed files and commands for the model.
import type { ChangedFile } from '../../../shared/domain/chat-files.ts';
import { maskSecrets } from '../../platform/secrets/masking.ts';
import { estimateTokens, truncateToTokens } from '../../platform/tokens.ts';

/** Bounds on a list of paths or commands, so that a notice fits a small context. */
const MAX_LIST_TOKENS = 600;
const MAX_ITEM_TOKENS = 60;
/** For each kind of change in a command's result. */
const MAX_SUMMARY_TOKENS = 150;

/** Returns the lines that a command's result gets about the files that it changed, each after a line break. */
export function formatChangeSummary(report: {
  files: ChangedFile[];
  omittedCount: number;
  isIncomplete: boolean;
}): string {
  const lines = (['created', 'modified', 'deleted'] as const).flatMap((change) => {
    const paths = report.files.filter((file) => file.change === change).map(({ path }) => path);
    return paths.length > 0 ? `Files ${change}: ${formatList(paths, MAX_SUMMARY_TOKENS)}` : [];
  });
  if (report.omittedCount > 0) lines.push(`${report.omittedCount} more files changed`);
  if (report.isIncomplete)
    lines.push('The scan for changed files was incomplete, so others may have changed');
  return lines.map((line) => `\n[${line}]`).join('');
}

/** Quotes each item as JSON, so that it cannot be parsed as part of the notice. */
export function formatList(items: string[], maxTokens = MAX_LIST_TOKENS): string {
  const distinctItems = [...new Set(items)];
  const quotedItems: string[] = [];
  for (const item of distinctItems) {
    // Masked first: a truncated secret would not be recognised.
    const maskedItem = maskSecrets(item);
    const prefix = truncateToTokens(maskedItem, MAX_ITEM_TOKENS);
    quotedItems.push(JSON.stringify(prefix === maskedItem ? prefix : `${prefix}…`));
    if (estimateTokens(quotedItems.join(', ')) > maxTokens) break;
  }
  const omittedCount = distinctItems.length - quotedItems.length;
  return quotedItems.join(', ') + (omittedCount > 0 ? ` (+${omittedCount} more)` : '');
}
