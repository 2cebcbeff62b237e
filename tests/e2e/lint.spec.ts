import { spawnSync } from 'node:child_process';
import { chmodSync, readdirSync, readFileSync } from 'node:fs';
import { join, sep } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, test } from '../support/window/app.ts';
import { CLI_PATH, createUnprivilegedCliRunner } from '../support/process/build-output.ts';
import { createSkillFile } from '../support/files/tree.ts';

const UNQUOTED = createSkillFile('meals', 'Plans meals: pick, then shop.', 'Cook.\n');
const QUOTED = createSkillFile('meals', '"Plans meals: pick, then shop."', 'Cook.\n');
const SAMPLE_TREE = {
  'skills/meals/SKILL.md': UNQUOTED,
  'skills/meals/docs/a.md': '# Notes\n\nSee [b](b.md).\n',
  'skills/meals/evals/evals.json': '{"evals": [ broken',
  'skills/meals/node_modules/dep/SKILL.md': 'Not ours.',
  'skills/notes/skill.md': createSkillFile('notes'),
  'skills/old/SKILL.md': Buffer.from('b2cbb5a5', 'hex'),
  'skills/trips/SKILL.md': createSkillFile('trips'),
  'skills/winter/SKILL.md': createSkillFile('trips'),
};

function runLint(app, cwd, ...args) {
  const { status, stdout, stderr } = spawnSync(process.execPath, [CLI_PATH, 'lint', '--json', ...args], {
    cwd,
    env: app.env,
    encoding: 'utf8',
  });
  const findings = JSON.parse(stdout || '[]').map(
    ({ file, line, severity, rule }) => `${file.replaceAll(sep, '/')}:${line} ${severity} ${rule}`,
  );
  return { status, findings, stderr };
}

test('each finding is reported once across many long and short skills', ({ app }) => {
  const names = Array.from({ length: 210 }, (_, index) => `s${1000 + index}`);
  const createBody = (index) => (index % 70 ? '' : 'word '.repeat(6000));
  const directory = app.createDirectory(
    Object.fromEntries(
      names.map((name, index) => [`${name}/SKILL.md`, createSkillFile(name, undefined, createBody(index))]),
    ),
  );
  expect(runLint(app, directory, '.').findings.map((finding) => finding.replace(/\/.* /, ' '))).toEqual(
    names.map((name, index) => `${name} ${createBody(index) ? 'body-too-many-tokens' : 'body-empty'}`),
  );
});

test('a non-portable key that Skillwright supports has severity info, and exits with 0', ({ app }) => {
  const createSkillWithKey = (name, key) => createSkillFile(name).replace('\n---', `\n${key}\n---`);
  const directory = app.createDirectory({
    'meals/SKILL.md': createSkillWithKey('meals', 'user-invocable: false'),
    'trips/SKILL.md': createSkillWithKey('trips', 'context: fork'),
  });
  expect(runLint(app, directory, 'meals')).toMatchObject({
    status: 0,
    findings: ['meals/SKILL.md:4 info key-not-portable'],
  });
  expect(runLint(app, directory, 'trips')).toMatchObject({
    status: 1,
    findings: ['trips/SKILL.md:4 warning key-not-portable'],
  });
});

test('the workspace and a parent directory of its skills produce the same findings', ({ app }) => {
  const directory = app.createDirectory(SAMPLE_TREE);
  const findings = [
    'skills/meals/SKILL.md:3 warning yaml-invalid',
    'skills/meals/docs/a.md:3 warning link-missing',
    'skills/meals/evals/evals.json:1 warning json-syntax',
    'skills/notes/skill.md:1 error skill-file-misnamed',
    'skills/old/SKILL.md:1 error text-encoding',
    'skills/trips/SKILL.md:2 warning name-clash',
    'skills/winter/SKILL.md:2 warning name-clash',
    'skills/winter/SKILL.md:2 warning name-not-folder',
  ];
  expect(runLint(app, directory)).toMatchObject({ status: 1, findings });
  expect(runLint(app, directory, '.', 'skills/meals', '--errors-only')).toMatchObject({
    status: 1,
    findings,
  });
  expect(runLint(app, directory, 'skills/meals/SKILL.md')).toMatchObject({
    status: 1,
    findings: [findings[0]],
  });
  expect(runLint(app, directory, 'skills/meals/docs', '--errors-only')).toMatchObject({
    status: 0,
    findings: [findings[1]],
  });
  expect(runLint(app, directory, 'skills/trips')).toMatchObject({ status: 0, findings: [] });
  expect(
    runLint(app, directory, 'skills/meals', '--fix', '--ignore', 'yaml-invalid,link-missing,json-syntax')
      .status,
  ).toBe(0);
  expect(readFileSync(join(directory, 'skills/meals/SKILL.md'), 'utf8')).toBe(UNQUOTED);
  expect(runLint(app, directory, '--ignore', 'typo').status).toBe(2);
  expect(runLint(app, directory, 'gone')).toMatchObject({
    status: 1,
    stderr: 'error: Path gone does not exist.\n',
  });
  expect(runLint(app, directory, app.createDirectory({})).stderr).toContain('is not a skill');
});

