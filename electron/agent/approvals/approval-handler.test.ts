import { expect, test } from 'vitest';
import { createUnattendedApprovalHandler } from './approval-handler.ts';

const confinement = { writesWorkspace: false, hosts: [] };
const COMMANDS = {
  confined: { confinement },
  writing: { confinement: { ...confinement, writesWorkspace: true } },
  networked: { confinement: { ...confinement, hosts: ['a.example'] } },
  unconfined: {},
  fallback: { sandboxProblem: { code: 'unexpected' } },
  guarded: { confinement, guarded: true },
};

test.each([
  [[], 'confined', 'unattended-command'],
  [['write'], 'writing', 'unattended-command'],
  [['sandbox'], 'confined', 'as requested'],
  [['sandbox'], 'writing', 'unattended-refused'],
  [['sandbox', 'write'], 'writing', 'as requested'],
  [['sandbox', 'write'], 'networked', 'unattended-confined-only'],
  [['sandbox', 'write'], 'unconfined', 'unattended-confined-only'],
  [['sandbox', 'write'], 'fallback', 'unattended-no-sandbox'],
  [['shell'], 'confined', 'unconfined'],
  [['shell', 'sandbox'], 'networked', 'unconfined'],
  [['shell'], 'fallback', 'unconfined'],
  [['shell'], 'guarded', 'unattended-guarded'],
])('--allow %j and a %s command: %s', async (allowedKinds, name, expectedOutcome) => {
  const action = { kind: 'shell', command: 'make', ...COMMANDS[name] };
  const outcome = await createUnattendedApprovalHandler(allowedKinds)(action).catch(
    ({ reason }) => reason.code,
  );
  expect(outcome ?? 'as requested').toBe(expectedOutcome);
});
