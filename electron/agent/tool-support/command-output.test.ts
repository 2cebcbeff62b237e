import { expect, test } from 'vitest';
import { createPrivateKey, GITHUB_TOKEN } from '../../../tests/support/files/secrets.ts';
import { createOutputCollector } from './command-output.ts';

function collectOutput(text, chunkSize) {
  const output = createOutputCollector(
    new Map([
      ['/app', '.'],
      ['/app/skills/a (1)', '$SKILL_DIR'],
    ]),
  );
  for (let index = 0; index < text.length; index += chunkSize)
    output.append(text.slice(index, index + chunkSize));
  return output.finish();
}

test.each([
  ['/app/a.py:1 in /app.', './a.py:1 in ..'],
  ['"/app/skills/a (1)/run.sh" -I/app', '"$SKILL_DIR/run.sh" -I.'],
  ['src/app /apple /app.old ./app', 'src/app /apple /app.old ./app'],
  ['\u001b[31m/app\u001b[0m\r\n50%\r100%\n', '.\n50%\n100%'],
])('%j gives the same output for every chunk size', (text, expected) => {
  for (const chunkSize of [1, 3, 1000]) expect(collectOutput(text, chunkSize)).toBe(expected);
});

test('a very long line is truncated, and its paths are still replaced', () => {
  const text = collectOutput('/app/a '.repeat(50_000), 1001);
  expect(text.length).toBeLessThan(16_200);
  expect(text).not.toContain('app');
});

test('progress never shows part of a secret that arrives in chunks', () => {
  const output = createOutputCollector(new Map());
  const key = createPrivateKey();
  for (const character of `Using ${GITHUB_TOKEN} with password = "blue heron 42"\n${key}`) {
    output.append(character);
    expect(output.getRecentText()).not.toMatch(new RegExp(`ghp_|heron|${key.slice(28, 32)}`));
  }
  expect(output.finish()).toContain('Using [MASKED_SECRET] with password = "[MASKED_SECRET]"');
});

test.each([0, 200_000])(
  'a secret at either truncation boundary is masked, with %i characters between',
  (length) => {
    const text = `${' '.repeat(3980)}${GITHUB_TOKEN}\n${'.\n'.repeat(length)}${GITHUB_TOKEN}${'\n'.repeat(11_979)}.`;
    const result = collectOutput(text, 1001);
    expect(result.match(/\[MASKED_SECRET\]/g)).toHaveLength(2);
    for (const part of [GITHUB_TOKEN.slice(0, 8), GITHUB_TOKEN.slice(-8)]) expect(result).not.toContain(part);
  },
);

test('masks a secret in UTF-16 output of either byte order, and keeps NUL separators', () => {
  const littleEndian = Buffer.from(`host=db\r\nvalue ${GITHUB_TOKEN}\r\n`, 'utf16le');
  for (const bytes of [littleEndian, Buffer.from(littleEndian).swap16()]) {
    const output = createOutputCollector(new Map());
    output.append(bytes.toString());
    expect(output.finish()).toContain('host=db\nvalue [MASKED_SECRET]');
  }
  const output = createOutputCollector(new Map());
  output.append('a.txt\0b\0c.txt');
  expect(output.finish()).toBe('a.txt\0b\0c.txt');
});
