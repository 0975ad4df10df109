import type { HolderMessage } from '@wheelhouse/base';
import { report } from '../dom/bridge.ts';
import { nextMoment } from '../dom/moment.ts';
import { elementAt, focusedElement, isWithin, lineageOf } from '../dom/tree.ts';
import { refreshMasks } from '../masking/text.ts';
import type { Described, HumanStep } from '../protocol.ts';
import { clip, describe } from '../semantics/names.ts';
import { CONTROL_SELECTOR, takesText } from '../semantics/roles.ts';
import { cluesOf, isMasked } from '../semantics/sensitive.ts';
import { isChecked, shownValueOf, valueOf } from '../semantics/states.ts';

/** Aborted when the person's turn ends, which removes every listener. */
export let listening = new AbortController();

let turnNumber = 0;

/** `actedLast` holds until the agent's next action, since a page may answer a press late. */
export const person = { isDriving: false, actedLast: false };

export function startListening(number: number): void {
  turnNumber = number;
  listening.abort();
  listening = new AbortController();
  person.isDriving = person.actedLast = true;
  listening.signal.addEventListener('abort', () => (person.isDriving = false));
}

export const tell = (message: HolderMessage): void => report({ kind: 'tell', message, turnNumber });

type Listener<Type extends keyof WindowEventMap> = (event: WindowEventMap[Type]) => void;

/** Listens for trusted events only, before the page's own listeners. */
export function beforePage<Type extends keyof WindowEventMap>(type: Type, listener: Listener<Type>): void {
  const hear = (event: WindowEventMap[Type]) => {
    nextMoment();
    refreshMasks();
    if (event.isTrusted) listener(event);
  };
  addEventListener(type, hear, { capture: true, signal: listening.signal });
}

/** For an event that is being captured: runs after the page's last listener, also where that stops it from bubbling. */
export function afterListeners(event: Event, listener: () => void): void {
  const heard = new AbortController();
  const hear = (passing: Event) => {
    if (passing !== event || !(event.cancelBubble || event.currentTarget === window)) return;
    heard.abort();
    listener();
  };
  for (const stop of event.composedPath()) stop.addEventListener(event.type, hear, { signal: heard.signal });
  setTimeout(() => heard.abort());
}

export function afterPage<Type extends keyof WindowEventMap>(type: Type, listener: Listener<Type>): void {
  beforePage(type, (event) => afterListeners(event, () => listener(event)));
}

/** Runs once the browser has done whatever a press does by default. */
export function afterPresses(listener: () => void): void {
  const { signal } = listening;
  for (const type of ['mousedown', 'click', 'keydown'] as const)
    beforePage(type, () => setTimeout(() => signal.aborted || listener()));
}

const MAX_VALUE_LENGTH = 120;
const MIN_DRAG_PIXELS = 10;
const DRAGGED_ROLES = /^(draggable|clickable|slider)$/;
const TOGGLE = 'input:is([type=checkbox],[type=radio])';
/** A click on these is not reported, since the change of their value is. */
const FIELD = 'select,option,textarea,input:not([type=button],[type=submit],[type=reset],[type=image],[type=file])';

const did = (step: HumanStep) => report({ kind: 'step', step, turnNumber });

export function reportValue(field: Element): void {
  const target = describe(field);
  if (field.matches(TOGGLE)) return did({ verb: isChecked(field) ? 'checked' : 'unchecked', target });
  const value = mayBeSensitive(field) ? undefined : clip(shownValueOf(field), MAX_VALUE_LENGTH);
  did({ verb: takesText(field) ? 'typed' : 'chose', target, value });
}

function reportClick(event: MouseEvent): void {
  // A click that comes from a key or a label has no coordinates.
  const hit = event.detail > 0 ? elementAt(event.clientX, event.clientY) : focusedElement();
  if (!hit) return;
  const control = lineageOf(hit).find((element) => element.matches(`${CONTROL_SELECTOR},label`));
  const subject = control instanceof HTMLLabelElement ? (control.control ?? control) : (control ?? hit);
  if (subject.matches(FIELD) || takesText(subject)) return;
  const target = describe(subject);
  if (control || target.role === 'clickable') did({ verb: event.button === 1 ? 'middle-clicked' : 'clicked', target });
}

/** Reports clicks, typing and choices.  */
export function watchSteps(): void {
  const edited = () => report({ kind: 'edited' });

  beforePage('mousedown', edited);
  beforePage('click', reportClick);
  beforePage('auxclick', (event) => event.button === 1 && reportClick(event));
  beforePage('focusout', edited);
  beforePage('input', (event) => {
    const [origin] = event.composedPath();
    const field = origin instanceof Element && origin.matches(FIELD) ? origin : focusedElement();
    if (field && !field.matches('[type=file]')) reportValue(field);
  });
  // An editor with a model of its own cancels the browser's edit, so that no input event follows.
  afterPage('beforeinput', (event) => {
    const field = focusedElement();
    if (event.defaultPrevented && field) setTimeout(() => reportValue(field));
  });
  beforePage('keydown', ({ key, isComposing }) => {
    const field = focusedElement();
    if (key === 'Enter' && !isComposing && field instanceof HTMLInputElement && takesText(field))
      did({ verb: 'entered', target: describe(field) });
  });
  watchDrags();
}

/** A calendar or a slider follows the pointer itself, without the browser's drag and drop. */
function watchDrags(): void {
  let pressed: { element: Element; target: Described; x: number; y: number } | undefined;
  const finish = ({ clientX, clientY }: MouseEvent) => {
    const from = pressed;
    pressed = undefined;
    if (!from || Math.hypot(clientX - from.x, clientY - from.y) < MIN_DRAG_PIXELS) return;
    const hit = elementAt(clientX, clientY);
    const onto = hit && !isWithin(hit, from.element) && !isWithin(from.element, hit) ? describe(hit) : undefined;
    did({ verb: 'dragged', target: from.target, onto: onto?.name === from.target.name ? undefined : onto });
  };
  beforePage('pointerdown', ({ clientX: x, clientY: y }) => {
    const hit = elementAt(x, y);
    const element =
      hit &&
      lineageOf(hit)
        .slice(0, 5)
        .find((outer) => DRAGGED_ROLES.test(describe(outer).role));
    pressed = element && !takesText(element) ? { element, target: describe(element), x, y } : undefined;
  });
  beforePage('dragstart', ({ target, clientX: x, clientY: y }) => {
    if (target instanceof Element) pressed = { element: target, target: describe(target), x, y };
  });
  beforePage('pointerup', (event) => getSelection()?.type !== 'Range' && finish(event));
  beforePage('dragend', (event) => event.dataTransfer?.dropEffect !== 'none' && finish(event));
}

const SENSITIVE_WORDS =
  /\b(cc|card|cv[cv]\d?|csc|expir\w*|exp|otp|totp|[2m]fa|one time|code|pin|pass(word|code|phrase)?|pwd|secret|token|key|ssn|social security|iban|account n\w+|routing|verif\w*|security)\b|card ?n|otp/;
const LONG_NUMBER = /(\d[ -]?){12}/;

/**
 * Whether a field's value must stay out of the record. When in doubt it says yes, which only leaves the value out of a
 * step.
 */
export function mayBeSensitive(field: Element): boolean {
  const value = valueOf(field);
  // In any language, a code is a few digits, or has a box for each character.
  const looksLikeCode = field.getAttribute('maxlength') === '1' || /^\d{3} ?\d{3,5}$/.test(value);
  return isMasked(field) || SENSITIVE_WORDS.test(cluesOf(field)) || looksLikeCode || LONG_NUMBER.test(value);
}
