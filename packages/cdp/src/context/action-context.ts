import {
  ActionError,
  WheelhouseError,
  childController,
  partsOfError,
  say,
  type ActionReport,
  type Message,
  type Rectangle,
  type Turn,
} from '@wheelhouse/base';
import type { Point, SettleResult } from '@wheelhouse/page';
import type { PageDocument } from '../browser/frames.ts';
import type { InputDevice } from '../input/input-device.ts';
import { Interrupted, PageAccess, isInterruption } from '../perception/listing.ts';
import type { Browser } from './browser.ts';

/** How long an element may take to appear, be enabled, or come out from under something. */
export const TARGET_WAIT_MS = 2500;

/** A result that asks for a retry. `failure` is reported if the time runs out. */
export class NotYet {
  constructor(readonly failure: Message) {}
}

/** The error with what had been done before it, so that nobody does that twice. */
export function afterPart(done: Message, error: unknown): unknown {
  if (!(error instanceof WheelhouseError)) return error;
  const { outcome, remarks } = partsOfError(error);
  return new ActionError(error.Code, say`${done} ${outcome}`, remarks);
}

/** One `settle` call to each of a tab's documents, whose answers say whether they are idle and include a preview. */
export interface SettleRequest {
  main: PageDocument | undefined;
  documents: PageDocument[];
  answers: Promise<(SettleResult | undefined)[]>;
}

type InputMethod = Exclude<keyof InputDevice, 'releaseAll' | 'holds' | 'platform'>;
type InputArguments<Method extends InputMethod> =
  Parameters<InputDevice[Method]> extends [unknown, unknown, ...infer Rest] ? Rest : never;

/** One action in progress: its turn, its waits, and what its report will say. */
export class ActionContext extends PageAccess {
  readonly startedAt = performance.now();
  readonly turn: Turn;
  /** Updated at each step, since a dialog or a navigation can end the action at any await. */
  outcome: { success: boolean; message: Message } = {
    success: false,
    message: 'Nothing was done, because the page changed first.',
  };
  readonly remarks: Message[] = []; /** One of the remarks tells of something that the caller cannot have expected. */
  hasWarned = false;

  fault: ActionReport['fault'];
  /** Set by an action that has read the page itself, or needs it not to be read. */
  reading: Partial<Pick<ActionReport, 'body' | 'view' | 'text' | 'elements'>> | undefined;
  wantsOutline = false;
  settled = false;
  /** Settling that `askLast` started early, to save a round trip. */
  settling: SettleRequest | undefined;
  /** The documents that may look different since the action. */
  touched: PageDocument[] = [];
  /** While a secret is being entered: the only document that may get it. */
  secretFor: PageDocument | undefined;
  /** The action was refused, so the reply need not say that the page is unchanged. */
  refused = false;
  /** How far an activation that needs approval has got. After each stage it aims and reads the page anew. */
  approval: 'steadied' | 'given' | undefined;
  readonly #end: AbortController;

  constructor(
    readonly browser: Browser,
    turn: Turn,
  ) {
    const end = childController(turn.Signal);
    super(browser.tabs, end.signal, browser.masks);
    this.#end = end;
    this.turn = { ...turn, Signal: end.signal };
  }

  succeed(message: Message): void {
    this.outcome = { success: true, message };
  }

  fail(message: Message): void {
    this.outcome = { success: false, message };
  }

  warn(remark: Message): void {
    this.remarks.push(remark);
    this.hasWarned = true;
  }

  /** The action goes on after it has settled, so how the page looked then no longer holds. */
  unsettle(): void {
    this.settled = false;
    this.previews = new Map();
  }

  /** Sends input to the active tab, in this action's turn. */
  input<Method extends InputMethod>(method: Method, ...args: InputArguments<Method>): Promise<unknown> {
    const { device } = this.browser;
    const { main } = this.tab.frames;
    if (main && method !== 'move' && method !== 'wheel') main.inputAt = performance.now();
    return this.ask(Reflect.apply(device[method], device, [this.tab.session, this.turn, ...args]) as Promise<unknown>);
  }

  /** Shows those who watch where the agent is about to act. `around` is the element's box, measured from the point. */
  showAim(Label: string, { x, y }: Point, around?: Rectangle): void {
    const Box = around && { ...around, X: x + around.X, Y: y + around.Y };
    this.browser.report({ Type: 'aim', X: x, Y: y, Box, Label });
  }

  /** Releases any mouse button that the action still holds. */
  end(): void {
    this.#end.abort('ended');
  }

  /** Tries until it works, across navigations too. `attempt` is told when it is the last. */
  async retry<T>(
    attempt: (isLast: boolean) => Promise<T | NotYet>,
    ms = this.browser.context.Options.ActionTimeoutMs ?? TARGET_WAIT_MS,
  ): Promise<T> {
    const deadline = performance.now() + ms;
    for (let pause = 10; ; pause = Math.min(pause * 1.5, 80)) {
      const began = performance.now();
      const isLast = began >= deadline;
      const result = await attempt(isLast).catch((error: unknown) => {
        if (isLast || this.tab.dialog || !isInterruption(error)) throw error;
        return new NotYet('');
      });
      if (!(result instanceof NotYet)) return result;
      if (isLast) throw new ActionError('not-found', result.failure);
      // A large page is searched less often, so that it has time for its own work.
      const rest = Math.min(Math.max(pause, performance.now() - began), deadline - performance.now() + 1);
      if (await this.until(() => this.tab.dialog, rest)) throw new Interrupted();
    }
  }
}
