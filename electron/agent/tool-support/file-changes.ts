import PQueue from 'p-queue';
import { isChatDirectoryPath } from '../../../shared/domain/chat-files.ts';
import { AppError } from '../../../shared/domain/errors.ts';
import { formatMessage } from '../../../shared/i18n/messages.ts';
import { computeDiff, elideUnchangedText } from '../../platform/diff.ts';
import { getRelativeSegments, computeDigest, isDirectory, tryLstat } from '../../platform/file-system.ts';
import { encodeAsOriginal, writeFileAtomically } from '../../platform/save-file.ts';
import { maskFile } from '../../platform/secrets/masking.ts';
import { decodeText } from '../../platform/text.ts';
import { SKILL_FILE, MAX_FILE_MB, MEGABYTE } from '../../skills/skill-files.ts';
import { writeChatFile } from './chat-directory-write.ts';
import type { ToolContext } from './define-tool.ts';
import { isGuarded } from './guarded-paths.ts';
import { assertNotInOtherChat } from './skill-access.ts';
import {
  readWorkspaceFile,
  areBytesEqual,
  assertSameTarget,
  resolveFilePath,
  splitAtMissing,
  requestReadApproval,
  type WorkspacePath,
} from './workspace-files.ts';

/** The queue of changes to each file, by real path, for each run. A run is identified by its abort signal. */
const queuesByRun = new WeakMap<AbortSignal, Map<string, PQueue>>();

const MAX_REPORTED_FINDINGS = 20;
const SEVERITY_ORDER = ['error', 'warning', 'info'];

/** The entries of a skill directory that the Agent Skills format defines. */
const STANDARD_SKILL_ENTRIES = [SKILL_FILE, 'references', 'scripts', 'assets'];

/** Returns the new text. `text` is `undefined` if the file does not exist. */
type Rewrite = (text: string | undefined, file: WorkspacePath) => string;

/**
 * The only function through which a tool writes a file. A run's changes to one file are serialized. Changes
 * from different chats are not: the one that is approved second fails with `file-changed`.
 */
export function changeFile(path: string, context: ToolContext, rewrite: Rewrite): Promise<string> {
  const file = resolveFilePath(context, path);
  assertNotInOtherChat(file, context);
  const queues = queuesByRun.get(context.signal) ?? new Map<string, PQueue>();
  const queue = queues.get(file.realPath) ?? new PQueue({ concurrency: 1 });
  queuesByRun.set(context.signal, queues.set(file.realPath, queue));
  return queue.add(() => applyChange(file, context, rewrite));
}

async function applyChange(file: WorkspacePath, context: ToolContext, rewrite: Rewrite): Promise<string> {
  const { path } = file;
  const { callId, signal } = context;
  assertSameTarget(context, file);
  if (tryLstat(file.realPath)) await requestReadApproval(file, context);
  else if (!isDirectory(splitAtMissing(file.realPath).existingPrefix))
    throw new AppError('path-below-file', { path });

  const originalBytes = readWorkspaceFile(file);
  const lastFileEvent = context.getEvents().findLast((event) => event.type === 'file' && event.path === path);
  if (
    originalBytes &&
    lastFileEvent?.type === 'file' &&
    lastFileEvent.digest !== computeDigest(originalBytes)
  )
    throw new AppError('file-changed', { path });
  // The rewrite and the diff see the text as `read` shows it, with secrets masked.
  const { text: oldText, restoreSecrets } = maskFile(originalBytes ? decodeText(originalBytes) : '', path);
  const newText = rewrite(originalBytes && oldText, file);
  const newBytes = encodeAsOriginal(originalBytes, restoreSecrets(newText));
  if (newBytes.length > MAX_FILE_MB * MEGABYTE) throw new AppError('file-too-large', { limit: MAX_FILE_MB });
  if (areBytesEqual(originalBytes, newBytes)) return `${path} already has this text, so nothing was changed.`;

  const diff = elideUnchangedText(computeDiff(oldText, newText));
  // A chat's file is not guarded, backed up or versioned. Its approval request only enforces Read only.
  const isChatFile = isChatDirectoryPath(path);
  const isGuardedFile = !isChatFile && (await isGuarded(file, context));
  await context.requestApproval({
    kind: 'write',
    path,
    created: !originalBytes,
    guarded: isGuardedFile,
    diff,
  });
  const skill = !isChatFile && findContainingSkill(file.realPath, context);
  if (skill) await context.prefetchVersion?.(skill.directory);
  if (!isChatFile) await context.waitUntilWritable?.();

  // There is no `await` between this check and the write, so no other call can interleave.
  if (signal.aborted) throw new AppError('file-work-stopped');
  assertSameTarget(context, file);
  if (!areBytesEqual(originalBytes, readWorkspaceFile(file))) throw new AppError('file-changed', { path });
  const digest = computeDigest(newBytes);
  if (isChatFile) writeChatFile(context.chatDirectory, file.realPath, newBytes);
  else {
    recordVersionBeforeChange(file.realPath, context);
    saveWithBackup(file, originalBytes, newBytes, digest, context);
  }
  context.emit({ type: 'file', callId, path, digest, diff, created: !originalBytes });
  const summary = `${originalBytes ? 'Changed' : 'Created'} ${path} (+${diff.added} -${diff.removed}).`;
  return isChatFile ? summary : summary + (await recordVersionAndLint(file.realPath, context));
}

