import { createContext, use, useCallback } from 'react';
import { useTranslation } from 'react-i18next';
import { getLinkPath } from '../../../shared/domain/ids.ts';
import { isImagePath } from '../../../shared/domain/previews.ts';
import { ImagePlaceholder } from '../../ui/markdown/ImagePlaceholder.tsx';
import { MarkdownFile } from '../../ui/markdown/Markdown.tsx';
import { LocalFileContext, type LocalFileComponents } from '../../ui/markdown/relative-links.ts';
import { decodePreviewText } from './parsers/text.ts';
import { PreviewNotices } from './PreviewStatus.tsx';
import { loadImage, type LoadedImage, type LoadView, type PreviewSource } from './source.ts';
import { useResource } from './useResource.ts';
import styles from './preview.module.css';

/** Rendered Markdown is not virtualized. */
const MAX_RENDERED_KB = 256;

const MAX_IMAGE_COUNT = 100;

type LoadLocalImage = (path: string) => Promise<LoadedImage | undefined>;

const ImageLoaderContext = createContext<LoadLocalImage | null>(null);

const LOCAL_FILE_COMPONENTS: LocalFileComponents = {
  Link: ({ href, children }) => <span title={href}>{children}</span>,
  Image: LocalImage,
};

export const loadView: LoadView = async (source, signal) => {
  const bytes = await source.readBytes();
  const { text, notices } = decodePreviewText(bytes);
  if (bytes.length > MAX_RENDERED_KB * 1024) {
    const { TextView } = await import('./TextViewer.tsx');
    notices.push({ code: 'preview-markdown-source', params: { limit: MAX_RENDERED_KB } });
    return <TextView name={source.name} text={text} notices={notices} />;
  }
  return (
    <>
      <PreviewNotices notices={notices} />
      <ImageLoaderContext value={createImageLoader(source, signal)}>
        <MarkdownView name={source.name} text={text} />
      </ImageLoaderContext>
    </>
  );
};

/** Loads each path once, however often the document repeats it. */
function createImageLoader({ readRelativeFile }: PreviewSource, signal: AbortSignal): LoadLocalImage {
  const images = new Map<string, Promise<LoadedImage>>();
  return async (path) => {
    if (readRelativeFile && isImagePath(path) && !images.has(path) && images.size < MAX_IMAGE_COUNT)
      images.set(
        path,
        readRelativeFile(path).then((bytes) => loadImage(path, bytes, signal)),
      );
    return images.get(path);
  };
}

function LocalImage({ src, alt }: { src: string; alt: string }) {
  const loadLocalImage = use(ImageLoaderContext);
  const { value: image } = useResource(
    useCallback(async () => loadLocalImage?.(getLinkPath(src)), [loadLocalImage, src]),
  );
  return image ? (
    <img src={image.url} alt={alt} decoding="async" />
  ) : (
    <ImagePlaceholder src={src} alt={alt} />
  );
}

function MarkdownView({ name, text }: { name: string; text: string }) {
  const { t } = useTranslation();
  return (
    <div className="scroll" role="region" aria-label={t('preview.content', { name })} tabIndex={0}>
      <div className={styles.markdown}>
        <LocalFileContext value={LOCAL_FILE_COMPONENTS}>
          <MarkdownFile text={text} />
        </LocalFileContext>
      </div>
    </div>
  );
}
