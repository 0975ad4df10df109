// Where the document's text shows a secret. Readings get the label there, and the picture a grey bar.
import { Matcher, SEAM, formsOf, surroundingsOf, type Fingerprint, type Match } from '@wheelhouse/base/matcher';
import { allRoots, documentRoots } from '../dom/tree.ts';
import { SECRET_HIGHLIGHT as HIGHLIGHT, SIGNAL, type MaskState } from '../protocol.ts';

/** A value may be split among these without any gap. */
const INLINE = new Set('abbr b bdi code em font i kbd mark small span strong sub sup u'.split(' '));
/** How much text on either side of a change is searched with it, since a value may run on from there. */
const MARGIN = { characters: 120, nodes: 40 };
const MAX_MUTATIONS_APART = 50;
const MAX_ESCAPE_LENGTH = 12;
const BLUR = 'blur(1em) grayscale(1)';
const NAMING_ATTRIBUTES = ['aria-label', 'placeholder', 'title', 'alt'];

interface Span extends Match {
  /** The rest of a value that began in an earlier node. */
  continues: boolean;
}

/** Text nodes joined into one text. */
export interface FlatText {
  text: string;
  parts: { node: Text; parent: Element | null; start: number }[];
}

let matcher = new Matcher([]);
/** Whose own typing is left as it is in the picture, since nobody else gets that. */
let shownTo: string | undefined;
/** A span lasts as long as its node's text, also once the draft that it showed has been withdrawn. */
const spans = new WeakMap<Text, { data: string; list: Span[] }>();
const painted = new Set<Text>();
/** A highlight is drawn behind the text of an SVG, such as a preview of a card. */
const blurred = new Set<SVGTextElement>();
/** This world may outlive a document, and observers and style sheets fit only one. */
let watched:
  { of: Document; roots: Set<Document | ShadowRoot>; observer: MutationObserver; sheet: CSSStyleSheet } | undefined;
/** Nothing is observed just now, so only a scan can tell what has changed. */
let isScanDue = false;
/** The document's text at its last scan, and where a secret may begin in it. */
let scanned: { by: Matcher; text: string; offsets: number[] } | undefined;
let version = 0;
let onScanned: (scope: ParentNode) => void = () => undefined;

export const hasSecrets = (): boolean => matcher.secrets.length > 0;
export const maskText = (text: string): string => (hasSecrets() && text ? matcher.mask(text) : text);
export const secretsIn = (text: string): Match[] => (hasSecrets() && text ? matcher.find(text) : []);
export const isHidden = (typedBy: string | undefined): boolean => !shownTo || typedBy !== shownTo;
export const hidesSecretIn = (text: string | null): boolean =>
  secretsIn(text ?? '').some(({ secret }) => isHidden(secret.typedBy));

/** `listener` is given each part of the document that has been searched, for the fields in it. */
export function setSecrets(state: MaskState, listener: typeof onScanned): void {
  [matcher, shownTo, version, onScanned] = [new Matcher(state.secrets), state.privateTo, state.version, listener];
  // A draft's span outlasts it only if it is known to be an echo, and not text that stood there before.
  const isKept = ({ secret }: Span) => !secret.draft || secret.spared !== undefined;
  for (const node of painted) spans.set(node, { data: node.data, list: spansOf(node).filter(isKept) });
  if (hasSecrets()) scanAll();
  else paint();
}

/** Takes in what has changed. Call it before reading. */
export function refreshMasks(): void {
  if (!hasSecrets()) return;
  if (isScanDue || watched?.of !== document) scanAll();
  else onMutations(watched.observer.takeRecords(), true);
}

/** A text node's text, or a part of it, as anyone may read it. */
export function textOf(node: Text, from = 0, to = Infinity): string {
  // Nothing signals a shadow root that is attached inside a closed one.
  if (watched && watched.roots.size > 1) watchRoot(node.getRootNode());
  if (!painted.has(node)) return node.data.slice(from, to);
  let [text, end] = ['', from];
  for (const span of spansOf(node).filter((known) => known.to > from && known.from < to)) {
    text += node.data.slice(end, Math.max(span.from, end)) + (span.continues ? '' : `{{${span.secret.label}}}`);
    end = span.to;
  }
  return text + node.data.slice(end, Math.max(to, end));
}

