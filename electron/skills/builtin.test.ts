import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createSkillFile } from '../../tests/support/files/tree.ts';
import { createTempWorkspace } from '../../tests/support/services/temp-workspace.ts';
import { parseSkillFile } from './frontmatter/parse.ts';
import { createSkillCatalog } from '../library/skill-catalog.ts';

const SKILL_ID = 'builtin/skill-authoring';
const skillDirectory = join(import.meta.dirname, '../../resources/skills/skill-authoring');
const readGuideFile = (path) => readFileSync(join(skillDirectory, path), 'utf8');
const readExample = (path) => /```markdown\r?\n(.*?)```/s.exec(readGuideFile(path))[1];

/** Returns the rows of the table whose first heading is `heading`, without backticks. */
function readTable(path, heading) {
  const rows = readGuideFile(path)
    .split(/(?:\r?\n){2}/)
    .find((block) => block.startsWith(`| ${heading} `))
    .trim()
    .split('\n')
    .slice(2);
  expect(rows.length).toBeGreaterThan(2);
  return rows.map((row) =>
    row
      .split('|')
      .slice(1, -1)
      .map((cell) => cell.trim().replaceAll('`', '')),
  );
}

async function createFullyEnabledCatalog(tree, homeTree = {}) {
  const skills = createSkillCatalog(createTempWorkspace({ 'api/.git/': '', ...tree }, homeTree));
  await skills.setEnablement(
    'root',
    (await skills.getLibrary()).roots.map(({ id }) => id),
    true,
  );
  return skills;
}

test('the guide is enabled by default, has no findings, and mentions exactly its own files', async () => {
  const skills = createSkillCatalog(createTempWorkspace());
  expect((await skills.getPromptSection()).text).toContain(SKILL_ID);
  expect((await skills.openDocument(SKILL_ID)).findings).toEqual([]);
  const { content, children } = await skills.load(SKILL_ID, { caller: 'model' });
  const mentionedPaths = new Set(content.match(/(?:references|assets)\/[\w-]+\.md/g));
  expect(new Set(children.map(({ id }) => id.slice(SKILL_ID.length + 1)))).toEqual(mentionedPaths);
  expect(
    readdirSync(skillDirectory, { recursive: true }).filter((name) => name.endsWith('.md')),
  ).toHaveLength(mentionedPaths.size + 1);
});

test('the example loads under the documented id of each directory', async () => {
  const locations = readTable('SKILL.md', 'For');
  const createTreeBelow = (prefix) =>
    Object.fromEntries(
      locations
        .filter(([, path]) => path.startsWith(prefix))
        .map(([, path]) => [`${path.slice(prefix.length)}/SKILL.md`, readExample('SKILL.md')]),
    );
  const skills = await createFullyEnabledCatalog(createTreeBelow('<workspace>/'), createTreeBelow('~/'));
  for (const [, , id] of locations) {
    expect(await skills.load(id, { caller: 'model' })).toMatchObject({ id, name: 'release' });
    expect((await skills.openDocument(id)).findings).toEqual([]);
  }
});

test('the example workspace has the documented ids and kinds', async () => {
  const rows = readTable('references/layout.md', 'Path');
  const skills = await createFullyEnabledCatalog(
    Object.fromEntries(rows.map(([path]) => [path, createSkillFile('example')])),
  );
  const listedIds = (await skills.getEnabledLibrary()).skills.map(({ id }) => id);
  for (const [, id, kind] of rows) {
    expect(await skills.load(id, { caller: 'model' })).toMatchObject({
      id,
      type: kind === 'file' ? 'file' : 'skill',
    });
    expect(listedIds.includes(id)).toBe(kind === 'top-level skill');
  }
});

test('the template has no findings, and the deploy example is user-only', async () => {
  const skills = await createFullyEnabledCatalog({
    'skills/my-skill/SKILL.md': readGuideFile('assets/template.md'),
    'skills/deploy/SKILL.md': readExample('references/frontmatter.md'),
  });
  expect((await skills.openDocument('workspace/skills/my-skill')).findings).toEqual([]);
  const { findings } = await skills.openDocument('workspace/skills/deploy');
  expect(findings.map(({ message }) => message.code)).toEqual(['key-not-portable', 'key-not-portable']);
  expect((await skills.getPromptSection()).text).not.toContain('workspace/skills/deploy');
  const { content } = await skills.load('deploy', { caller: 'user', argumentText: 'staging' });
  expect(content).toContain('Deploy to staging,');
});

test('each documented mistake has its finding, and parses like its correction', () => {
  const parseWithLine = (line) => {
    const description = line.startsWith('description') ? '' : 'description: Plans meals.\n';
    return parseSkillFile(`---\nname: meals\n${description}${line}\n---\n`, 'meals');
  };
  for (const [invalidLine, rule, correctedLine] of readTable('references/frontmatter.md', 'Typed')) {
    const { description, argumentHint, findings } = parseWithLine(correctedLine);
    expect(findings).toEqual([]);
    expect(parseWithLine(invalidLine)).toMatchObject({
      description,
      findings: [{ message: { code: rule } }],
    });
    expect(parseWithLine(invalidLine).argumentHint).toBe(argumentHint);
  }
});
