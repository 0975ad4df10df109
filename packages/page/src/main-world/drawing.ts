// What changes the picture without changing the document: a canvas that is drawn on, and a smooth scroll.
import { SIGNAL } from '../protocol.ts';
import { apply, later, listen, now, observe, prototypeOf, send, unlisten, wrap } from './natives.ts';
import { awaited, currentWatch, isCausedByAction } from './tracking.ts';

/** A canvas that was drawn on this recently before an action is an animation. */
const ANIMATION_GAP_MS = 1500;
const SCROLL_PAUSE_MS = 100;
const MAX_SCROLL_MS = 1500;

const drawingKey = Symbol();
interface Context {
  canvas: unknown;
  [drawingKey]?: { at: number; toldTo?: object; wasCaused?: boolean };
}

function noteDrawing(context: Context): void {
  // On a page that has just loaded, an animation may not have drawn its first frame yet.
  const drawing = (context[drawingKey] ??= { at: 0 });
  const [watch, isCaused, at] = [currentWatch(), isCausedByAction(), now()];
  if (watch && (drawing.toldTo !== watch || (isCaused && !drawing.wasCaused))) {
    const isNews = isCaused || at - drawing.at > ANIMATION_GAP_MS;
    send(context.canvas, SIGNAL.drawn, isNews ? 'changed' : 'animated');
    drawing.toldTo = watch;
    drawing.wasCaused = isCaused;
  }
  drawing.at = at;
}

export function trackCanvases(): void {
  const webGl = 'clear drawArrays drawElements';
  const methods = {
    CanvasRenderingContext2D: 'fill stroke fillRect strokeRect clearRect fillText strokeText drawImage putImageData',
    WebGLRenderingContext: webGl,
    WebGL2RenderingContext: webGl,
    ImageBitmapRenderingContext: 'transferFromImageBitmap',
    GPUCanvasContext: 'getCurrentTexture',
  };
  for (const [owner, names] of Object.entries(methods))
    for (const name of names.split(' '))
      wrap(prototypeOf(owner), name, (original, self, args) => {
        const result = apply(original, self, args);
        noteDrawing(self as Context);
        return result;
      });
}

const NativePromise = Promise;
const NativeElement = Element;
const styleOf = getComputedStyle.bind(window);

function awaitScroll(): void {
  const began = now();
  let hasMoved = false;
  const onScroll = () => (hasMoved = true);
  observe(window, 'scroll', onScroll);
  const stopped = new NativePromise<void>((resolve) => {
    const check = () => {
      if (hasMoved && now() - began < MAX_SCROLL_MS) later(check, SCROLL_PAUSE_MS);
      else resolve(unlisten(window, 'scroll', onScroll));
      hasMoved = false;
    };
    later(check, SCROLL_PAUSE_MS);
  });
  awaited(stopped);
}

const scrollsSmoothly = (scroller: unknown) =>
  scroller instanceof NativeElement && styleOf(scroller).scrollBehavior === 'smooth';

export function trackSmoothScrolls(): void {
  for (const owner of [window, Element.prototype])
    for (const name of ['scroll', 'scrollTo', 'scrollBy', 'scrollIntoView'])
      wrap(owner, name, (original, self, args) => {
        if (!isCausedByAction()) return apply(original, self, args);
        const behavior = (args[0] as ScrollOptions | undefined)?.behavior ?? 'auto';
        const scroller = owner === window || name === 'scrollIntoView' ? document.documentElement : self;
        if (behavior === 'smooth' || (behavior === 'auto' && scrollsSmoothly(scroller))) awaitScroll();
        return apply(original, self, args);
      });
  const { navigation } = window as { navigation?: EventTarget };
  if (!navigation) return;
  listen(navigation, 'navigate', (event) => {
    const { hashChange } = event as { hashChange?: boolean };
    if (hashChange && isCausedByAction() && scrollsSmoothly(document.documentElement)) awaitScroll();
  });
}
