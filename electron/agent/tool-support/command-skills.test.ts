import { win32 } from 'node:path';
import { expect, test } from 'vitest';
import { isOnOtherShare } from './command-skills.ts';

test.each([
  ['C:\\work', '//example.com/menu', true],
  ['C:\\work', '\\\\files\\team\\run.sh', true],
  ['C:\\work', 'D:/skills/run.sh', false],
  ['\\\\files\\team\\work', 'skills/run.sh', false],
  ['\\\\files\\team\\work', '//FILES/team/run.sh', false],
  ['\\\\files\\team\\work', '//files/other/run.sh', true],
])('from %s, %s is on another share: %s', (workspace, word, expected) => {
  expect(isOnOtherShare(win32.resolve(workspace, word), [workspace, ''])).toBe(expected);
});
