import type { Viewport } from '@wheelhouse/base';
import { GRID, type BrowserAction } from './browser-action.ts';

/** A place on the 0-1000 grid, in pixels of a side that is `size` long. */
export function denormalizeCoordinate(value: number, size: number): number {
  return Math.round((Math.min(Math.max(value, 0), GRID) / GRID) * size);
}

export function inPixels(action: BrowserAction, { Width, Height }: Viewport): BrowserAction {
  const fields = Object.entries(action).map(([field, value]: [string, unknown]) => {
    const axis = /^(Start|End|Delta)?([XY])$/.exec(field);
    if (!axis || typeof value !== 'number') return [field, value];
    const size = axis[2] === 'X' ? Width : Height;
    // The grid's far edge is one pixel past the viewport.
    const pixels =
      axis[1] === 'Delta' ? Math.round((value / GRID) * size) : Math.min(denormalizeCoordinate(value, size), size - 1);
    return [field, pixels];
  });
  return Object.fromEntries(fields) as BrowserAction;
}
