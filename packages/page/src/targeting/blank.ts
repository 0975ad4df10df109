import { childrenOf, elementAt, lineageOf } from '../dom/tree.ts';
import { shareOfViewport } from '../dom/visibility.ts';
import type { Point } from '../protocol.ts';
import { describe } from '../semantics/names.ts';
import { CONTROL_SELECTOR, isControlRole } from '../semantics/roles.ts';

/** Something larger that takes clicks is a backdrop or the app itself. */
const MAX_TARGET_SHARE = 0.4;

/** Whether a point is on no text, picture or control. */
export function isBlankAt({ x, y }: Point): boolean {
  const hit = elementAt(x, y);
  if (!hit) return false;
  if (hit.closest('canvas,svg,img,video,audio,iframe,label,[contenteditable]')) return false;
  const isTarget = (element: Element) => {
    const { role } = describe(element);
    const takesPointer = element.matches(CONTROL_SELECTOR) || /^(clickable|draggable)$/.test(role);
    return (
      isControlRole(role) || (takesPointer && element !== document.body && shareOfViewport(element) < MAX_TARGET_SHARE)
    );
  };
  const isUnderPoint = (text: Node) => {
    const range = new Range();
    range.selectNodeContents(text);
    return [...range.getClientRects()].some(
      ({ left, right, top, bottom }) => x >= left && x <= right && y >= top && y <= bottom,
    );
  };
  const texts = childrenOf(hit).filter((node) => node instanceof Text && /\S/.test(node.data));
  return !texts.some(isUnderPoint) && !lineageOf(hit).some(isTarget);
}
