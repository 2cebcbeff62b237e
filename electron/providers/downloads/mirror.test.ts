import { expect, test } from 'vitest';
import { matchAppError } from '../../../tests/support/services/app-error.ts';
import { getFallbackEndpoint, parseMirrorAddress } from './mirror.ts';

test.each([
  'mirror.example',
  ' HTTPS://Mirror.Example// \n',
  'https:/mirror.example',
  'https//mirror.example',
  'https:\\\\mirror.example',
  'ｈｔｔｐｓ：／／mirror。example',
  'https：、、mirror。example。',
  '“https://mirror.example”',
  '<https://mirror.example:443/>',
  'export HF_ENDPOINT=https://mirror.example',
  '$env:HF_ENDPOINT = "https://mirror.example"',
  'set "HF_ENDPOINT=https://mirror.example"',
  'https://mirror.example/?from=search#usage',
  'mirror.example/Qwen/Qwen3-4B-GGUF/resolve/main/Qwen3-4B-Q4_K_M.gguf?download=true',
])('%j is normalised to https://mirror.example', (input) => {
  expect(parseMirrorAddress(input)).toBe('https://mirror.example');
});

test.each([
  [' ', null],
  ['localhost:8080', 'http://localhost:8080'],
  ['127.0.0.1:8080/', 'http://127.0.0.1:8080'],
  ['localhost.example', 'https://localhost.example'],
  ['httpserver.example', 'https://httpserver.example'],
  ['cache:8443', 'https://cache:8443'],
  ['http://cache/api/hub/', 'http://cache/api/hub'],
])('%j is parsed as %j', (input, expected) => {
  expect(parseMirrorAddress(input)).toBe(expected);
});

test.each([
  ['ftp://mirror.example', 'mirror-scheme-unsupported'],
  ['https://user:secret@mirror.example', 'mirror-credentials'],
  ['user:secret@mirror.example', 'mirror-credentials'],
  ['one.example two.example', 'mirror-whitespace'],
  ['镜像', 'mirror-host-invalid'],
  ['https://', 'mirror-host-invalid'],
  ['/srv/models', 'mirror-host-invalid'],
  ['mirror.example:99999', 'mirror-host-invalid'],
  ['HF_ENDPOINT=', 'mirror-host-invalid'],
])('%j is rejected with %s', (input, code) => {
  expect(() => parseMirrorAddress(input)).toThrow(matchAppError(code));
});

test('the fallback is HF_ENDPOINT, or Hugging Face if that is unset or empty', () => {
  expect(getFallbackEndpoint('https://mirror.example/')).toBe('https://mirror.example');
  expect(getFallbackEndpoint('')).toBe('https://huggingface.co');
  expect(getFallbackEndpoint()).toBe('https://huggingface.co');
});
