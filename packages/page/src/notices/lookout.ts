// Watches the document between readings, at a cost that does not grow with how much it changes.
import { signal } from '../dom/bridge.ts';
import { nextMoment } from '../dom/moment.ts';
import { parentOf } from '../dom/tree.ts';
import { person } from '../holder/steps.ts';
import { SIGNAL, type Line } from '../protocol.ts';
import { noteRestless } from '../settling/effects.ts';
import { watch } from '../settling/settle.ts';
import { nameCaptchas } from './captchas.ts';
import {
  MESSAGE_SELECTOR,
  checkMessages,
  expectAnswers,
  follow,
  followAround,
  noteRead,
  tellStandingMessages,
} from './messages.ts';
import { keepOutPrograms, listenForRequests } from './requests.ts';

/** A message that is shown for less time than this may be missed, as it would be by a person. */
const SCAN_INTERVAL_MS = 100;
/** Scans take at most this share of the page's time. */
const MAX_SHARE_OF_TIME = 0.03;
const MAX_SCAN_INTERVAL_MS = 1000;
/** With more changes than this between two scans, the document is polled for a while in place of being observed. */
const MAX_RECORDS = 150;
const POLLING_MS = 2000;
/** Toasts are mostly put at the end of the body. */
const LAST_CHILDREN = 'body > :nth-last-child(-n + 6)';

const observer = new MutationObserver(onMutations);
const changed = new Set<Node>();
let recordCount = 0;
let pollsUntil: number | undefined;
let lastCost = 0;
let intervalMs = SCAN_INTERVAL_MS;
let timer: ReturnType<typeof setTimeout> | undefined;
let previewed: Line[] = [];

const roots = () => [document, ...watch.shadowRoots];

function observe(): void {
  const attributeFilter = ['class', 'style', 'hidden', 'open', 'role', 'data-state'];
  for (const root of roots())
    observer.observe(root, { subtree: true, childList: true, characterData: true, attributeFilter });
}

function onMutations(records: MutationRecord[]): void {
  if (records.length === 0) return;
  timer ??= setTimeout(scan, intervalMs);
  const isOwnDoing = !signal(SIGNAL.isCaused) && !watch.active;
  if ((recordCount += records.length) > MAX_RECORDS) {
    observer.disconnect();
    pollsUntil = performance.now() + POLLING_MS;
    if (isOwnDoing) noteRestless();
    return;
  }
  for (const { target, addedNodes } of records) {
    if (isOwnDoing) noteRestless(target);
    changed.add(
      addedNodes.length === 1 && addedNodes[0] instanceof Element
        ? addedNodes[0]
        : target instanceof Text
          ? (parentOf(target) ?? target)
          : target,
    );
  }
}

function followEverywhere(): void {
  for (const root of roots()) root.querySelectorAll(MESSAGE_SELECTOR).forEach(follow);
  document.querySelectorAll(LAST_CHILDREN).forEach(followAround);
}

function scan(): void {
  const began = performance.now();
  nextMoment();
  onMutations(observer.takeRecords());
  clearTimeout(timer);
  if (pollsUntil !== undefined) followEverywhere();
  changed.forEach(followAround);
  changed.clear();
  recordCount = 0;
  const isArriving = checkMessages();
  if (pollsUntil !== undefined && began > pollsUntil) {
    pollsUntil = undefined;
    observe();
  }
  // One slow scan may only have been held up.
  const cost = performance.now() - began;
  intervalMs = Math.min(Math.max(SCAN_INTERVAL_MS, Math.min(cost, lastCost) / MAX_SHARE_OF_TIME), MAX_SCAN_INTERVAL_MS);
  lastCost = cost;
  timer = isArriving || pollsUntil !== undefined ? setTimeout(scan, intervalMs) : undefined;
}

/** One poll finds what came with the markup. */
function onParsed(): void {
  pollsUntil = 0;
  timer ??= setTimeout(scan, SCAN_INTERVAL_MS);
}

export function startLookout(): void {
  listenForRequests();
  keepOutPrograms();
  if (document.readyState !== 'loading') onParsed();
  addEventListener('DOMContentLoaded', onParsed, true);
  (window as { navigation?: EventTarget }).navigation?.addEventListener('navigate', (event) => {
    const { destination, downloadRequest } = event as Event & {
      destination: { sameDocument: boolean };
      downloadRequest: unknown;
    };
    if (destination.sameDocument || downloadRequest !== null || event.defaultPrevented) return;
    if (changed.size > 0) scan();
    tellStandingMessages();
  });
}

export function onAgentAction(): void {
  listenForRequests();
  expectAnswers();
  person.actedLast = false;
}

/** What was shown to a person is taken in while it still counts as theirs. */
export const onPersonLeaving = scan;

/** Call with each reading, before its reply leaves. */
export function onReading(lines: Line[], isOutline: boolean): void {
  checkMessages('unknown');
  if (!isOutline) return;
  previewed = lines;
  nameCaptchas(lines);
}

/** The last reading of the view is the one that the agent gets. */
export function onReadingAccepted(): void {
  noteRead(previewed);
  if (pollsUntil === undefined) observe();
}
