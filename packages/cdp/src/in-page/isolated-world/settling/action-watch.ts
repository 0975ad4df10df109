import { SIGNAL, type FieldValue } from '../../protocol.ts';
import { signal } from '../dom/bridge.ts';
import { parentOf } from '../dom/flat-tree.ts';
import { rememberPasswordField } from '../semantics/states.ts';

const MOST_CHANGES_KEPT = 200;
/** A change of class on anything bigger says little about what inside it looks different. */
const MOST_ELEMENTS_IN_A_CHANGE = 60;
const WATCHED_ATTRIBUTES = [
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
];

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

function record(mutations: MutationRecord[]): void {
  for (const { type, target, addedNodes, attributeName, oldValue } of mutations) {
    if (attributeName === 'type' && oldValue === 'password') rememberPasswordField(target as Element);
    if (sinceMark.size >= MOST_CHANGES_KEPT) continue;
    if (type === 'attributes' && (target as Element).getAttribute(attributeName ?? '') === oldValue) continue;
    for (const node of type === 'childList' ? addedNodes : [target]) {
      const element = node instanceof Element ? node : parentOf(node);
      if (element) sinceMark.add(element);
      if (element && watch.changed.size < MOST_CHANGES_KEPT) watch.changed.add(element);
    }
  }
}

function noteInvalid(event: Event): void {
  if (watch.active) watch.invalid.set(event.target, event);
}

export const runningAnimations = (): Animation[] =>
  [document, ...watch.shadowRoots]
    .flatMap((root) => root.getAnimations())
    .filter(({ playState }) => playState === 'running');

export function watchShadowRoots(roots: ShadowRoot[]): void {
  watch.shadowRoots = roots;
}

export function beginAction(): void {
  observer.disconnect();
  sinceMark.clear();
  Object.assign(watch, {
    changed: new Set(),
    earlierAnimations: new Set(runningAnimations()),
    target: undefined,
    filled: new Map(),
    invalid: new Map(),
    scrolled: false,
    download: false,
    active: true,
  });
  for (const root of [document, ...watch.shadowRoots]) {
    root.addEventListener('invalid', noteInvalid, true);
    observer.observe(root, {
      subtree: true,
      childList: true,
      characterData: true,
      attributeFilter: WATCHED_ATTRIBUTES,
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
  const isSmall = (element: Element) => !element.getElementsByTagName('*')[MOST_ELEMENTS_IN_A_CHANGE];
  return new Set(
    stillInPage(watch.changed).filter(
      (element) => element !== document.body && element !== document.documentElement && isSmall(element),
    ),
  );
}

export function finishAction(): void {
  observer.disconnect();
  sinceMark.clear();
  Object.assign(watch, {
    changed: new Set(),
    earlierAnimations: new Set(),
    invalid: new Map(),
    target: undefined,
    active: false,
  });
  signal(SIGNAL.end);
}

/** A download from a link starts without any navigation that the browser would report first. */
export function watchForDownloads(): void {
  (window as { navigation?: EventTarget }).navigation?.addEventListener('navigate', (event) => {
    if (typeof (event as { downloadRequest?: unknown }).downloadRequest === 'string') watch.download = true;
  });
}
