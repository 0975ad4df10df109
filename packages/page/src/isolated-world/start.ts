// Runs in every document, in a world of its own that the page's scripts and CSP cannot touch.
import { pageRunsScripts, signal, takeCourier } from '../dom/bridge.ts';
import { framePlacement } from '../dom/geometry.ts';
import { elementOf, idOf, lineageOf, rememberShadowRoot, shadowRootOf } from '../dom/tree.ts';
import { isShown } from '../dom/visibility.ts';
import { listState, marksAround, type ListState } from '../fields/drawn-lists.ts';
import { fieldOf, isPlainField, paste, planFill, readField } from '../fields/fill.ts';
import { commitField, focus, focusField, hasFocus } from '../fields/focus.ts';
import { emptyClipboard, offerPaste, selectedText, watchClipboard } from '../holder/clipboard.ts';
import { beginTurn, turn } from '../holder/listening.ts';
import { answer, replaceOpenPopup, watchPickers } from '../holder/pickers.ts';
import { reportFocus, reportTitle, watchFocus, watchMaskedField, watchPointer, watchTitle } from '../holder/status.ts';
import { watchSteps } from '../holder/steps.ts';
import { refreshMasks, watchRoot } from '../masking/text.ts';
import {
  SIGNAL,
  type AimOptions,
  type Aimed,
  type Described,
  type Obstacle,
  type Point,
  type ReadOptions,
  type Settled,
} from '../protocol.ts';
import { acceptPreview, preview, read } from '../reading/read.ts';
import { frameIds } from '../reading/walk.ts';
import { describe, fingerprintOf, forgetLabels } from '../semantics/names.ts';
import { CONTROL_SELECTOR, takesText } from '../semantics/roles.ts';
import { optionNames } from '../semantics/states.ts';
import { beginAction, nextFrame, settle, watch, watchForDownloads } from '../settling/settle.ts';
import { aim, aimThroughFrame, armClickGuard, collectClickGuard, listenForClicks } from '../targeting/aim.ts';
import { identify } from '../targeting/identify.ts';
import { locate } from '../targeting/locate.ts';
import { elementIdAt, pageScrollPoint, scrollOffset, scrollToCentre } from '../targeting/scrolling.ts';
import {
  endFilling,
  listenForTyping,
  maskField,
  maskFocused,
  maskSensitiveFields,
  noteText,
  setMasks,
} from '../typing/typing.ts';

