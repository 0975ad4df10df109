import { pageRunsScripts, signal } from '../dom/bridge.ts';
import { documentRoots, focusedElement, isWithin, nodesInside, parentOf } from '../dom/tree.ts';
import { isShown } from '../dom/visibility.ts';
import { rawValueOf } from '../masking/fields.ts';
import { maskText, secretsIn } from '../masking/text.ts';
import { SIGNAL, type FieldValue, type SettleResult } from '../protocol.ts';
import { describe } from '../semantics/names.ts';
import { CONTROL_SELECTOR } from '../semantics/roles.ts';
import { isMasked, rememberPasswordField } from '../semantics/sensitive.ts';
import { MAX_AWAITED_ANIMATION_MS, effects, isScriptAnimating, noteEffects, restartSteps } from './effects.ts';
import { mayHaveRepainted, redrawn } from './repaint.ts';
import { awaitsSize, noteStandingSigns, showsWorking } from './working.ts';

const MAX_CHANGES_KEPT = 200;
/** A change of class on anything bigger says little about what inside it looks different. */
const MAX_ELEMENTS_IN_A_CHANGE = 60;
const WATCHED_ATTRIBUTES = new Set([
  'hidden',
  'class',
  'style',
  'open',
  'type',
  'disabled',
  'aria-hidden',
  'aria-expanded',
  'aria-invalid',
  'aria-checked',
]);

/** What the page has done since the action began. */
export const watch = {
  changed: new Set<Element>(),
  shadowRoots: [] as ShadowRoot[],
  earlierAnimations: new Set<Animation>(),
  /** The element acted on, whose own ripple or bounce is not worth waiting for. */
  target: undefined as Element | undefined,
  /** How the value of each field that was filled is read back, by its id. */
  filled: new Map<number, () => FieldValue | undefined>(),
  /** The fields that failed their form's checks. */
  invalid: new Map<EventTarget | null, Event>(),
  scrolled: false,
  download: false,
  active: false,
};

/** What has changed since a field got the focus. */
const sinceMark = new Set<Element>();
const observer = new MutationObserver(record);
let isFocusMoving = false;
/** What got the action's first press of a button or a key. */
let pressed: EventTarget | undefined;
let hasBeenRead = false;
/** When the action first had nothing left to wait for but what the page shows. */
let idleSince: number | undefined;

function record(mutations: MutationRecord[]): void {
  noteEffects(mutations, isFocusMoving);
  for (const { type, target, addedNodes, attributeName, oldValue } of mutations) {
    if (attributeName && !WATCHED_ATTRIBUTES.has(attributeName)) continue;
    if (attributeName === 'type' && oldValue === 'password') rememberPasswordField(target as Element);
    if (sinceMark.size >= MAX_CHANGES_KEPT) continue;
    if (type === 'attributes' && (target as Element).getAttribute(attributeName ?? '') === oldValue) continue;
    for (const node of type === 'childList' ? addedNodes : [target]) {
      const element = node instanceof Element ? node : parentOf(node);
      if (element) sinceMark.add(element);
      if (element && watch.changed.size < MAX_CHANGES_KEPT) watch.changed.add(element);
    }
  }
}

function noteInvalid(event: Event): void {
  if (watch.active) watch.invalid.set(event.target, event);
}

/** What the pointer's arrival changed is no effect of the press. */
function notePress(event: Event): void {
  restartSteps();
  if (!watch.active || pressed) return;
  [pressed] = event.composedPath();
  for (const { before } of effects.values()) before.clear();
}

function noteFocusMove({ type }: Event): void {
  isFocusMoving = type === 'focus' || type === 'blur';
}

function noteRedrawn(event: Event): void {
  const [target] = event.composedPath();
  // An animation is no news, unless it is what was pressed.
  const isNews = (event as CustomEvent<unknown>).detail !== 'animated' || target === pressed;
  if (watch.active && isNews && target instanceof Element) redrawn.add(target);
}

const LISTENERS = Object.entries({
  pointerdown: notePress,
  keydown: notePress,
  pointermove: restartSteps,
  beforeinput: restartSteps,
  focus: noteFocusMove,
  blur: noteFocusMove,
  focusin: noteFocusMove,
  focusout: noteFocusMove,
  invalid: noteInvalid,
  play: noteRedrawn,
  pause: noteRedrawn,
  [SIGNAL.drawn]: noteRedrawn,
});

export const runningAnimations = (): Animation[] =>
  [document, ...watch.shadowRoots]
    .flatMap((root) => root.getAnimations())
    .filter(({ playState }) => playState === 'running');

