// Which lines of the last reading have left the page, and which of them left together.
import { elementOf, idOf, lineageOf, nodeOf } from '../dom/tree.ts';
import { isShown } from '../dom/visibility.ts';
import type { Line, Reading } from '../protocol.ts';

/** The nodes are held, so that one which the page removes can still tell what it was a part of. */
let previous: { line: Line; node: Node | undefined }[] = [];

export function rememberLines(lines: Line[]): void {
  previous = lines.map((line) => ({ line, node: nodeOf(line.id) }));
}

/** The id of the largest thing around the node that was removed or hidden. */
function partOf({ role, id }: Line, node: Node | undefined, isHidden: (element: Element) => boolean): number {
  const lineage = node ? lineageOf(node) : [];
  const shown = node?.isConnected ? lineage.findIndex((element) => !isHidden(element)) : lineage.length;
  const part = lineage[shown - 1];
  // A list that is emptied loses its choices one by one.
  if (/^(option|menuitem)/.test(role) && part === node && !node?.isConnected) return 0;
  return part ? idOf(part) : id;
}

export function goneSince(lines: Line[], passedOver: Set<number | Element>): Pick<Reading, 'gone' | 'goneWith'> {
  const present = new Set(lines.map((line) => line.key));
  const onlyOutOfView = (id: number) => {
    const element = elementOf(id);
    return element?.checkVisibility() && (passedOver.has(id) || lineageOf(element).some((at) => passedOver.has(at)));
  };
  const gone = previous.filter(({ line: { id, key } }) => key !== '' && !present.has(key) && !onlyOutOfView(id));
  // What is folded away or slid out of sight still counts as shown, but no line is left in it.
  const holders = new Set(gone.length > 2 ? lines.flatMap(({ id }) => elementOf(id) ?? []) : []);
  for (const holder of holders) if (holder.parentElement) holders.add(holder.parentElement);
  const isHidden = (element: Element) => !holders.has(element) && (!element.shadowRoot || !isShown(element));
  return {
    gone: gone.map(({ line }) => line.key),
    goneWith: gone.length > 2 ? gone.map(({ line, node }) => partOf(line, node, isHidden)) : undefined,
  };
}
