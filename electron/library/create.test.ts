import { existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { TEMPLATES } from '../../shared/domain/skills.ts';
import { createSkillFile } from '../../tests/support/files/tree.ts';
import { getErrorCode, createTempWorkbench } from '../../tests/support/services/workbench.ts';
import { createSkill } from './create.ts';
import { lintDirectory } from '../lint/directory.ts';
import { scanWorkspace } from '../skills/workspace-scan.ts';

vi.mock('../skills/workspace-scan.ts', { spy: true });

const description = 'Plans meals: pick, then shop #1. Use when asked what to cook.';
const createTestSkill = ({ authoring }, overrides = {}) =>
  createSkill(authoring, {
    name: 'Meals',
    rootId: 'workspace/skills',
    template: 'minimal',
    description,
    ...overrides,
  });

test.each(TEMPLATES)(
  'a skill from the template %s is enabled, has no findings and has a version',
  async (template) => {
    const fixture = createTempWorkbench();
    const id = await createTestSkill(fixture, { template });
    expect(await fixture.findSkill(id)).toMatchObject({ name: 'meals', description, enabled: true });
    expect(await lintDirectory(fixture.getPath('skills/meals'))).toEqual([]);
    expect(fixture.history.listVersions(fixture.getPath('skills/meals'))).toMatchObject([
      { reason: 'create' },
    ]);
    expect(readdirSync(fixture.getPath('skills'))).toEqual(['meals']);
  },
);

test('a missing skills/ is listed as a destination, and created only on use', async () => {
  const fixture = createTempWorkbench({
    'api/.git/': '',
    'web/.git/': '',
    'web/skills/': '',
    skills: 'a file',
  });
  expect((await fixture.listDestinations()).map(({ id, exists, enabled }) => [id, exists, enabled])).toEqual([
    ['user/agents', false, true],
    ['repo/api/skills', false, true],
    ['repo/web/skills', true, false],
  ]);
  expect(existsSync(fixture.getPath('api/skills'))).toBe(false);
  expect(
    await fixture.findSkill(await createTestSkill(fixture, { rootId: 'repo/api/skills' })),
  ).toMatchObject({
    enabled: true,
  });
  expect(
    await fixture.findSkill(await createTestSkill(fixture, { rootId: 'repo/web/skills' })),
  ).toMatchObject({
    enabled: false,
  });
  expect(await createTestSkill(fixture, { rootId: 'user/agents', name: '菜单' })).toBe('user/agents/菜单');
});

test.each([
  [{ name: 'trips' }, 'entry-exists'],
  [{ name: ' / ' }, 'skill-name-blank'],
  [{ rootId: 'builtin' }, 'skill-read-only'],
  [{ rootId: 'workspace/../x' }, 'destination-unknown'],
  [{ rootId: 'workspace/skills/Trips' }, 'destination-unknown'],
])('%o is rejected', async (input, code) => {
  const fixture = createTempWorkbench({ 'skills/Trips/SKILL.md': createSkillFile('trips') });
  expect(await getErrorCode(createTestSkill(fixture, input))).toBe(code);
  expect(readdirSync(fixture.getPath('skills'))).toEqual(['Trips']);
});

test('a new skill is enabled even if an earlier skill with its name was disabled', async () => {
  const fixture = createTempWorkbench();
  const id = await createTestSkill(fixture);
  await fixture.skills.setEnablement('skill', [id], false);
  rmSync(fixture.getPath('skills/meals'), { recursive: true });
  expect(await fixture.findSkill(await createTestSkill(fixture))).toMatchObject({ enabled: true });
});

test('skills are created in a missing root that another process creates during the scan', async () => {
  const fixture = createTempWorkbench();
  const scanWithoutRoot = await scanWorkspace(fixture.skills.getContext());
  vi.mocked(scanWorkspace).mockImplementationOnce(async () => {
    mkdirSync(fixture.getPath('skills'), { recursive: true });
    return scanWithoutRoot;
  });
  await Promise.all(['a', 'b', 'c'].map((name) => createTestSkill(fixture, { name })));
  expect(readdirSync(fixture.getPath('skills'))).toEqual(['a', 'b', 'c']);
});
