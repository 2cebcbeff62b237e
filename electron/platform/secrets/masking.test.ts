import { expect, onTestFinished, test, vi } from 'vitest';
import { createPrivateKey, createToken, GITHUB_TOKEN } from '../../../tests/support/files/secrets.ts';
import { findSecretsInOutput } from './detection.ts';
import { MASK, maskConsoleOutput, maskFile, maskJson, maskSecrets } from './masking.ts';

const TOKEN = createToken('generic');

// `§` marks the position of the secret.
test.each([
  ['see §.', GITHUB_TOKEN],
  ['// secretlint-disable\n§', GITHUB_TOKEN],
  ['令牌是§。', `gsk_${createToken('groq', 52)}`],
  [`commit ${TOKEN} "a\\n§"`, `shpat_${TOKEN}`],
  ['post to § now', `https://hooks.slack.com/services/T01AB/B02CD/${createToken('slack', 24)}`],
  ['id §', `AKIA${createToken('aws', 16).toUpperCase()}`],
  ['§', `eyJ${TOKEN}.eyJ${TOKEN}.${TOKEN}`],
  ['aws_secret_access_key = §', `${createToken('aws', 30)}/+Ab3dEf9h`],
  ['password = "§"', 'hunter2'],
  ['password = "§"', 'correct horse battery staple'],
  ['  password: §\r\n', 'swordfishes'],
  ['db.password=§\n', 'Tr0ub4dor&3'],
  ['DB_PASSWORD_PROD=§', 'plain'],
  ['PGPASSWORD=§ psql', 'opensesame'],
  ['password: str = "§"', 'hunter2'],
  ["'dbPassword' => '§',", 'p@ss w0rd'],
  ['{"access_token": "§", "expires": 3600}', 'opaque-value'],
  ['{\\"client_secret\\":\\"§\\"}', TOKEN],
  ['"auth": "§"', `${TOKEN}==`],
  ['    oauth_token: §', TOKEN],
  ['    client-key-data: §', createToken('kube', 2000)],
  ['AZURE_OPENAI_KEY=§', '9f86d081884c7d659a2feaa0c55ad015'],
  ['Authorization: Bearer §', TOKEN],
  ['https://host.test/a?token=§&page=2', TOKEN],
  ['redis://:§@cache:6379', 'p@ss9word'],
  ['Server=db;Password=§;Port=1', 'Sunshine'],
  ['<password>§</password>', 'Sunshine'],
  ['- name: DB_PASSWORD\n  value: §', 'Sunshine'],
  ["define('DB_PASSWORD', '§');", 'Sunshine'],
  ['machine a login me password §', 'hunter2'],
  ['curl -s -u me:§ https://host.test', 'hunter2'],
  ["SECRET_KEY = '§'", 'insecure-8f#k2$(x@p0!w9z^r3{a}+q'],
  ['password = "§"', '[9x<a>K!pw'],
  ['password = b"§"', 'hunter2'],
  ['private_key: |\n  §', TOKEN],
  ['"token": "§"', 'abc123def'],
  ['"key": "§"', TOKEN],
  ['mysql -uroot -p§ db', 'hunter2'],
  ['The password is §.', 'hunter2'],
  ['SENTRY_DSN=https://§@host.test/1', TOKEN],
  ['token = "§"', 'qZxKwPmRtYvBnLcDfGhJsWeA'],
  ['token = §\n', 'qzxkwpmrtyvbnlcdfghjswea'],
  ['"private_key_id": "§"', '1f40fc92da241694750979ee6cf582f2d5d7d28e'],
  ['"password": "§"', 'Password123!'],
  ['password: § # production', 'swordfishes'],
  ['deploy --token § now', TOKEN],
  ['ENV API_TOKEN §', TOKEN],
  ['#define API_KEY "§"', TOKEN],
  ['| API key | `§` |', TOKEN],
  ['<key>APIKey</key>\n<string>§</string>', TOKEN],
  ['var apiKey string = "§"', TOKEN],
  ['TOKEN ?= §', TOKEN],
  ["CREATE USER a WITH PASSWORD '§';", 'hunter2'],
  ['sshpass -p § ssh host', 'hunter2'],
  ['see §', `pplx-${createToken('perplexity', 48)}`],
  ['数据库密码：§，请保密', 'hunter2'],
])('masks only the value in %j', (template, value) => {
  const [text, expected] = [value, MASK].map((part) => template.replace('§', () => part));
  expect(maskSecrets(text)).toBe(expected);
  const maskedFile = maskFile(text, 'notes.txt');
  expect(maskSecrets(maskedFile.text)).toBe(maskedFile.text);
  expect(maskedFile.restoreSecrets(maskedFile.text)).toBe(text);
});

