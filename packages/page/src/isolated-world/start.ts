// Runs in every document, in a world of its own that the page's scripts and CSP cannot touch.
import { blobAt, resumeNavigation } from '../documents/blobs.ts';
import { watchDocuments } from '../documents/watch.ts';
import { pageRunsScripts, signal, takeBridge } from '../dom/bridge.ts';
import { nextMoment } from '../dom/moment.ts';
import { elementAt, elementOf, idOf, lineageOf, rememberShadowRoot, shadowRootOf } from '../dom/tree.ts';
import { framePlacement, isInSight, isShown } from '../dom/visibility.ts';
import { openPickerOf, stepTowards } from '../fields/date-pickers.ts';
import { isInDialog, listState } from '../fields/drawn-lists.ts';
import { commitField, commitIfHolds } from '../fields/commit.ts';
import { fieldOf, isPlainField, keepSpaces, paste, planFill, readField } from '../fields/fill.ts';
import { focus, focusField, hasFocus } from '../fields/focus.ts';
import { addCarrier, beginDrag, dropZones, endDrag, uploadTarget, wasDropTaken } from '../files/drops.ts';
import { idDrawnNow, noteFields } from '../fields/redrawn.ts';
import { marksAround, suggestionsOf } from '../fields/suggestions.ts';
import { endFind, findText, showInFrame, showMatch } from '../finding/find.ts';
import { listenForFindKeys, wasFindKeyTaken } from '../finding/keys.ts';
import { giveClipboard, watchClipboard } from '../holder/clipboard.ts';
import { replaceOpenPopup, watchPickers } from '../holder/pickers.ts';
import { answer, forgetQuestion } from '../holder/questions.ts';
import {
  emptyClipboard,
  offerPaste,
  reportFocus,
  reportTitle,
  selectedText,
  watchFocus,
  watchMaskedField,
  watchPointer,
  watchTitle,
} from '../holder/status.ts';
import { listening, startListening, watchSteps } from '../holder/steps.ts';
import { watchSuggestions } from '../holder/suggestions.ts';
import { watchTouchTargets } from '../holder/touch.ts';
import { refreshMasks, watchRoot } from '../masking/text.ts';
import { onAgentAction, onPersonLeaving, onReading, onReadingAccepted, startLookout } from '../notices/lookout.ts';
import {
  SIGNAL,
  type AimOptions,
  type Aimed,
  type Described,
  type Obstacle,
  type Point,
  type ReadOptions,
  type Reading,
  type SettleResult,
} from '../protocol.ts';
import { acceptPreview, preview, read } from '../reading/read.ts';
import { frameIds } from '../reading/walk.ts';
import { glance } from '../reading/warnings.ts';
import { finishWitnessing, witness } from '../reading/witness.ts';
import { meanings } from '../semantics/places.ts';
import { addressOf, describe, fingerprintOf } from '../semantics/names.ts';
import { CONTROL_SELECTOR, takesText } from '../semantics/roles.ts';
import { optionNames } from '../semantics/states.ts';
import { hasRepainted } from '../settling/repaint.ts';
import { beginAction, drawn, nextFrame, settle, watch, watchForDownloads } from '../settling/settle.ts';
import { activatedBy, cluesOfControl, controlAt, fieldValues, pressables } from '../targeting/activation.ts';
import {
  aim,
  aimThroughFrame,
  armClickGuard,
  collectClickGuard,
  listenForClicks,
  pageScrollPoint,
  scrollOffset,
  scrollToCentre,
} from '../targeting/aim.ts';
import { isBlankAt } from '../targeting/blank.ts';
import { identify, locate } from '../targeting/locate.ts';
import { submitterOf } from '../targeting/submitter.ts';
import {
  endFilling,
  listenForTyping,
  maskField,
  maskFocused,
  maskSensitiveFields,
  noteText,
  setMasks,
} from '../typing/typing.ts';

