// Notices what is typed into a sensitive field, or in private, before the page can echo it. It does so for anyone's turn.
import { BY_AGENT, PRIVATE_LABEL, SECRET_LABEL, type Fingerprint } from '@wheelhouse/base/matcher';
import { report } from '../dom/bridge.ts';
import { allRoots, elementAt, focusedElement, idOf, shadowRootOf } from '../dom/tree.ts';
import { coverField, coverKnownFields, fieldsIn, markOf, rawValueOf, setMark, type Mark } from '../masking/fields.ts';
import {
  copyOfText,
  fingerprintOfDraft,
  hasSecrets,
  maskedSelection,
  placesIn,
  refreshMasks,
  secretsIn,
  setSecrets,
  watchRoot,
  type FlatText,
} from '../masking/text.ts';
import { SIGNAL, type MaskState } from '../protocol.ts';
import { codeEditorAround, takesText } from '../semantics/roles.ts';
import { checksummedIn } from '../semantics/sensitive-text.ts';
import { boxesOf, rememberPasswordField, sensitiveKindOf } from '../semantics/sensitive.ts';
import { watch } from '../settling/settle.ts';

const MAX_TYPED_LENGTH = 100_000;
const MAX_DRAFTS = 100;

let state: MaskState = { version: 0, secrets: [], actor: BY_AGENT };
/** The document's text at some moment, for the values that were typed after it. */
let earlier: { text: FlatText; at: number } | undefined;
/** The field that is being typed in. Its drafts are masked here at once, without waiting for the server. */
let editing: { field: Element; since: number; value: string; drafts: Fingerprint[] } | undefined;
/** Finished values that the server has yet to send back. */
let unconfirmed: { secret: Fingerprint; count: number }[] = [];
/** Counts this document's reports, so that it can tell which of them a state includes. */
let reported = 0;
let countedIn = document;
/** The fields that the agent's action is giving a `Context` value. */
let filling: Element[] = [];
/** The field that is about to be edited. `whole` is the secret that was all of its value. */
let before: { field: Element; isEmpty: boolean; secrets: number; whole?: Fingerprint } | undefined;

/** Returns where this document showed each typed value before it was typed. `heard` counts the reports that the server has had. */
export function setMasks(next: MaskState, heard = 0): Record<number, number[]> {
  listenForTyping();
  // A popup's first document hands this world on to the next.
  if (countedIn !== document) [countedIn, reported, unconfirmed] = [document, 0, []];
  if (next.version < state.version) return {};
  if (next.actor !== state.actor || next.privateTo !== state.privateTo) {
    finishTyping();
    before = undefined;
  }
  const spared: Record<number, number[]> = {};
  const secrets = next.secrets.filter((secret) => {
    // Its own drafts it knows better.
    if (secret.draft && (editing ?? reported > heard)) return false;
    // Without the earlier text, a letter or two cannot be told from the page's own.
    if (!earlier || earlier.at >= (secret.since ?? 0))
      return !secret.draft || secret.forms.some(({ length }) => length > 2);
    secret.spared = [...(secret.spared ?? []), ...(spared[secret.id] = placesIn(earlier.text, secret))];
    return true;
  });
  state = { ...next, secrets };
  unconfirmed = unconfirmed.filter(({ count }) => count > heard);
  applyMasks();
  return spared;
}

export function noteText(): void {
  if (!editing) earlier = { text: copyOfText(), at: Date.now() };
}

/** For a field that is about to be given a `Context` value. */
export function maskField(field: Element): void {
  for (const box of boxesOf(field)) setMark(box, { label: SECRET_LABEL, typedBy: '' });
  filling = boxesOf(field);
}

/** Says whether keys would reach this document, and not a frame inside or beside it. */
export function maskFocused(): boolean {
  const element = focusedElement();
  const isNowhere = !element || element === document.body;
  if (isNowhere ? !document.querySelector('body')?.isContentEditable : element.matches('iframe,frame,object,embed'))
    return false;
  if (element) maskField(element);
  return window === top || document.hasFocus();
}

/** No listener of ours runs in a sandboxed frame, so its sensitive fields are masked before anyone types. */
export function maskSensitiveFields(): void {
  for (const field of allRoots().flatMap(fieldsIn)) {
    const label = sensitiveKindOf(field);
    if (label) setMark(field, { label, typedBy: state.actor });
  }
}

/** What the person who drives has typed into a field that the picture hides from them too. */
export function ownMaskedValue(field: Element): string | undefined {
  const isOwn = boxesOf(field).every((box) => !rawValueOf(box) || markOf(box)?.typedBy === state.actor);
  if (!markOf(field) || !isOwn || state.privateTo) return undefined;
  return field.matches('[type=password]') ? '' : boxesOf(field).map(rawValueOf).join('');
}