function forgetChanges(): void {
  observer.disconnect();
  sinceMark.clear();
  Object.assign(watch, { changed: new Set(), earlierAnimations: new Set(), invalid: new Map(), target: undefined });
}

export function beginAction(): void {
  forgetChanges();
  effects.clear();
  redrawn.clear();
  noteStandingSigns();
  [pressed, idleSince, isFocusMoving] = [undefined, undefined, false];
  watch.earlierAnimations = new Set(runningAnimations());
  Object.assign(watch, { filled: new Map(), scrolled: false, download: false, active: true });
  for (const root of [document, ...watch.shadowRoots]) {
    for (const [type, listener] of LISTENERS) root.addEventListener(type, listener, true);
    observer.observe(root, {
      subtree: true,
      childList: true,
      characterData: true,
      attributeOldValue: true,
    });
  }
  signal(SIGNAL.begin);
}

function stillInPage(changed: Set<Element>): Element[] {
  record(observer.takeRecords());
  return [...changed].filter((element) => element.isConnected);
}

export function markChanges(): void {
  record(observer.takeRecords());
  sinceMark.clear();
}

export const changedSinceMark = (): Element[] => stillInPage(sinceMark);

/** The parts of the page that the action changed. */
export function changedParts(): Set<Element> {
  const isSmall = (element: Element) => !element.getElementsByTagName('*')[MAX_ELEMENTS_IN_A_CHANGE];
  return new Set(
    stillInPage(watch.changed).filter(
      (element) => element !== document.body && element !== document.documentElement && isSmall(element),
    ),
  );
}

export function finishAction(): void {
  forgetChanges();
  watch.active = false;
  hasBeenRead = true;
  signal(SIGNAL.end);
}

/** A download from a link starts without any navigation that the browser would report first. */
export function watchForDownloads(): void {
  (window as { navigation?: EventTarget }).navigation?.addEventListener('navigate', (event) => {
    if (typeof (event as { downloadRequest?: unknown }).downloadRequest === 'string') watch.download = true;
  });
}

const POLL_MS = 4;
const WORKING_POLL_MS = 20;
/** How long a spinner or the like is waited for, and a picture or a font that a new control needs. */
const WORKING_WAIT_MS = 2000;
/** Images and frames get this long, after the document itself, to let `load` handlers run. */
const LOAD_GRACE_MS = 700;
/** A page that has scripts and shows nothing is still starting, for this long after its document. */
const BLANK_GRACE_MS = 1500;
const CONTENT = `img,svg,canvas,video,${CONTROL_SELECTOR}`;
const MAX_NODES_SEARCHED = 1000;
const PLACING_PROPERTY =
  /^(opacity|visibility|display|transform|translate|scale|clipPath|top|left|right|bottom|inset|margin|(max|min)?(height|width|blockSize|inlineSize)|gridTemplate|flex|contentVisibility)/i;

const pause = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

/** A frame that is out of sight is never painted, so this does not wait for long. */
export const nextFrame = (): Promise<unknown> =>
  pageRunsScripts() ? Promise.race([new Promise(requestAnimationFrame), pause(100)]) : Promise.resolve();

/** For a document in sight. Chrome begins no frame while an earlier one is being drawn, however long that takes. */
export async function drawn(): Promise<void> {
  for (let frames = 0; frames < 3 && pageRunsScripts(); frames++) await new Promise(requestAnimationFrame);
}

export function nextTask(): Promise<unknown> {
  const { port1, port2 } = new MessageChannel();
  port2.postMessage(0);
  return new Promise((resolve) => (port1.onmessage = resolve)).finally(() => port1.close());
}

/** The element that an animation will soon have moved, shown or hidden. A change of colour does neither. */
export function placedBy(animation: Animation): Element | undefined {
  const { effect } = animation;
  if (!(effect instanceof KeyframeEffect) || !(animation.timeline instanceof DocumentTimeline)) return undefined;
  if (effect.pseudoElement && effect.pseudoElement !== '::details-content') return undefined;
  const remaining = Number(effect.getComputedTiming().endTime) - Number(animation.currentTime);
  if (!(remaining <= MAX_AWAITED_ANIMATION_MS)) return undefined;
  const places = effect
    .getKeyframes()
    .some((frame) => Object.keys(frame).some((property) => PLACING_PROPERTY.test(property)));
  // A script that starts an animation often goes on when it has finished.
  const isScripted = !(animation instanceof CSSTransition || animation instanceof CSSAnimation);
  return ((places || isScripted) && effect.target) || undefined;
}

