import { useVirtualizer } from '@tanstack/react-virtual';
import { PixelsPerInch, TextLayer, type PDFDocumentProxy } from 'pdfjs-dist/legacy/build/pdf.mjs';
import { useEffect, useLayoutEffect, useRef, useState } from 'react';
import { useTranslation } from 'react-i18next';
import type { Message } from '../../../shared/i18n/messages.ts';
import { withParseTimeout } from './parsers/client.ts';
import { openPdf, toPdfError } from './pdf-document.ts';
import { PreviewError, PreviewSpinner } from './PreviewStatus.tsx';
import type { LoadView } from './source.ts';
import { disposeOnAbort } from './useResource.ts';
import { useElementSize, ZoomBar } from './Zoom.tsx';
import pdfStyles from './pdf.module.css';
import styles from './preview.module.css';

const PAGE_GAP = 20;
/** The gaps on both sides of a page, and the scrollbar. */
const HORIZONTAL_MARGIN = 2 * PAGE_GAP + 12;
const MAX_FITTED_ZOOM = 1.25;
const MAX_CANVAS_PIXELS = 16e6;
const MAX_CANVAS_SIDE = 16_000;
/** A page with more text items has no selectable text, because each item is an element. */
const MAX_TEXT_ITEM_COUNT = 10_000;

/** In CSS pixels, at 100%. */
interface PageSize {
  width: number;
  height: number;
}

const scale = PixelsPerInch.PDF_TO_CSS_UNITS;

export const loadView: LoadView = async ({ name, readBytes }, signal) => {
  const { pendingPdf, close } = openPdf(await readBytes(), signal);
  try {
    const pdf = await pendingPdf;
    const firstPageSize = (await withParseTimeout(pdf.getPage(1))).getViewport({ scale });
    return <PdfView name={name} pdf={pdf} firstPageSize={firstPageSize} close={close} />;
  } catch (error) {
    close();
    throw toPdfError(error);
  }
};

interface PdfViewProps {
  name: string;
  pdf: PDFDocumentProxy;
  firstPageSize: PageSize;
  close: () => void;
}

/** Renders only the pages near the viewport. */
function PdfView({ name, pdf, firstPageSize, close }: PdfViewProps) {
  const { t } = useTranslation();
  const scrollRef = useRef<HTMLDivElement>(null);
  const { width, height } = useElementSize(scrollRef);
  const [selectedZoom, setSelectedZoom] = useState<number>();
  const zoom =
    selectedZoom ?? Math.min(MAX_FITTED_ZOOM, Math.max(0, width - HORIZONTAL_MARGIN) / firstPageSize.width);
  const virtualizer = useVirtualizer({
    count: pdf.numPages,
    getScrollElement: () => scrollRef.current,
    estimateSize: () => firstPageSize.height * zoom + PAGE_GAP,
    paddingStart: PAGE_GAP,
    overscan: 1,
    enabled: zoom > 0,
  });

  // A change of zoom resizes every page, and keeps the same part of the document in view.
  const previousZoomRef = useRef(zoom);
  useLayoutEffect(() => {
    const offset = ((virtualizer.scrollOffset ?? 0) * zoom) / (previousZoomRef.current || 1);
    previousZoomRef.current = zoom;
    virtualizer.measure();
    const frameId = requestAnimationFrame(() => offset > 0 && virtualizer.scrollToOffset(offset));
    return () => cancelAnimationFrame(frameId);
  }, [virtualizer, zoom]);

  const pages = virtualizer.getVirtualItems();
  const currentPage = pages.find(({ end }) => end > (virtualizer.scrollOffset ?? 0) + height / 3);
  const status = t('preview.page', { number: (currentPage?.index ?? 0) + 1, total: pdf.numPages });
  return (
    <>
      <div
        ref={scrollRef}
        className={styles.canvas}
        role="region"
        aria-label={t('preview.content', { name })}
        tabIndex={0}
      >
        <div className={pdfStyles.pages} style={{ height: virtualizer.getTotalSize() }}>
          {pages.map(({ index, start }) => (
            <div
              key={`${index} ${zoom}`}
              ref={virtualizer.measureElement}
              data-index={index}
              className={pdfStyles.pageRow}
              style={{ top: start, padding: `0 ${PAGE_GAP}px ${PAGE_GAP}px` }}
            >
              <PdfPage
                pdf={pdf}
                pageNumber={index + 1}
                zoom={zoom}
                estimatedSize={firstPageSize}
                onTimeout={close}
              />
            </div>
          ))}
        </div>
      </div>
      <ZoomBar status={status} zoom={zoom} onZoom={setSelectedZoom} />
    </>
  );
}

interface PdfPageProps {
  pdf: PDFDocumentProxy;
  pageNumber: number;
  zoom: number;
  estimatedSize: PageSize;
  onTimeout: () => void;
}

function PdfPage({ pdf, pageNumber, zoom, estimatedSize, onTimeout }: PdfPageProps) {
  const contentRef = useRef<HTMLDivElement>(null);
  const [size, setSize] = useState(estimatedSize);
  const [error, setError] = useState<Message>();
  const [isRendered, setIsRendered] = useState(false);

  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;

    async function renderPage(): Promise<void> {
      const page = await pdf.getPage(pageNumber);
      signal.throwIfAborted();
      setSize(page.getViewport({ scale }));
      const viewport = page.getViewport({ scale: scale * zoom });
      const { width, height } = viewport;
      const pixelRatio = Math.min(
        devicePixelRatio,
        Math.sqrt(MAX_CANVAS_PIXELS / (width * height)),
        MAX_CANVAS_SIDE / Math.max(width, height),
      );
      const canvas = document.createElement('canvas');
      canvas.width = Math.ceil(width * pixelRatio);
      canvas.height = Math.ceil(height * pixelRatio);
      const renderTask = page.render({
        canvas,
        viewport: page.getViewport({ scale: scale * zoom * pixelRatio }),
      });
      disposeOnAbort(signal, () => {
        renderTask.cancel();
        page.cleanup();
      });
      const [, textContentSource] = await Promise.all([renderTask.promise, page.getTextContent()]);

      const container = document.createElement('div');
      container.style.setProperty('--total-scale-factor', String(viewport.scale * viewport.userUnit));
      if (textContentSource.items.length <= MAX_TEXT_ITEM_COUNT)
        await new TextLayer({ textContentSource, container, viewport }).render();
      signal.throwIfAborted();
      contentRef.current?.replaceChildren(canvas, container);
      setIsRendered(true);
    }

    withParseTimeout(renderPage()).catch((caughtError: unknown) => {
      if (signal.aborted) return;
      const { reason } = toPdfError(caughtError);
      setError(reason);
      if (reason.code === 'preview-timeout') onTimeout();
    });
    return () => controller.abort();
  }, [pdf, pageNumber, zoom, onTimeout]);

  return (
    <div className={pdfStyles.page} style={{ width: size.width * zoom, height: size.height * zoom }}>
      {!isRendered && !error && <PreviewSpinner />}
      {error ? <PreviewError error={error} /> : <div ref={contentRef} className={pdfStyles.content} />}
    </div>
  );
}
