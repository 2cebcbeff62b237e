import { unescape } from 'node:querystring';
import { AppError } from '../../shared/domain/errors.ts';
import { normalizeId } from '../../shared/domain/ids.ts';

export interface GitUrl {
  /** The URL that is passed to git. */
  url: string;
  /** The URL without credentials, for messages. */
  displayUrl: string;
  /** A branch, a tag or a full commit hash. By default, the remote's `HEAD`. */
  ref?: string;
  /** Restricts the import to this directory of the repository. */
  subdirectory?: string;
}

const GIT_URL = /^((https?|ssh|git|file):\/\/[^-]|\w[\w.-]*@\w[\w.-]*:)/i;
/** Matches the GitHub or GitLab page of a directory or a `SKILL.md`. */
const WEB_PAGE_URL = /^(https?:\/\/[^/]+\/[^/]+\/.+?)(?:\/-)?\/(?:tree|blob)\/([^/]+)(.*?)(?:\/SKILL\.md)?$/i;
/** The address, its query and its fragment. Only an HTTP URL has a query. */
const HTTP_PARTS = /^([^?#]*)\??([^#]*)#?(.*)$/s;
const OTHER_PARTS = /^([^#]*)()#?(.*)$/s;
/** With these, Azure DevOps, Bitbucket, cgit and gitweb select a revision or a directory. */
const SELECTOR_PARAMETERS = ['version', 'path', 'at', 'h', 'hb', 'id', 'branch', 'tag', 'rev'];

export function parseGitUrl(input: string): GitUrl | undefined {
  if (!GIT_URL.test(input)) return undefined;
  const isHttp = /^http/i.test(input);
  const [, address = '', query = '', fragment = ''] = (isHttp ? HTTP_PARTS : OTHER_PARTS).exec(input) ?? [];
  const displayUrl = stripCredentials(address);
  const parameters = new URLSearchParams(query);
  const unsupportedParameter = SELECTOR_PARAMETERS.find((name) => parameters.has(name));
  if (unsupportedParameter) throw new AppError('git-parameter-unsupported', { name: unsupportedParameter });

  const [, repositoryUrl, pageRef = '', directory = ''] = WEB_PAGE_URL.exec(address) ?? [];
  // In the address of a web page, the fragment is a line number or a heading.
  const isAnchor =
    repositoryUrl || parameters.has('tab') || (isHttp && fragment === 'readme' && !address.endsWith('.git'));
  const refs = new Set([unescape(pageRef), ...parameters.getAll('ref'), isAnchor ? '' : unescape(fragment)]);
  const [ref, otherRef] = [...refs].filter(Boolean);
  if (ref && otherRef) throw new AppError('git-ref-ambiguous', { ref, otherRef });
  return {
    url: repositoryUrl ?? address,
    displayUrl,
    ref,
    subdirectory: normalizeId(unescape(directory)),
  };
}

export function stripCredentials(text: string): string {
  return text.replace(/(https?:\/\/)[^/\s]*@/gi, '$1');
}
