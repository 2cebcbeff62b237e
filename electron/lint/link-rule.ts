import { posix } from 'node:path';
import { getLinkPath } from '../../shared/domain/ids.ts';
import type { Finding } from '../../shared/domain/skills.ts';
import { MAX_PATH_LENGTH } from '../platform/file-system.ts';
import { getLineOffsets, type LintSource } from './context.ts';
import { findReferences } from './markdown.ts';

/** Matches a URL, an anchor, an absolute path or a placeholder. */
const NON_FILE_TARGET = /^(?:[a-z][\w+.-]*:|[#/\\~@]|www\.)|[{}<>$*[\]|…]|\.\.\.|\bpath\/to\/|YYYY|NNN|XXX/i;
/** `[text](url)` and `handlers[name](event)` name no file. */
const PATH_LIKE_TARGET = /\/|\.[a-z]\w{0,7}$/i;

/** A code span counts as a link only if it is a path in one of these directories, which the format defines. */
const RESOURCE_DIRECTORIES = ['references', 'scripts', 'assets'];
const RESOURCE_PATH = /^(?:\.\/)?(\w+)\/\S+\.\w{1,8}$/;

/** Text without a match contains no relative link, and needs no parsing. */
const POSSIBLE_LINK = String.raw`\][(:](?!\s?(?:https?:|#))`;

export function* checkLinks(
  { text, path, pathExists, createWarning }: LintSource,
  bodyStart: number,
): Generator<Finding> {
  // Supporting files often use paths relative to the skill's directory, which is where an agent starts.
  const targetExists = (target: string) =>
    [posix.join(posix.dirname(path), target), posix.normalize(target)].some((candidate) =>
      pathExists(candidate.replace(/\/$/, '')),
    );
  const body = text.slice(bodyStart);
  // If the skill has no such directory, `scripts/build.sh` refers to a file in the user's project.
  const resourceDirectories = RESOURCE_DIRECTORIES.filter(
    (name) => body.includes(`${name}/`) && targetExists(name),
  );
  const possibleReference = new RegExp(
    [POSSIBLE_LINK, ...resourceDirectories.map((name) => `${name}/`)].join('|'),
  );
  if (!possibleReference.test(body)) return;

  const lineOffsets = getLineOffsets(body);
  let searchOffset = 0;
  for (const { kind, target: href, blockLines } of findReferences(body, possibleReference)) {
    if (href.length > MAX_PATH_LENGTH || NON_FILE_TARGET.test(href)) continue;
    if (kind === 'code' && !resourceDirectories.includes(RESOURCE_PATH.exec(href)?.[1] ?? '')) continue;
    const target = getLinkPath(href).replace(/:\d+(?:-\d+)?$/, '');
    if (!PATH_LIKE_TARGET.test(target) || targetExists(target)) continue;
    const [blockStart, blockEnd] = blockLines.map((lineIndex) => lineOffsets[lineIndex]);
    searchOffset = Math.max(searchOffset, blockStart ?? 0);
    // A reference that is spelled otherwise, for example with escapes, is reported at `searchOffset`.
    searchOffset +=
      body.slice(searchOffset, blockEnd).indexOf(kind === 'link' ? `](${href}` : `\`${href}`) + 1;
    yield createWarning(bodyStart + searchOffset, 'link-missing', { target });
  }
}
