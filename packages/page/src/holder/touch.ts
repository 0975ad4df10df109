// The page gets a finger as a mouse, so the person's view is told where a finger would do something else.
import { elementAt, focusedElement, lineageOf } from '../dom/tree.ts';
import { beforePage, listening, tell } from './steps.ts';

const SLIDER = 'input[type=range],[role=slider]';
const DATE_FIELD = 'input:is([type=date],[type=time],[type=datetime-local],[type=month],[type=week]):read-write';
/** A slider's thumb, fill and track lie within so many elements of each other. */
const MAX_DEPTH = 4;
/** Anything thicker is more likely a panel, over which a swipe should scroll. */
const MAX_THICKNESS = 64;

function slidingAxisOf(element: Element): 'x' | 'y' | undefined {
  const { cursor, touchAction } = getComputedStyle(element);
  if (/^(ew|col)-resize$/.test(cursor)) return 'x';
  if (/^(ns|row)-resize$/.test(cursor)) return 'y';
  const { width, height } = element.getBoundingClientRect();
  const isThin = Math.min(width, height) <= MAX_THICKNESS;
  const slides =
    element.matches(SLIDER) ||
    (isThin &&
      (/^(none|pan-[xy])/.test(touchAction) ||
        element.matches('[class*=slider i]') ||
        element.querySelector(':scope > [role=slider]')));
  if (!slides || element.matches(':disabled,[aria-disabled=true]')) return undefined;
  return element.ariaOrientation === 'vertical' || height > 2 * width ? 'y' : 'x';
}

export function watchTouchTargets(): void {
  const { signal } = listening;
  beforePage('mousemove', ({ clientX, clientY, buttons }) => {
    const hit = buttons === 0 && elementAt(clientX, clientY);
    const axes = hit ? lineageOf(hit).slice(0, MAX_DEPTH).map(slidingAxisOf) : [];
    // A thumb's shape does not say which way it goes, but its track's does.
    if (axes.some(Boolean)) tell({ Kind: 'slider', Axis: axes.includes('y') ? 'y' : 'x' });
  });
  beforePage('click', (event) => {
    const field = focusedElement();
    if (!field?.matches(DATE_FIELD) || !event.composedPath().includes(field)) return;
    // By then a click on the field's icon has opened the picker, and the page has cancelled the click if it has its own.
    setTimeout(
      () => signal.aborted || event.defaultPrevented || field.matches(':open') || tell({ Kind: 'date-field' }),
    );
  });
}
