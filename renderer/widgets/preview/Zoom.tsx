import { Minus, Plus } from 'lucide-react';
import { useLayoutEffect, useState, type RefObject } from 'react';
import { useTranslation } from 'react-i18next';
import { Button, IconButton } from '../../ui/Button.tsx';
import styles from './preview.module.css';

const ZOOM_STEPS = [0.1, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 2, 3, 4];

/** Returns the outer size of the element, which does not change when a scrollbar appears. */
export function useElementSize(ref: RefObject<HTMLElement | null>) {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const element = ref.current;
    if (!element) return;
    const measure = () => setSize({ width: element.offsetWidth, height: element.offsetHeight });
    const observer = new ResizeObserver(measure);
    observer.observe(element, { box: 'border-box' });
    measure();
    return () => observer.disconnect();
  }, [ref]);
  return size;
}

interface ZoomBarProps {
  status: string;
  zoom: number;
  /** `undefined` fits the content to the window. */
  onZoom: (zoom: number | undefined) => void;
}

export function ZoomBar({ status, zoom, onZoom }: ZoomBarProps) {
  const { t } = useTranslation();
  return (
    <div className={styles.statusBar}>
      <span className="metric">{status}</span>
      <span className="grow" />
      <IconButton
        label={t('preview.zoomOut')}
        icon={Minus}
        onClick={() => onZoom(ZOOM_STEPS.findLast((step) => step < zoom) ?? zoom)}
      />
      <span className="metric">{Math.round(zoom * 100)}%</span>
      <IconButton
        label={t('preview.zoomIn')}
        icon={Plus}
        onClick={() => onZoom(ZOOM_STEPS.find((step) => step > zoom) ?? zoom)}
      />
      <Button variant="quiet" onClick={() => onZoom(undefined)}>
        {t('preview.fit')}
      </Button>
    </div>
  );
}
