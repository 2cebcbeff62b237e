import { Image } from 'lucide-react';
import { useTranslation } from 'react-i18next';

/** Shows the `alt` text and never fetches `src`, because the URL could leak private data to a remote host. */
export function ImagePlaceholder({ src, alt }: { src?: string; alt?: string }) {
  const { t } = useTranslation();
  return (
    <span className="markdown-image" title={src}>
      <Image /> {alt || t('common.image')}
    </span>
  );
}