/** The server names an element by its id. The answer is undefined once that has left the page. */
function onElement<Args extends unknown[], Result>(use: (element: Element, ...args: Args) => Result) {
  return (id: number, ...args: Args): Result | undefined => {
    const element = elementOf(id);
    return element && use(element, ...args);
  };
}

/** The same, for the field that the element is, labels or holds. */
const onField: typeof onElement = (use) => onElement((element, ...args) => use(fieldOf(element), ...args));

/** Everything that the server can ask of a document. */
export const pageApi = {
  takeBridge(): void {
    takeBridge();
    watchDocuments();
  },
  blobAt,
  resumeNavigation,
  focus,
  locate,
  identify,
  meanings: (ids: number[]) => meanings(ids),
  witness,
  isBlankAt,
  aimThroughFrame,
  collectClickGuard,
  planFill,
  controlAt,
  activatedBy,
  pressables,
  glance,

  fieldValues,
  paste,
  readField,
  commitField,
  commitIfHolds,
  noteFields,
  idDrawnNow,
  setMasks,
  maskFocused,
  noteText,
  selectedText,
  pageScrollPoint,
  scrollOffset,
  answer,
  forgetQuestion,
  giveClipboard,
  wasFindKeyTaken,
  findText,
  showMatch,
  showInFrame: onElement(showInFrame),
  endFind,
  offerPaste,
  reportTitle,
  emptyClipboard,
  drawn,
  hasRepainted,

  read(options: ReadOptions): Reading {
    const reading = read(options);
    onReading(reading.lines, !options.whole);
    if (!options.whole) onReadingAccepted();
    return reading;
  },

  acceptPreview(): void {
    acceptPreview();
    onReadingAccepted();
  },

  addressOf: onElement(addressOf),
  isShown: onElement(isShown),
  isInSight: onElement(isInSight),

  clues: onElement(cluesOfControl),
  marksAround: onElement(marksAround),
  scrollToCentre: onElement(scrollToCentre),
  options: onElement((element) => (element instanceof HTMLSelectElement ? optionNames(element, 40) : [])),
  maskField: onField(maskField),
  hasFocus: onField(hasFocus),
  submitterOf: onField(submitterOf),

  listState: onField(listState),
  keepSpaces: onField(keepSpaces),
  isInDialog: onField(isInDialog),
  suggestionsOf: onField(suggestionsOf),
  stepTowards: onField(stepTowards),
  openPickerOf: onField(openPickerOf),
  focusField: onField(
    (field, caret: 'all' | 'end') => (takesText(field) || field.matches('select')) && focusField(field, caret),
  ),

  /** The server passes these as handles. */
  elementOf,
  idOf,
  rememberShadowRoot(root: Node): void {
    rememberShadowRoot(root);
    watchRoot(root);
  },

  dropZones,
  uploadTarget: onElement(uploadTarget),
  addCarrier,
  beginDrag,
  wasDropTaken,
  endDrag,
  acceptOf: (input: HTMLInputElement): string => input.accept.slice(0, 2000),
  cancelChooser: (input: HTMLInputElement): void => void input.dispatchEvent(new Event('cancel', { bubbles: true })),

  beginAction(): void {
    finishWitnessing();
    listenForTyping();
    endFilling();
    onAgentAction();
    beginAction();
  },

  /** Listens to a person's input until `stopHolder`. Nothing does while the agent drives. */
  startHolder(turnNumber: number): void {
    finishWitnessing();
    startListening(turnNumber);
    listenForTyping();
    if (!pageRunsScripts()) maskSensitiveFields();
    // First, since a key that the list takes is no step in the page.
    watchSuggestions();
    watchSteps();
    watchTouchTargets();
    watchPickers();
    listenForFindKeys();
    watchClipboard();
    watchPointer();
    watchFocus();
    watchMaskedField();
    watchTitle();
  },

  stopHolder(): void {
    onPersonLeaving();
    listening.abort();
  },

  /** Looks again, once a closed shadow root has been opened. */
  refreshHolder(): void {
    reportFocus();
    replaceOpenPopup();
  },

  adoptFrame(owner: Element, frameId: string): number {
    frameIds.set(owner, frameId);
    return idOf(owner);
  },

  async aim(id: number, options: AimOptions): Promise<Aimed | Obstacle> {
    const aimed = await aim(id, options);
    const element = elementOf(id);
    if ('obstacle' in aimed || !element) return aimed;
    if (options.purpose === 'click') armClickGuard(element, aimed.point);
    const field = options.prepare && fieldOf(element);
    if (!field || !isPlainField(field)) return aimed;
    const value = options.prepare?.value;
    if (value !== undefined) return { ...aimed, plan: planFill(id, value) };
    return { ...aimed, focus: hasFocus(field) || focusField(field, 'end') ? focus() : undefined };
  },

  /** With `reading`, a document that comes to rest is read in the same call. */
  async settle(limitMs: number, reading?: ReadOptions): Promise<SettleResult> {
    endFilling();
    const settled = await settle(limitMs);
    refreshMasks();
    if (!reading || settled.busy) return settled;
    nextMoment();
    const fields = Object.fromEntries([...watch.filled].map(([id, readBack]) => [id, readBack()]));
    const previewed = preview(reading);
    onReading(previewed.lines, true);
    return { ...settled, preview: { reading: previewed, fields } };
  },

  fingerprints: (ids: number[]): string[] => ids.map((id) => fingerprintOf(elementOf(id))),
  painted: (): Promise<unknown> => nextFrame().then(nextFrame),
  now: (): number => Date.now(),
  expectScripts: (): void => void signal(SIGNAL.expectScripts),

  /** The control at a point, or else whatever is there. */
  describeAt(point: Point): Described | undefined {
    const hit = elementAt(point.x, point.y);
    return hit && describe(lineageOf(hit).find((element) => element.matches(CONTROL_SELECTOR)) ?? hit);
  },

  pointInFrame(frameElementId: number, point: Point): Point {
    const frame = elementOf(frameElementId);
    const { x, y, scale } = frame ? framePlacement(frame) : { x: 0, y: 0, scale: 1 };
    return { x: (point.x - x) / scale, y: (point.y - y) / scale };
  },

  fileInputAt(point: Point): { id: number; multiple: boolean } | undefined {
    const hit = elementAt(point.x, point.y);
    const takesFiles = hit instanceof HTMLInputElement && hit.matches('[type=file]:enabled');
    return takesFiles ? { id: idOf(hit), multiple: hit.multiple } : undefined;
  },

  /** The file input that an element is, labels or holds. */
  fileInputOf: onElement((element) => {
    const labelled = element instanceof HTMLLabelElement ? element.control : null;
    const candidates = [element, labelled, (shadowRootOf(element) ?? element).querySelector('input[type=file]')];
    const input = candidates.find((candidate) => candidate?.matches('input[type=file]'));
    return input instanceof HTMLInputElement
      ? { id: idOf(input), multiple: input.multiple, disabled: input.matches(':disabled') }
      : undefined;
  }),

  storeItems(items: Record<string, string>): void {
    for (const [key, value] of Object.entries(items)) localStorage.setItem(key, value);
  },
};

export type PageApi = typeof pageApi;

// A popup's first real document reuses the blank one's window and this world, so this may have run already.
if (!Object.hasOwn(globalThis, 'wheelhouse')) {
  listenForClicks();
  listenForFindKeys();
  listenForTyping();
  watchForDownloads();
  startLookout();
  Object.defineProperty(globalThis, 'wheelhouse', {
    value(method: keyof typeof pageApi, ...args: unknown[]): unknown {
      nextMoment();
      refreshMasks();
      return (pageApi[method] as (...given: unknown[]) => unknown)(...args);
    },
  });
}
(Reflect.get(globalThis, 'wheelhouse') as (method: keyof typeof pageApi) => void)('takeBridge');
