import { documentRoots, elementOf, idOf, lineageOf } from '../dom/tree.ts';
import { maskText, maskVersion } from '../masking/text.ts';
import type { Line, ReadOptions, Reading } from '../protocol.ts';
import { clip, tidy } from '../semantics/names.ts';
import { changedParts, finishAction, watch } from '../settling/settle.ts';
import { modalLayers } from './layers.ts';
import { inContext, mentionsOf } from './mentions.ts';
import { Walk } from './walk.ts';

const HOSTS_CHECKED_AT_ONCE = 40;
const checkedHosts = new WeakSet<Element>();
let previous: Pick<Line, 'id' | 'key'>[] = [];
let previewed: Reading | undefined;

/** Every line of the page or, given some elements, only theirs and those near the view. */
export function listing(wanted?: Set<Element>): Line[] {
  return new Walk({ whole: !wanted }, wanted).read(modalLayers() ?? documentRoots());
}

export function read(options: ReadOptions): Reading {
  const reading = preview(options);
  if (options.whole) markHostsChecked(reading);
  else acceptPreview();
  return reading;
}

/** Reads, but leaves the action open and the last reading as it was, in case the page is not done after all. */
export function preview(options: ReadOptions): Reading {
  const layers = modalLayers();
  const mentions = options.mentioning ? inContext(mentionsOf(options.mentioning)) : undefined;
  const walk = mentions
    ? new Walk({ view: options.view }, mentions)
    : new Walk(options, options.whole ? undefined : changedParts());
  const lines = walk.read(layers ?? documentRoots());
  watch.shadowRoots = walk.shadowRoots;
  const possibleHosts = walk.possibleHosts.filter((host) => !checkedHosts.has(host)).slice(0, HOSTS_CHECKED_AT_ONCE);
  const scroller = document.scrollingElement ?? documentRoots()[0];
  const reading = {
    lines,
    gone: options.whole ? [] : keysGone(lines, walk.writer.passedOver),
    title: clip(tidy(maskText(document.title)), 150),
    modal: layers !== undefined,
    maskVersion: maskVersion(),
    cutShort: walk.isFull || mentions !== undefined,
    scroll: { top: Math.round(scrollY), range: Math.max(0, (scroller?.scrollHeight ?? 0) - innerHeight) },
    possibleHosts: possibleHosts.map(idOf),
  };
  if (!options.whole) previewed = reading;
  return reading;
}

export function acceptPreview(): void {
  if (!previewed) return;
  markHostsChecked(previewed);
  previous = previewed.lines;
  finishAction();
}

function markHostsChecked({ possibleHosts }: Reading): void {
  for (const host of possibleHosts.flatMap((id) => elementOf(id) ?? [])) checkedHosts.add(host);
}

function keysGone(lines: Line[], passedOver: Set<number | Element>): string[] {
  const present = new Set(lines.map((line) => line.key));
  const onlyOutOfView = (id: number) => {
    const element = elementOf(id);
    return element?.checkVisibility() && (passedOver.has(id) || lineageOf(element).some((at) => passedOver.has(at)));
  };
  const gone = previous.filter(({ id, key }) => key !== '' && !present.has(key) && !onlyOutOfView(id));
  return gone.map(({ key }) => key);
}
