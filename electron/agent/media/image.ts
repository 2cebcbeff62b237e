import { readFileSync } from 'node:fs';
import photon, { type PhotonImage } from '@silvia-odwyer/photon-node';
import { imageSize } from 'image-size';
import { AppError } from '../../../shared/domain/errors.ts';

/** Providers downscale a longer edge themselves. */
const MAX_EDGE_PIXELS = 1568;
const MAX_IMAGE_BYTES = 1024 * 1024;
/** A decoded pixel takes four bytes, in several copies. */
const MAX_MEGAPIXELS = 64;
const JPEG_QUALITIES = [85, 60, 35, 15];

export interface PreparedImage {
  bytes: Uint8Array;
  /** The only two types that every provider accepts. */
  mediaType: 'image/png' | 'image/jpeg';
  width: number;
  height: number;
  original: { format: string; width: number; height: number };
}

/**
 * Returns the image in the open file `descriptor`, upright and within every provider's limits. It is always
 * decoded, since a provider would reject each later request of a chat that contains a corrupt image.
 */
export async function prepareImage(descriptor: number): Promise<PreparedImage> {
  const bytes = readFileSync(descriptor);
  const { width, height, type = '', orientation = 1 } = decodeOrThrow(() => imageSize(bytes));
  if (width * height > MAX_MEGAPIXELS * 1e6)
    throw new AppError('image-too-large', { width, height, limit: MAX_MEGAPIXELS });
  let image = decodeOrThrow(() => photon.PhotonImage.new_from_byteslice(bytes));
  const original = { format: type === 'jpg' ? 'JPEG' : type.toUpperCase(), width, height };
  const scale = MAX_EDGE_PIXELS / Math.max(width, height);
  const isAccepted = type === 'png' || type === 'jpg';
  if (isAccepted && scale >= 1 && orientation === 1 && bytes.length <= MAX_IMAGE_BYTES)
    return { bytes, mediaType: type === 'png' ? 'image/png' : 'image/jpeg', width, height, original };

  if (scale < 1) {
    const scaleEdge = (length: number) => Math.max(Math.round(length * scale), 1);
    image = photon.resize(image, scaleEdge(width), scaleEdge(height), photon.SamplingFilter.Triangle);
  }
  image = toUprightOpaqueImage(image, orientation);
  const dimensions = { width: image.get_width(), height: image.get_height(), original };
  const pngBytes = type === 'jpg' ? undefined : image.get_bytes();
  if (pngBytes && pngBytes.length <= MAX_IMAGE_BYTES)
    return { bytes: pngBytes, mediaType: 'image/png', ...dimensions };
  let jpegBytes: Uint8Array = bytes;
  for (const quality of JPEG_QUALITIES) {
    jpegBytes = image.get_bytes_jpeg(quality);
    if (jpegBytes.length <= MAX_IMAGE_BYTES) break;
  }
  return { bytes: jpegBytes, mediaType: 'image/jpeg', ...dimensions };
}

function decodeOrThrow<Result>(decode: () => Result): Result {
  try {
    return decode();
  } catch {
    throw new AppError('image-corrupt');
  }
}

/** Applies the EXIF `orientation`, and a white background. Encoding keeps no EXIF data, and JPEG has no alpha. */
function toUprightOpaqueImage(image: PhotonImage, orientation: number): PhotonImage {
  const [width, height, source] = [image.get_width(), image.get_height(), image.get_raw_pixels()];
  const flipsColumns = [2, 3, 7, 8].includes(orientation);
  const flipsRows = [3, 4, 6, 7].includes(orientation);
  const isTransposed = orientation >= 5;
  const target = new Uint8Array(source.length).fill(255);
  for (let row = 0, sourceIndex = 0; row < height; row++) {
    for (let column = 0; column < width; column++, sourceIndex += 4) {
      const x = flipsColumns ? width - 1 - column : column;
      const y = flipsRows ? height - 1 - row : row;
      const targetIndex = 4 * (isTransposed ? x * height + y : y * width + x);
      const alpha = (source[sourceIndex + 3] ?? 0) / 255;
      for (let channel = 0; channel < 3; channel++)
        target[targetIndex + channel] = 255 - alpha * (255 - (source[sourceIndex + channel] ?? 0));
    }
  }
  return new photon.PhotonImage(target, isTransposed ? height : width, isTransposed ? width : height);
}