/** Call it again whenever the page may have called `document.open`, which drops a window's listeners. */
export function listenForTyping(): void {
  for (const [type, listener] of LISTENERS) addEventListener(type, listener, true);
}

/** A field's value has changed, by a key or by one of our own scripts. */
export function noteEdit(field: Element, inserted?: string | null): void {
  const boxes = boxesOf(field);
  const value = boxes.map(rawValueOf).join('').slice(0, MAX_TYPED_LENGTH);
  const mark = markFor(field, value, inserted);
  if (before) before = { ...before, isEmpty: false };
  for (const box of boxes) setMark(box, mark);
  if (field instanceof HTMLSelectElement) return;
  if (mark) return addDraft(boxes[0] ?? field, mark, value);
  for (const { kind, value: found } of checksummedIn(value)) {
    if (secretsIn(found).some(({ from, to }) => to - from === found.length)) continue;
    unconfirmed.push({ secret: fingerprintOfDraft(kind, found, state.actor), count: ++reported });
    report({ kind: 'typed', label: kind, value: found, typedBy: state.actor, field: idOf(field) });
    applyMasks();
  }
}

function markFor(field: Element, value: string, inserted: string | null | undefined): Mark | undefined {
  const was = before?.field === field ? before : undefined;
  // A page may draw a field anew, as some do for Show, and carry its value over.
  const { label: kind = '', typedBy } = was?.whole ?? {};
  const carried = typedBy === undefined ? undefined : { label: kind, typedBy };
  const known = markOf(field) ?? carried;
  if (known && filling.includes(field)) return known;
  const isReplaced = value === '' || inserted === value || was?.isEmpty === true || field instanceof HTMLSelectElement;
  const kept = isReplaced ? undefined : known;
  // A key that lands just after the hand-back is still the person's.
  const isSameParty = kept?.typedBy === state.actor || (state.actor === BY_AGENT && !watch.active);
  const breaksSecret = !isReplaced && !known && was !== undefined && secretsIn(value).length < was.secrets;
  const label =
    sensitiveKindOf(field) ?? kept?.label ?? (breaksSecret ? SECRET_LABEL : state.privateTo && PRIVATE_LABEL);
  if (!label) return undefined;
  return { label, typedBy: kept ? (isSameParty ? kept.typedBy : '') : breaksSecret ? '' : state.actor };
}

function addDraft(field: Element, { label, typedBy }: Mark, value: string): void {
  if (editing?.field !== field && value) beginTyping(field);
  if (editing?.field !== field || editing.value === value) return;
  editing.value = value;
  const draft = fingerprintOfDraft(label, value, typedBy);
  const spared = earlier && placesIn(earlier.text, draft);
  editing.drafts = [...editing.drafts.slice(-MAX_DRAFTS), { ...draft, spared }];
  reported++;
  report({ kind: 'typed', label, value, typedBy, spared, since: editing.since, field: idOf(field) });
  applyMasks();
}

function beginTyping(field: Element): void {
  finishTyping();
  // Dated back, since the clock is too coarse to tell it from the key that follows.
  earlier = { text: copyOfText(), at: Date.now() - 1 };
  editing = { field, since: earlier.at + 1, value: '', drafts: [] };
}

/** From here on only the whole value is a secret, or its start would give away a word of the next page. */
export function finishTyping(): void {
  const ended = editing;
  editing = undefined;
  const last = ended?.drafts.at(-1);
  if (!ended || !last) return;
  // A form that is sent by GET spells out a value too short to be known by itself.
  const pairs = boxesOf(ended.field).flatMap((box) =>
    box.getAttribute('name') && rawValueOf(box).length === 1 ? `${box.getAttribute('name')}=${rawValueOf(box)}` : [],
  );
  reported++;
  if (ended.value.trim().length > 2) unconfirmed.push({ secret: last, count: reported });
  report({ kind: 'typing-ended', pairs });
  state.secrets = state.secrets.filter(({ draft }) => !draft);
  applyMasks();
}

function applyMasks(): void {
  const secrets = [...state.secrets, ...unconfirmed.map(({ secret }) => secret), ...(editing?.drafts ?? [])];
  setSecrets({ ...state, secrets }, coverFields);
  coverKnownFields();
}

/** A sensitive field that the browser or a script has filled may hold part of what was typed elsewhere. */
function coverFields(scope: ParentNode): void {
  const wasTyped = state.secrets.some(({ typedBy }) => typedBy !== undefined);
  for (const field of fieldsIn(scope)) {
    const isRestored =
      wasTyped && field instanceof HTMLInputElement && field.value !== field.defaultValue && !markOf(field);
    const label = isRestored && secretsIn(field.value).length === 0 ? sensitiveKindOf(field) : undefined;
    if (label) setMark(field, { label, typedBy: state.privateTo ?? '' });
    else coverField(field);
  }
}