/** Everything that the server can ask of a document. */
export const pageApi = {
  takeCourier,
  read,
  acceptPreview,
  focus,
  locate,
  identify,
  aimThroughFrame,
  collectClickGuard,
  planFill,
  paste,
  readField,
  commitField,
  marksAround,
  setMasks,
  maskFocused,
  noteText,
  selectedText,
  pageScrollPoint,
  scrollOffset,
  scrollToCentre,
  answer,
  offerPaste,
  reportTitle,
  emptyClipboard,

  /** The server passes these as handles. */
  elementOf,
  idOf,
  rememberShadowRoot(root: Node): void {
    rememberShadowRoot(root);
    watchRoot(root);
  },

  acceptOf: (input: HTMLInputElement): string => input.accept.slice(0, 2000),
  cancelChooser: (input: HTMLInputElement): void => void input.dispatchEvent(new Event('cancel', { bubbles: true })),

  beginAction(): void {
    listenForTyping();
    endFilling();
    beginAction();
  },

  maskField(id: number): void {
    const element = elementOf(id);
    if (element) maskField(fieldOf(element));
  },

  /** Listens to a person's input until `stopHolder`. Nothing does while the agent drives. */
  startHolder(turnNumber: number): void {
    beginTurn(turnNumber);
    listenForTyping();
    if (!pageRunsScripts()) maskSensitiveFields();
    for (const start of [
      watchSteps,
      watchPickers,
      watchClipboard,
      watchPointer,
      watchFocus,
      watchMaskedField,
      watchTitle,
    ])
      start();
  },
  stopHolder: (): void => turn.abort(),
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
    if (options.purpose === 'click') armClickGuard(id, aimed.point);
    const field = options.prepare && fieldOf(element);
    if (!field || !isPlainField(field)) return aimed;
    const value = options.prepare?.value;
    if (value !== undefined) return { ...aimed, plan: planFill(id, value) };
    return { ...aimed, focus: hasFocus(field) || focusField(field, 'end') ? focus() : undefined };
  },

  /** With `reading`, a document that comes to rest is read in the same call. */
  async settle(limitMs: number, reading?: ReadOptions): Promise<Settled> {
    endFilling();
    const settled = await settle(limitMs);
    refreshMasks();
    if (!reading || settled.busy) return settled;
    forgetLabels();
    const fields = Object.fromEntries([...watch.filled].map(([id, readBack]) => [id, readBack()]));
    return { ...settled, preview: { reading: preview(reading), fields } };
  },

  /** Says whether the field holds exactly this text and needs nothing more. */
  commitIfHolds: (id: number, text: string, patient: boolean): boolean =>
    readField(id)?.value === text && commitField(patient),

  hasFocus(id: number): boolean {
    const element = elementOf(id);
    return element !== undefined && hasFocus(fieldOf(element));
  },

  focusField(id: number, caret: 'all' | 'end'): boolean {
    const element = elementOf(id);
    const field = element && fieldOf(element);
    return field !== undefined && (takesText(field) || field.matches('select')) && focusField(field, caret);
  },

  fingerprints: (ids: number[]): string[] => ids.map((id) => fingerprintOf(elementOf(id))),
  /** Resolves to the time by which what stands now has been drawn. */
  painted: (): Promise<number> => nextFrame().then(nextFrame).then(Date.now),
  expectScripts: (): void => void signal(SIGNAL.expectScripts),

  isShown(id: number): boolean {
    const element = elementOf(id);
    return element !== undefined && isShown(element);
  },

  listState(id: number): ListState | undefined {
    const element = elementOf(id);
    return element && listState(fieldOf(element));
  },

  /** The control at a point, or else whatever is there. */
  describeAt(point: Point): Described | undefined {
    const hit = elementOf(elementIdAt(point) ?? 0);
    return hit && describe(lineageOf(hit).find((element) => element.matches(CONTROL_SELECTOR)) ?? hit);
  },

  pointInFrame(frameElementId: number, point: Point): Point {
    const frame = elementOf(frameElementId);
    const { x, y, scale } = frame ? framePlacement(frame) : { x: 0, y: 0, scale: 1 };
    return { x: (point.x - x) / scale, y: (point.y - y) / scale };
  },

  options(id: number): string[] {
    const element = elementOf(id);
    return element instanceof HTMLSelectElement ? optionNames(element, 40) : [];
  },

  /** The file input that an element is, labels or holds. */
  fileInputOf(id: number): { id: number; multiple: boolean; disabled: boolean } | undefined {
    const element = elementOf(id);
    const candidates = [
      element,
      element instanceof HTMLLabelElement ? element.control : null,
      element && (shadowRootOf(element) ?? element).querySelector('input[type=file]'),
    ];
    const input = candidates.find((candidate) => candidate?.matches('input[type=file]'));
    return input instanceof HTMLInputElement
      ? { id: idOf(input), multiple: input.multiple, disabled: input.matches(':disabled') }
      : undefined;
  },

  storeItems(items: Record<string, string>): void {
    for (const [key, value] of Object.entries(items)) localStorage.setItem(key, value);
  },
};

export type PageApi = typeof pageApi;

// A popup's first document hands its window, and with it this world, on to the next one.
if (!Object.hasOwn(globalThis, 'wheelhouse')) {
  listenForClicks();
  listenForTyping();
  watchForDownloads();
  Object.defineProperty(globalThis, 'wheelhouse', {
    value(method: keyof typeof pageApi, ...args: unknown[]): unknown {
      forgetLabels();
      refreshMasks();
      return (pageApi[method] as (...given: unknown[]) => unknown)(...args);
    },
  });
}
(Reflect.get(globalThis, 'wheelhouse') as (method: keyof typeof pageApi) => void)('takeCourier');
