import { liveBridge, pageRunsScripts, signal } from '../dom/bridge.ts';
import { allRoots, elementsInside, idOf, isWithin, lineageOf } from '../dom/tree.ts';
import { isShown } from '../dom/visibility.ts';
import { SIGNAL, type Described } from '../protocol.ts';
import { clip, contentOf, describe } from '../semantics/names.ts';
import { CONTROL_SELECTOR, takesText } from '../semantics/roles.ts';

const MAX_ELEMENTS_SEARCHED = 5000;
/** The browser does not say when a drop has arrived, nor that the page has declined it. */
const DROP_LAG_MS = 400;
const MAX_TEXT_LISTED = 80;
const POLL_MS = 5;
const DROP_WORDS = /\b(drop|drag)\b(?!.?down)/i;

const listensForDrops = (element: Element) => element.hasAttribute('ondrop') || signal(SIGNAL.takesDrops, element);

const innermost = (elements: Element[]) =>
  elements.filter((outer) => !elements.some((inner) => inner !== outer && isWithin(inner, outer)));

/** A listener on the document or on a framework's root does not tell where the zone is, but its looks do. */
function lookingLikeZones(holder: Element): Element[] {
  const inside = [holder, ...elementsInside(holder, MAX_ELEMENTS_SEARCHED)];
  const dashed = inside.filter((element) => getComputedStyle(element).borderLeftStyle === 'dashed' && isShown(element));
  if (dashed.length > 0) return innermost(dashed);
  const invites = (element: Element) =>
    [...element.childNodes].some((node) => node instanceof Text && DROP_WORDS.test(node.data)) && isShown(element);
  return inside.filter(invites).slice(0, 1);
}

/** Where a person would drop a file. `listens` is false for a place that only looks like it. */
export function dropZones(): { zone: Described; text: string; listens: boolean }[] {
  const all = allRoots().flatMap((root) => [...root.querySelectorAll('*')]);
  const listening = innermost(all.filter((element) => listensForDrops(element) && isShown(element)));
  const zones = listening.length
    ? listening.flatMap((holder) => {
        const inside = lookingLikeZones(holder);
        return inside.length > 1 || (inside.length === 1 && listening.length === 1) ? inside : [holder];
      })
    : [...document.querySelectorAll('body')].flatMap(lookingLikeZones);
  return zones.map((zone) => ({
    zone: describe(zone),
    text: clip(contentOf(zone), MAX_TEXT_LISTED),
    listens: listening.length > 0,
  }));
}

export interface UploadTarget {
  /** What a click on it would press. */
  control: Described;
  /** What that click does by itself, where it is more than running the page's script. */
  effect?: 'submits' | 'leaves' | 'other';
  /** It is likelier to be a button that picks files than a place to drop them. */
  isButton: boolean;
  isShown: boolean;
}

export function uploadTarget(element: Element): UploadTarget {
  const inside = elementsInside(element).filter((inner) => inner.matches(CONTROL_SELECTOR) && isShown(inner));
  const around = lineageOf(element).find((outer) => outer.matches(CONTROL_SELECTOR));
  const control = (inside.length === 1 ? inside[0] : around) ?? element;
  const described = describe(control);
  return {
    control: described,
    effect: inside.length > 1 ? 'other' : effectOf(control, described.role),
    isButton:
      control === (around ?? element) &&
      /^(button|link|menuitem|clickable)$/.test(described.role) &&
      !listensForDrops(control),
    isShown: isShown(element),
  };
}

function effectOf(control: Element, role: string): UploadTarget['effect'] {
  if (control.matches('a[href]:not([href^="#"],[href^="javascript:"],[href=""])')) return 'leaves';
  const isInForm = (control instanceof HTMLButtonElement || control instanceof HTMLInputElement) && control.form;
  if (isInForm && /^(submit|reset|image)$/.test(control.type)) return 'submits';
  const field = control instanceof HTMLLabelElement ? control.control : undefined;
  const isField = /checkbox|radio|switch|option|combobox|slider|iframe/.test(role) || takesText(control);
  return isField || field ? 'other' : undefined;
}

let carrier: { host: Element; input: HTMLInputElement } | undefined;

/** A file input that the page does not see, through which the server brings the files. */
export function addCarrier(): number {
  const host = document.createElement('span');
  const input = Object.assign(document.createElement('input'), { type: 'file', multiple: true, hidden: true });
  host.attachShadow({ mode: 'closed' }).append(input);
  document.documentElement.append(host);
  carrier = { host, input };
  return idOf(input);
}

export function beginDrag(): void {
  const dataTransfer = new DataTransfer();
  for (const file of carrier?.input.files ?? []) dataTransfer.items.add(file);
  carrier?.host.remove();
  liveBridge()?.dispatchEvent(new DragEvent(SIGNAL.beginDrag, { dataTransfer }));
}

export async function wasDropTaken(): Promise<boolean> {
  for (let polls = 0; polls < DROP_LAG_MS / POLL_MS && pageRunsScripts() && !signal(SIGNAL.wasDropped); polls++)
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  return signal(SIGNAL.wasDropTaken);
}

export function endDrag(): void {
  carrier?.host.remove();
  carrier = undefined;
  signal(SIGNAL.endDrag);
}
