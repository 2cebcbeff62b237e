import { FolderSearch } from 'lucide-react';
import { useTranslation } from 'react-i18next';
import type { RevealTarget } from '../../shared/ipc/app.ts';
import { MenuItem } from '../ui/Menu.tsx';
import { revealInFileManager } from '../state/app.ts';

/** Reveals `target` in the file manager, or the workspace directory if `target` is omitted. */
export function RevealMenuItem({ workspaceId, target }: { workspaceId: number; target?: RevealTarget }) {
  const { t } = useTranslation();
  return (
    <MenuItem icon={FolderSearch} onClick={() => revealInFileManager(workspaceId, target)}>
      {t('desktop.reveal')}
    </MenuItem>
  );
}