function saveWithBackup(
  { path, realPath }: WorkspacePath,
  originalBytes: Buffer | undefined,
  newBytes: Buffer,
  digestAfter: string,
  context: ToolContext,
): void {
  const segments = path.split('/');
  for (let depth = 1; depth < splitAtMissing(realPath).missingSegments.length; depth++)
    context.backUpFile({ path: `${segments.slice(0, -depth).join('/')}/`, digestAfter: '' });
  context.backUpFile({ path, before: originalBytes, digestAfter });
  try {
    writeFileAtomically(realPath, newBytes);
  } catch (error) {
    // Records the inverse change, so that the turn's earlier changes to the file can still be reverted.
    if (originalBytes)
      context.backUpFile({ path, before: newBytes, digestAfter: computeDigest(originalBytes) });
    throw error;
  }
}

/**
 * Returns the skill that contains `path`. A workspace or repo that is itself a skill may be a large project,
 * so there only `STANDARD_SKILL_ENTRIES` belong to the skill, and `onlyFile` restricts linting to the changed
 * file.
 */
export function findContainingSkill(
  path: string,
  { skills }: Pick<ToolContext, 'skills'>,
): { directory: string; onlyFile?: string } | undefined {
  const [skill] = skills.findContainingSkills([path]);
  if (!skill || !/^(?:workspace|repo\/[^/]+)$/.test(skill.id)) return skill;
  const pathSegments = getRelativeSegments(skill.directory, path) ?? [];
  return STANDARD_SKILL_ENTRIES.includes(pathSegments[0] ?? '')
    ? { directory: skill.directory, onlyFile: pathSegments.join('/') }
    : undefined;
}

/** Records the current version of the skill that contains `path`. If that throws, the change is not made. */
function recordVersionBeforeChange(path: string, context: ToolContext): void {
  const skill = findContainingSkill(path, context);
  if (skill) context.recordVersion(skill.directory, 'outside');
}

/** Records the new version of the skill that contains `path`, and returns its lint findings for the model. */
async function recordVersionAndLint(path: string, context: ToolContext): Promise<string> {
  // The lookup is repeated, since this change may have created the skill.
  const skill = findContainingSkill(path, context);
  if (!skill) return '';
  const { directory, onlyFile } = skill;
  const lintScope = onlyFile ? 'this file' : 'this skill';
  try {
    context.recordVersion(directory, 'agent');
    const findings = await (onlyFile
      ? context.skills.linter.lintFileOnDisk(directory, onlyFile)
      : context.skills.linter.lintDirectory(directory));
    if (findings.length === 0) return `\nLint finds nothing wrong in ${lintScope}.`;
    const lines = findings
      .toSorted((a, b) => SEVERITY_ORDER.indexOf(a.severity) - SEVERITY_ORDER.indexOf(b.severity))
      .slice(0, MAX_REPORTED_FINDINGS)
      .map(
        ({ file, line, severity, message }) =>
          `${file}:${line} ${severity} ${message.code}: ${formatMessage(message)}`,
      );
    const omittedCount = findings.length - lines.length;
    return [
      `\nLint findings in ${lintScope}:`,
      ...lines,
      ...(omittedCount > 0 ? [`and ${omittedCount} more`] : []),
    ].join('\n');
  } catch (error) {
    // The file has been written, so the call must not be reported as failed.
    console.error(error);
    return '\nThe skill could not be checked after this change.';
  }
}