test('--fix converts UTF-16 unless that rule is ignored, preserves line endings, and records versions outside any root', ({
  app,
}) => {
  const encodeUtf16 = (text) => Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`, 'utf16le');
  const skillDirectory = join(
    app.createDirectory({ 'meals/SKILL.md': encodeUtf16(`\n${UNQUOTED}`) }),
    'meals',
  );
  expect(
    runLint(app, app.createDirectory({}), skillDirectory, '--fix', '--ignore', 'text-utf16'),
  ).toMatchObject({
    status: 0,
    findings: [],
  });
  expect(readFileSync(join(skillDirectory, 'SKILL.md'))).toEqual(encodeUtf16(QUOTED));
  const database = new Sqlite(join(app.env.SKILLWRIGHT_HOME, 'skillwright.db'), { readonly: true });
  const reasons = database
    .prepare('SELECT reason FROM versions JOIN skills ON key = skill_key WHERE directory = ? ORDER BY id')
    .pluck()
    .all(skillDirectory);
  database.close();
  expect(reasons).toEqual(['outside', 'fix']);

  expect(runLint(app, skillDirectory, '.')).toMatchObject({
    status: 1,
    findings: ['SKILL.md:1 warning text-utf16'],
  });
  expect(runLint(app, skillDirectory, '.', '--fix')).toMatchObject({ status: 0, findings: [] });
  expect(readFileSync(join(skillDirectory, 'SKILL.md'), 'utf8')).toBe(QUOTED.replaceAll('\n', '\r\n'));
});

test('lint needs no database: it works with a read-only home, and creates none in a writable one', ({
  app,
}) => {
  test.skip(process.platform === 'win32', 'It needs POSIX permissions.');
  const workspace = app.createDirectory({
    'skills/meals/SKILL.md': createSkillFile('meals', 'Use when planning dinners for the week.'),
  });
  const [home, buildDirectory] = [app.createDirectory(), app.createDirectory()];
  for (const directory of [workspace, buildDirectory]) chmodSync(directory, 0o755);
  const env = { ...app.env, HOME: home, SKILLWRIGHT_HOME: join(home, 'data') };
  const run = createUnprivilegedCliRunner(env, workspace, buildDirectory);
  const cleanResult = { status: 0, stdout: '[]\n' };
  const setModes = (directoryMode: number) => {
    for (const entry of readdirSync(home, { recursive: true, withFileTypes: true }))
      chmodSync(
        join(entry.parentPath, entry.name),
        entry.isDirectory() ? directoryMode : directoryMode & 0o666,
      );
    chmodSync(home, directoryMode);
  };

  for (const mode of [0o555, 0o777]) {
    setModes(mode);
    expect(run('lint', '--json')).toMatchObject(cleanResult);
    expect(run('lint', 'skills/meals', '--json')).toMatchObject(cleanResult);
    expect(readdirSync(home)).toEqual([]);
  }

  expect(run('roots')).toMatchObject({ status: 0 });
  setModes(0o555);
  try {
    expect(run('lint', '--json')).toMatchObject(cleanResult);
    // A fix must store a version first.
    expect(run('lint', '--fix')).toMatchObject({ status: 1, stderr: expect.stringContaining(home) });
  } finally {
    setModes(0o777);
  }
});

test('the Problems view filters, fixes, and opens the editor at the line', async ({ app }) => {
  const emptySkills = Array.from({ length: 300 }, (_, index) => [
    `skills/z${index}/SKILL.md`,
    createSkillFile(`z${index}`, undefined, ''),
  ]);
  const directory = app.createDirectory({
    ...SAMPLE_TREE,
    ...Object.fromEntries(emptySkills),
    'skills/trips/SKILL.md': `\uFEFF${createSkillFile('trips')}`,
  });
  const page = await app.launch({ args: [directory] });
  await page
    .getByRole('navigation')
    .getByRole('button', { name: /^Skills/ })
    .click();
  await page.getByRole('button', { name: '3 problems' }).click();
  const list = page.getByRole('list', { name: 'Problems' });
  await expect(page.getByText('Errors: 2 · Warnings: 307')).toBeVisible();
  expect(await list.getByRole('listitem').count()).toBeLessThan(50);

  await page.getByRole('combobox', { name: 'Show' }).selectOption('errors');
  await expect(list.getByRole('heading')).toHaveText(['workspace/skills/notes', 'workspace/skills/old']);
  await page.getByRole('combobox', { name: 'Show' }).selectOption('all');
  await page.getByRole('textbox', { name: 'Filter' }).fill('byte order mark');
  await expect(list.getByRole('heading')).toHaveText(['workspace/skills/trips']);
  await list.getByRole('button', { name: 'Fix' }).dblclick();
  await expect(page.getByText('byte order mark,')).toBeHidden();
  await expect(page.getByText('nothing was fixed')).toBeHidden();
  expect(readFileSync(join(directory, 'skills/trips/SKILL.md'), 'utf8')).toBe(createSkillFile('trips'));
  await page.getByRole('textbox', { name: 'Filter' }).fill('meals');
  await expect(list.getByRole('heading')).toHaveText(['workspace/skills/meals']);
  await list.getByRole('button', { name: 'Fix' }).click();
  await expect(list.getByRole('listitem')).toHaveCount(3);
  expect(readFileSync(join(directory, 'skills/meals/SKILL.md'), 'utf8')).toBe(QUOTED);

  await list.getByRole('button', { name: 'Edit docs/a.md:3' }).click();
  await expect(page.locator('.cm-activeLine')).toHaveText('See [b](b.md).');
});
