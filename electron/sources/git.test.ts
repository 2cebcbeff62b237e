import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { createSkillFile, writeTree } from '../../tests/support/files/tree.ts';
import { matchAppError } from '../../tests/support/services/app-error.ts';
import { createTempDirectory } from '../../tests/support/services/temp-workspace.ts';
import { commitAll, runGit } from '../../tests/support/files/import-sources.ts';
import { parseGitUrl } from './git-url.ts';
import { readSource } from './read-source.ts';

beforeEach(() => {
  vi.stubEnv('no_proxy', '127.0.0.1');
  return () => void vi.unstubAllEnvs();
});

async function startServer(listener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return { server, host: `127.0.0.1:${server.address().port}` };
}

/** Serves the repository in `directory` over git's smart HTTP protocol, at any URL path. */
const serveRepository = (directory) =>
  startServer((request, response) => {
    const isAdvertisement = request.method === 'GET';
    const args = [
      'upload-pack',
      '--stateless-rpc',
      ...(isAdvertisement ? ['--advertise-refs'] : []),
      directory,
    ];
    const child = spawn('git', args, { env: { ...process.env, GIT_PROTOCOL: 'version=2' } });
    response.setHeader(
      'content-type',
      `application/x-git-upload-pack-${isAdvertisement ? 'advertisement' : 'result'}`,
    );
    request.pipe(child.stdin);
    child.stdout.pipe(response);
  });

/** Creates a script that writes a marker file when it runs. */
function createMarkerScript() {
  const directory = createTempDirectory();
  const [program, markerPath] = [join(directory, 'reference-transaction'), join(directory, 'ran')];
  writeTree(directory, { 'reference-transaction': `#!/bin/sh\ntouch '${markerPath}'\n` });
  chmodSync(program, 0o755);
  return { directory, program, hasRun: () => existsSync(markerPath) };
}

test('reads files as committed, without running hooks or filters, or following links or submodules', async () => {
  const directory = commitAll(
    createTempDirectory({
      '.gitattributes': '*.md filter=mark eol=crlf\n',
      'meals/SKILL.md': createSkillFile('meals'),
      'meals/empty': '',
      'meals/list.sh': 'ls\n',
      'meals/up': { link: '..' },
      'meals/菜单.bin': Buffer.from([0, 10, 255]),
    }),
  );
  runGit(directory, 'update-index', '--chmod=+x', 'meals/list.sh');
  runGit(directory, 'update-index', '--add', '--cacheinfo', `160000,${'1'.repeat(40)},meals/vendor`);
  runGit(directory, 'commit', '--message=More');
  const marker = createMarkerScript();
  const home = createTempDirectory({
    config: `[core]\nhooksPath=${marker.directory}\n[filter "mark"]\nsmudge=${marker.program}\n`.replaceAll(
      '\\',
      '/',
    ),
  });
  vi.stubEnv('GIT_CONFIG_GLOBAL', join(home, 'config'));

  const [mealsSkill] = (await readSource(pathToFileURL(directory).href)).skills;
  expect(mealsSkill.files).toEqual([
    { path: 'SKILL.md', mode: 0o644, bytes: Buffer.from(createSkillFile('meals')) },
    { path: 'empty', mode: 0o644, bytes: Buffer.alloc(0) },
    { path: 'list.sh', mode: 0o755, bytes: Buffer.from('ls\n') },
    { path: '菜单.bin', mode: 0o644, bytes: Buffer.from([0, 10, 255]) },
  ]);
  expect(mealsSkill.excludedPaths).toEqual([
    { path: 'up', reason: 'link' },
    { path: 'vendor', reason: 'submodule' },
  ]);
  expect(marker.hasRun()).toBe(false);
});

