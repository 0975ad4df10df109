// Alerts, status messages and toasts that come and go without any reading having had them.
import { report } from '../dom/bridge.ts';
import { isInView } from '../dom/in-view.ts';
import { elementsInside, idOf, lineageOf, parentOf } from '../dom/tree.ts';
import { hidesSubtree, isShown, shareOfViewport } from '../dom/visibility.ts';
import { person } from '../holder/steps.ts';
import { refreshMasks } from '../masking/text.ts';
import type { Line } from '../protocol.ts';
import { contentOf, type ContentStyle } from '../semantics/names.ts';
import { saysWorking } from '../settling/working.ts';
import { announce } from './announce.ts';

/** With more text than this it is a part of the page, and no message. */
const MAX_MESSAGE_LENGTH = 1000;
const MAX_REGIONS = 60;
const MAX_DEPTH_IN_A_TOAST = 5;
const MAX_NODES_IN_A_TOAST = 30;
/** A message may take this long to fade or slide in. */
const ARRIVAL_MS = 1000;
/** A region whose text has been replaced this often, with no action or long pause between, is a ticker. */
const TICKER = { replacements: 3, pauseMs: 10_000 };

const ALERT = '[role=alert],[aria-live=assertive]';
const LIVE = `${ALERT},[role=status],[aria-live=polite],output`;
const TOAST = '[class*=toast i],[class*=snack i]';
export const MESSAGE_SELECTOR = `${LIVE},${TOAST}`;
const MESSAGE_NAME = /toast|snack|notif|noty|flash|alert|growl|notice|error|success|warning|feedback/i;
const NO_MESSAGE =
  '[role=timer],[role=marquee],[role=log],[role=progressbar],[role=tooltip],[role=menu],[role=listbox],marquee,' +
  '[aria-roledescription=carousel i],[class*=carousel i],[class*=ticker i],[class*=swiper],[class*=slick-],:read-write';
const NO_TOAST = 'dialog,[role=dialog],nav,header,input,select,textarea,[role=menu],[role=listbox],[class*=tooltip i]';
const PROGRESS = /\d\s?%|\d+\s?(of|\/)\s?\d+/;

const SEPARATOR = '\0';
const BY_BLOCK: ContentStyle = { betweenBlocks: SEPARATOR, written: (_node, text) => text, takesLabel: () => false };

interface Block {
  text: string;
  /** The agent has been shown it, or has no need or right to be. */
  isKnown: boolean;
  /** Only its digits have changed, as a clock's or a counter's do. */
  counts: boolean;
}

interface Region {
  /** By their text without its digits. */
  blocks: Map<string, Block>;
  touchedAt: number;
  replacements: number;
  replacedAt: number;
}

const regions = new Map<Element, Region>();
let lastRead: { lines: Line[]; text?: string; goneSince: Set<string> } = { lines: [], goneSince: new Set() };

const shapeOf = (text: string) => text.replace(/\d+([.,:]\d+)*/g, '0');

function wasRead(text: string): boolean {
  const read = (lastRead.text ??= lastRead.lines
    .map(({ name, value }) => `${name}${value ?? ''}`)
    .join('')
    .replace(/\s/g, ''));
  return !lastRead.goneSince.has(text) && read.includes(text.replace(/\s/g, '').slice(0, 100));
}

function isToast(element: Element): boolean {
  if (element.matches('html,body')) return false;
  const { position, pointerEvents } = getComputedStyle(element);
  const floats = position === 'fixed' && (pointerEvents === 'none' || shareOfViewport(element) < 0.3);
  const isNamed = MESSAGE_NAME.test(
    `${element.localName} ${element.getAttribute('class')} ${element.getAttribute('id')}`,
  );
  return (floats || isNamed) && !element.matches(NO_TOAST) && !element.querySelector(NO_TOAST);
}

export function follow(element: Element): void {
  const known = regions.get(element);
  if (known) known.touchedAt = performance.now();
  else if (regions.size < MAX_REGIONS && !element.matches('html,body') && !isExcluded(element))
    regions.set(element, { blocks: new Map(), touchedAt: performance.now(), replacements: 0, replacedAt: 0 });
}

/** An alert counts wherever it is. */
const isExcluded = (element: Element) => !element.matches(ALERT) && element.closest(NO_MESSAGE) !== null;

/** Follows the messages that a changed node is in, is, or holds. */
export function followAround(node: Node): void {
  if (!node.isConnected) return;
  const lineage = lineageOf(node);
  const around =
    lineage.find((element) => regions.has(element) || element.matches(LIVE)) ??
    lineage.slice(0, MAX_DEPTH_IN_A_TOAST).findLast(isToast);
  if (around) follow(around);
  if (!(node instanceof Element) || node.matches('html,body')) return;
  for (const inner of elementsInside(node, MAX_NODES_IN_A_TOAST))
    if (inner.matches(MESSAGE_SELECTOR) || (!around && parentOf(inner) === node && isToast(inner))) follow(inner);
}

