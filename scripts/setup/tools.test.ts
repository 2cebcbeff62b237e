// Runs scripts/run.js in a temporary project, on a PATH without Python, a compiler or micromamba.
import { execFile, execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { requireCommand } from '../../tests/support/files/prerequisites.ts';
import { createTempDirectory } from '../../tests/support/services/temp-workspace.ts';
import { findArchive, isSupportedVersion } from './node.js';

test.each([
  ...['20.20.2', '22.12.0', '22.13.1', '22.17.1', '23.11.0', '25.2.0'].map((version) => [version, false]),
  ...['22.18.0', '24.0.0', '26.0.0', '27.1.0'].map((version) => [version, true]),
])('Node %s is supported: %s', (version, expected) => {
  expect(isSupportedVersion(version)).toBe(expected);
});

test('each platform gets its own archive', () => {
  const suffixes = ['darwin-arm64.tar.xz', 'darwin-arm64.tar.gz', 'win-x64.7z', 'win-x64.zip'];
  const checksums = suffixes
    .map((suffix, index) => `${`${index}`.repeat(64)}  node-v24.1.0-${suffix}\n`)
    .join('');
  expect(findArchive(checksums, 'darwin', 'arm64').sha256).toBe('1'.repeat(64));
  expect(findArchive(checksums, 'win32', 'x64').fileName).toBe('node-v24.1.0-win-x64.zip');
  expect(() => findArchive(checksums, 'linux', 'riscv64')).toThrow('no build for linux-riscv64');
});

function writeScript(path, body) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
}

/** Writes `bin/node` and `bin/npm`, which start the real programs. `node` sets `NODE_SOURCE` to `source`. */
function writeNodeDistribution(directory, source) {
  writeScript(join(directory, 'bin/node'), `NODE_SOURCE=${source} exec "${process.execPath}" "$@"`);
  writeScript(join(directory, 'bin/npm'), `exec "${requireCommand('npm')}" "$@"`);
}

