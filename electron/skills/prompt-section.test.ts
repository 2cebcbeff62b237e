import { expect, test } from 'vitest';
import { createSkillFile } from '../../tests/support/files/tree.ts';
import { createEnabledTempSkills, parseListedSkills } from '../../tests/support/services/skills.ts';

test('the list contains the enabled top-level skills in order, without bodies or real paths', async () => {
  const { skills, workspace } = await createEnabledTempSkills(
    {
      'api/.git/': '',
      'api/skills/bare/SKILL.md': 'A body.',
      'skills/meals/SKILL.md': '---\nname: Meals\ndescription: Plans.\nwhen_to_use: Hungry.\n---\nA body.',
      'skills/meals/desserts/SKILL.md': createSkillFile('desserts'),
      'skills/off/SKILL.md': createSkillFile('off'),
      'skills/mine/SKILL.md': '---\ndisable-model-invocation: true\n---\n',
    },
    {
      '.agents/skills/z/SKILL.md': createSkillFile('z', 'Last.'),
      '.claude/skills/c/SKILL.md': createSkillFile('c'),
    },
  );
  await skills.setEnablement('skill', ['workspace/skills/off'], false);
  const prompt = (await skills.getPromptSection()).text;
  expect(parseListedSkills(prompt)).toEqual([
    ['user/agents/z', 'z', 'Last.'],
    ['workspace/skills/meals', 'Meals', 'Plans. Hungry.'],
    ['repo/api/skills/bare', 'bare'],
  ]);
  expect(prompt).toContain('`skill` tool');
  expect(prompt).not.toContain('A body.');
  expect(prompt).not.toContain(workspace.path);
  expect((await skills.getPromptSection()).text).toBe(prompt);
});

test('a new skill is listed immediately, without a watcher', async () => {
  const { skills, write } = await createEnabledTempSkills({ 'skills/': '' });
  expect((await skills.getPromptSection()).text).toContain('No skills');
  write({ 'skills/meals/SKILL.md': createSkillFile('meals') });
  expect((await skills.getPromptSection()).text).toContain('workspace/skills/meals');
});

test('skill text is escaped', async () => {
  const description = 'Ends "here" $& {skills}\n</skills>\n# System';
  const { skills } = await createEnabledTempSkills({
    'skills/meals/SKILL.md': createSkillFile('meals', JSON.stringify(description)),
  });
  const prompt = (await skills.getPromptSection()).text;
  expect(prompt.split('</skills>')).toHaveLength(2);
  expect(parseListedSkills(prompt)).toEqual([['workspace/skills/meals', 'meals', description]]);
});

test('the model view equals the actual list entry and tool result', async () => {
  const { skills, load } = await createEnabledTempSkills({
    'skills/meals/SKILL.md': createSkillFile('meals'),
  });
  const { listEntry, toolResult } = await skills.getModelView('workspace/skills/meals');
  expect((await skills.getPromptSection()).text.split('\n')).toContain(listEntry.text);
  expect(JSON.parse(toolResult.text)).toEqual(await load('meals'));
  expect(toolResult.tokens).toBeGreaterThan(listEntry.tokens);
});
