// The two shapes of everything that the view lays over the page.
import type { Rectangle, Viewport } from '@wheelhouse/base';
import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

interface FrameProps {
  label: string;
  /** Absent for someone who only watches, whose focus and clicks are left alone. */
  onDismiss?: () => void;
  children: ComponentChildren;
}

export const share = (length: number, whole: number): string => `${(length / whole) * 100}%`;

function useFrame(onDismiss: FrameProps['onDismiss']) {
  const ref = useRef<HTMLDivElement>(null);
  const answers = onDismiss !== undefined;
  useLayoutEffect(() => {
    const first = answers ? ref.current?.querySelector<HTMLElement>('[data-first]') : undefined;
    first?.focus({ preventScroll: true });
    if (first instanceof HTMLInputElement || first instanceof HTMLTextAreaElement) first.select();
  }, [answers]);
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === 'Escape' && !event.isComposing) onDismiss?.();
  };
  return { ref, onKeyDown, 'data-answers': answers };
}

/** A dialog in the middle of the page. */
export function Card({ label, onDismiss, onSubmit, children }: FrameProps & { onSubmit?: () => void }) {
  const submit = (event: Event) => {
    event.preventDefault();
    onSubmit?.();
  };
  return (
    <div class="scrim" {...useFrame(onDismiss)}>
      <div class="card" part="card" role="dialog" aria-label={label}>
        <form onSubmit={submit}>
          <h2>{label}</h2>
          {children}
        </form>
      </div>
    </div>
  );
}

/** Opens from a box of the page, on the side with more room. A click beside it closes it and goes no further. */
export function Popup({
  label,
  onDismiss,
  box,
  viewport,
  children,
}: FrameProps & { box: Rectangle; viewport: Viewport }) {
  const { Width, Height } = viewport;
  const within = (value: number, size: number) => Math.min(Math.max(value, 0), size);
  const [left, right] = [within(box.X, Width), Width - within(box.X + box.Width, Width)];
  const [above, below] = [within(box.Y, Height), Height - within(box.Y + box.Height, Height)];
  const style = {
    [left <= right ? '--left' : '--right']: share(Math.min(left, right), Width),
    [below >= above ? '--top' : '--bottom']: share(Height - Math.max(above, below), Height),
    '--room': share(Math.max(above, below), Height),
    '--width': share(Math.min(box.Width, Width / 2), Width),
  };
  return (
    <div class="beside" {...useFrame(onDismiss)} onContextMenu={(event) => event.preventDefault()}>
      <div class="outside" onMouseDown={(event) => event.preventDefault()} onClick={onDismiss} />
      <div class="popup" part="popup" role="dialog" aria-label={label} style={style}>
        {children}
      </div>
    </div>
  );
}
