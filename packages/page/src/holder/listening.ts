import type { HolderMessage } from '@wheelhouse/base';
import { report } from '../dom/bridge.ts';
import { refreshMasks } from '../masking/text.ts';
import { forgetLabels } from '../semantics/names.ts';

/** Aborted when the person's turn ends, which removes every listener. */
export let turn = new AbortController();

let turnNumber = 0;

export function beginTurn(number: number): void {
  turnNumber = number;
  turn.abort();
  turn = new AbortController();
}

export const tell = (message: HolderMessage): void => report({ kind: 'tell', message, turnNumber });

/** Hears what the person, not a script, causes, before the page's elements do. */
export function beforePage<Type extends keyof WindowEventMap>(
  type: Type,
  listener: (event: WindowEventMap[Type]) => void,
): void {
  const hear = (event: WindowEventMap[Type]) => {
    forgetLabels();
    refreshMasks();
    if (event.isTrusted) listener(event);
  };
  addEventListener(type, hear, { capture: true, signal: turn.signal });
}

/** Hears it after the page's last listener, also where the page stops it from bubbling. */
export function afterPage<Type extends keyof WindowEventMap>(
  type: Type,
  listener: (event: WindowEventMap[Type]) => void,
): void {
  beforePage(type, (event) => {
    const heard = new AbortController();
    const hear = (passing: Event) => {
      if (passing !== event || !(event.cancelBubble || event.currentTarget === window)) return;
      heard.abort();
      listener(event);
    };
    for (const stop of event.composedPath()) stop.addEventListener(type, hear, { signal: heard.signal });
    setTimeout(() => heard.abort());
  });
}

/** Runs once the browser has done whatever a press does by default. */
export function afterPresses(listener: () => void): void {
  const { signal } = turn;
  for (const type of ['mousedown', 'click', 'keydown'] as const)
    beforePage(type, () => setTimeout(() => signal.aborted || listener()));
}
