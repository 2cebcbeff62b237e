import type { ReactNode } from 'react';
import { AppError } from '../../../shared/domain/errors.ts';
import { getFileExtension, getPreviewKind, IMAGE_MEDIA_TYPES } from '../../../shared/domain/previews.ts';
import { decodePreviewText } from './parsers/text.ts';
import { assertSvgWithinLimit } from './svg-limit.ts';
import { disposeOnAbort } from './useResource.ts';

const MAX_IMAGE_MEGAPIXELS = 100;

export type Bytes = Uint8Array<ArrayBuffer>;

/** A file to preview. It need not belong to a chat. */
export interface PreviewSource {
  name: string;
  size: number;
  readBytes: () => Promise<Bytes>;
  /** Reads the file at `relativePath` from this file's directory, for the images of a Markdown file. */
  readRelativeFile?: (relativePath: string) => Promise<Bytes>;
  /** Returns a URL that serves an HTML file with the files beside it. If omitted, only the file is served. */
  hostPage?: () => Promise<string>;
}

/** What each viewer exports. It parses the file and returns its view. `signal` aborts when the view is removed. */
export type LoadView = (source: PreviewSource, signal: AbortSignal) => Promise<ReactNode>;

export interface LoadedImage {
  url: string;
  width: number;
  height: number;
}

/** Returns a URL for an `<img>`, in which an SVG runs no script and loads nothing. `signal` revokes it. */
export async function loadImage(name: string, bytes: Bytes, signal: AbortSignal): Promise<LoadedImage> {
  if (getPreviewKind(name) === 'svg') assertSvgWithinLimit(decodePreviewText(bytes).text);
  const image = new Image();
  const url = URL.createObjectURL(new Blob([bytes], { type: IMAGE_MEDIA_TYPES.get(getFileExtension(name)) }));
  // `load` needs only the image's header, whereas `decode()` would allocate every pixel.
  await new Promise((resolve, reject) => {
    image.addEventListener('load', resolve);
    image.addEventListener('error', () => reject(new AppError('preview-corrupt')));
    image.src = url;
    // Revoking `url` any earlier would fail the request, which Chromium logs as an error.
  }).finally(() => disposeOnAbort(signal, () => URL.revokeObjectURL(url)));
  const { naturalWidth: width, naturalHeight: height } = image;
  if (width * height > MAX_IMAGE_MEGAPIXELS * 1e6)
    throw new AppError('preview-too-many-pixels', { limit: MAX_IMAGE_MEGAPIXELS });
  return { url, width, height };
}
