import { expect, test } from 'vitest';
import { getProxyConfig } from './proxy.ts';

test.each([
  [{}, undefined],
  [{ HTTPS_PROXY: 'http://proxy.test:7890/' }, 'https=http://proxy.test:7890'],
  [{ http_proxy: 'a.test:1', HTTP_PROXY: 'b.test:2' }, 'http=http://a.test:1;https=http://a.test:1'],
  [
    { https_proxy: 'a.test:1', ALL_PROXY: 'socks5h://b.test:2' },
    'http=socks5://b.test:2;https=http://a.test:1',
  ],
  [{ HTTPS_PROXY: 'http://user:secret@a.test:1' }, undefined],
  [{ HTTPS_PROXY: 'not a URL' }, undefined],
])('%j yields the rules %s', (env, expected) => {
  expect(getProxyConfig(env)?.proxyRules).toBe(expected);
});

test('NO_PROXY matches subdomains, and preserves IP addresses and CIDR ranges', () => {
  const env = { HTTPS_PROXY: 'a.test:1', NO_PROXY: 'corp.test, .lan,10.0.0.0/8,192.168.1.2' };
  expect(getProxyConfig(env).proxyBypassRules).toBe('corp.test,*.corp.test,lan,*.lan,10.0.0.0/8,192.168.1.2');
});
