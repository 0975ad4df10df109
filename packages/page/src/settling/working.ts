// The signs by which a page shows that it is not done: spinners, skeletons, "Loading…", and controls that have no size yet.
import { isInView } from '../dom/in-view.ts';
import { modalLayers } from '../dom/layers.ts';
import { lineageOf, nodesInside, parentOf, shadowRootOf } from '../dom/tree.ts';
import { hasRoom } from '../dom/visibility.ts';
import { CONTROL_SELECTOR } from '../semantics/roles.ts';
import { affectedElements, effects } from './effects.ts';

const MAX_ELEMENTS_SEARCHED = 30;
const MAX_NODES_IN_EACH = 80;
/** A new page with more nodes than this has more to show than its word for loading. */
const MAX_NODES_OF_A_SHELL = 150;
/** A bar that has not moved for this long shows a level, such as a form's step. */
const PROGRESS_PAUSE_MS = 1000;

const BAR = 'progress,[role=progressbar]';
const BUSY = '[aria-busy=true]';
const LOADER_CLASS = /(^|[\s_-])(spinner|spin|loader|loading|skeleton|shimmer|throbber)($|[\s_-])/;
const BACKDROP_CLASS = /backdrop|overlay|modal|mask/i;
const VERBS =
  'loading|saving|sending|submitting|processing|searching|uploading|fetching|working|checking|verifying|connecting|' +
  'updating|generating|preparing|calculating|thinking|signing in|logging in|please wait|one moment|just a moment|' +
  'lädt|wird geladen|bitte warten|chargement|cargando|carregando|caricamento|laden|загрузка|読み込み中|加载中|正在加载';
const WORKING_TEXT = new RegExp(`^((${VERBS}).{0,40}(…|\\.\\.\\.)|loading|please wait\\.?)$`, 'i');

export const saysWorking = (text: string): boolean => WORKING_TEXT.test(text.trim());

function isLoader(element: Element): boolean {
  const classes = (element.getAttribute('class') ?? '').replace(/([a-z])([A-Z])/g, '$1-$2').toLowerCase();
  // A picture keeps such a class once it has loaded, and so does many a wrapper of content.
  return (
    LOADER_CLASS.test(classes) &&
    !element.matches('html,body,img:not([class*=spin]),input') &&
    element.textContent.trim() === '' &&
    !element.querySelector(`img,${CONTROL_SELECTOR}`)
  );
}

function isAdvancing(bar: Element): boolean {
  const isNative = bar instanceof HTMLProgressElement;
  const value = bar.getAttribute(isNative ? 'value' : 'aria-valuenow');
  if (value === null) return true;
  if (Number(value) >= (isNative ? bar.max : Number(bar.getAttribute('aria-valuemax') ?? 100))) return false;
  const own = effects.get(bar);
  const effect = own ?? lineageOf(bar).flatMap((outer) => effects.get(outer) ?? [])[0];
  const hasBegun =
    (own?.steps ?? 0) > 1 || (Number(value) === 0 && !own?.before.has(isNative ? 'value' : 'aria-valuenow'));
  return effect !== undefined && hasBegun && performance.now() - effect.lastAt < PROGRESS_PAUSE_MS;
}

const isSign = (element: Element) =>
  element.matches(BUSY) || (element.matches(BAR) ? isAdvancing(element) : isLoader(element));

/** With `isNew`, any endless turning counts. On a page that has just loaded, that may be decoration. */
function spunBy({ effect }: Animation, isNew: boolean): Element[] {
  if (!(effect instanceof KeyframeEffect) || !effect.target || effect.getTiming().iterations !== Infinity) return [];
  const turns = () =>
    effect.getKeyframes().some((frame) => 'rotate' in frame || /rotate/.test(String(frame.transform)));
  const pulses = /animate-pulse|placeholder/.test(effect.target.getAttribute('class') ?? '');
  const isSkeleton = () => pulses && !effect.target?.textContent.trim() && (effect.target?.clientWidth ?? 0) > 40;
  return isLoader(effect.target) || isSkeleton() || (isNew && turns()) ? [effect.target] : [];
}

function signsAmong(nodes: Node[]): Element[] {
  return nodes.flatMap((node) => {
    if (node instanceof Element) return isSign(node) ? node : [];
    const holder = node instanceof Text && node.length < 200 && saysWorking(node.data) ? parentOf(node) : undefined;
    // What has been typed, and the name of a choice, say nothing of the page's state.
    return holder && !holder.closest(':read-write,option,[role=option],[role=menuitem],a[href],td,th') ? holder : [];
  });
}

