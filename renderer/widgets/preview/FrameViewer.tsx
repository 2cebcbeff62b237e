// Shows HTML and Word documents in a sandboxed frame, which has its own process and no network access.
import { useEffect, useRef, useState } from 'react';
import { useTranslation } from 'react-i18next';
import { getPreviewKind } from '../../../shared/domain/previews.ts';
import type { Message } from '../../../shared/i18n/messages.ts';
import { sendRequest } from '../../ipc/client.ts';
import { reportRejection } from '../../ui/toasts.ts';
import { PARSE_TIMEOUT_MS, runParser, TIMEOUT_MESSAGE } from './parsers/client.ts';
import { PreviewError, PreviewNotices, PreviewSpinner } from './PreviewStatus.tsx';
import type { Bytes, LoadView, PreviewSource } from './source.ts';
import { disposeOnAbort } from './useResource.ts';
import styles from './preview.module.css';

const REMOTE_ASSET = /<(?:script|link|img|iframe)\s[^<>]{0,500}?(?:src|href)=["']?(?:https?:)?\/\//i;

const NAVIGATION_MESSAGE: Message = { code: 'preview-navigation-blocked' };
/** A page that redirects as it loads would be reloaded forever. */
const MAX_RELOAD_COUNT = 5;

interface HostedPage {
  url: string;
  notices: Message[];
}

async function hostHtml({ hostPage }: PreviewSource, bytes: Bytes): Promise<HostedPage> {
  const hasRemoteAsset = REMOTE_ASSET.test(new TextDecoder().decode(bytes.subarray(0, 256 * 1024)));
  return {
    url: await (hostPage?.() ?? sendRequest('frames.host', { files: { 'index.html': bytes } })),
    notices: hasRemoteAsset ? [{ code: 'preview-network-blocked' }] : [],
  };
}

/** docx-preview builds a DOM, so it runs in the frame instead of a worker. */
async function hostDocx(bytes: Bytes, signal: AbortSignal): Promise<HostedPage> {
  const [partNames, ...assets] = await Promise.all([
    runParser(signal, 'checkArchive', bytes),
    import('./docx-frame.html?raw'),
    import('jszip/dist/jszip.min.js?raw'),
    // The package exports no path to its standalone build.
    import('../../../node_modules/docx-preview/dist/docx-preview.min.js?raw'),
  ]);
  const encode = ({ default: text }: { default: string }) => new TextEncoder().encode(text);
  const files = {
    'index.html': encode(assets[0]),
    'jszip.js': encode(assets[1]),
    'docx-preview.js': encode(assets[2]),
    'document.bin': bytes,
  };
  const hasChart = partNames.some((name) => name.startsWith('word/charts/'));
  return {
    url: await sendRequest('frames.host', { files }),
    notices: hasChart ? [{ code: 'preview-charts-omitted' }] : [],
  };
}

export const loadView: LoadView = async (source, signal) => {
  const bytes = await source.readBytes();
  const kind = getPreviewKind(source.name) === 'docx' ? 'docx' : 'html';
  const page = await (kind === 'docx' ? hostDocx(bytes, signal) : hostHtml(source, bytes));
  disposeOnAbort(signal, () => reportRejection(sendRequest('frames.release', { url: page.url })));
  return <FrameView name={source.name} kind={kind} {...page} />;
};

function FrameView({ name, kind, url, notices }: HostedPage & { name: string; kind: 'docx' | 'html' }) {
  const { t } = useTranslation();
  const frameRef = useRef<HTMLIFrameElement>(null);
  // Only `docx-frame.html` reports a result. The page listens to no message from an HTML file.
  const [status, setStatus] = useState<'loading' | 'ready' | Message>(kind === 'docx' ? 'loading' : 'ready');
  const isLoading = status === 'loading';

  useEffect(() => {
    if (!isLoading) return;
    function handleMessage({ source, data }: MessageEvent): void {
      if (source === frameRef.current?.contentWindow)
        setStatus(data === 'rendered' ? 'ready' : { code: 'preview-corrupt' });
    }
    const timer = setTimeout(() => setStatus(TIMEOUT_MESSAGE), PARSE_TIMEOUT_MS);
    addEventListener('message', handleMessage);
    return () => {
      clearTimeout(timer);
      removeEventListener('message', handleMessage);
    };
  }, [isLoading]);

  // The page's own policy blocks the navigation, which leaves an error page in the frame. A new `key` reloads it.
  const [blockedCount, setBlockedCount] = useState(0);
  useEffect(() => {
    function handleViolation({ effectiveDirective }: SecurityPolicyViolationEvent): void {
      if (effectiveDirective === 'frame-src') setBlockedCount((count) => count + 1);
    }
    document.addEventListener('securitypolicyviolation', handleViolation);
    return () => document.removeEventListener('securitypolicyviolation', handleViolation);
  }, []);

  if (blockedCount > MAX_RELOAD_COUNT) return <PreviewError error={NAVIGATION_MESSAGE} />;
  if (typeof status === 'object') return <PreviewError error={status} />;
  return (
    <>
      <PreviewNotices notices={blockedCount > 0 ? [...notices, NAVIGATION_MESSAGE] : notices} />
      {isLoading && <PreviewSpinner />}
      <iframe
        key={blockedCount}
        ref={frameRef}
        className={styles.frame}
        title={t('preview.content', { name })}
        src={url}
        sandbox="allow-scripts allow-forms"
        data-kind={kind}
        data-loading={isLoading || undefined}
      />
    </>
  );
}
