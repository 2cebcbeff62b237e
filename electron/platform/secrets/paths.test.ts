import { expect, test } from 'vitest';
import { isSecretPath } from './paths.ts';

test.each(
  `.env .ENV.local api/prod.env .ssh/config keys/id_ed25519 token.json Token.JSON~ secrets/db.txt ops/secrets/a/b
  terraform.tfvars terraform.tfstate.backup credentials.json.bak credentials.json.2026-01-02 server.pem.old.1 kubeconfig
  .docker/config.json .docker/config.json.bak .config/gh/hosts.yml .codex/auth.json .bash_history .psql_history
  cookies.json .cargo/credentials.toml gcp-credentials.json secrets.prod.yaml api/.git/config .m2/settings.xml`.split(
    /\s+/,
  ),
)('%s is secret', (path) => expect(isSecretPath(path)).toBe(true));

test.each(
  `.env.example credentials.example.json id_rsa.pub config.json hosts.yml locales/auth.json tokens.json token.ts
  src/secrets/index.ts secrets secrets/SKILL.md docs/secrets.md history.md chat_history environment.py`.split(
    /\s+/,
  ),
)('%s is not secret', (path) => expect(isSecretPath(path)).toBe(false));
