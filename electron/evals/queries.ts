import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { applyEdits, modify, parseTree } from 'jsonc-parser';
import { AppError } from '../../shared/domain/errors.ts';
import { QUERIES_FILE, type Query, type QueryFile } from '../../shared/domain/triggers.ts';
import type { SavedFile } from '../../shared/ipc/editor.ts';
import type { Authoring } from '../library/authoring.ts';
import { openFile, saveFile } from '../library/file-editing.ts';
import { getErrorCode } from '../platform/file-system.ts';
import { withFileNameInError, parseCaseQueries, parseQueries } from '../skills/eval-files.ts';
import { readCasesText } from './cases.ts';

const INSERT_OPTIONS = { formattingOptions: { insertSpaces: true, tabSize: 2, eol: '\n' } };

const getQueriesFileId = ({ locateId }: Authoring, id: string) =>
  `${locateId(id).topLevelId}/${QUERIES_FILE}`;

/** Returns the trigger tests of the top-level skill that contains `id`. For a request in both files, `eval_queries.json` applies. */
export function readQueries(authoring: Authoring, id: string): QueryFile {
  const { disk } = withFileNameInError(QUERIES_FILE, () =>
    openFile(authoring, getQueriesFileId(authoring, id)),
  );
  const editableQueries = parseQueries(disk?.text ?? '');
  const requests = new Set(editableQueries.map(({ query }) => query));
  const caseQueries = parseCaseQueries(readCasesText(authoring.locateId(id).directory));
  return {
    queries: [...editableQueries, ...caseQueries.filter(({ query }) => !requests.has(query))],
    editableCount: editableQueries.length,
    digest: disk?.digest ?? null,
  };
}

/**
 * Adds `newQuery`. If its request exists, that entry is updated instead, so that no two tests contradict each other.
 */
export function addQuery(authoring: Authoring, id: string, newQuery: Query): SavedFile {
  return editFile(authoring, getQueriesFileId(authoring, id), (text) => {
    const index = parseQueries(text).findIndex(({ query }) => query === newQuery.query);
    if (index >= 0) return replaceQuery(text, index, newQuery);
    const entry = { query: newQuery.query, should_trigger: newQuery.shouldTrigger };
    const listText = text.trim() ? text : '[]\n';
    return applyEdits(listText, modify(listText, [-1], entry, INSERT_OPTIONS));
  });
}

interface QueryChange {
  index: number;
  /** The replacement. If omitted, the test is deleted. */
  to?: Query;
  /** The digest of the file version that `index` refers to. */
  digest: QueryFile['digest'];
}

/** Throws `query-exists` if the replacement has the request of another test. */
export function changeQuery(authoring: Authoring, id: string, { index, to, digest }: QueryChange): SavedFile {
  return editFile(authoring, getQueriesFileId(authoring, id), (text, currentDigest) => {
    if (currentDigest !== digest || !parseQueries(text)[index]) throw new AppError('save-stale');
    const queries = readQueries(authoring, id).queries.map(({ query }) => query);
    if (to && to.query !== queries[index] && queries.includes(to.query)) throw new AppError('query-exists');
    return to ? replaceQuery(text, index, to) : removeQuery(text, index);
  });
}

/** Applies `editText` through `saveFile`. That deletes the file's draft, so a file with a draft is rejected. */
function editFile(
  authoring: Authoring,
  id: string,
  editText: (text: string, digest: string | null) => string,
): SavedFile {
  const { path, writable, disk, draft } = openFile(authoring, id);
  if (!writable) throw new AppError('skill-read-only');
  if (draft) throw new AppError('file-has-draft');
  const baseDigest = disk?.digest ?? null;
  const text = editText(disk?.text ?? '', baseDigest);
  try {
    mkdirSync(dirname(path), { recursive: true });
  } catch (error) {
    throw new AppError('file-unwritable', { cause: getErrorCode(error) });
  }
  return saveFile(authoring, { id, text, baseDigest });
}

function replaceQuery(text: string, index: number, { query, shouldTrigger }: Query): string {
  const updatedText = applyEdits(text, modify(text, [index, 'query'], query, {}));
  return applyEdits(updatedText, modify(updatedText, [index, 'should_trigger'], shouldTrigger, {}));
}

/** Doesn't use `modify`, which leaves a stray character when it removes the last item of a single-line array. */
function removeQuery(text: string, index: number): string {
  const items = parseTree(text)?.children ?? [];
  const [previousItem, item, nextItem] = [items[index - 1], items[index], items[index + 1]];
  if (item && nextItem) return text.slice(0, item.offset) + text.slice(nextItem.offset);
  if (item && previousItem)
    return text.slice(0, previousItem.offset + previousItem.length) + text.slice(item.offset + item.length);
  return '[]\n';
}
