import { expect, test } from 'vitest';
import { createTempFileTools } from '../../../tests/support/services/file-tools.ts';
import { createSkillFile } from '../../../tests/support/files/tree.ts';
import {
  createToolCall,
  filterEvents,
  getToolResults,
  createTempChat,
} from '../../../tests/support/services/chat.ts';

const QUERIES_PATH = 'skills/release/evals/eval_queries.json';
const LIBRARY_OPTIONS = {
  tree: {
    'skills/release/SKILL.md': createSkillFile('release'),
    [QUERIES_PATH]: '[{ "query": "RELEASE-QUERY", "should_trigger": true }]',
    'skills/release/queries.json': { link: 'evals/eval_queries.json' },
    'skills/release-notes/SKILL.md': createSkillFile('release-notes'),
    'skills/release-notes/evals/eval_queries.json': '[{ "query": "NOTES-QUERY", "should_trigger": true }]',
    'skills/deploy/SKILL.md': '---\nname: deploy\ndisable-model-invocation: true\n---\nSee hosts.md',
    'skills/deploy/hosts.md': 'DEPLOY-HOSTS',
    'src/evals/metric.py': 'PROJECT-QUERY',
  },
  enabledRootIds: ['workspace/skills'],
};

test('the file tools omit the tests of skills, but not an ordinary evals directory', async () => {
  const { glob, grep, read } = createTempFileTools(LIBRARY_OPTIONS.tree);
  expect(await glob({ pattern: '**/evals/*' })).toBe('src/evals/metric.py');
  expect((await grep({ pattern: 'QUERY' })).match(/\w+-QUERY/g)).toEqual(['PROJECT-QUERY']);
  for (const output of [
    await read({ path: QUERIES_PATH }),
    await read({ path: 'skills/release/queries.json' }),
    await grep({ pattern: 'QUERY', path: QUERIES_PATH }),
    await glob({ pattern: '*', path: 'skills/release/evals' }),
  ])
    expect(output).toContain("contains the skill's tests");
});

test('an approved change to a skill gives access to its tests only', async () => {
  const { write, grep } = createTempFileTools(LIBRARY_OPTIONS.tree);
  await write({ path: 'skills/release/notes.md', content: 'Notes' });
  expect((await grep({ pattern: 'QUERY', path: 'skills' })).match(/\w+-QUERY/g)).toEqual(['RELEASE-QUERY']);
});

test.each([
  ['/release version 2', null],
  ['/skill-authoring How long should a description be?', null],
  ['/builtin/skill-authoring Improve the skill in the folder `skills/release`.', ['RELEASE-QUERY']],
  ['/skill-authoring 请改进release-notes技能', ['NOTES-QUERY']],
  [`Add a case to @${QUERIES_PATH}`, ['RELEASE-QUERY']],
])('after %j, grep finds %j', async (message, expected) => {
  const { server, sendMessage } = await createTempChat(LIBRARY_OPTIONS);
  server.reply({ calls: [createToolCall('grep', { pattern: 'QUERY', path: 'skills' })] }, 'Done.');
  const output = getToolResults(await sendMessage(message)).at(-1).output as string;
  expect(output.match(/\w+-QUERY/g)).toEqual(expected);
});

test('the prompt of a sub-agent does not count as a request of the user', async () => {
  const { server, sendMessage } = await createTempChat(LIBRARY_OPTIONS);
  server.reply(
    { calls: [createToolCall('task', { description: 'Read', prompt: `Edit ${QUERIES_PATH}` })] },
    { calls: [createToolCall('read', { path: QUERIES_PATH })] },
    'Read.',
    'Done.',
  );
  const [result] = filterEvents(await sendMessage('Hello'), 'tool-result');
  expect(result.reason.code).toBe('skill-evals-withheld');
});

test('a file of a user-only skill is served only after the user invokes the skill', async () => {
  const { server, sendMessage } = await createTempChat(LIBRARY_OPTIONS);
  const loadReply = { load: ['workspace/skills/deploy/hosts.md'] };
  server.reply(loadReply, 'Done.', loadReply, 'Done.');
  expect(getToolResults(await sendMessage('Deploy'))[0].reason.code).toBe('skill-person-only');
  expect(getToolResults(await sendMessage('/deploy')).at(-1).output).toMatchObject({
    content: 'DEPLOY-HOSTS',
  });
});

test('a mentioned PDF without pages is reported as corrupt', async () => {
  const { sendMessage } = await createTempChat({
    tree: { 'a.pdf': Buffer.from('%PDF-1.7\n%\xe2\xe3\n', 'latin1') },
  });
  expect(getToolResults(await sendMessage('Summarize @a.pdf'))[0].reason.code).toBe('pdf-corrupt');
});
