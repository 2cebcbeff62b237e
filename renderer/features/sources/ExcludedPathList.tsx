import type { ExcludedPath } from '../../../shared/domain/sources.ts';
import { useMessageFormatter } from '../../i18n/i18n.ts';
import { EscapedText } from '../../ui/EscapedText.tsx';
import { PaginatedItems } from '../../ui/Layout.tsx';
import styles from './sources.module.css';

export function ExcludedPathList({ paths }: { paths: ExcludedPath[] }) {
  const formatMessage = useMessageFormatter();
  return (
    <ul className={`${styles.plainList} selectable`}>
      <PaginatedItems items={paths}>
        {({ path, reason }) => (
          <li key={path}>
            <code>
              <EscapedText text={path} />
            </code>{' '}
            <span className="muted small">{formatMessage({ code: `omitted-${reason}` })}</span>
          </li>
        )}
      </PaginatedItems>
    </ul>
  );
}
