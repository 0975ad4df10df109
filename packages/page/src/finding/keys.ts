// Whether the page has a search of its own, which it shows by cancelling the shortcut.
import { person } from '../holder/steps.ts';

let pressed: KeyboardEvent | undefined;

function notePress(event: KeyboardEvent): void {
  const finds = event.key === 'F3' || ((event.ctrlKey || event.metaKey) && /^[fg]$/i.test(event.key));
  if (finds && event.isTrusted && person.isDriving) pressed = event;
}

/** Called before the page's scripts, which may stop the event, and for each turn, since `document.open` drops listeners. */
export function listenForFindKeys(): void {
  pressed = undefined;
  addEventListener('keydown', notePress, true);
}

export function wasFindKeyTaken(): boolean {
  const isTaken = pressed?.defaultPrevented === true;
  pressed = undefined;
  return isTaken;
}