function signsOfAction(): Element[] {
  return affectedElements()
    .slice(0, MAX_ELEMENTS_SEARCHED)
    .flatMap(({ element, isNew }) => {
      const inside = [...nodesInside(element, MAX_NODES_IN_EACH)];
      const isLarge = inside.length === MAX_NODES_IN_EACH;
      if (isNew)
        return signsAmong([element, ...inside, ...(isLarge ? element.querySelectorAll(`${BUSY},${BAR}`) : [])]);
      const mayHaveRevealed = !isLarge && (effects.get(element)?.before.size ?? 0) > 0;
      return signsAmong([
        element,
        ...(mayHaveRevealed ? inside : inside.filter((node) => node.parentNode === element && node instanceof Text)),
      ]);
    });
}

/** A backdrop with nothing on it blocks the page while it works, or while a dialog comes or goes. */
function bareBackdrop(animations: Animation[]): Element[] {
  // Its fading may be all that tells of it: what the end of a dialog's own fading sets off is not traced to the action.
  const animated = animations.flatMap(({ effect }) => (effect instanceof KeyframeEffect && effect.target) || []);
  const touched = [...animated, ...affectedElements().map(({ element }) => element)];
  const mayBeOne = (element: Element) => BACKDROP_CLASS.test(element.getAttribute('class') ?? '');
  const layers = touched.some(mayBeOne) ? (modalLayers() ?? []) : [];
  const isContent = (node: Node) =>
    (node instanceof Element
      ? node.matches(`img,svg,video,canvas,${CONTROL_SELECTOR}`)
      : /\S/.test(node.textContent ?? '')) &&
    lineageOf(node)[0]?.checkVisibility({ opacityProperty: true, visibilityProperty: true });
  return layers.some((layer) => [...nodesInside(layer)].some(isContent)) ? [] : layers;
}

function signsOfNewPage(): Element[] {
  const body = document.querySelector('body');
  const nodes = body ? [...nodesInside(body, MAX_NODES_OF_A_SHELL)] : [];
  return signsAmong(nodes.length < MAX_NODES_OF_A_SHELL ? nodes : [...document.querySelectorAll(BUSY)]);
}

/** Signs that were still there when a reply was given. They, and their redrawn copies, hold up no further action. */
let standing: Element[] = [];
let standingLooks = new Set<string>();
const lookOf = (sign: Element) =>
  `${sign.localName} ${sign.getAttribute('class')} ${sign.getAttribute('id')} ${sign.textContent.slice(0, 50)}`;

export function noteStandingSigns(): void {
  standing = standing.filter(isInView);
  standingLooks = new Set(standing.map(lookOf));
}

/** `animations` are those that are new. */
export function showsWorking(animations: Animation[], isNewPage: boolean): boolean {
  const signs = [
    ...(isNewPage ? signsOfNewPage() : [...signsOfAction(), ...bareBackdrop(animations)]),
    ...animations.flatMap((animation) => spunBy(animation, !isNewPage)),
  ].filter(isInView);
  standing = [...new Set([...standing, ...signs])].filter((sign) => sign.isConnected);
  return signs.some((sign) => !standingLooks.has(lookOf(sign)));
}

/** Whether a picture or a font is on its way that a new control needs in order to take up any room. */
export function awaitsSize(): boolean {
  const added = affectedElements()
    .slice(0, MAX_ELEMENTS_SEARCHED)
    .filter(({ element, isNew }) => isNew || element.matches('img'));
  const within = (selector: string) =>
    added.flatMap(({ element }) => [
      ...(element.matches(selector) ? [element] : []),
      ...[...(shadowRootOf(element) ?? element).querySelectorAll(selector)].slice(0, MAX_NODES_IN_EACH),
    ]);
  const isSizeless = (element: Element) => element.checkVisibility() && !hasRoom(element.getBoundingClientRect());
  const isAwaited = (picture: Element) =>
    picture instanceof HTMLImageElement &&
    !picture.complete &&
    picture.loading !== 'lazy' &&
    isSizeless(picture) &&
    (picture.closest(CONTROL_SELECTOR) !== null || getComputedStyle(picture).cursor === 'pointer');
  if (within('img').some(isAwaited)) return true;
  // A font is asked for only once its text has been laid out, which measuring does.
  const hasIcons = within(CONTROL_SELECTOR).some(
    (control) => !/\p{L}/u.test(control.textContent) && control.getClientRects().length > 0,
  );
  return hasIcons && document.fonts.status === 'loading';
}
