import {
  ignore,
  mergeMotion,
  plainWordsOf,
  type ClipboardContent,
  type HolderMessage,
  type RemoteBrowserHumanInput,
} from '@wheelhouse/base';
import type { SessionConnection } from '../../session/session-connection.ts';
import { writeClipboard } from './clipboard.ts';
import { captureDrops, encodeFiles, type Dropped } from './files.ts';
import { Finding } from './finding.ts';
import { captureKeyboard } from './keyboard.ts';
import { captureMouse, captureTouch, pagePoint, type PagePoint, type PointerTarget } from './pointer.ts';

/** Input that could not be sent within this time would only surprise the person who gave it. */
const INPUT_TIMEOUT_MS = 5000;

export type Panel =
  | (Extract<HolderMessage, { Kind: 'menu' }> & { X: number; Y: number })
  /** For a browser that denies access to its clipboard. */
  | ({ Kind: 'copy' } & ClipboardContent)
  | { Kind: 'paste' };

/** Sends the input of the person who has control, and holds the panels that only they see, until `signal` aborts. */
export class HolderControls {
  panel: Panel | undefined;
  notice: { text: string } | undefined;
  /** What they typed into a field that the picture masks. */
  masked = { Label: '', Text: '' };
  history = { CanGoBack: false, CanGoForward: false };
  /** The keyboard that the page's focus calls for. */
  inputMode = 'none';
  /** On a touch screen, the on-screen keyboard must stay hidden until a field is tapped. */
  byTouch = matchMedia('(pointer: coarse)').matches;
  #point = { X: 0, Y: 0 };
  readonly finding: Finding;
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
    this.finding = new Finding(this.send, onChange, signal);
    captureKeyboard(keys, (input) => this.finding.route(input), signal);
    captureDrops(surface, (dropped) => void this.attempt(this.#drop(dropped, target)), signal);
    const subscriptions = [
      connection.on('holder', (message) => this.#onHolderMessage(message)),
      connection.on('holder', captureTouch(surface, target, signal)),
    ];
    signal.addEventListener('abort', () => {
      for (const unsubscribe of subscriptions) unsubscribe();
      surface.style.cursor = surface.title = '';
    });
    keys.inputMode = this.byTouch ? 'none' : 'text';
    // An earlier connection may have left keys down. The server also answers with the current focus and history.
    this.send({ Kind: 'release' });
  }

  readonly send = (input: RemoteBrowserHumanInput): void => this.#sender.send(input);

  /** Sends an answer or a command, and says why if it is refused. */
  submit(input: RemoteBrowserHumanInput): Promise<void> {
    return this.attempt(this.connection.call('sendInput', input));
  }

  async attempt(work: Promise<unknown>): Promise<void> {
    await work.catch((error: unknown) => this.say({ text: plainWordsOf(error) }));
  }

  say(notice: HolderControls['notice']): void {
    this.notice = notice;
    this.onChange();
  }

  open(panel: Panel | undefined): void {
    this.panel = panel;
    this.onChange();
  }

  async copy(content: ClipboardContent): Promise<void> {
    await writeClipboard(content).catch(() => this.open({ ...content, Kind: 'copy' }));
  }

  /** Sends what an input method has not finished, which belongs where it was begun. */
  commitComposition(): void {
    if (this.keys.value) this.#setKeyboard(this.keys.inputMode);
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

  /** While the page asks for files, a drop anywhere answers that. */
  async #drop({ files, pointer, isOnPicture }: Dropped, target: PointerTarget): Promise<void> {
    const { Prompt } = this.connection.state;
    const { X, Y, inside } = target.locate(pointer);
    if (Prompt?.Kind === 'files')
      await this.submit({ Kind: 'answer-files', PromptID: Prompt.PromptID, Files: await encodeFiles(files) });
    else if (inside && isOnPicture) await this.submit({ Kind: 'drop', X, Y, Files: await encodeFiles(files) });
  }

  #pressed({ X, Y }: PagePoint, by: 'mouse' | 'touch'): void {
    const { Width, Height } = this.connection.state.Viewport;
    this.#point = { X, Y };
    if (this.byTouch !== (by === 'touch')) this.keys.inputMode = by === 'touch' ? 'none' : 'text';
    this.byTouch = by === 'touch';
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

  #onHolderMessage(message: HolderMessage): void {
    switch (message.Kind) {
      case 'clipboard':
        return void this.copy(message);
      case 'find-key':
      case 'found':
        return this.finding.hear(message);
      case 'cursor':
        this.surface.style.cursor = message.Cursor;
        this.surface.title = message.Tooltip;
        return;
      case 'focus':
        this.inputMode = message.InputMode;
        if (this.byTouch && this.keys.inputMode !== 'none' && this.keys.matches(':focus'))
          this.#setKeyboard(this.inputMode);
        return this.onChange();
      case 'masked':
        this.masked = message;
        return this.onChange();
      case 'history':
        this.history = message;
        return this.onChange();
      case 'keyboard':
        return this.byTouch ? this.showKeyboard() : undefined;
      case 'menu':
        return this.open({ ...message, ...this.#point });
      case 'failure':
        return this.say({ text: message.Reason });
      default:
    }
  }
}

/** Sends input in order. Moves and scrolls merge while the last is on its way; a press goes at once, always. */
export class InputSender {
  #waiting: RemoteBrowserHumanInput | undefined;
  #motionsOnTheWay = 0;

  constructor(private readonly deliver: (input: RemoteBrowserHumanInput) => Promise<unknown>) {}

  send(input: RemoteBrowserHumanInput): void {
    const merged = this.#waiting && mergeMotion(this.#waiting, input);
    if (!merged) this.#flush();
    if (input.Kind !== 'pointer-move' && input.Kind !== 'scroll') return void this.#deliver(input);
    this.#waiting = merged ?? input;
    if (this.#motionsOnTheWay === 0) this.#flush();
  }

  #flush(): void {
    const motion = this.#waiting;
    if (!motion) return;
    this.#waiting = undefined;
    this.#motionsOnTheWay++;
    void this.#deliver(motion).then(() => --this.#motionsOnTheWay === 0 && this.#flush());
  }

  /** Input is refused when the wheel has just moved on, which the session's state already shows. */
  #deliver(input: RemoteBrowserHumanInput): Promise<unknown> {
    return this.deliver(input).catch(ignore);
  }
}