test('the URL of a directory’s web page selects that directory and branch', async () => {
  const directory = commitAll(createTempDirectory({ 'skills/meals/SKILL.md': createSkillFile('meals') }));
  runGit(directory, 'switch', '--create', 'next');
  writeTree(directory, { 'skills/菜单/SKILL.md': createSkillFile('菜单') });
  commitAll(directory);
  runGit(directory, 'switch', 'main');
  const { host } = await serveRepository(directory);
  const listSkillPaths = async (urlSuffix) =>
    (await readSource(`http://${host}/team/kitchen${urlSuffix}`)).skills.map(({ path }) => path);

  expect(await listSkillPaths('.git')).toEqual(['skills/meals']);
  expect(await listSkillPaths('/tree/next?tab=readme')).toEqual(['skills/meals', 'skills/菜单']);
  expect(await listSkillPaths(`/-/blob/next/skills/${encodeURIComponent('菜单')}/SKILL.md`)).toEqual([
    'skills/菜单',
  ]);
});

test('a server that requires a password fails without a prompt, and the error contains no password', async () => {
  const { host } = await startServer((_request, response) =>
    response.writeHead(401, { 'www-authenticate': 'Basic' }).end(),
  );
  const marker = createMarkerScript();
  vi.stubEnv('GIT_ASKPASS', marker.program);
  vi.stubEnv('GIT_CONFIG_GLOBAL', join(createTempDirectory({ config: '' }), 'config'));
  for (const user of ['', 'me:hunter2@', 'hunter2@']) {
    const error = await readSource(`http://${user}${host}/a.git`).catch((caughtError) => caughtError);
    expect(error.reason.code).toBe('git-failed');
    expect(error.message).not.toContain('hunter2');
  }
  expect(marker.hasRun()).toBe(false);
});

test('cancelling closes the connection and removes the temporary directory', async () => {
  const { server, host } = await startServer(() => {});
  const tempDirectory = createTempDirectory();
  for (const name of ['TMPDIR', 'TEMP']) vi.stubEnv(name, tempDirectory);
  const controller = new AbortController();
  const pendingRead = readSource(`http://${host}/a.git`, { signal: controller.signal });
  const [, response] = await once(server, 'request');
  controller.abort(new Error('Enough'));
  await Promise.all([expect(pendingRead).rejects.toThrow('Enough'), once(response, 'close')]);
  expect(readdirSync(tempDirectory)).toEqual([]);
});

test('only an unambiguous URL is passed to git', () => {
  for (const input of [
    '--upload-pack=x',
    '-u@host:x',
    'ext::sh -c x',
    'ssh://-oProxyCommand=x',
    'C:\\skills',
    './a@b:c',
  ])
    expect(parseGitUrl(input), input).toBeUndefined();
  expect(parseGitUrl('git@example.com:team/skills.git')?.url).toBe('git@example.com:team/skills.git');
});

test('a ref in the URL selects the commit, and an unknown ref is rejected', async () => {
  const directory = commitAll(createTempDirectory({ 'meals/SKILL.md': 'First.' }));
  runGit(directory, 'tag', 'v1');
  runGit(directory, 'branch', 'release/1');
  const commit = runGit(directory, 'rev-parse', 'HEAD').trim();
  writeTree(directory, { 'meals/SKILL.md': 'Latest.' });
  commitAll(directory);
  const url = `http://${(await serveRepository(directory)).host}/team/kit`;
  const readSkillText = async (source: string) => String((await readSource(source)).skills[0].files[0].bytes);

  for (const suffix of [
    '.git#v1',
    '#release/1',
    `.git#${commit}`,
    '.git?ref=v1',
    '/blob/v1/meals/SKILL.md#L1',
  ])
    expect(await readSkillText(url + suffix), suffix).toBe('First.');
  expect(await readSkillText(`${pathToFileURL(directory).href}#v1`)).toBe('First.');
  expect(await readSkillText(`${url}?tab=readme-ov-file#install`)).toBe('Latest.');
  await expect(readSource(`${url}.git#v9`)).rejects.toMatchObject(matchAppError('git-failed'));
  await expect(readSource(`${url}?version=GBnext`)).rejects.toMatchObject(
    matchAppError('git-parameter-unsupported'),
  );
  await expect(readSource(`${url}?ref=v1#v2`)).rejects.toMatchObject(matchAppError('git-ref-ambiguous'));
});
