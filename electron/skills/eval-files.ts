// The formats of a skill's two test files. Both `eval` and lint parse them here, so they reject the same input.
import { posix } from 'node:path';
import { findNodeAtLocation, getNodeValue, parseTree, visit, type Node, type ParseError } from 'jsonc-parser';
import { z } from 'zod';
import { CASES_FILE } from '../../shared/domain/comparison.ts';
import { AppError } from '../../shared/domain/errors.ts';
import { QUERIES_FILE, type Query } from '../../shared/domain/triggers.ts';

/** Calls `readTestFile`, and adds `file` to an encoding error, because a skill has two test files. */
export function withFileNameInError<Result>(file: string, readTestFile: () => Result): Result {
  try {
    return readTestFile();
  } catch (error) {
    if (error instanceof AppError && error.reason.code === 'text-encoding')
      throw new AppError('json-encoding', { file });
    throw error;
  }
}

const getLineNumber = (text: string, offset = 0) => text.slice(0, offset).split(/\r\n?|\n/).length;

/** Returns `undefined` for blank `text`. A syntax error is an `AppError` that names `file` and the line. */
export function parseJsonTree(text: string, file: string): Node | undefined {
  if (text.trim() === '') return undefined;
  const errors: ParseError[] = [];
  try {
    const tree = parseTree(text, errors, { disallowComments: true });
    if (tree && errors.length === 0) return tree;
  } catch (error) {
    // The parser is recursive, and overflows the stack on very deep nesting.
    if (!(error instanceof RangeError)) throw error;
  }
  throw new AppError('json-syntax', { file, line: getLineNumber(text, errors[0]?.offset) });
}

/** Like `parseJsonTree`, and also throws for a value that doesn't match `schema`. */
function parseJson<Data>(text: string, schema: z.ZodType<Data>, file: string): Data | undefined {
  const tree = parseJsonTree(text, file);
  if (!tree) return undefined;
  const { data, error } = schema.safeParse(getNodeValue(tree));
  const issue = error?.issues[0];
  if (!issue) return data;
  const path = issue.path.filter((segment) => typeof segment !== 'symbol');
  const position = { file, line: getLineNumber(text, findNearestNode(tree, path).offset) };
  const key = path.findLast((segment) => typeof segment === 'string');
  if (key !== undefined && !findNodeAtLocation(tree, path))
    throw new AppError('json-key-missing', { ...position, key });
  if (issue.code === 'invalid_type') throw new AppError('json-type', { ...position, type: issue.expected });
  throw new AppError('json-value', position);
}

/** Returns the node at `path` or, if it is missing, its nearest existing ancestor. */
function findNearestNode(tree: Node, path: (string | number)[]): Node {
  return findNodeAtLocation(tree, path) ?? findNearestNode(tree, path.slice(0, -1));
}

const nonBlankString = z.string().trim().min(1);
const expectationList = z.array(
  z.union([nonBlankString, z.object({ text: nonBlankString }).transform((entry) => entry.text)]),
);

const queryList = z.array(z.object({ query: nonBlankString, should_trigger: z.boolean() }));

/** The keys of an `evals.json` entry that make it a trigger test. Other tools name the request `query` or `question`. */
const triggerEntry = z
  .object({
    should_trigger: z.boolean().nullish(),
    prompt: z.unknown().optional(),
    query: z.unknown().optional(),
    question: z.unknown().optional(),
  })
  .transform(({ should_trigger: shouldTrigger, prompt, query, question }, context): Query[] => {
    if (typeof shouldTrigger !== 'boolean') return [];
    const request = nonBlankString.safeParse(prompt ?? query ?? question);
    if (request.success) return [{ query: request.data, shouldTrigger }];
    context.addIssue({ code: 'custom', path: ['prompt'] });
    return [];
  });

const caseEntry = z
  .object({
    id: z.union([z.string(), z.number()]).nullish(),
    prompt: nonBlankString.optional(),
    should_trigger: z.boolean().nullish(),
    expected_output: z.string().trim().nullish(),
    files: z.array(nonBlankString).nullish(),
    expectations: expectationList.nullish(),
    assertions: expectationList.nullish(),
  })
  .transform((entry, context) => {
    const { id, prompt } = entry;
    const expectedOutput = entry.expected_output ?? '';
    const explicitExpectations = new Set([...(entry.expectations ?? []), ...(entry.assertions ?? [])]);
    const expectations =
      explicitExpectations.size === 0 && expectedOutput ? [expectedOutput] : [...explicitExpectations];
    const isOnlyTriggerTest = typeof entry.should_trigger === 'boolean' && expectations.length === 0;
    if (isOnlyTriggerTest) return undefined;
    if (prompt !== undefined) return { id, prompt, expectedOutput, files: entry.files ?? [], expectations };
    context.addIssue({ code: 'custom', path: ['prompt'] });
    return undefined;
  });

/** Parses `evals.json`, which is a list of entries or an object that has the list under `evals`. */
function parseEntries<Entry>(json: string, entry: z.ZodType<Entry>): Entry[] {
  const list = z.array(entry);
  // A union of the two would report every error on line 1.
  const schema = json.trimStart().startsWith('[')
    ? list
    : z.object({ evals: list }).transform(({ evals }) => evals);
  try {
    return parseJson(json, schema, CASES_FILE) ?? [];
  } catch (error) {
    const isKeyMissing = error instanceof AppError && error.reason.code === 'json-key-missing';
    const key = isKeyMissing ? findOtherRequestKey(json) : undefined;
    throw key ? new AppError('json-other-format', { file: CASES_FILE, key }) : error;
  }
}

/** Returns the key under which another tool's format holds requests, unless any entry of `json` has `prompt`. */
function findOtherRequestKey(json: string): string | undefined {
  const keys = new Set<string>();
  visit(json, { onObjectProperty: (key) => void keys.add(key) });
  return keys.has('prompt') ? undefined : ['question', 'query', 'input'].find((key) => keys.has(key));
}

/** Returns the comparison cases of an `evals.json`, with `files` as written. */
export function parseCases(json: string) {
  return parseEntries(json, caseEntry).flatMap((entry, index) =>
    entry ? [{ ...entry, id: String(entry.id ?? index + 1) }] : [],
  );
}

/** Returns an entry of a case's `files` with `/` separators and no trailing one. */
export function normalizeInputPath(path: string): string {
  return posix.normalize(path.replaceAll('\\', '/')).replace(/(?<=.)\/$/, '');
}

/** Returns the trigger tests of an `evals.json`: its entries that have `should_trigger`. */
export function parseCaseQueries(json: string): Query[] {
  // A file with no trigger test must not block those of `eval_queries.json`, even if it has other errors.
  return json.includes('should_trigger') ? parseEntries(json, triggerEntry).flat() : [];
}

/** Returns the trigger tests of an `eval_queries.json`. */
export function parseQueries(json: string): Query[] {
  const entries = parseJson(json, queryList, QUERIES_FILE) ?? [];
  return entries.map(({ query, should_trigger: shouldTrigger }) => ({ query, shouldTrigger }));
}