/** A text node's text as the picture has it, with `filler` for each character under a bar. */
export function textInPicture(node: Text, filler: string): string {
  if (watched && watched.roots.size > 1) watchRoot(node.getRootNode());
  let text = node.data;
  for (const { from, to, secret } of spansOf(node))
    if (isHidden(secret.typedBy)) text = text.slice(0, from) + filler.repeat(to - from) + text.slice(to);
  return text;
}

/** `textContent`, masked. */
export const textContentOf = (element: Element): string =>
  painted.size === 0
    ? element.textContent
    : textNodesIn(element)
        .map((node) => textOf(node))
        .join('');

/** The selected text, masked, if any of it is hidden in the picture. */
export function maskedSelection(): string | undefined {
  const selection = getSelection();
  if (painted.size === 0 || selection?.type !== 'Range') return undefined;
  const range = selection.getRangeAt(0);
  const hides = (node: Text) =>
    selection.containsNode(node, true) && spansOf(node).some(({ secret }) => isHidden(secret.typedBy));
  if (![...painted].some(hides)) return undefined;
  const within = (node: Text) =>
    textOf(
      node,
      node === range.startContainer ? range.startOffset : 0,
      node === range.endContainer ? range.endOffset : Infinity,
    );
  return textNodesIn(range.commonAncestorContainer)
    .filter((node) => range.intersectsNode(node) && isProse(node))
    .map(within)
    .join(' ');
}

/** All that the document says now, to tell later what was there before a value was typed. */
export function copyOfText(): FlatText {
  const roots = allRoots();
  const flat = flatten(roots.flatMap(textNodesIn));
  const named = roots.flatMap((root) => [
    ...root.querySelectorAll(`${NAMING_ATTRIBUTES.map((name) => `[${name}]`).join()},[type=submit],option`),
  ]);
  const names = named.flatMap((element) => [
    ...[...NAMING_ATTRIBUTES, 'value'].map((name) =>
      name === 'value' && !element.matches('[type=submit]') ? null : element.getAttribute(name),
    ),
    element instanceof HTMLOptionElement ? element.label : null,
  ]);
  const parts = [...flat.parts, { node: new Text(), parent: null, start: flat.text.length }];
  return { text: [flat.text, document.title, ...names.filter(Boolean)].join('\n'), parts };
}

/** The surroundings in which an earlier text had this value. */
export function placesIn(earlier: FlatText, secret: Fingerprint): number[] {
  const matches = new Matcher([{ ...secret, spared: undefined }]).find(earlier.text);
  return [...new Set(matches.map((match) => surroundingsOf(earlier.text, match, placeFinder(earlier))))];
}

export const fingerprintOfDraft = (label: string, value: string, typedBy: string): Fingerprint => ({
  id: 2 ** 32,
  label,
  typedBy,
  draft: true,
  forms: formsOf(value),
});

export const maskVersion = (): number => version;

export function watchRoot(root: Node): void {
  if (!(root instanceof ShadowRoot) || !hasSecrets() || !watched || watched.roots.has(root)) return;
  observe(root);
  scan(root);
  paint();
}

const spansOf = (node: Text): Span[] => (spans.get(node)?.data === node.data ? (spans.get(node)?.list ?? []) : []);
const isProse = ({ parentElement }: Text) => !/^(script|style)$/.test(parentElement?.localName ?? '');

function textNodesIn(scope: Node): Text[] {
  const nodes = scope instanceof Text ? [scope] : [];
  for (const walker = document.createTreeWalker(scope, NodeFilter.SHOW_TEXT); walker.nextNode();)
    nodes.push(walker.currentNode as Text);
  return nodes;
}

function flatten(nodes: Text[]): FlatText {
  const flat: FlatText = { text: '', parts: [] };
  let lastBlock: Element | null = null;
  for (const node of nodes.filter(isProse)) {
    let block = node.parentElement;
    while (block && INLINE.has(block.localName)) block = block.parentElement;
    flat.text += block === lastBlock && node.previousSibling?.nodeName !== 'BR' ? SEAM : '\n';
    flat.parts.push({ node, parent: node.parentElement, start: flat.text.length });
    flat.text += node.data;
    lastBlock = block;
  }
  return flat;
}

function indexAt({ parts }: FlatText, offset: number): number {
  let [low, high] = [0, parts.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if ((parts[middle]?.start ?? 0) <= offset) low = middle;
    else high = middle - 1;
  }
  return low;
}

