import type { RemoteBrowserHumanInput, Viewport } from '@wheelhouse/base';
import { useEffect, useState } from 'preact/hooks';
import { Icon } from '../parts/icon.tsx';

const SMALLEST_SIDE = 320;
/** The rest of the screen is for the bars above the page. */
const SHARE_OF_HEIGHT = 0.6;

interface Props {
  viewport: Viewport;
  send: (input: RemoteBrowserHumanInput) => void;
}

/** A desktop page is too small to use on a phone, so its holder can have it laid out for theirs. */
export function FitButton({ viewport, send }: Props) {
  const [width, setWidth] = useState(innerWidth);
  useEffect(() => {
    const follow = () => setWidth(innerWidth);
    addEventListener('resize', follow);
    return () => removeEventListener('resize', follow);
  }, []);
  const fits = viewport.Width <= Math.max(width, SMALLEST_SIDE);
  const side = (pixels: number) => Math.max(SMALLEST_SIDE, 2 * Math.floor(pixels / 2));
  const mine = () => ({ Width: side(innerWidth), Height: side(innerHeight * SHARE_OF_HEIGHT) });
  return (
    <button class="fit" onClick={() => send({ Kind: 'fit', Viewport: fits ? undefined : mine() })}>
      <Icon name={fits ? 'globe' : 'fit'} /> <span>{fits ? 'Full size' : 'Fit to me'}</span>
    </button>
  );
}