const isEditable = (element: Element) =>
  element instanceof HTMLSelectElement || (takesText(element) && !element.matches('[type=range],[type=color]'));

/** Inside a closed shadow root, an event tells only of the host. */
function fieldOfEvent(event: Event): Element | undefined {
  const [origin] = event.composedPath();
  const field = origin instanceof Element && origin.matches('input,textarea,select') ? origin : focusedElement();
  return field && isEditable(field) ? (codeEditorAround(field) ?? field) : undefined;
}

/** What the page's script does to this field's value next is done for whoever types. */
export function expectEdit(field: Element): void {
  const value = boxesOf(field).map(rawValueOf).join('');
  const matches = secretsIn(value);
  const whole = matches.find(({ from, to }) => to - from === value.length)?.secret;
  before = { field, isEmpty: value === '', secrets: matches.length, whole };
}

function beforeEdit(event: Event): void {
  if (!event.isTrusted) return;
  // "Show password" turns a field into plain text, so each is noticed before a press can do that.
  const roots =
    event instanceof PointerEvent
      ? [elementAt(event.clientX, event.clientY)?.getRootNode()]
      : [focusedElement()?.getRootNode()];
  for (const root of new Set([document, ...roots]))
    (root as ParentNode | undefined)?.querySelectorAll('input[type=password]').forEach(rememberPasswordField);
  if (event.type === 'pointerdown' || (event instanceof KeyboardEvent && event.key === 'Enter')) return finishTyping();
  const field = fieldOfEvent(event);
  if (!field) return;
  expectEdit(field);
  // An editor with a model of its own cancels the browser's edit, so that no input event follows.
  if (event.type === 'beforeinput' && !field.matches('input,textarea') && (state.privateTo ?? markOf(field))) {
    setMark(field, markOf(field) ?? { label: PRIVATE_LABEL, typedBy: state.actor });
    setTimeout(() => noteEdit(field));
  }
}

function onInput(event: Event): void {
  const field = fieldOfEvent(event);
  if (!field) return;
  // A page cannot declare its own text a secret: only what follows real input counts.
  const isEdit = event.isTrusted ? event instanceof InputEvent || field === focusedElement() : isBeingEdited(field);
  if (isEdit) noteEdit(field, event instanceof InputEvent ? event.data : undefined);
  else coverFields(field);
}

function isBeingEdited(field: Element): boolean {
  const isFilled = watch.active && field instanceof HTMLSelectElement;
  if (!isFilled && !before) return false;
  const boxes = boxesOf(field);
  return boxes.includes(focusedElement() as Element) && (isFilled || boxes.includes(before?.field as Element));
}

/** A field with an input mask sets its own value, and a page may copy one into another field. */
function onValueSet(event: Event): void {
  const [origin] = event.composedPath();
  if (!(origin instanceof Element)) return;
  if (isEditable(origin) && isBeingEdited(origin)) noteEdit(origin);
  else if (hasSecrets()) coverFields(shadowRootOf(origin) ?? origin);
}

/** Or a part of a secret could be selected, copied, and read where it is pasted. */
function guardCopy(event: Event): void {
  refreshMasks();
  const text = maskedSelection();
  if (text === undefined) return;
  event.preventDefault();
  if (event instanceof ClipboardEvent) event.clipboardData?.setData('text/plain', text);
}

function onFocusOut(event: Event): void {
  const next = (event as FocusEvent).relatedTarget;
  if (!(editing && next instanceof Element && boxesOf(editing.field).includes(next))) finishTyping();
}

const coverAll = () => hasSecrets() && allRoots().forEach(coverFields);

const LISTENERS: [string, (event: Event) => void][] = [
  ['pointerdown', beforeEdit],
  ['keydown', beforeEdit],
  ['beforeinput', beforeEdit],
  ['paste', beforeEdit],
  ['input', onInput],
  [SIGNAL.valueSet, onValueSet],
  [SIGNAL.shadowRoot, (event) => watchRoot(shadowRootOf(event.composedPath()[0] as Element) ?? document)],
  ['focusout', onFocusOut],
  ['submit', finishTyping],
  ['pageshow', coverAll],
  ['copy', guardCopy],
  ['cut', guardCopy],
  ['dragstart', guardCopy],
];

/** The action that was typing is over. */
export function endFilling(): void {
  filling = [];
  if (state.actor === BY_AGENT) finishTyping();
}
