import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createEnabledTempSkills } from '../../tests/support/services/skills.ts';
import { isStampReliable } from '../skills/skill-files.ts';
import { createSkillCatalog } from '../library/skill-catalog.ts';
import { readIndexFile } from './index-file.ts';

const formatSkill = (description: string, body = '', extraFields = '') =>
  `---\ndescription: ${description}\n${extraFields}---\n${body}\n`;

const LIBRARY = {
  'skills/deploy/SKILL.md': formatSkill('Ships a release', 'Roll out to Kubernetes with useCanary.'),
  'skills/deploy-notes/SKILL.md': formatSkill('Deploy notes: deploy, deploy', 'Deploy.'),
  'skills/cv/SKILL.md': formatSkill('Writes a résumé', '', 'when_to_use: Job hunting\n'),
  'skills/review/SKILL.md': formatSkill('代码审查与税务', '確定申告のデータを読む。'),
  'skills/native/SKILL.md': formatSkill('Builds C++'),
  'skills/managed/SKILL.md': formatSkill('Builds C#'),
  'skills/the/SKILL.md': formatSkill('Grammar'),
  'skills/manual/SKILL.md': formatSkill('Zebra', '', 'disable-model-invocation: true\n'),
  'skills/hidden/SKILL.md': formatSkill('Zebra', '', 'user-invocable: false\n'),
};

async function createFixture(tree: Record<string, string> = LIBRARY) {
  const fixture = await createEnabledTempSkills(tree);
  const searchNames = async (query: string, options = {}, skills = fixture.skills) =>
    (await skills.search(query, { limit: 10, scope: 'model', waitsForIndex: true, ...options })).map(
      ({ name }) => name,
    );
  return { ...fixture, searchNames };
}

test.each([
  ['shipping releases', 'deploy'],
  ['kubernetes', 'deploy'],
  ['kuber', 'deploy'],
  ['ＫＵＢＥＲＮＥＴＥＳ', 'deploy'],
  ['canary', 'deploy'],
  ['Deploy', 'deploy'],
  ['workspace/skills/deploy', 'deploy'],
  ['the', 'the'],
  ['resume', 'cv'],
  ['hunting', 'cv'],
  ['请帮我审查一下', 'review'],
  ['税', 'review'],
  ['申告', 'review'],
  ['ﾃﾞｰﾀ', 'review'],
  ['c++', 'native'],
  ['C#', 'managed'],
  ['🎉 — “kubernetes”…', 'deploy'],
])('%s finds %s first', async (query, expectedName) => {
  const { searchNames } = await createFixture();
  expect((await searchNames(query))[0]).toBe(expectedName);
});

test('each caller finds only the enabled skills that it may invoke', async () => {
  const { searchNames, skills } = await createFixture();
  expect(await searchNames('zebra')).toEqual(['hidden']);
  expect(await searchNames('zebra', { scope: 'user' })).toEqual(['manual']);
  await skills.setEnablement('skill', ['workspace/skills/hidden'], false);
  expect(await searchNames('zebra')).toEqual([]);
  expect(await searchNames('hidden', { isPartialQuery: true })).toEqual([]);
  expect(await searchNames('zebra', { scope: 'all' })).toEqual(['hidden', 'manual']);
});

test('an edit, a new skill and a removal affect the next search', async () => {
  const { searchNames, write, getPath } = await createFixture();
  expect(await searchNames('kubernetes')).toEqual(['deploy']);
  write({
    'skills/deploy/SKILL.md': formatSkill('Ships a release', 'Nomad'),
    'skills/new/SKILL.md': formatSkill('A', 'Zebra'),
  });
  rmSync(getPath('skills/hidden'), { recursive: true });
  expect(await searchNames('kubernetes', { waitsForIndex: false })).toEqual([]);
  expect(await searchNames('nomad', { waitsForIndex: false })).toEqual(['deploy']);
  expect(await searchNames('zebra', { waitsForIndex: false })).toEqual(['new']);
});

test('descriptions match before indexing, and bodies after', async () => {
  const entries = Array.from({ length: 40 }, (_, index) => [
    `skills/s${index + 10}/SKILL.md`,
    formatSkill(`Head${index}x`, `Body${index}x`),
  ]);
  const { searchNames, skills } = await createFixture(Object.fromEntries(entries));
  const keystrokeOptions = { waitsForIndex: false, isPartialQuery: true };
  expect(await searchNames('head39x', keystrokeOptions)).toEqual(['s49']);
  await skills.indexLibrary(() => {}, new AbortController().signal);
  expect(await searchNames('body39x', keystrokeOptions)).toEqual(['s49']);
  expect(await searchNames('body1 head1x head2x head3x', { limit: 2 })).toEqual(['s11', 's12']);
});

test('another process reuses the index file, and corruption changes no result', async () => {
  const { searchNames, ...fixture } = await createFixture();
  const expectedNames = await searchNames('deploy kuber');
  const cacheDirectory = join(fixture.locations.data, 'cache');
  const path = join(
    cacheDirectory,
    readdirSync(cacheDirectory).find((name) => name.startsWith('search-')) ?? '',
  );
  expect(readIndexFile(path).documents).toHaveLength(8);
  const originalBytes = readFileSync(path);
  const corruptedBytes = originalBytes.map((byte, index) =>
    index === originalBytes.length - 20 ? ~byte : byte,
  );
  for (const bytes of [
    originalBytes,
    originalBytes.subarray(0, originalBytes.length / 2),
    corruptedBytes,
    Buffer.alloc(64),
    'no cache at all',
  ]) {
    writeFileSync(path, bytes);
    expect(await searchNames('deploy kuber', {}, createSkillCatalog(fixture))).toEqual(expectedNames);
  }
  fixture.write({ 'skills/deploy/SKILL.md': formatSkill('Ships a release') });
  expect(await searchNames('kubernetes', {}, createSkillCatalog(fixture))).toEqual([]);
});

test('a word matches regardless of the surrounding text', async () => {
  const { searchNames } = await createFixture();
  const noiseArbitrary = fc.oneof(
    fc.string(),
    fc.string({ unit: 'binary' }),
    fc.constant('"( OR * '.repeat(50_000)),
  );
  await fc.assert(
    fc.property(noiseArbitrary, async (text) => {
      expect(await searchNames(`${text} kubernetes ${text.slice(0, 500)}`)).toContain('deploy');
    }),
    { seed: 1, numRuns: 40 },
  );
  expect(await searchNames(' ')).toEqual([]);
});

test('a skill edited between the scan and its indexing is found by its new description', async () => {
  const { skills, searchNames, write } = await createFixture();
  await skills.getLibrary();
  write({ 'skills/cv/SKILL.md': formatSkill('Tunes a harpsichord') });
  await expect
    .poll(() => isStampReliable(statSync(join(skills.getContext().workspacePath, 'skills/cv/SKILL.md'))))
    .toBe(true);
  await skills.indexLibrary(() => {}, new AbortController().signal);
  expect(await searchNames('harpsichord')).toEqual(['cv']);
  expect(await searchNames('hunting')).toEqual([]);
});
