import { parentOf } from './flat-tree.ts';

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

/** The element with this id, or the one around the text with it, while it is in the page. */
export function elementOf(id: number): Element | undefined {
  const node = nodes.get(id)?.deref();
  if (!node?.isConnected || node.ownerDocument !== document) return undefined;
  return node instanceof Element ? node : (node.parentElement ?? parentOf(node));
}
