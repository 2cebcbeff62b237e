import { expect, test, vi } from 'vitest';
import { createSkillFile } from '../../tests/support/files/tree.ts';
import { createEnabledTempSkills } from '../../tests/support/services/skills.ts';

// As on macOS, a name that is stored in NFD also resolves in NFC.
vi.mock('../platform/file-system.ts', async (importOriginal) => {
  const fileSystem = await importOriginal();
  const withNfdFallback = (resolvePath) => (path) => resolvePath(path) ?? resolvePath(path.normalize('NFD'));
  return {
    ...fileSystem,
    tryLstat: withNfdFallback(fileSystem.tryLstat),
    tryRealPath: withNfdFallback(fileSystem.tryRealPath),
  };
});

test('an NFC id resolves to an NFD directory on a normalization-insensitive file system', async () => {
  const nfdName = 'café'.normalize('NFD');
  const { load } = await createEnabledTempSkills({ [`skills/${nfdName}/SKILL.md`]: createSkillFile('cafe') });
  expect(await load(`workspace/skills/${nfdName.normalize()}`)).toMatchObject({
    id: `workspace/skills/${nfdName}`,
  });
});
