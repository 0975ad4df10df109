import type { Viewport } from '@wheelhouse/base';

interface Box {
  left: number;
  top: number;
  width: number;
  height: number;
}

export interface PagePoint {
  X: number;
  Y: number;
  /** False on the bars beside the picture, where `X` and `Y` are the nearest edge. */
  inside: boolean;
  /** The page's pixels to one of the viewer's. */
  scale: number;
}

/** Where a viewer's pointer is on the page, whose picture is centred in `box` at the largest size that fits. */
export function pagePoint(
  { clientX, clientY }: { clientX: number; clientY: number },
  box: Box,
  { Width, Height }: Viewport,
): PagePoint {
  const scale = Math.max(Width / box.width, Height / box.height);
  const x = (clientX - box.left - box.width / 2) * scale + Width / 2;
  const y = (clientY - box.top - box.height / 2) * scale + Height / 2;
  const within = (value: number, size: number) => Math.min(Math.max(value, 0), size - 1);
  return { X: within(x, Width), Y: within(y, Height), inside: x >= 0 && y >= 0 && x < Width && y < Height, scale };
}
