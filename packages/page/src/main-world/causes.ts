import { firstThing, now, observe } from './natives.ts';

/** The work that one action, or the loading of the page, is still waiting for. */
interface Watch {
  pending: number;
  loading: boolean;
  /** A script or module starts to run without any callback of ours, so whatever runs unannounced is counted in. */
  expectsScripts: boolean;
}

/** Why a piece of script is running. Script without a cause is the page's own background activity. */
export interface Cause {
  watch: Watch;
  /** When the last input or response on the way here arrived. */
  since: number;
  parent?: Cause;
  /** Identifies the timer that led here, so that one which sets itself again is seen to be periodic. */
  signature?: string;
}

let watch: Watch | undefined = { pending: 0, loading: true, expectsScripts: true };

// Browsers do not carry a context across `await`. So the cause is set whenever a callback that we know starts, and
// stays for the microtasks and unknown callbacks that follow it.
let current: Cause | undefined = { watch, since: now() };

export const currentCause = (): Cause | undefined => (current?.watch === watch ? current : undefined);
export const isBusy = (): boolean => (watch?.pending ?? 0) > 0;
export const blameAction = (): void => enter(watch && { watch, since: now() });
export const afterResponse = (cause: Cause | undefined): Cause | undefined =>
  cause && { watch: cause.watch, since: now(), parent: cause };

let willBlameAgain = false;

export function enter(cause: Cause | undefined): void {
  current = cause;
  if (currentCause() || !watch?.expectsScripts || willBlameAgain) return;
  willBlameAgain = true;
  firstThing(() => {
    willBlameAgain = false;
    if (watch?.expectsScripts && !currentCause()) blameAction();
  });
}

export function expectScripts(): void {
  if (watch) watch.expectsScripts = true;
  blameAction();
}

/** Keeps the action waiting until the returned function is called. */
export function hold(cause: Cause | undefined): () => void {
  let held = cause?.watch;
  if (held) held.pending++;
  return () => {
    if (held) held.pending--;
    held = undefined;
  };
}

function onEntryPoint(event: Event): void {
  if (event.isTrusted) blameAction();
}

function onScriptLoad(event: Event): void {
  if (watch?.expectsScripts) onEntryPoint(event);
}

/** Called again for each action, since `document.open` drops a window's listeners. */
export function listenForEntryPoints(): void {
  const types = [
    'pointermove',
    'pointerdown',
    'pointerup',
    'click',
    'keydown',
    'keyup',
    'beforeinput',
    'input',
    'change',
    'wheel',
    'scroll',
    'drop',
    'resize',
    'popstate',
    'hashchange',
    'message',
    'DOMContentLoaded',
    'load',
  ];
  for (let index = 0; index < types.length; index++) observe(window, types[index] ?? '', onEntryPoint);
  // The loading of a script or an import is told to the document, but not to the window.
  observe(document, 'load', onScriptLoad);
}

export function beginWatch(): void {
  watch = { pending: 0, loading: false, expectsScripts: false };
  listenForEntryPoints();
  blameAction();
}

export function endWatch(): void {
  watch = undefined;
}
