import { expect, test } from 'vitest';
import { normalizeHost } from './hosts.ts';

test.each([
  [' Files.Example. ', 'files.example'],
  ['a.example:80', 'a.example:80'],
  ['localhost:3000', 'localhost:3000'],
  ['例子.example', 'xn--fsqu00a.example'],
  ['0x7f.1:8080', '127.0.0.1:8080'],
  ['[0:0:0:0:0:0:0:1]:443', '[::1]:443'],
])('%j is normalized to %s', (input, expectedHost) => {
  expect(normalizeHost(input)).toBe(expectedHost);
});

test.each([
  '',
  '*',
  '*.example.com',
  '.example.com',
  'example',
  'https://a.example',
  'a.example/path',
  'a.example@b.example',
  'a.example,b.example',
  'a.example\nb.example',
  'a.example:0',
  'a.example:65536',
  '::1',
  `${'a.'.repeat(130)}example`,
])('invalid host %# is refused', (input) => {
  expect(() => normalizeHost(input)).toThrow('is not a host');
});
