import { describe, expect, test } from 'vitest';
import { CHAT_MODES } from '../../../shared/domain/approvals.ts';
import { evaluatePermission } from './permissions.ts';

const diff = { text: '', added: 1, removed: 0 };
const createWriteAction = (path, isGuarded = false) => ({
  kind: 'write',
  path,
  created: false,
  guarded: isGuarded,
  diff,
});
const createReadAction = (...paths) => ({ kind: 'read', paths });
const createShellAction = (command, overrides = {}) => ({ kind: 'shell', command, ...overrides });
const getSuggestedRules = (action, rules = []) => evaluatePermission(action, 'ask', rules).rules;
const createRules = (...commands) =>
  commands.flatMap((command) => getSuggestedRules(createShellAction(command)));
const getVerdicts = (action, rules) =>
  CHAT_MODES.map((mode) => evaluatePermission(action, mode, rules).verdict).join(' ');

test.each([
  // The verdicts in the modes read-only, ask and accept-edits: without rules, then after "always".
  [createReadAction('.env'), 'ask ask ask', 'allow allow allow'],
  [createWriteAction('a.py'), 'deny ask allow', 'deny allow allow'],
  [createWriteAction('.git/config', true), 'deny ask ask', 'deny ask ask'],
  [createShellAction('ls'), 'deny ask ask', 'deny allow allow'],
  [createShellAction('ls', { powershell: true }), 'deny ask ask', 'deny ask ask'],
  [createShellAction('ls', { skill: { id: 'too/large' } }), 'deny ask ask', 'deny ask ask'],
])('the verdict of each mode for %j', (action, expectedWithoutRules, expectedWithRules) => {
  expect(getVerdicts(action, [])).toBe(expectedWithoutRules);
  expect(getVerdicts(action, getSuggestedRules(action))).toBe(expectedWithRules);
});

const createConfinedAction = (confinement = {}, overrides = {}) =>
  createShellAction('npm test', {
    confinement: { writesWorkspace: false, hosts: [], ...confinement },
    ...overrides,
  });

describe('confined commands', () => {
  const grants = [
    { kind: 'write-workspace' },
    { kind: 'host', host: 'a.example' },
    { kind: 'host', host: 'b.example:443' },
  ];

  test.each([
    [{}, 'deny allow allow'],
    [{ writesWorkspace: true }, 'deny ask allow'],
    [{ hosts: ['a.example'] }, 'deny ask ask'],
    [{ writesWorkspace: true, hosts: ['a.example:80', 'b.example:443'] }, 'deny ask ask'],
  ])('the verdict of each mode for %j', (confinement, expectedVerdicts) => {
    const action = createConfinedAction(confinement, { command: 'python3 "$CHAT_DIR"/*.py' });
    expect(getVerdicts(action, [])).toBe(expectedVerdicts);
    expect(getVerdicts(action, grants)).toBe('deny allow allow');
    expect(evaluatePermission(action, 'ask', grants).extraAccess).toBeUndefined();
  });

  test.each(['sub.a.example', 'a.example.org', 'b.example', 'b.example:4430'])(
    'no grant covers %s',
    (host) => {
      expect(getSuggestedRules(createConfinedAction({ hosts: ['a.example', host] }), grants)).toEqual([
        { kind: 'host', host },
      ]);
    },
  );

  test('each permission is separate, and none covers an unconfined command or a file tool', () => {
    expect(getSuggestedRules(createConfinedAction({ writesWorkspace: true }), grants.slice(1))).toEqual([
      grants[0],
    ]);
    expect(getVerdicts(createShellAction('npm test'), grants)).toBe('deny ask ask');
    expect(getVerdicts(createWriteAction('a.py'), grants)).toBe('deny ask allow');
  });

  test('a command runs unconfined only if `shell` rules cover all of it', () => {
    const rules = createRules('npm test');
    expect(evaluatePermission(createConfinedAction({ hosts: ['a.example'] }), 'ask', rules)).toEqual({
      verdict: 'allow',
      extraAccess: 'unconfined',
    });
    for (const overrides of [
      { command: 'npm test; ls' },
      { guarded: true },
      { skill: { id: 'a', digest: 'b' } },
    ])
      expect(evaluatePermission(createConfinedAction({}, overrides), 'ask', rules)).toEqual({
        verdict: 'allow',
      });
  });
});

test('a file rule covers only its path and action kind', () => {
  const rules = [
    ...getSuggestedRules(createWriteAction('a.py')),
    ...getSuggestedRules(createReadAction('.env')),
  ];
  for (const action of [
    createWriteAction('a.pyc'),
    createWriteAction('.env'),
    createWriteAction('a.py', true),
    createReadAction('a.py'),
  ])
    expect(evaluatePermission(action, 'ask', rules).verdict).toBe('ask');
  expect(getSuggestedRules(createReadAction('.env', 'id_rsa'), rules)).toEqual([
    { kind: 'read', path: 'id_rsa' },
  ]);
});

