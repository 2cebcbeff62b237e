import { useRef, useState } from 'react';
import { useTranslation } from 'react-i18next';
import { loadImage, type LoadedImage, type LoadView } from './source.ts';
import { useElementSize, ZoomBar } from './Zoom.tsx';
import styles from './preview.module.css';

/** The padding on both sides of the image, and one pixel for rounding. */
const MARGIN = 41;

export const loadView: LoadView = async ({ name, readBytes }, signal) => (
  <ImageView name={name} {...await loadImage(name, await readBytes(), signal)} />
);

function ImageView({ name, url, width, height }: LoadedImage & { name: string }) {
  const { t } = useTranslation();
  const scrollRef = useRef<HTMLDivElement>(null);
  const viewport = useElementSize(scrollRef);
  const [selectedZoom, setSelectedZoom] = useState<number>();
  const fittedZoom = Math.min(1, (viewport.width - MARGIN) / width, (viewport.height - MARGIN) / height);
  const zoom = selectedZoom ?? Math.max(0, fittedZoom);
  return (
    <>
      <div
        ref={scrollRef}
        className={styles.canvas}
        role="region"
        aria-label={t('preview.content', { name })}
        tabIndex={0}
      >
        <div className={styles.image}>
          <img
            src={url}
            alt={name}
            width={width * zoom}
            height={height * zoom}
            decoding="async"
            draggable={false}
          />
        </div>
      </div>
      <ZoomBar status={`${width} × ${height}`} zoom={zoom} onZoom={setSelectedZoom} />
    </>
  );
}
