import { modalLayers } from '../dom/layers.ts';
import { allRoots, documentRoots, elementOf, idOf, lineageOf } from '../dom/tree.ts';
import { selectAll } from '../masking/selectors.ts';
import { maskText, maskVersion, textOf } from '../masking/text.ts';
import type { Line, ReadOptions, Reading } from '../protocol.ts';
import { drawnMentions, hiddenRuleMentions } from '../semantics/css-text.ts';
import { clip, tidy } from '../semantics/names.ts';
import { CONTROL_SELECTOR } from '../semantics/roles.ts';
import { isMasked } from '../semantics/sensitive.ts';
import { changedParts, finishAction, watch } from '../settling/settle.ts';
import { goneSince, rememberLines } from './gone.ts';
import { selectionIn } from './selection.ts';
import { Walk } from './walk.ts';

const MAX_HOSTS_CHECKED = 40;
const checkedHosts = new WeakSet<Element>();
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
  const possibleHosts = walk.possibleHosts.filter((host) => !checkedHosts.has(host)).slice(0, MAX_HOSTS_CHECKED);
  const scroller = document.scrollingElement ?? documentRoots()[0];
  const reading = {
    lines,
    ...(options.whole ? { gone: [] } : goneSince(lines, walk.writer.passedOver)),
    selection: options.whole ? undefined : selectionIn(walk.shadowRoots),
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
  rememberLines(previewed.lines);
  finishAction();
}

function markHostsChecked({ possibleHosts }: Reading): void {
  for (const host of possibleHosts.flatMap((id) => elementOf(id) ?? [])) checkedHosts.add(host);
}

/** A page with fewer elements is quickly read whole. */
const LONG_PAGE = 2000;
const MAX_MENTIONS = 400;
const MAX_ELEMENTS_THAT_FOLLOW = 200;
const NAMING_ATTRIBUTES = [
  'aria-label',
  'title',
  'alt',
  'placeholder',
  'aria-placeholder',
  'data-placeholder',
  'aria-valuetext',
];
const HINTING_ATTRIBUTES = ['name', 'id', 'data-testid', 'href', 'src', 'class'];
const FIELDS = 'input,select,textarea';

/**
 * The few parts of a long page that may show this text, found without laying anything out.
 * Undefined if the page has to be read whole.
 */
export function mentionsOf(text: string): Set<Element> | undefined {
  const words = (text.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [])
    .sort((a, b) => b.length - a.length)
    .slice(0, 3);
  if (words.length === 0 || !document.getElementsByTagName('*')[LONG_PAGE]) return undefined;
  const roots = allRoots();
  for (const word of words) {
    const found = roots.flatMap((root) => mentionsIn(root, word));
    if (found.length === 0)
      found.push(...roots.flatMap((root) => [...hintsIn(root, word), ...hiddenRuleMentions(root, saying(bare(word)))]));
    if (found.length <= MAX_MENTIONS) return new Set([...found, ...found.flatMap(namedBy)].map(partAround));
  }
  return undefined;
}

/** Adds what a reader needs around each part: the headings, and what follows it. */
export function inContext(parts: Set<Element> | undefined): Set<Element> | undefined {
  if (!parts) return undefined;
  const headings = [...document.querySelectorAll('h1,h2,h3,h4,h5,h6,[role=heading]')];
  const isShort = (next: Element) => !next.getElementsByTagName('*')[MAX_ELEMENTS_THAT_FOLLOW];
  const following = [...parts].flatMap((part) => part.nextElementSibling ?? []).filter(isShort);
  return new Set([...parts, ...(parts.size > 0 ? headings : []), ...following]);
}

const bare = (text: string) =>
  (/[^ -~\s]/.test(text) ? text.normalize('NFKD').replace(/[\p{M}\u00ad\u200b\ufeff]/gu, '') : text).toLowerCase();

const saying = (word: string) => (text: string | null) =>
  text !== null && bare(text).includes(word) && bare(maskText(text)).includes(word);

function mentionsIn(root: Document | ShadowRoot, written: string): Node[] {
  const word = bare(written);
  const says = saying(word);
  const named = [...root.querySelectorAll(NAMING_ATTRIBUTES.map((name) => `[${name}]`).join())].filter((element) =>
    NAMING_ATTRIBUTES.some((name) => says(element.getAttribute(name))),
  );
  const fields = [...root.querySelectorAll<HTMLInputElement>(FIELDS)].filter((field) =>
    says(
      [isMasked(field) ? '' : field.value, field.name, field.id, /^(submit|reset)$/.exec(field.type)?.[0]].join(' '),
    ),
  );
  return [...named, ...fields, ...textsWith(root, word), ...drawnMentions(root, says)];
}

/** The text nodes in which the word ends, which may have begun in earlier ones. */
function textsWith(root: Document | ShadowRoot, word: string): Node[] {
  const found: Node[] = [];
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  let carried = '';
  for (let node; found.length <= MAX_MENTIONS && (node = walker.nextNode());) {
    const text = carried + bare(textOf(node as Text));
    if (text.includes(word)) found.push(node);
    carried = word.length > 1 ? text.slice(1 - word.length) : '';
  }
  return found;
}

const hintsIn = (root: Document | ShadowRoot, word: string): Node[] =>
  selectAll(root, HINTING_ATTRIBUTES.map((name) => `[${name}*="${word}" i]`).join());

/** The controls that take their name from this text, wherever they are. */
function namedBy(node: Node): Element[] {
  const root = node.getRootNode() as Document | ShadowRoot;
  return lineageOf(node)
    .slice(0, 4)
    .flatMap((element) => {
      const id = element.getAttribute('id');
      const control = element instanceof HTMLLabelElement ? element.control : null;
      const named = id ? root.querySelectorAll(`[aria-labelledby~="${CSS.escape(id)}"]`) : [];
      return [...(control ? [control, control.nextElementSibling ?? control] : []), ...named];
    });
}

/** The row, the control or the paragraph whose line the node is a part of. */
function partAround(node: Node): Element {
  const near = lineageOf(node).slice(0, 6);
  const part =
    near.find((element) => element.matches('tr,[role=row]')) ??
    near.find((element) => element.matches(`label,${CONTROL_SELECTOR}`));
  const isBlock = (element: Element) => getComputedStyle(element).display !== 'inline';
  return (part ? lineageOf(part) : lineageOf(node)).find(isBlock) ?? document.documentElement;
}