function blocksIn(element: Element): string[] {
  if (!element.isConnected || !isShown(element)) return [];
  const style = getComputedStyle(element);
  // A toast that has slid off the screen has gone.
  if (
    hidesSubtree(style, style.position) ||
    (style.position === 'fixed' && style.transform !== 'none' && !isInView(element))
  )
    return [];
  const text = contentOf(element, MAX_MESSAGE_LENGTH, BY_BLOCK);
  if (text.length > MAX_MESSAGE_LENGTH) return [];
  return text
    .split(SEPARATOR)
    .map((block) => block.trim())
    .filter((block) => /[\p{L}\p{N}]/u.test(block));
}

function tell(element: Element, blocks: Block[]): void {
  const isUrgent = element.matches(`${ALERT},${TOAST}`);
  const isNews = ({ text, isKnown, counts }: Block) =>
    !isKnown && !saysWorking(text) && (!counts || (isUrgent && !PROGRESS.test(text)));
  const text = blocks
    .filter(isNews)
    .map((block) => block.text)
    .join(' ');
  if (/\p{L}/u.test(text) || (text && element.matches('output')))
    announce({ kind: 'page', topic: 'message', text }, idOf(element));
}

function isTicker(element: Element, region: Region, isReplaced: boolean): boolean {
  if (performance.now() - region.replacedAt > TICKER.pauseMs) region.replacements = 0;
  if (isReplaced && !element.matches(`${ALERT},${TOAST}`)) {
    region.replacedAt = performance.now();
    if (++region.replacements === TICKER.replacements) report({ kind: 'withdraw', source: idOf(element) });
  }
  return region.replacements >= TICKER.replacements;
}

/** Compares each region with how it last was. Says whether one may still be arriving. */
export function checkMessages(only: 'unknown' | 'all' = 'all'): boolean {
  const due = [...regions].filter(
    ([, { blocks }]) => only === 'all' || [...blocks.values()].some(({ isKnown }) => !isKnown),
  );
  if (due.length === 0) return false;
  refreshMasks();
  // By shape alone, since a page may draw a counter afresh for each step, and one region may lie inside another.
  const earlier = new Map([...regions.values()].flatMap(({ blocks }) => [...blocks]));
  const current = due.map(([element, region]) => ({ element, region, texts: blocksIn(element) }));
  const accountedFor = new Set(current.flatMap(({ texts }) => texts.map(shapeOf)));
  let isArriving = false;
  for (const { element, region, texts } of current) {
    const gone = [...region.blocks]
      .filter(([shape]) => !accountedFor.has(shape) && accountedFor.add(shape))
      .map(([, block]) => block);
    const hasNew = texts.some((text) => !earlier.has(shapeOf(text)));
    region.blocks = new Map(
      texts.map((text) => {
        const before = earlier.get(shapeOf(text));
        if (before?.text === text) return [shapeOf(text), before];
        return [shapeOf(text), { text, isKnown: person.isDriving || wasRead(text), counts: before !== undefined }];
      }),
    );
    for (const { text } of gone) if (lastRead.goneSince.size < MAX_REGIONS) lastRead.goneSince.add(text);
    if (!isTicker(element, region, hasNew && gone.length > 0)) tell(element, gone);
    const isRecent = performance.now() - region.touchedAt < ARRIVAL_MS;
    isArriving ||= isRecent && texts.length === 0 && element.isConnected;
    const isSettled =
      !isRecent && region.replacements === 0 && [...region.blocks.values()].every(({ isKnown }) => isKnown);
    if (!element.isConnected || (isSettled && (texts.length === 0 || regions.size > MAX_REGIONS / 2)))
      regions.delete(element);
  }
  return isArriving;
}

/** The agent has been given these lines. */
export function noteRead(lines: Line[]): void {
  lastRead = { lines, goneSince: new Set() };
  for (const { blocks } of regions.values()) for (const block of blocks.values()) block.isKnown ||= wasRead(block.text);
}

/** What follows an action is an answer to it, unless the region has shown itself to be a ticker. */
export function expectAnswers(): void {
  for (const region of regions.values()) if (region.replacements < TICKER.replacements) region.replacements = 0;
}

/** The page is about to be left, and its messages with it. */
export function tellStandingMessages(): void {
  for (const [element, region] of regions) {
    if (!isTicker(element, region, false)) tell(element, [...region.blocks.values()]);
    for (const block of region.blocks.values()) block.isKnown = true;
  }
}
