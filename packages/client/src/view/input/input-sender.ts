import { mergeMotion, type RemoteBrowserHumanInput } from '@wheelhouse/base';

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
    return this.deliver(input).catch(() => undefined);
  }
}
