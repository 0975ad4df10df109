// What an action has done to the document, apart from what the page was doing anyway.
import { signal } from '../dom/bridge.ts';
import { parentOf } from '../dom/tree.ts';
import { SIGNAL } from '../protocol.ts';

const MAX_ELEMENTS_FOLLOWED = 200;
const MAX_RECORDS_AT_ONCE = 400;
export const MAX_AWAITED_ANIMATION_MS = 1200;
/** An element that the page changed by itself this recently is a clock, a ticker or an endless animation. */
const RESTLESS_MS = 5000;
const MAX_STEP_GAP_MS = 150;
const MIN_STEPS = 4;

export interface Effect {
  /** Whether the action's own script made a change. */
  isCaused: boolean;
  /** The value that each attribute had before the action changed it. */
  before: Map<string, string | null>;
  added: Set<Node>;
  removed: Set<Node>;
  /** How often it has changed since the last input, when first and last, and the time between the last two. */
  steps: number;
  firstAt: number;
  lastAt: number;
  gap: number;
}

/** By the element whose attributes or children changed. They last until the next action. */
export const effects = new Map<Element, Effect>();
const restless = new WeakMap<Node, number>();
let restlessEverywhereAt = -Infinity;

/** Without a node, the page changes too much to tell where. */
export function noteRestless(node?: Node): void {
  if (node) restless.set(node, performance.now());
  else restlessEverywhereAt = performance.now();
}

const isRestless = (element: Element) =>
  performance.now() - Math.max(restless.get(element) ?? -Infinity, restlessEverywhereAt) < RESTLESS_MS;

/** What a pointer's arrival or a move of the focus changes is left out with `isIncidental`. */
export function noteEffects(mutations: MutationRecord[], isIncidental: boolean): void {
  if (mutations.length === 0) return;
  const isCaused = signal(SIGNAL.isCaused);
  const at = performance.now();
  for (const { target, attributeName, oldValue, addedNodes, removedNodes } of mutations.slice(0, MAX_RECORDS_AT_ONCE)) {
    const element = target instanceof Element ? target : parentOf(target);
    if (!element) continue;
    let effect = effects.get(element);
    if (!effect) {
      // An animation library may run all its animations from one loop, which was going before the action.
      const isOurs = isCaused || (attributeName === 'style' && !isRestless(element));
      if (!isOurs || effects.size >= MAX_ELEMENTS_FOLLOWED) continue;
      const times = { steps: 1, firstAt: at, lastAt: at, gap: MAX_STEP_GAP_MS };
      effects.set(element, (effect = { isCaused, before: new Map(), added: new Set(), removed: new Set(), ...times }));
    } else if (at > effect.lastAt)
      Object.assign(effect, { steps: effect.steps + 1, lastAt: at, gap: at - effect.lastAt });
    effect.isCaused ||= isCaused;
    if (attributeName && !isIncidental && !effect.before.has(attributeName)) effect.before.set(attributeName, oldValue);
    for (const node of removedNodes) if (!effect.added.delete(node)) effect.removed.add(node);
    for (const node of addedNodes) if (!effect.removed.delete(node)) effect.added.add(node);
  }
}

/** What follows each key, or each move of the pointer, is no animation. */
export function restartSteps(): void {
  for (const effect of effects.values()) Object.assign(effect, { steps: 0, firstAt: performance.now() });
}

/** Whether a script is changing an element step by step, and has not been at it for long. */
export function isScriptAnimating(): boolean {
  const now = performance.now();
  let isAnimating = false;
  for (const [element, { isCaused, steps, firstAt, lastAt, gap }] of effects) {
    const isGoing = (steps >= MIN_STEPS || !isCaused) && now - lastAt < Math.min(gap * 4, MAX_STEP_GAP_MS);
    if (isGoing && now - firstAt > MAX_AWAITED_ANIMATION_MS) noteRestless(element);
    else isAnimating ||= isGoing;
  }
  return isAnimating;
}

/** The elements that the action's own script added, or whose attributes or text it changed. */
export function affectedElements(): { element: Element; isNew: boolean }[] {
  return [...effects]
    .filter(([element, { isCaused }]) => isCaused && element.isConnected)
    .flatMap(([element, { added }]) => [
      { element, isNew: false },
      ...[...added].flatMap((node) =>
        node instanceof Element && node.isConnected ? { element: node, isNew: true } : [],
      ),
    ]);
}
