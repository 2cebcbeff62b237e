import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { CHAT_MODES } from '../../../shared/domain/approvals.ts';
import { createTempFileTools } from '../../../tests/support/services/file-tools.ts';
import { writeTree } from '../../../tests/support/files/tree.ts';
import { evaluatePermission } from '../approvals/permissions.ts';
import { createUnattendedApprovalHandler } from '../approvals/approval-handler.ts';
import { includesAutoLoadedFile } from './guarded-paths.ts';

/** Returns the approval request that a write to each of `paths` makes. */
async function requestWrites(paths, tree = {}) {
  const { write, approvalRequests } = createTempFileTools(tree);
  for (const path of paths) await write({ path, content: 'text' });
  const actions = approvalRequests.filter(({ kind }) => kind === 'write');
  expect(actions).toHaveLength(paths.length);
  return actions;
}

test('a write to an auto-loaded file asks in every mode, whatever the rules or --allow', async () => {
  const paths =
    `AGENTS.md CLAUDE.md .claude/settings.json .mcp.json .vscode/tasks.json .husky/pre-commit .envrc .bashrc
    .ssh/authorized_keys api/agents.MD web/.VSCode/Tasks.json a/AGENT\u017F.md b/CLAUDE.md. .github/workflows/ci.yml
    .cursor/rules/a.mdc .config/fish/config.fish .pre-commit-config.yaml .claude/worktrees/a/CLAUDE.md`.split(
      /\s+/,
    );
  for (const action of await requestWrites(paths)) {
    const rules = [{ kind: 'write', path: action.path }];
    expect([action.path, ...CHAT_MODES.map((mode) => evaluatePermission(action, mode, rules))]).toEqual([
      action.path,
      { verdict: 'deny' },
      { verdict: 'ask', rules: [] },
      { verdict: 'ask', rules: [] },
    ]);
    await expect(createUnattendedApprovalHandler(['write'])(action)).rejects.toThrow('Refused');
  }
});

test('a file is guarded at both ends of a link or reference, and its siblings are not', async () => {
  const guardedPaths = [
    'alias.txt',
    'docs/guide.md',
    'editor/tasks.json',
    'docs/new.md',
    'tools/check',
    'ci/pre-push',
    'docs/style.md',
  ];
  const ordinaryPaths = [
    'docs/other.md',
    'tools/other',
    'src/hooks/use-agents.ts',
    'package.json',
    '.github/CODEOWNERS',
  ];
  const actions = await requestWrites([...guardedPaths, ...ordinaryPaths], {
    '.zshrc': '',
    'alias.txt': { link: '.zshrc' },
    'docs/guide.md': '',
    'AGENTS.md': { link: 'docs/guide.md' },
    'editor/': '',
    '.vscode': { link: 'editor' },
    'packages/api/GEMINI.md': { link: '../../docs/new.md' },
    '.git/hooks/pre-commit': { link: '../../tools/check' },
    '.git/config': '[core]\n\thooksPath = ci\n',
    'CLAUDE.md': 'Follow @docs/style.md.',
  });
  expect(actions.map(({ guarded }) => guarded)).toEqual([
    ...guardedPaths.map(() => true),
    ...ordinaryPaths.map(() => false),
  ]);
});

test('a file is guarded if the home directory links to it, or the workspace is itself auto-loaded', () => {
  const { getPath } = createTempFileTools({ 'dotfiles/bashrc': '' });
  const [home, workspace] = [getPath('home'), getPath('dotfiles')];
  writeTree(home, { '.bashrc': { link: '../dotfiles/bashrc' } });
  vi.stubEnv('HOME', home).stubEnv('USERPROFILE', home);
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(includesAutoLoadedFile(workspace, [join(workspace, 'bashrc')])).toBe(true);
  expect(includesAutoLoadedFile(workspace, [join(workspace, 'notes')])).toBe(false);
  expect(includesAutoLoadedFile(getPath('.claude'), [getPath('.claude/settings.json')])).toBe(true);
});
