import { ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { TurnFile } from '../../../shared/domain/turn-changes.ts';
import { PaginatedItems } from '../../ui/Layout.tsx';
import { useCardExpansion } from './expanded-cards.ts';
import type { FileSplit } from './file-layout.ts';
import styles from './files.module.css';

interface FileListProps extends FileSplit {
  expansionKey: string;
  children: (file: TurnFile) => ReactNode;
}

/** Lists `leadingFiles`, and a row that expands `remainingFiles`. */
export function FileList({ leadingFiles, remainingFiles, expansionKey, children }: FileListProps) {
  const { t } = useTranslation();
  const [isExpanded, toggleExpanded] = useCardExpansion(expansionKey);
  const renderItem = (file: TurnFile) => <li key={file.path}>{children(file)}</li>;
  return (
    <ul className={styles.fileList}>
      {leadingFiles.map(renderItem)}
      {remainingFiles.length > 0 && (
        <li>
          <button
            type="button"
            className={`disclosure small ${styles.moreFiles}`}
            aria-expanded={isExpanded}
            onClick={toggleExpanded}
          >
            <ChevronRight className="chevron" />
            {t('files.more', { count: remainingFiles.length })}
          </button>
        </li>
      )}
      {isExpanded && <PaginatedItems items={remainingFiles}>{renderItem}</PaginatedItems>}
    </ul>
  );
}
