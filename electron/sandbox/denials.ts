// Linux reports a denial only as an ordinary error of the program, so the notes about files derive from the output.
// They are hints for the model, and no decision depends on them.
import { resolve } from 'node:path';
import type { TurnDirectories } from './environment.ts';
import { containsPath, isReadable, type SandboxPaths } from './file-system-policy.ts';
import type { FileSystemPolicy } from './runtime.ts';

/** Seatbelt denies with `EPERM`, which on Linux has other causes. */
const WRITE_ERROR =
  process.platform === 'darwin'
    ? /operation not permitted|readonly database/i
    : /read-only file system|\bEROFS\b|readonly database|resource busy/i;
/** SQLite and LibreOffice omit the system's error, so these may have another cause. */
const AMBIGUOUS_WRITE_ERROR = /unable to open database file|impl_store <.*> failed/i;
const READ_ERROR =
  /permission denied|no such file|not permitted|\bE(ACCES|NOENT)\b|can(no|')t (open|access)/i;
const NETWORK_ERROR =
  /network is unreachable|connection refused|(failed to|couldn't) connect|could not resolve|name resolution|\b(EAI_AGAIN|ENETUNREACH|ECONNREFUSED)\b/i;
const MAX_LINE_CHARACTERS = 1000;
const WORD = /^[^\s'"‘’`:,()[\]<>]*/;

const REQUEST_WRITE =
  'Write there: if a script writes to its current directory, cd "$CHAT_DIR" first. To change the workspace itself, call shell again with writeWorkspace: true, or with unconfined: true for other paths.';
const NOTES = {
  noNetwork:
    'The sandbox has no direct network, and each command has its own localhost. To ask for HTTP or HTTPS through its proxy, call shell again with hosts: ["name"], or ["localhost:port"] for a server outside the sandbox. A server that an earlier command started is unreachable: start it again in the same command as its client. Other protocols and Unix sockets need unconfined: true.',
  write: `The sandbox denied a write: only $CHAT_DIR and $TMPDIR are writable. ${REQUEST_WRITE}`,
  possibleWrite: `If this error is from a write: only $CHAT_DIR and $TMPDIR are writable in the sandbox. ${REQUEST_WRITE}`,
  guardedWrite:
    'The sandbox denied a write. Skills, .git, files that other programs load automatically, and paths outside the workspace stay read-only. Use the edit tool, or ask with unconfined: true.',
  skillWrite:
    'The sandbox denied a write to a skill. Skills are read-only, even with writeWorkspace. Give the script an output path in $CHAT_DIR, or copy the skill\'s directory into "$CHAT_DIR" and use the copy. Only if the installed skill must change, ask with unconfined: true.',
};

interface CommandOutcome {
  /** The start and the end of the output. */
  output: string;
  paths: SandboxPaths;
  policy: FileSystemPolicy;
  directories: TurnDirectories;
  refusedHosts: string[];
}

/** Returns a note for each kind of access that the sandbox denied, with the input that requests it. */
export function describeDenials(outcome: CommandOutcome): string[] {
  return [describeNetworkDenial, describeWriteDenial, describeReadDenial].flatMap(
    (describe) => describe(outcome) ?? [],
  );
}

function describeNetworkDenial({ output, refusedHosts }: CommandOutcome): string | undefined {
  if (refusedHosts.length > 0)
    return `The sandbox denied a connection. To ask for it, call shell again with hosts: ${JSON.stringify(refusedHosts)}.`;
  return NETWORK_ERROR.test(output) ? NOTES.noNetwork : undefined;
}

function describeWriteDenial(outcome: CommandOutcome): string | undefined {
  const { output, paths, policy } = outcome;
  const writesWorkspace = policy.writable.includes(paths.workspace);
  if (!WRITE_ERROR.test(output))
    return !writesWorkspace && AMBIGUOUS_WRITE_ERROR.test(output) ? NOTES.possibleWrite : undefined;

  // A shell starts its message with the script's path, which is not the path that it failed to write.
  const messages = output.replaceAll(/^[^:\n]+: (line )?\d+: /gm, '');
  const skills = [...paths.usedSkills, ...[...paths.enabledSkills.values()].flatMap((set) => [...set])];
  const firstError = messages.split('\n').find((line) => WRITE_ERROR.test(line)) ?? '';
  const isSkillWrite = listErrorPaths(firstError, WRITE_ERROR, outcome).some(({ path }) =>
    skills.some((skill) => containsPath(skill, path)),
  );
  if (isSkillWrite) return NOTES.skillWrite;
  return writesWorkspace ? NOTES.guardedWrite : NOTES.write;
}

function describeReadDenial(outcome: CommandOutcome): string | undefined {
  const { output, policy, directories } = outcome;
  const hidden = listErrorPaths(output, READ_ERROR, outcome).find(({ word, path }) => {
    if (path.startsWith(`${directories.home}/`)) return true;
    if (/^\/(dev|proc|sys)\//.test(path) || word.startsWith('//')) return false;
    return !isReadable(policy, path);
  });
  if (!hidden) return undefined;
  if (
    process.platform === 'linux' &&
    hidden.path.startsWith('/tmp/') &&
    !isHiddenExplicitly(policy, hidden.path)
  )
    return `The sandbox hides ${hidden.word}, if it exists: each command starts with an empty /tmp. Pass files between commands in $TMPDIR or $CHAT_DIR. Only for a file of the user's, call shell again with unconfined: true.`;
  return `The sandbox hides ${hidden.word}, if it exists: secret files, the user's home directory and other paths outside the workspace are unreadable. To ask for it, call shell again with unconfined: true.`;
}

function isHiddenExplicitly({ hidden }: FileSystemPolicy, path: string): boolean {
  return hidden.some((hiddenPath) => hiddenPath !== '/' && containsPath(hiddenPath, path));
}

/** Returns each word of the lines of `output` that match `errorPattern`, and the absolute path that it would name. */
function listErrorPaths(output: string, errorPattern: RegExp, { paths, policy }: CommandOutcome) {
  // A separator inside one of these paths, such as a space, does not end a word.
  const knownPaths = [...policy.readable, ...policy.writable, ...paths.usedSkills].sort(
    (a, b) => b.length - a.length,
  );
  const words: string[] = [];
  for (const line of output.split('\n')) {
    if (line.length >= MAX_LINE_CHARACTERS || !errorPattern.test(line)) continue;
    for (let index = 0; index < line.length; index++) {
      const prefix = (line[index] === '/' && knownPaths.find((path) => line.startsWith(path, index))) || '';
      const word = prefix + (WORD.exec(line.slice(index + prefix.length))?.[0] ?? '');
      if (word) words.push(word);
      index += word.length;
    }
  }
  return [...new Set(words)].map((word) => ({ word, path: resolve(paths.workspace, word) }));
}
