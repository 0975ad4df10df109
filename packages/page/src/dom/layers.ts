// What floats over the page, and what blocks it.
import { elementAt, isWithin, lineageOf } from './tree.ts';
import { distanceFrom, hasRoom, paintsBackground, shareOfViewport, viewportBox } from './visibility.ts';

const MAX_SCANNED_FROM_EACH_END = 1000;

/**
 * Elements that are on screen although their parents may be far from it. Banners, toasts and dialogs are put at one
 * end of a document or the other, so a long one is searched only there.
 */
export function floatingElements(): Element[] {
  const found = new Set<Element>(document.querySelectorAll('dialog[open],:popover-open'));
  const view = viewportBox();
  const walker = document.createTreeWalker(document, NodeFilter.SHOW_ELEMENT);
  const scan = (step: () => Node | null): boolean => {
    for (let count = 0; count < MAX_SCANNED_FROM_EACH_END; count++) {
      const element = step() as Element | null;
      if (!element) return true;
      const { position } = getComputedStyle(element);
      if (position !== 'fixed' && position !== 'absolute') continue;
      const box = element.getBoundingClientRect();
      if (hasRoom(box) && distanceFrom(view, box) === 0) found.add(element);
    }
    return false;
  };
  if (!scan(() => walker.nextNode())) {
    walker.currentNode = document;
    while (walker.lastChild());
    let last: Node | undefined = walker.currentNode;
    scan(() => {
      const node = last ?? walker.previousNode();
      last = undefined;
      return node;
    });
  }
  return [...found];
}

const spots = (fractions: number[]) =>
  fractions.flatMap((x) => fractions.map((y) => [x * innerWidth, y * innerHeight] as const));

/** A layer over the whole viewport that a person can see, and that has some of the page behind it. */
function findBackdrop(): Element | undefined {
  const edge = [innerWidth * 0.02, innerHeight * 0.6] as const;
  // The tint may lie under a clear layer that centres the dialog.
  const [front, behind] = document.elementsFromPoint(...edge);
  const underClearLayer =
    front && behind && shareOfViewport(front) > 0.9 && !paintsBackground(getComputedStyle(front)) ? [behind] : [];
  const candidates = [...lineageOf(elementAt(...edge) ?? document), ...underClearLayer].filter((element) => {
    const style = getComputedStyle(element);
    const tinted = paintsBackground(style) || style.backdropFilter !== 'none';
    return (style.position === 'fixed' || style.position === 'absolute') && tinted && shareOfViewport(element) > 0.9;
  });
  const backdrop = candidates[0];
  if (!backdrop) return undefined;
  const hidesSomething = spots([0.03, 0.3, 0.5, 0.8]).some(([x, y]) => {
    const stack = document.elementsFromPoint(x, y);
    const depth = stack.findIndex((element) => isWithin(backdrop, element));
    return stack
      .slice(depth + 1)
      .some(
        (element) => !isWithin(backdrop, element) && !isWithin(element, backdrop) && element.textContent.trim() !== '',
      );
  });
  return hidesSomething ? backdrop : undefined;
}

/** A dialog's own list may have dropped over its middle. */
function isInFront(element: Element): boolean {
  const { left, top, width, height } = element.getBoundingClientRect();
  const x = Math.min(Math.max(left + width / 2, 1), innerWidth - 1);
  return [0.5, 0.05, 0.95].some((down) => {
    const hit = elementAt(x, Math.min(Math.max(top + height * down, 1), innerHeight - 1));
    return hit !== undefined && isWithin(hit, element);
  });
}

/** While a modal is up: it, and whatever else floats in front, such as its menus. Otherwise undefined. */
export function modalLayers(): Element[] | undefined {
  const declared = [...document.querySelectorAll('dialog:modal,[aria-modal=true]')].findLast(
    (dialog) =>
      dialog.checkVisibility({ opacityProperty: true, visibilityProperty: true }) &&
      (dialog.matches(':modal') ? isTopModal(dialog) : isInFront(dialog) && blocksPage(dialog)),
  );
  const modal = declared ?? findBackdrop();
  if (!modal) return undefined;
  const apart = (element: Element) => !isWithin(modal, element) && !isWithin(element, modal);
  const underGrid = declared
    ? []
    : spots([0.1, 0.3, 0.5, 0.7, 0.9]).flatMap(
        ([x, y]) => lineageOf(elementAt(x, y) ?? document).findLast(apart) ?? [],
      );
  const layers = new Set([
    modal,
    ...underGrid,
    ...floatingElements().filter((element) => apart(element) && isInFront(element)),
  ]);
  return [...layers]
    .filter(
      (layer) =>
        !lineageOf(layer)
          .slice(1)
          .some((ancestor) => layers.has(ancestor)),
    )
    .sort((a, b) => (a.compareDocumentPosition(b) & Node.DOCUMENT_POSITION_FOLLOWING ? -1 : 1));
}

const isTopModal = (dialog: Element) => isWithin(elementAt(1, 1) ?? document, dialog) || isInFront(dialog);

/** Cookie bars often call themselves modal while leaving the page usable. */
function blocksPage(dialog: Element): boolean {
  // A drawer takes up one edge.
  const [left, right] = [0.02, 0.97].map((across) => elementAt(innerWidth * across, innerHeight * 0.4));
  const hit = left && right && isWithin(left, dialog) ? right : left;
  if (!hit || hit === document.documentElement || shareOfViewport(dialog) > 0.5) return true;
  if (
    lineageOf(hit).some(
      (element) => /fixed|absolute/.test(getComputedStyle(element).position) && shareOfViewport(element) > 0.9,
    )
  )
    return true;
  const middle = elementAt(innerWidth / 2, innerHeight / 2);
  return middle !== undefined && isWithin(middle, dialog);
}