/** Serves a release in the layout of the official site. It also accepts a proxy's absolute request URLs. */
async function startMirror({ target = `${process.platform}-${process.arch}`, nodeScript = '' } = {}) {
  const [directory, name] = [createTempDirectory(), `node-v24.1.0-${target}`];
  writeNodeDistribution(join(directory, name), 'mirror');
  if (nodeScript) writeScript(join(directory, name, 'bin/node'), nodeScript);
  const archive = execFileSync('tar', ['-czf', '-', '-C', directory, name]);
  const mirror = { url: '', sha256: createHash('sha256').update(archive).digest('hex'), requests: [] };
  const server = createServer(({ url }, response) => {
    mirror.requests.push(url);
    const body = {
      '/latest-v24.x/SHASUMS256.txt': `${mirror.sha256}  ${name}.tar.gz\n`,
      [`/v24.1.0/${name}.tar.gz`]: archive,
    }[new URL(url, mirror.url).pathname];
    response.writeHead(body ? 200 : 404).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  mirror.url = `http://127.0.0.1:${server.address().port}`;
  return mirror;
}

/** A project with one dependency, whose install script needs Python. `overrides` replace properties of `process`. */
function createProject(version, overrides = {}) {
  const dependencies = { native: 'file:native.tgz' };
  const directory = createTempDirectory({
    'package.json': JSON.stringify({ type: 'module', engines: manifest.engines, dependencies }),
    'package/package.json':
      '{ "name": "native", "version": "1.0.0", "scripts": { "install": "python3 -V" } }',
    'package-lock.json': JSON.stringify({
      lockfileVersion: 3,
      packages: {
        '': { dependencies },
        'node_modules/native': { version: '1.0.0', resolved: dependencies.native, hasInstallScript: true },
      },
    }),
    'identity.cjs': `
      Object.defineProperty(process.versions, 'node', { value: '${version}' });
      for (const [name, value] of Object.entries(${JSON.stringify(overrides)})) Object.defineProperty(process, name, { value });`,
  });
  execFileSync('tar', ['-czf', 'native.tgz', 'package'], { cwd: directory });
  cpSync(dirname(import.meta.dirname), join(directory, 'scripts'), { recursive: true });
  writeNodeDistribution(directory, 'local');
  const addCommand = (name, body) => writeScript(join(directory, 'bin', name), body);
  for (const name of ['tar', 'gzip', 'sh']) addCommand(name, `exec "${requireCommand(name)}" "$@"`);

  const runTask = (args, variables = {}) =>
    new Promise((resolve) => {
      const env = { PATH: join(directory, 'bin'), HOME: directory, npm_config_offline: 'true', ...variables };
      const child = execFile(
        process.execPath,
        ['--require', './identity.cjs', 'scripts/run.js', ...args],
        { cwd: directory, env },
        (_error, stdout, stderr) => resolve({ status: child.exitCode, stdout: stdout.trim(), stderr }),
      );
    });
  const getNodeSource = (variables) => runTask(['tool', 'node', '-p', 'process.env.NODE_SOURCE'], variables);
  return { directory, addCommand, runTask, getNodeSource };
}

describe.skipIf(process.platform === 'win32')('set-up (POSIX only: the fixtures are shell scripts)', () => {
  test('an unsupported Node downloads the official build once, and packages install without scripts', async () => {
    const [mirror, project] = [await startMirror(), createProject('20.20.2')];
    const variables = { NODEJS_ORG_MIRROR: `${mirror.url}/` };
    expect(await project.getNodeSource(variables)).toMatchObject({ status: 0, stdout: 'mirror' });
    expect(existsSync(join(project.directory, 'node_modules/native/package.json'))).toBe(true);
    expect(await project.getNodeSource(variables)).toEqual({ status: 0, stdout: 'mirror', stderr: '' });
    expect(mirror.requests).toHaveLength(2);
  });

  test("nvm's mirror variable and a proxy are honoured", async () => {
    const [proxy, mirror] = [await startMirror(), await startMirror()];
    const variables = { NVM_NODEJS_ORG_MIRROR: mirror.url, HTTP_PROXY: proxy.url };
    expect(await createProject('25.0.0').getNodeSource(variables)).toMatchObject({ stdout: 'mirror' });
    expect([proxy.requests[0], mirror.requests]).toEqual([`${mirror.url}/latest-v24.x/SHASUMS256.txt`, []]);
  });

  test('an x64 Node under Rosetta is replaced by the arm64 build', async () => {
    const mirror = await startMirror({ target: 'darwin-arm64' });
    const project = createProject('24.1.0', { platform: 'darwin', arch: 'x64' });
    project.addCommand('sysctl', 'echo 1');
    expect(await project.getNodeSource({ NODEJS_ORG_MIRROR: mirror.url })).toMatchObject({
      stdout: 'mirror',
    });
  });

  test.each([
    ['a wrong checksum', {}, { sha256: '0'.repeat(64) }, /has SHA-256 \w+, expected 0{64}/],
    ['a build that cannot run', { nodeScript: 'echo GLIBC_2.28 not found >&2; exit 1' }, {}, /GLIBC_2.28/],
  ])('%s installs nothing, and the error names the cause', async (_name, options, changes, expected) => {
    const [mirror, project] = [Object.assign(await startMirror(options), changes), createProject('22.13.0')];
    const { status, stderr } = await project.getNodeSource({ NODEJS_ORG_MIRROR: mirror.url });
    expect(status).toBe(1);
    expect(stderr).toMatch(expected);
    expect(stderr).toContain('NODEJS_ORG_MIRROR');
    expect(readdirSync(join(project.directory, '.toolchain'))).toEqual([]);
  });

  test('conda-forge is used only after the official build has failed', async () => {
    const mirror = await startMirror();
    for (const [path, expectedSource] of [
      ['', 'mirror'],
      ['/missing', 'conda'],
    ]) {
      const project = createProject('20.20.2');
      writeNodeDistribution(join(project.directory, 'conda'), 'conda');
      project.addCommand('micromamba', `[ "$1 $3" = "create -p" ] && "${requireCommand('mv')}" conda "$4"`);
      const { stdout } = await project.getNodeSource({ NODEJS_ORG_MIRROR: mirror.url + path });
      expect(stdout).toBe(expectedSource);
    }
  });

  test("Electron's installer uses npm's proxy, and its failure names ELECTRON_MIRROR", async () => {
    const project = createProject('24.1.0');
    expect(await project.getNodeSource()).toMatchObject({ status: 0 });
    const installerPath = join(import.meta.dirname, '../../node_modules/electron/install.js');
    // A copy of the real installer, so that an Electron which is already installed does not satisfy it.
    const packageDirectory = join(project.directory, 'node_modules/electron');
    mkdirSync(packageDirectory);
    for (const name of ['install.js', 'package.json', 'checksums.json']) {
      writeFileSync(join(packageDirectory, name), readFileSync(join(dirname(installerPath), name)));
    }
    const proxyTargets = [];
    const proxy = createServer().on('connect', ({ url }, client) => {
      proxyTargets.push(url);
      client.end('HTTP/1.1 403 Forbidden\r\n\r\n');
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void proxy.close());
    const mirrorHost = new URL((await startMirror()).url).host;

    const { status, stderr } = await project.runTask(['start'], {
      NODE_PATH: join(dirname(installerPath), '..'),
      ELECTRON_MIRROR: `https://${mirrorHost}/`,
      npm_config_https_proxy: `http://127.0.0.1:${proxy.address().port}`,
    });
    expect(proxyTargets).toContain(mirrorHost);
    expect({ status, stderr }).toEqual({ status: 1, stderr: expect.stringContaining('ELECTRON_MIRROR') });
  });
});
