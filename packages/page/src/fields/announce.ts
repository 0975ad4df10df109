import { dispatchChange, signal } from '../dom/bridge.ts';
import { SIGNAL } from '../protocol.ts';

/** Tells the page of a value that was set by script, as a part of the action. */
export function announce(element: Element): void {
  signal(SIGNAL.attribute);
  dispatchChange(element);
}
