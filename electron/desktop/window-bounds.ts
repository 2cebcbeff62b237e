import type { Settings } from '../../shared/domain/settings.ts';

interface Rectangle {
  x: number;
  y: number;
  width: number;
  height: number;
}

export const MIN_WINDOW_SIZE = { width: 760, height: 520 };

/**
 * Clamps the position and size of `savedBounds` to `workArea`. Centres the window if it has no saved
 * position.
 */
export function fitBounds(savedBounds: Settings['window'], workArea: Rectangle): Rectangle {
  const width = clamp(savedBounds.width, MIN_WINDOW_SIZE.width, workArea.width);
  const height = clamp(savedBounds.height, MIN_WINDOW_SIZE.height, workArea.height);
  const fitCoordinate = (position: number | undefined, start: number, maxOffset: number) =>
    clamp(position ?? start + Math.round(maxOffset / 2), start, start + maxOffset);
  return {
    x: fitCoordinate(savedBounds.x, workArea.x, workArea.width - width),
    y: fitCoordinate(savedBounds.y, workArea.y, workArea.height - height),
    width,
    height,
  };
}

function clamp(value: number, min: number, max: number): number {
  return Math.max(min, Math.min(value, max));
}