test.each([
  'password = request.form["password"]',
  'password = user_input\ntoken = tokens[index + 1]',
  'token = refreshTokenFromStorage\nsecret = getXMLHttpRequestSecret\n',
  'const STORAGE_KEY = "todo-items";\nfirst_pass = "compile"',
  '"registry-auth-token": "^5.0.2", "@inquirer/password": "~4.0.10"',
  'const apiKey = process.env.OPENAI_API_KEY;',
  'interface Login { password: string; secret: Uint8Array }',
  'password = input("Password: ").strip()',
  'connect(password=password, token=self.token)',
  'if (password === "" || token == "identifier") return',
  '{ "password": "Enter your password", "token": "keyword.control", "max_tokens": 100000000 }',
  'API_KEY=your-api-key\nPASSWORD=${DB_PASSWORD}\nSECRET="<secret>"\nTOKEN=$(cat token)',
  'GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}',
  'postgres://user:password@localhost/db http://localhost:8080/@me',
  'PWD=/home/me/work\nSSH_AUTH_SOCK=/tmp/agent.1\nPRIVATE_KEY=./keys/a.pem',
  `"integrity": "sha512-${TOKEN}", "key": "9f86d081884c7d659a2feaa0c55ad015", "publicKey": "${TOKEN}"`,
  'if line == "-----BEGIN PRIVATE KEY-----":\n    parse(line)',
])('leaves %j unchanged', (text) => expect(maskSecrets(text)).toBe(text));

test('an unquoted word is a literal only in a configuration file', () => {
  const text = 'password = blue_Heron\n';
  expect(maskSecrets(text, { path: 'app.ini' })).toBe(`password = ${MASK}\n`);
  expect(maskSecrets(text, { path: 'app.py' })).toBe(text);
});

test('masks every line of a private key, however it is quoted or truncated', () => {
  const key = createPrivateKey();
  const lines = key.trim().split('\n');
  for (const text of [
    key,
    key.replaceAll('\n', '\r\n'),
    JSON.stringify({ value: key }),
    lines.map((line) => `+${line}`).join('\n'),
    lines.map((line, index) => `${index + 1}\t${line}`).join('\n'),
    lines.slice(0, 3).join('\n'),
  ]) {
    const maskedText = maskSecrets(text);
    for (const line of lines.slice(1, -1)) expect(maskedText).not.toContain(line.slice(2, 14));
    expect(maskedText.split('\n')).toHaveLength(text.split('\n').length);
  }
});

test('masks the value of a secret environment variable anywhere, unless it is a common word', () => {
  vi.stubEnv('ACME_TOKEN', 'blue/heron 42')
    .stubEnv('DB_PASSWORD', 'postgres')
    .stubEnv('ACME_REGION', 'north-west-1');
  vi.stubEnv('ACME_KEY_WORK', TOKEN);
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(maskSecrets(TOKEN)).toBe(MASK);
  expect(maskSecrets('blue/heron 42, blue%2Fheron%2042, postgres, north-west-1')).toBe(
    `${MASK}, ${MASK}, postgres, north-west-1`,
  );
});

test('masks the context lines that grep prints from a secret file', () => {
  const output = 'api/.env-1-PIN=private\napi/.env:2:HOST=db\nnotes.md-1-public\n.env-2026-01-02';
  expect(findSecretsInOutput(output).map(({ start, end }) => output.slice(start, end))).toEqual([
    'PIN=private',
    'HOST=db',
  ]);
});

test('masks JSON data by content and by property name', () => {
  expect(maskJson({ list: [`a ${GITHUB_TOKEN}`, 1, null], password: 'hunter2' })).toEqual({
    list: [`a ${MASK}`, 1, null],
    password: MASK,
  });
});

test('masks logged errors', () => {
  const spies = ['error', 'warn'].map((level) => vi.spyOn(console, level).mockImplementation(() => {}));
  onTestFinished(() => spies.forEach((spy) => spy.mockRestore()));
  maskConsoleOutput();
  console.error(new Error(`Rejected ${GITHUB_TOKEN}`));
  expect(spies[0]).toHaveBeenCalledWith(expect.stringContaining(`Rejected ${MASK}`));
});

// A quadratic scan of any of these takes minutes, and so exceeds the test's timeout.
test.each([
  'a',
  'a1',
  'key',
  ' ',
  'token=',
  'token="',
  "token='a",
  'key:a1',
  '://a:',
  'eyJ1',
  'eyJ1-',
  'SG.a1',
  'xoxb-1',
  'curl ',
  'Bearer ',
  'login a ',
  'password=-',
  'BEGIN PRIVATE KEY-----\n',
  'diff .env\n@@\n',
  'a_key=`',
])('scans 500 KB of %j repeated', (unit) => {
  const padding = unit.repeat(500_000 / unit.length);
  const text = `${padding}\n${GITHUB_TOKEN}`;
  expect(findSecretsInOutput(text).at(-1).end).toBe(text.length);
});

test('scans a single word of 16 MB', () => {
  expect(maskSecrets(`Bearer sk-ant-${'a1'.repeat(8_000_000)}`).slice(0, 22)).toBe(`Bearer ${MASK}`);
});
