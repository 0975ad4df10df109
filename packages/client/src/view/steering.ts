import {
  messageOf,
  type Download,
  type HolderMessage,
  type PageEvent,
  type RemoteBrowserHumanInput,
  type SessionEvent,
} from '@wheelhouse/base';
import type { SessionConnection } from '../socket/session-connection.ts';
import { InputSender } from './input/input-sender.ts';
import { captureKeyboard } from './input/keyboard-capture.ts';
import { pagePoint, type PagePoint } from './input/page-point.ts';
import { captureMouse, type PointerTarget } from './input/pointer-capture.ts';
import { captureTouch } from './input/touch-capture.ts';

/** Input that could not be sent within this time would only surprise the person who gave it. */
const INPUT_TIMEOUT_MS = 5000;

export type Panel =
  | (Extract<HolderMessage, { Kind: 'menu' }> & { X: number; Y: number })
  /** For a browser that keeps its clipboard from us. */
  | { Kind: 'copy'; Text: string }
  | { Kind: 'paste' };

/** One person's hands on the page, and what only they are shown, until `signal` aborts. */
export class Steering {
  panel: Panel | undefined;
  notice: { text: string; download?: Download } | undefined;
  /** The keyboard that the page's focus calls for. */
  inputMode = 'none';
  /** A finger, unlike a mouse, has a keyboard that must stay down until it is wanted. */
  byFinger = matchMedia('(pointer: coarse)').matches;
  #point = { X: 0, Y: 0 };
  readonly #sender: InputSender;

  constructor(
    readonly connection: SessionConnection,
    private readonly surface: HTMLElement,
    private readonly keys: HTMLTextAreaElement,
    private readonly onChange: () => void,
    signal: AbortSignal,
  ) {
    this.#sender = new InputSender((input) =>
      // Text may be over the limit, which its sender must hear of.
      input.Kind === 'paste'
        ? this.submit(input)
        : connection.call('sendInput', input, { TimeoutMs: INPUT_TIMEOUT_MS }),
    );
    const target: PointerTarget = {
      send: this.send,
      locate: (pointer) => pagePoint(pointer, surface.getBoundingClientRect(), connection.state.Viewport),
      pressed: (point, by) => this.#pressed(point, by),
    };
    captureMouse(surface, target, signal);
    captureTouch(surface, target, signal);
    captureKeyboard(keys, this.send, signal);
    const subscriptions = [
      connection.on('holder', (message) => this.#hear(message)),
      connection.on('event', (event) => this.#notice(event)),
      connection.on('private-event', (event) => this.#notice(event)),
    ];
    signal.addEventListener('abort', () => {
      for (const unsubscribe of subscriptions) unsubscribe();
      surface.style.cursor = surface.title = '';
    });
    keys.inputMode = this.byFinger ? 'none' : 'text';
    // An earlier connection may have left keys down. The answer also says how things stand.
    this.send({ Kind: 'release' });
  }

  readonly send = (input: RemoteBrowserHumanInput): void => this.#sender.send(input);

  /** Sends an answer or a command, and says why if it is refused. */
  submit(input: RemoteBrowserHumanInput): Promise<void> {
    return this.attempt(this.connection.call('sendInput', input));
  }

  async attempt(work: Promise<unknown>): Promise<void> {
    await work.catch((error: unknown) => this.say({ text: messageOf(error) }));
  }

  say(notice: Steering['notice']): void {
    this.notice = notice;
    this.onChange();
  }

  open(panel: Panel | undefined): void {
    this.panel = panel;
    this.onChange();
  }

  async copy(Text: string): Promise<void> {
    try {
      await navigator.clipboard.writeText(Text);
    } catch {
      this.open({ Kind: 'copy', Text });
    }
  }

  async paste(): Promise<void> {
    try {
      this.send({ Kind: 'paste', Text: await navigator.clipboard.readText() });
    } catch {
      this.open({ Kind: 'paste' });
    }
  }

  /** iOS raises its keyboard only for a focus that a tap causes directly. */
  showKeyboard(): void {
    this.#setKeyboard(this.inputMode);
  }

  #pressed({ X, Y }: PagePoint, by: 'mouse' | 'finger'): void {
    const { Width, Height } = this.connection.state.Viewport;
    this.#point = { X, Y };
    if (this.byFinger !== (by === 'finger')) this.keys.inputMode = by === 'finger' ? 'none' : 'text';
    this.byFinger = by === 'finger';
    // An input method shows its candidates beside this field.
    Object.assign(this.keys.style, { left: `${(X / Width) * 100}%`, top: `${(Y / Height) * 100}%` });
    // Unfinished text is committed where it was begun, before the press moves the caret.
    if (this.keys.value) this.keys.blur();
    // Focusing it again would raise a keyboard that the person has put away.
    if (!this.keys.matches(':focus')) this.keys.focus({ preventScroll: true });
    this.onChange();
  }

  /** A phone reads the mode only as a field gains the focus. */
  #setKeyboard(mode: string): void {
    this.keys.inputMode = mode;
    this.keys.blur();
    this.keys.focus({ preventScroll: true });
  }

  #hear(message: HolderMessage): void {
    switch (message.Kind) {
      case 'clipboard':
        return void this.copy(message.Text);
      case 'cursor':
        this.surface.style.cursor = message.Cursor;
        this.surface.title = message.Tooltip;
        return;
      case 'focus':
        this.inputMode = message.InputMode;
        if (this.byFinger && this.keys.inputMode !== 'none' && this.keys.matches(':focus'))
          this.#setKeyboard(this.inputMode);
        return this.onChange();
      case 'keyboard':
        return this.byFinger ? this.showKeyboard() : undefined;
      case 'menu':
        return this.open({ ...message, ...this.#point });
      case 'failure':
        return this.say({ text: message.Reason });
      default:
    }
  }

  #notice(event: SessionEvent | PageEvent): void {
    if (event.Type !== 'download') return;
    const { FileName, State } = event.Download;
    if (State === 'completed') this.say({ text: FileName, download: event.Download });
    else this.say({ text: State === 'failed' ? `${FileName} could not be downloaded.` : `Downloading ${FileName}…` });
  }
}