describe('commands', () => {
  const rules = createRules('npm test', 'head -5', 'git status', 'CI=1 make', 'make > log', 'cd api && make');

  test.each([
    'npm   test # again',
    'npm test 2>&1 | head -5',
    'npm test && git status --short || head -5',
    'npm test; git status\nnpm test &',
    '(npm test) && { git status; } 2>/dev/null',
    'CI=1 make',
    'make > log',
    'cd api && make',
  ])('allowed: %j', (command) => {
    expect(evaluatePermission(createShellAction(command), 'ask', rules)).toEqual({ verdict: 'allow' });
  });

  test.each([
    ['npm test --watch', ['npm test --watch']],
    ['npm', ['npm']],
    ['npm test && rm -r src', ['rm -r src']],
    ['npm test\nrm a; rm a | tee b', ['rm a', 'tee b']],
    ['npm test & (rm a)', ['rm a']],
    ['npm test > a.py', ['npm test > a.py']],
    ['npm test >& a.py', ['npm test >& a.py']],
    ['git status > a.py', ['git status > a.py']],
    ['(npm test) > a.py', ['(npm test) > a.py']],
    ['head -5 < .env', ['head -5 < .env']],
    ['NODE_OPTIONS=-r./a npm test', ['NODE_OPTIONS=-r./a npm test']],
    ['PATH=. git status', ['PATH=. git status']],
    ['PATH=.; npm test', ['PATH=.; npm test']],
    ['export A=1; npm test', ['export A=1; npm test']],
    ['cd .. && npm test', ['cd .. && npm test']],
    ['git -c core.fsmonitor=a status', ['git -c core.fsmonitor=a status']],
    ['echo "a; 你好" \'$(b)\'', ['echo "a; 你好" \'$(b)\'']],
    ['head -5 | python3 sum.py', ['python3 sum.py']],
  ])('asks about %j, and offers exact rules', (command, texts) => {
    const suggestedRules = getSuggestedRules(createShellAction(command), rules);
    expect(suggestedRules.map(({ words }) => words.join(' '))).toEqual(texts);
    expect(suggestedRules.filter(({ anyArguments }) => anyArguments)).toEqual([]);
    expect(evaluatePermission(createShellAction(command), 'ask', [...rules, ...suggestedRules]).verdict).toBe(
      'allow',
    );
  });

  test.each([
    'git status $(npm test)',
    'git status "`npm test`"',
    'git status <(npm test)',
    'git status $FILES',
    'git status ${SKILL_DIR:-$(rm a)}',
    'git status $((1 + 1))',
    'A=$(rm a) npm test',
    'npm test > $(rm a)',
    'rm *.py',
    'rm a?',
    'rm {a,b}',
    'rm ~/a',
    'head -5 <<END\n$(rm a)\nEND',
    "head -5 <<'END'\na\nEND",
    'head -5 <<< a',
    'npm() { rm a; }; npm test',
    'for a in b; do npm test; done',
    'eval npm test',
    'bash -lc "npm test"',
    'timeout 5 /bin/sh -c a',
    'npm test | sh',
    'npm test | (env python3 -)',
    'bash < a',
    'npm test | xargs rm',
    'npm test "',
    'npm test &&',
    'npm test\r',
    'npm test \u202e',
    '# nothing',
    `${'('.repeat(5000)}npm test`,
  ])('asks about dynamic command %#, and offers no rule', (command) => {
    expect(evaluatePermission(createShellAction(command), 'accept-edits', rules)).toEqual({
      verdict: 'ask',
      rules: [],
    });
  });

  test('a script rule is exact, and bound to its skill’s digest', () => {
    const command = 'bash "$SKILL_DIR/lint.sh" src';
    const skill = { id: 'workspace/skills/py', digest: 'one' };
    const boundRules = getSuggestedRules(createShellAction(command, { skill }));
    expect(boundRules).toEqual([{ kind: 'shell', words: command.split(' '), anyArguments: false, skill }]);
    expect(evaluatePermission(createShellAction(command, { skill }), 'ask', boundRules).verdict).toBe(
      'allow',
    );
    for (const otherSkill of [{ ...skill, digest: 'two' }, { ...skill, id: 'user/agents/py' }, undefined])
      expect(
        evaluatePermission(createShellAction(command, { skill: otherSkill }), 'ask', boundRules).verdict,
      ).toBe('ask');
    expect(
      evaluatePermission(createShellAction(command, { skill }), 'ask', createRules(command)).verdict,
    ).toBe('ask');
  });
});

test.each([
  'git status -vv',
  'git status -sv',
  'git status --verb',
  'git status "-v"',
  "git status ''-v",
  'git status \\-v',
  'git ls-files -X .env',
  'git ls-files --exclude-from=.env',
  'which --read-alias',
])('a rule for any arguments does not cover %j', (command) => {
  expect(
    evaluatePermission(createShellAction(command), 'ask', createRules('git status', 'git ls-files', 'which'))
      .verdict,
  ).toBe('ask');
});