function isRevealing(animation: Animation): boolean {
  const element = watch.earlierAnimations.has(animation) ? undefined : placedBy(animation);
  if (!element || (watch.target && isWithin(element, watch.target) && watch.target.matches(CONTROL_SELECTOR)))
    return false;
  return element.textContent.trim() !== '' || element.matches(CONTROL_SELECTOR) || hasContent(element, () => true);
}

/** Whether text, a picture or a control is inside, in an element that passes the test. */
function hasContent(element: Element, test: (holder: Element) => boolean): boolean {
  let count = 0;
  for (const node of nodesInside(element, MAX_NODES_SEARCHED)) {
    const isContent = node instanceof Element ? node.matches(CONTENT) : node instanceof Text && /\S/.test(node.data);
    const holder = isContent ? (node instanceof Element ? node : parentOf(node)) : undefined;
    if ((holder && test(holder)) || ++count === MAX_NODES_SEARCHED) return true;
  }
  return false;
}

function isLoading(): boolean {
  if (watch.active) return false;
  const [timing] = performance.getEntriesByType('navigation') as PerformanceNavigationTiming[];
  const parsedAt = timing?.domContentLoadedEventEnd;
  const sinceParsed = parsedAt ? performance.now() - parsedAt : 0;
  if (document.readyState !== 'complete' && sinceParsed < LOAD_GRACE_MS) return true;
  // A page that set out for a download or a blocked site while it was parsed is stopped, and is never parsed to its end.
  if (!parsedAt) return false;
  const mayBeStarting = window === top && sinceParsed < BLANK_GRACE_MS && document.scripts.length > 0;
  return mayBeStarting && !documentRoots().some((root) => hasContent(root, isShown));
}

function isWorking(): boolean {
  const isNewPage = !watch.active && !hasBeenRead && window === top;
  if (!watch.active && !isNewPage) return false;
  const animations = runningAnimations().filter((animation) => !watch.earlierAnimations.has(animation));
  return showsWorking(animations, isNewPage) || awaitsSize();
}

const isTyping = (target: EventTarget) => target instanceof Element && target.matches(':read-write');

/** Waits for the work that the action caused in this document, and for nothing else. */
export async function settle(limitMs: number): Promise<SettleResult> {
  const deadline = performance.now() + limitMs;
  let wasAnimating = false;
  let working = false;
  async function isBusy(): Promise<boolean> {
    // Asking for animations makes the browser work out styles, so it comes last.
    if (isLoading() || signal(SIGNAL.isBusy) || (watch.active && isScriptAnimating())) return true;
    const isAnimating = () => runningAnimations().some(isRevealing);
    // The page hears of an animation's end only in the next frame.
    if (wasAnimating && !isAnimating()) await nextFrame().then(nextTask);
    if ((wasAnimating = isAnimating()) || signal(SIGNAL.isBusy)) return true;
    const wasWorking = working;
    working = isWorking();
    // What replaces a spinner may fade in, a frame later.
    if (wasWorking && !working) return nextFrame().then(() => true);
    if (!working || performance.now() >= Math.min((idleSince ??= performance.now()) + WORKING_WAIT_MS, deadline))
      return false;
    return pause(WORKING_POLL_MS).then(() => true);
  }
  let busy = false;
  let waited = watch.scrolled;
  if (pageRunsScripts()) {
    if (watch.scrolled) {
      // Scroll handlers run in the next frame, and intersection observers after it.
      watch.scrolled = false;
      await nextFrame().then(nextFrame);
    }
    await nextTask();
    // A loop that was already running shows the effect of a press only in its next frame.
    if (
      pressed &&
      watch.active &&
      effects.size + redrawn.size === 0 &&
      signal(SIGNAL.isAnimating) &&
      !isTyping(pressed)
    )
      await nextFrame().then(nextTask);
    while ((busy = await isBusy()) && performance.now() < deadline && !window.closed) {
      waited = true;
      await pause(POLL_MS);
    }
  }
  return {
    busy,
    waited,
    working,
    mayHaveRepainted: watch.active && mayHaveRepainted(),
    download: watch.download,
    closing: window.closed,
    validationError: validationError(),
  };
}

/** The browser focuses the first field that stops a form, and draws a bubble there which is no part of the page. */
function validationError(): SettleResult['validationError'] {
  const field = watch.invalid.size > 0 ? focusedElement() : undefined;
  if (!field || watch.invalid.get(field)?.defaultPrevented !== false || !('validationMessage' in field))
    return undefined;
  // The browser quotes the value, or a part of it.
  const said = String(field.validationMessage);
  const message =
    isMasked(field) || secretsIn(rawValueOf(field)).length > 0 ? said.replace(/['"“„«].*['"”“»]/, '…') : maskText(said);
  return message ? { field: describe(field), message } : undefined;
}
