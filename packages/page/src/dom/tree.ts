// The tree as it is rendered: through shadow roots, open or closed, and their slots.
// A form's fields shadow its properties by name (`children`, `id`, `title`), so these files avoid such properties.

const closedRoots = new WeakMap<Element, ShadowRoot>();

export function rememberShadowRoot(root: Node): void {
  if (root instanceof ShadowRoot) closedRoots.set(root.host, root);
}

export function shadowRootOf(element: Element): ShadowRoot | undefined {
  return element.shadowRoot ?? closedRoots.get(element);
}

export function childrenOf(element: Element): Node[] {
  const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
  if (assigned.length > 0) return assigned;
  const nodes: Node[] = [];
  for (let node = (shadowRootOf(element) ?? element).firstChild; node; node = node.nextSibling) nodes.push(node);
  return nodes;
}

/** What is rendered inside an element, in order, as far as the first `max` nodes. */
export function* nodesInside(element: Element, max = 400): Generator<Node> {
  const pending = childrenOf(element).slice(0, max).reverse();
  for (let node = pending.pop(), count = 0; node && count < max; node = pending.pop(), count++) {
    yield node;
    if (node instanceof Element) pending.push(...childrenOf(node).slice(0, max).reverse());
  }
}

export function findInside(element: Element, test: (inner: Element) => boolean): Element | undefined {
  for (const node of nodesInside(element)) if (node instanceof Element && test(node)) return node;
  return undefined;
}

export const elementsInside = (element: Element, max?: number): Element[] =>
  [...nodesInside(element, max)].filter((node) => node instanceof Element);

/** The root element, or none in a document whose first bytes have not come. */
export const documentRoots = (): Element[] => [...document.childNodes].filter((node) => node instanceof Element);

export function parentOf(node: Node): Element | undefined {
  const parent = node.parentNode;
  if (parent instanceof ShadowRoot) return parent.host;
  if (!(parent instanceof Element)) return undefined;
  const slots = shadowRootOf(parent)?.querySelectorAll('slot') ?? [];
  const name = node instanceof Element ? node.slot : '';
  return [...slots].find((slot) => slot.name === name) ?? parent;
}

/** The node, if it is an element, and the elements around it, nearest first. */
export function lineageOf(node: Node): Element[] {
  const lineage: Element[] = [];
  for (let at = node instanceof Element ? node : parentOf(node); at; at = parentOf(at)) lineage.push(at);
  return lineage;
}

export const isWithin = (node: Node, ancestor: Element): boolean => lineageOf(node).includes(ancestor);

export function elementAt(x: number, y: number): Element | undefined {
  let hit = document.elementFromPoint(x, y) ?? undefined;
  while (hit) {
    const inner = shadowRootOf(hit)?.elementFromPoint(x, y);
    if (!inner || inner === hit || !isWithin(inner, hit)) break;
    hit = inner;
  }
  return hit;
}

export function focusedElement(): Element | undefined {
  let focused = document.activeElement ?? undefined;
  for (let inner = focused; inner; inner = shadowRootOf(inner)?.activeElement ?? undefined) focused = inner;
  return focused;
}

/** The root itself and the shadow roots in it, or those of an element. */
export function allRoots(root: Document | ShadowRoot | Element = document): (Document | ShadowRoot)[] {
  const roots = root instanceof Element ? [] : [root];
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT);
  for (let node = root instanceof Element ? root : walker.nextNode(); node; node = walker.nextNode()) {
    const inner = shadowRootOf(node as Element);
    if (inner) roots.push(...allRoots(inner));
  }
  return roots;
}

const ids = new WeakMap<Node, number>();
const nodes = new Map<number, WeakRef<Node>>();
let lastId = 0;
let sweepAtSize = 50_000;

export function idOf(node: Node): number {
  const known = ids.get(node);
  if (known) return known;
  if (nodes.size >= sweepAtSize) {
    for (const [id, reference] of nodes) if (!reference.deref()) nodes.delete(id);
    sweepAtSize = Math.max(sweepAtSize, nodes.size * 2);
  }
  ids.set(node, ++lastId);
  nodes.set(lastId, new WeakRef(node));
  return lastId;
}

/** Also once it has left the page. */
export const nodeOf = (id: number): Node | undefined => nodes.get(id)?.deref();

/** The element with this id, or the one around the text with it, while it is in the page. */
export function elementOf(id: number): Element | undefined {
  const node = nodeOf(id);
  if (!node?.isConnected || node.ownerDocument !== document) return undefined;
  return node instanceof Element ? node : (node.parentElement ?? parentOf(node));
}