const placeFinder = (flat: FlatText) => (offset: number) => {
  const parent = flat.parts[indexAt(flat, offset)]?.parent;
  return parent ? [parent.localName, parent.getAttribute('id'), parent.getAttribute('class')].join() : '';
};

/** Searches neighbouring nodes of one root, with a margin around them. */
function search(nodes: Text[]): void {
  const [first, last] = [nodes[0], nodes.at(-1)];
  if (!first || !last) return;
  const margin = (from: Text, way: 'previousNode' | 'nextNode') => {
    const walker = Object.assign(document.createTreeWalker(from.getRootNode(), NodeFilter.SHOW_TEXT), {
      currentNode: from,
    });
    const found: Text[] = [];
    for (let length = 0; length < MARGIN.characters && found.length < MARGIN.nodes && walker[way]();) {
      found.push(walker.currentNode as Text);
      length += (walker.currentNode as Text).data.trim().length;
    }
    return found;
  };
  const flat = flatten([...margin(first, 'previousNode').reverse(), ...nodes, ...margin(last, 'nextNode')]);
  const own = new Set(nodes);
  for (const { from, to, secret } of matcher.find(flat.text, { placeOf: placeFinder(flat) })) {
    const parts = flat.parts.slice(indexAt(flat, from), indexAt(flat, to - 1) + 1);
    // What lies only in the margin may lack the surroundings that would spare it.
    if (!parts.some(({ node }) => own.has(node))) continue;
    for (const [index, { node, start }] of parts.entries())
      addSpan(node, {
        from: Math.max(from - start, 0),
        to: Math.min(to - start, node.length),
        secret,
        continues: index > 0,
      });
  }
}

function addSpan(node: Text, span: Span): void {
  const list = spansOf(node);
  // Matches come in order, so only the last few can overlap a new one.
  const next = list.findLastIndex(({ from }) => from < span.to) + 1;
  let start = next;
  while (start > 0 && (list[start - 1]?.to ?? 0) > span.from) start--;
  const [head, tail] = [list[start], list[next - 1]];
  const merged =
    start < next && head && tail
      ? { ...span, from: Math.min(head.from, span.from), to: Math.max(tail.to, span.to) }
      : span;
  list.splice(start, next - start, merged);
  spans.set(node, { data: node.data, list });
  painted.add(node);
}

/** Most pages hold no secret, which their text shows without a visit to each node. */
function scan(root: Document | ShadowRoot): void {
  const top = root instanceof Document ? documentRoots()[0] : root;
  const offsets = !top
    ? []
    : root === document
      ? candidatesInDocument(top.textContent)
      : matcher.candidates(top.textContent);
  onScanned(root);
  for (const element of root.querySelectorAll('[placeholder],img[alt]'))
    coverDrawnAttribute(element, element.hasAttribute('alt') ? 'alt' : 'placeholder');
  if (!top || offsets.length === 0) return;
  const isLong = matcher.secrets.some(({ forms }) => forms.some(({ length }) => length > MARGIN.nodes));
  if (isLong || offsets.length > MAX_MUTATIONS_APART) return search(textNodesIn(top));
  const walker = document.createTreeWalker(top, NodeFilter.SHOW_TEXT);
  for (let [end, index] = [0, 0]; index < offsets.length && walker.nextNode();) {
    end += (walker.currentNode as Text).length;
    if ((offsets[index] ?? 0) < end) search([walker.currentNode as Text]);
    while (index < offsets.length && (offsets[index] ?? 0) < end) index++;
  }
}

/** A page that is being parsed only grows, so most of its text has been searched before. */
function candidatesInDocument(text: string): number[] {
  const before = scanned?.by === matcher && text.startsWith(scanned.text) ? scanned : undefined;
  const from = Math.max(0, (before?.text.length ?? 0) - matcher.reach * MAX_ESCAPE_LENGTH);
  const kept = before?.offsets.filter((offset) => offset < from) ?? [];
  const offsets = [...kept, ...matcher.candidates(text.slice(from)).map((offset) => offset + from)];
  scanned = { by: matcher, text, offsets };
  return offsets;
}

function observe(root: Document | ShadowRoot): void {
  watched?.roots.add(root);
  // Attributes change all the time, and only typing is echoed in them as it goes.
  const attributes = matcher.secrets.some(({ typedBy }) => typedBy !== undefined);
  watched?.observer.observe(root, { subtree: true, childList: true, characterData: true, attributes });
}

