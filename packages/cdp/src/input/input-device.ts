import { ignore, type KeyModifier, type MouseButton, type Turn } from '@wheelhouse/base';
import type { Point } from '@wheelhouse/page';
import type { Protocol } from 'puppeteer-core';
import type { CDPSession } from '../browser/connection.ts';
import { NUMBER_PAD, chordOf, isModifier, keyFor, modifierBits, type Chord } from './keys.ts';
import { chordOn, commandOn, pointerModifiersOn, type Platform } from './platform.ts';

export interface Press {
  button?: MouseButton;
  count?: number;
  modifiers?: readonly KeyModifier[];
}

const BUTTON_BITS: Record<MouseButton, number> = { left: 1, right: 2, middle: 4 };

/**
 * The only sender of input events. It checks the turn before each, sends a key's release together with its press,
 * and lets go of held buttons when the turn ends.
 */
export class InputDevice {
  platform: Platform = { isMac: false, seemsMac: false };
  #position: Point = { x: 0, y: 0 };
  readonly #held = new Map<MouseButton, { unwatch: () => void; releaseHeld: () => void }>();
  readonly #heldKeys = new Map<string, { session: CDPSession; given: string; key: Chord['key'] }>();
  #composingIn: CDPSession | undefined;

  move(session: CDPSession, turn: Turn, point: Point, modifiers?: readonly KeyModifier[]): Promise<unknown> {
    this.#position = point;
    const [button = 'none'] = this.#held.keys();
    return this.#mouse(session, turn, { type: 'mouseMoved', button }, modifiers);
  }

