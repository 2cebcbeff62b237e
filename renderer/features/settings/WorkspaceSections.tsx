import { useCallback, useState } from 'react';
import { useTranslation } from 'react-i18next';
import type { Workspace } from '../../../shared/domain/workspaces.ts';
import type { McpClient } from '../../../shared/ipc/settings.ts';
import { sendRequest } from '../../ipc/client.ts';
import { ErrorNotice } from '../../ui/Feedback.tsx';
import { Select } from '../../ui/Field.tsx';
import { Section } from '../../ui/Layout.tsx';
import { CodeBlock } from '../../ui/markdown/CodeBlock.tsx';
import { useAsyncValue } from '../../ui/useAsyncValue.ts';
import styles from './settings.module.css';

const MCP_CLIENTS = {
  claudeCode: { value: 'claudeCode', label: 'Claude Code', file: '~/.claude.json', language: 'json' },
  codex: { value: 'codex', label: 'Codex', file: '~/.codex/config.toml', language: 'toml' },
  cursor: { value: 'cursor', label: 'Cursor', file: '~/.cursor/mcp.json', language: 'json' },
} as const;

export function McpSection({ workspace: { id: workspaceId, name, path } }: { workspace: Workspace }) {
  const { t } = useTranslation();
  const [client, setClient] = useState<McpClient>('claudeCode');
  const loadConfigurations = useCallback(
    () => sendRequest('mcp.configurations', { workspaceId }),
    [workspaceId],
  );
  const { value: configurations, error } = useAsyncValue(loadConfigurations, path);
  const { label, file, language } = MCP_CLIENTS[client];

  return (
    <Section title={t('mcp.title')} hint={t('mcp.hint', { name })}>
      {error && <ErrorNotice error={error} />}
      {configurations && (
        <div className={`stack ${styles.mcpConfiguration}`}>
          <div className="card">
            <div className={`card-row ${styles.setting}`}>
              <p className="grow">{t('mcp.instructions', { file, client: label })}</p>
              <Select
                aria-label={t('mcp.client')}
                value={client}
                options={Object.values(MCP_CLIENTS)}
                onChange={setClient}
              />
            </div>
          </div>
          <CodeBlock code={configurations[client]} language={language} wrap />
        </div>
      )}
    </Section>
  );
}
