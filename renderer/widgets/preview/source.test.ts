import { resolveObjectURL } from 'node:buffer';
import { expect, onTestFinished, test, vi } from 'vitest';
import { loadImage } from './source.ts';

test('an aborted image’s URL is revoked only after its request has ended', async () => {
  const image = Object.assign(new EventTarget(), { src: '', naturalWidth: 1, naturalHeight: 1 });
  vi.stubGlobal('Image', function createImage() {
    return image;
  });
  onTestFinished(() => void vi.unstubAllGlobals());

  const pendingImage = loadImage('chart.png', new Uint8Array(1), AbortSignal.abort());
  expect(resolveObjectURL(image.src)).toBeDefined();
  image.dispatchEvent(new Event('load'));
  await pendingImage;
  expect(resolveObjectURL(image.src)).toBeUndefined();
});