  down(
    session: CDPSession,
    turn: Turn,
    point: Point,
    { button = 'left', count = 1, modifiers }: Press = {},
  ): Promise<unknown> {
    turn.Signal.throwIfAborted();
    const releaseHeld = () => {
      this.#forget(button);
      // Cancelled first, so that what was being dragged is not dropped wherever it happens to be.
      session.send('Input.cancelDragging').catch(ignore);
      session
        .send('Input.dispatchMouseEvent', { type: 'mouseReleased', ...this.#position, button, clickCount: 0 })
        .catch(ignore);
    };
    this.#forget(button);
    turn.Signal.addEventListener('abort', releaseHeld);
    this.#held.set(button, { unwatch: () => turn.Signal.removeEventListener('abort', releaseHeld), releaseHeld });
    this.#position = point;
    return this.#mouse(session, turn, { type: 'mousePressed', button, clickCount: count }, modifiers);
  }

  up(
    session: CDPSession,
    turn: Turn,
    point: Point,
    { button = 'left', count = 1, modifiers }: Press = {},
  ): Promise<unknown> {
    turn.Signal.throwIfAborted();
    this.#forget(button);
    this.#position = point;
    return this.#mouse(session, turn, { type: 'mouseReleased', button, clickCount: count }, modifiers);
  }

  /** Sent together, since a move that is awaited by itself waits for the next frame. */
  click(session: CDPSession, turn: Turn, point: Point, press: Press = {}): Promise<unknown> {
    const events = [this.move(session, turn, point, press.modifiers)];
    for (let count = 1; count <= (press.count ?? 1); count++) {
      events.push(
        this.down(session, turn, point, { ...press, count }),
        this.up(session, turn, point, { ...press, count }),
      );
    }
    return Promise.all(events);
  }

  wheel(
    session: CDPSession,
    turn: Turn,
    point: Point,
    delta: Point,
    modifiers?: readonly KeyModifier[],
  ): Promise<unknown> {
    this.#position = point;
    return this.#mouse(session, turn, { type: 'mouseWheel', deltaX: delta.x, deltaY: delta.y }, modifiers);
  }

  press(session: CDPSession, turn: Turn, chord: Chord): Promise<unknown> {
    turn.Signal.throwIfAborted();
    const meant = { ...chord, modifiers: this.#withHeld(chord.modifiers) };
    const { key: own, modifiers: all } = chordOn(this.platform, meant);
    const held = this.#sentModifiers();
    const added = all.filter((name) => !held.includes(name));
    const { key } = chordOf(own.key, all);
    const shown = key.key === own.key ? own : key;
    return Promise.all([
      ...added.map((name, index) => sendKey(session, true, keyFor(name), [...held, ...added.slice(0, index + 1)])),
      sendKey(session, true, shown, all, {
        command: commandOn(this.platform, { ...chord, key: shown, modifiers: all }),
      }),
      sendKey(session, false, shown, all),
      ...added
        .toReversed()
        .map((name, index) => sendKey(session, false, keyFor(name), [...held, ...added.slice(0, -index - 1)])),
    ]);
  }

  /**
   * Presses a key and keeps it down, or lets it up. It outlasts the action, so the floor's change releases it.
   * `modifiers` replace those that are held, since AltGr and a Mac's Option only choose a character.
   */
  hold(
    session: CDPSession,
    turn: Turn,
    given: Chord['key'],
    down: boolean,
    { modifiers, repeat }: { modifiers?: readonly KeyModifier[]; repeat?: boolean } = {},
  ): Promise<unknown> {
    turn.Signal.throwIfAborted();
    // By its place, since a key that went down as "A" may come up as "a".
    const place = given.code || given.key;
    const earlier = this.#heldKeys.get(place);
    this.#heldKeys.delete(place);
    const held = this.#withHeld(down && isModifier(given.key) ? [given.key] : []);
    const chord = chordOn(this.platform, { key: given, modifiers: modifiers ? [...modifiers] : held });
    if (!down) {
      const key = earlier && earlier.key.code !== given.code ? earlier.key : chord.key;
      return sendKey(earlier?.session ?? session, false, key, chord.modifiers);
    }
    this.#heldKeys.set(place, { session, given: given.key, key: chord.key });
    return sendKey(session, true, chord.key, chord.modifiers, { repeat, command: commandOn(this.platform, chord) });
  }

  holds(modifier: KeyModifier): boolean {
    return this.#withHeld().includes(modifier) || this.#sentModifiers().includes(modifier);
  }

  releaseAll(): void {
    for (const { releaseHeld } of this.#held.values()) releaseHeld();
    for (const [place, { session, key }] of this.#heldKeys) {
      this.#heldKeys.delete(place);
      sendKey(session, false, key, this.#sentModifiers()).catch(ignore);
    }
    if (this.#composingIn) sendComposition(this.#composingIn, '').catch(ignore);
    this.#composingIn = undefined;
  }

  /** Enters text as a paste or an input method would, in one event. */
  insert(session: CDPSession, turn: Turn, text: string): Promise<unknown> {
    turn.Signal.throwIfAborted();
    this.#composingIn = undefined;
    return session.send('Input.insertText', { text });
  }

  /** Shows an input method's unfinished text, which `insert` replaces. */
  compose(session: CDPSession, turn: Turn, text: string): Promise<unknown> {
    turn.Signal.throwIfAborted();
    this.#composingIn = text ? session : undefined;
    return sendComposition(session, text);
  }

  #withHeld(modifiers: readonly KeyModifier[] = []): KeyModifier[] {
    return [...new Set([...[...this.#heldKeys.values()].map(({ given }) => given).filter(isModifier), ...modifiers])];
  }

  /** The modifiers that the page has seen go down. */
  #sentModifiers(): KeyModifier[] {
    return [...this.#heldKeys.values()].map(({ key }) => key.key).filter(isModifier);
  }

  #forget(button: MouseButton): void {
    this.#held.get(button)?.unwatch();
    this.#held.delete(button);
  }

  #mouse(
    session: CDPSession,
    turn: Turn,
    event: Omit<Protocol.Input.DispatchMouseEventRequest, 'x' | 'y'>,
    modifiers?: readonly KeyModifier[],
  ): Promise<unknown> {
    turn.Signal.throwIfAborted();
    const buttons = [...this.#held.keys()].reduce((bits, button) => bits | BUTTON_BITS[button], 0);
    return session.send('Input.dispatchMouseEvent', {
      ...event,
      ...this.#position,
      buttons,
      modifiers: modifierBits(pointerModifiersOn(this.platform, this.#withHeld(modifiers))),
    });
  }
}

const sendComposition = (session: CDPSession, text: string) =>
  session.send('Input.imeSetComposition', { text, selectionStart: text.length, selectionEnd: text.length });

function sendKey(
  session: CDPSession,
  down: boolean,
  definition: Chord['key'],
  modifiers: KeyModifier[],
  { repeat, command }: { repeat?: boolean; command?: string } = {},
): Promise<unknown> {
  const { key, code, keyCode, location } = definition;
  const isShortcut = modifiers.some((name) => name !== 'Shift');
  const text = down && !isShortcut ? definition.text : undefined;
  return session.send('Input.dispatchKeyEvent', {
    type: !down ? 'keyUp' : text ? 'keyDown' : 'rawKeyDown',
    key,
    code,
    windowsVirtualKeyCode: keyCode,
    location,
    isKeypad: location === NUMBER_PAD,
    autoRepeat: repeat,
    text,
    unmodifiedText: text,
    commands: command ? [command] : undefined,
    modifiers: modifierBits(modifiers),
  });
}
