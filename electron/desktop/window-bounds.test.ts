import { expect, test } from 'vitest';
import { fitBounds } from './window-bounds.ts';

const workArea = { x: 0, y: 25, width: 1440, height: 875 };

test.each([
  [
    'keeps a window that fits',
    { x: 40, y: 60, width: 900, height: 600 },
    { x: 40, y: 60, width: 900, height: 600 },
  ],
  ['centres a new window', { width: 1000, height: 675 }, { x: 220, y: 125, width: 1000, height: 675 }],
  [
    'moves a window from a disconnected display',
    { x: 3000, y: -900, width: 900, height: 600 },
    { x: 540, y: 25, width: 900, height: 600 },
  ],
  ['shrinks a window from a larger display', { x: 10, y: 30, width: 2560, height: 1400 }, workArea],
  [
    'enlarges a window to the minimum size',
    { x: 0, y: 25, width: 10, height: 10 },
    { x: 0, y: 25, width: 760, height: 520 },
  ],
])('%s', (_name, savedBounds, expected) => {
  expect(fitBounds({ ...savedBounds, maximized: false }, workArea)).toEqual(expected);
});
