import { expect, type App } from './app.ts';
import { getTranscript } from './chat.ts';
import { createSkillFile, type Tree } from '../files/tree.ts';

export const getApprovalCard = (app: App) => app.page.getByRole('region', { name: 'Approval' });

/** Locates the cards of the calls to `tool` that contain `text`. */
export const getToolCards = (app: App, tool: string, text = '') =>
  getTranscript(app).locator(`[data-tool="${tool}"]`, { hasText: text });

/** Locates the summary line of each finished turn that has tool calls. */
export const getStepGroups = (app: App) => getTranscript(app).locator('[data-step-group]');

/** Waits until the latest turn has ended, and expands its steps. */
export async function expandSteps(app: App): Promise<void> {
  await expect(getTranscript(app)).toHaveAttribute('aria-busy', 'false');
  const group = getStepGroups(app).last();
  if ((await group.getAttribute('aria-expanded')) === 'false') await group.click();
}

export const createToolCall = (tool: string, input: object) => ({ tool, input });

export const PYTHON_SKILL = 'workspace/skills/python-developer';

export const lintCall = createToolCall('shell', {
  command: 'bash "$SKILL_DIR/scripts/lint.sh"',
  skill: PYTHON_SKILL,
  unconfined: true,
});

export const pythonProject = {
  'skills/python-developer/SKILL.md': createSkillFile(
    'python-developer',
    'Checks and fixes Python code.',
    'Run scripts/lint.sh, read the result, and fix the files.\n',
  ),
  'skills/python-developer/scripts/lint.sh': 'grep -rn "== None" src tests | tee lint.log\n',
  'src/shop.py': 'def total(cart):\n    if cart == None:\n        return 0\n    return sum(cart)\n',
  'tests/test_shop.py': 'from shop import total\n\n\ndef test_empty():\n    assert not total([]) == None\n',
  'pyproject.toml': '[project]\nname = "shop"\nrequires-python = ">=3.6"\n',
} satisfies Tree;
