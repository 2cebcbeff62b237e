// The sandbox imports internal modules of sandbox-runtime. These tests need no user namespaces, so an upgrade that
// breaks the imports fails here even where the tests in the real sandbox are skipped.
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer, get } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { requireCommand } from '../../tests/support/files/prerequisites.ts';
import { createTempDirectory } from '../../tests/support/services/temp-workspace.ts';
import { startProxy } from './proxy.ts';
import { getSeccompHelperPath, wrapScript } from './runtime.ts';

const unixTest = test.skipIf(process.platform === 'win32');

function createPolicy() {
  const directory = createTempDirectory({ 'hidden/readable/a': '', 'writable/guarded/a': '' });
  const [hidden, readable, writable, guarded] = [
    'hidden',
    'hidden/readable',
    'writable',
    'writable/guarded',
  ].map((path) => join(directory, path));
  return { hidden: [hidden], readable: [readable], writable: [writable], readOnly: [guarded] };
}

test.runIf(process.platform === 'linux')('gives bubblewrap a mount for each path of the policy', async () => {
  requireCommand('bwrap');
  const policy = createPolicy();
  const { argv, release } = await wrapScript('echo marker', policy);
  onTestFinished(release);
  const commandLine = argv.join(' ');
  expect(commandLine).toContain(`--tmpfs ${policy.hidden[0]}`);
  expect(commandLine).toContain(`--remount-ro ${policy.hidden[0]}`);
  expect(commandLine).toContain(`--ro-bind ${policy.readable[0]} ${policy.readable[0]}`);
  expect(commandLine).toContain(`--bind ${policy.writable[0]} ${policy.writable[0]}`);
  expect(commandLine).toContain(`--ro-bind ${policy.readOnly[0]} ${policy.readOnly[0]}`);
  expect(argv).toEqual(expect.arrayContaining(['--unshare-net', '--unshare-pid', '--dev']));
  expect(argv.at(-1)).toContain('echo marker');
});

unixTest('gives Seatbelt a rule for each path of the policy', async () => {
  const policy = createPolicy();
  const platformSpy = vi.spyOn(process, 'platform', 'get').mockReturnValue('darwin');
  onTestFinished(() => platformSpy.mockRestore());
  const commandLine = (await wrapScript('echo marker', policy)).argv.join(' ');
  for (const text of ['sandbox-exec', '(deny default', 'echo marker']) expect(commandLine).toContain(text);
  for (const path of Object.values(policy).flat()) expect(commandLine).toContain(`(subpath "${path}")`);
});

test.runIf(process.platform === 'linux' && ['x64', 'arm64'].includes(process.arch))(
  'finds the seccomp helper in the package',
  () => expect(existsSync(getSeccompHelperPath())).toBe(true),
);

unixTest('the proxy connects only to an allowed host, and only with its token', async () => {
  const server = createServer((_request, response) => response.end()).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  const host = `127.0.0.1:${server.address().port}`;

  async function requestThroughProxy(hosts: string[], hasToken = true) {
    const { address, refusedHosts, close } = await startProxy(hosts, createTempDirectory(), {});
    onTestFinished(close);
    const headers = hasToken ? { 'proxy-authorization': `Basic ${btoa(`srt:${address.token}`)}` } : {};
    const request = get({ ...address, host: '127.0.0.1', path: `http://${host}/`, headers, agent: false });
    const [response] = await once(request, 'response');
    return [response.resume().statusCode, ...refusedHosts];
  }

  expect(await requestThroughProxy([host])).toEqual([200]);
  expect(await requestThroughProxy([])).toEqual([403, host]);
  expect(await requestThroughProxy([host], false)).toEqual([407]);
});