/** A record of each node that the parser adds would cost more than a scan for each frame, for as long as the text grows. */
function scanEachFrame(): void {
  if (document.readyState !== 'loading' || isScanDue || !watched) return;
  onMutations(watched.observer.takeRecords(), true);
  isScanDue = true;
  watched.observer.disconnect();
  requestAnimationFrame(() => {
    const before = scanned?.text.length;
    refreshMasks();
    // Until the frame has been drawn, the page's own callbacks are observed as ever.
    if (scanned?.text.length !== before) void scheduler.postTask(scanEachFrame, { priority: 'user-blocking' });
  });
}

function scanAll(): void {
  isScanDue = false;
  if (watched?.of !== document) {
    const sheet = new CSSStyleSheet();
    // Selected text is drawn over highlights, in their colour if it is told to keep that.
    sheet.replaceSync(`::highlight(${HIGHLIGHT}) { color: transparent; -webkit-text-fill-color: transparent;  text-shadow: none; background-color: #777 }
      ::selection { color: currentcolor !important; background-color: #39f5 !important }`);
    // An observer is called before the next frame is painted.
    watched = {
      of: document,
      roots: new Set(),
      observer: new MutationObserver((records) => onMutations(records)),
      sheet,
    };
    queueMicrotask(scanEachFrame);
  }
  watched.observer.takeRecords();
  watched.roots.clear();
  for (const root of allRoots()) {
    observe(root);
    scan(root);
  }
  paint();
}

function onMutations(all: MutationRecord[], isUrgent = false): void {
  if (!hasSecrets()) return;
  for (const { attributeName, target } of all)
    if (attributeName && !/^(style|class)$/.test(attributeName)) coverDrawnAttribute(target as Element, attributeName);
  const records = all.filter(({ attributeName }) => !attributeName);
  if (records.length === 0) return;
  if (records.length > MAX_MUTATIONS_APART) {
    if (isUrgent || document.readyState !== 'loading') return scanAll();
    return scanEachFrame();
  }
  for (const node of new Set(
    records.flatMap(({ type, target, addedNodes }) => (type === 'childList' ? [...addedNodes] : target)),
  )) {
    if (!node.isConnected) continue;
    search(textNodesIn(node));
    if (!(node instanceof Element)) continue;
    onScanned(node);
    for (const root of allRoots(node)) watchRoot(root);
  }
  paint();
}

/** No highlight reaches a placeholder, a broken picture's words or a style's `attr()`, so the whole element is blurred. */
function coverDrawnAttribute(element: Element, name: string): void {
  if (!(element instanceof HTMLElement) || !hidesSecretIn(element.getAttribute(name))) return;
  const isDrawn =
    name === 'placeholder' ||
    (name === 'alt' && !(element as HTMLImageElement).naturalWidth) ||
    ['::before', '::after'].some((part) => hidesSecretIn(getComputedStyle(element, part).content));
  if (isDrawn) element.style.setProperty('filter', BLUR, 'important');
}

function paint(): void {
  if (painted.size === 0 || !watched) return;
  const highlight = Object.assign(new Highlight(), { priority: 2 ** 30 });
  for (const { style } of blurred) style.removeProperty('filter');
  blurred.clear();
  for (const node of painted) {
    const list = node.isConnected ? spansOf(node) : [];
    if (list.length === 0) painted.delete(node);
    const hidden = list.filter(({ secret }) => isHidden(secret.typedBy));
    const drawing = hidden.length > 0 && node.parentElement?.closest('text');
    if (drawing instanceof SVGTextElement) blurred.add(drawing);
    for (const { from, to } of hidden)
      highlight.add(new StaticRange({ startContainer: node, startOffset: from, endContainer: node, endOffset: to }));
    const root = node.getRootNode() as Document | ShadowRoot;
    if (list.length > 0 && !root.adoptedStyleSheets.includes(watched.sheet))
      root.adoptedStyleSheets = [...root.adoptedStyleSheets, watched.sheet];
  }
  for (const { style } of blurred) style.setProperty('filter', BLUR, 'important');
  CSS.highlights.set(HIGHLIGHT, highlight);
  dispatchEvent(new Event(SIGNAL.masked));
}
