import {
  ANONYMOUS,
  BY_AGENT,
  TIMED_OUT,
  WheelhouseError,
  ignore,
  mergeMotion,
  quote,
  shortUrl,
  within,
  type HumanInputOf,
  type RemoteBrowserHumanInput,
  type Turn,
} from '@wheelhouse/base';
import type { CDPSession } from '../browser/connection.ts';
import type { Browser } from '../context/browser.ts';
import { chordOf, parseChord, physicalKey } from '../input/keys.ts';
import { parseWebAddress } from '../network/hosts.ts';
import { HumanTurn } from './human-turn.ts';

const POINTER_METHODS = { 'pointer-click': 'click', 'pointer-down': 'down', 'pointer-up': 'up' } as const;

/** Carries out what the person at the wheel does. */
export class HumanInput {
  #driving: { human: HumanTurn; queue: InputQueue } | undefined;

  constructor(private readonly browser: Browser) {}

  /** The floor has changed hands. */
  beginTurn(turn: Turn): void {
    this.browser.device.releaseAll();
    this.#driving?.human.end();
    this.browser.masks.setTurn({
      actor: turn.Holder === 'Human' ? (turn.ParticipantID ?? ANONYMOUS.ParticipantID) : BY_AGENT,
    });
    this.#driving = turn.Holder === 'Human' ? this.#serve(turn) : undefined;
  }

  route(input: RemoteBrowserHumanInput, turn: Turn): void {
    if (this.#driving?.human.turn.Signal !== turn.Signal) this.beginTurn({ ...turn, Holder: 'Human' });
    if (!this.#driving) return;
    const { human, queue } = this.#driving;
    if (input.Kind !== 'release' && input.Kind !== 'pointer-move') this.browser.privateTurn.expire();
    if (input.Kind === 'release') human.steps.finishEditing();
    // The input before it may be waiting for this very answer.
    if (input.Kind === 'dialog') this.#plan(input, human)();
    else queue.add(input);
  }

  /** For a holder who is about to hand back, so that their last keys are not lost. */
  async delivered(): Promise<void> {
    await this.#driving?.queue.delivered();
  }

  #serve(turn: Turn): { human: HumanTurn; queue: InputQueue } {
    const human = new HumanTurn(this.browser, turn);
    // Any other failure is of a page that has gone meanwhile, which the person can see.
    const onFailure = (error: unknown) =>
      error instanceof WheelhouseError && human.tell({ Kind: 'failure', Reason: error.message });
    return { human, queue: new InputQueue((input) => this.#plan(input, human), onFailure, turn.Signal) };
  }

  #plan(input: RemoteBrowserHumanInput, human: HumanTurn): Delivery {
    const { device, tabs } = this.browser;
    const { turn, prompts } = human;
    const toPage = (send: (session: CDPSession) => Promise<unknown>) => () => {
      const deliver = () => send(tabs.active.session);
      const waits = [human.preparing, this.browser.masks.turnKnown].filter((wait) => wait !== undefined);
      return waits.length > 0 ? Promise.all(waits).then(deliver) : deliver();
    };
    switch (input.Kind) {
      case 'pointer-move':
        return toPage((session) => device.move(session, turn, { x: input.X, y: input.Y }));
      case 'pointer-click':
      case 'pointer-down':
      case 'pointer-up':
        return toPage((session) => {
          if (input.Kind !== 'pointer-up') prompts.dismissPopup();
          const press = { button: input.Button, count: input.ClickCount, modifiers: input.Modifiers };
          return device[POINTER_METHODS[input.Kind]](session, turn, { x: input.X, y: input.Y }, press);
        });
      case 'scroll': {
        const delta = { x: input.DeltaX ?? 0, y: input.DeltaY ?? 0 };
        return toPage((session) => device.wheel(session, turn, { x: input.X, y: input.Y }, delta, input.Modifiers));
      }
      case 'key': {
        const chord = input.Modifiers?.length ? chordOf(input.Key, input.Modifiers) : parseChord(input.Key);
        return toPage((session) => device.press(session, turn, chord));
      }
      case 'key-down':
      case 'key-up': {
        const key = physicalKey(input.Key, input.Code);
        const manner = { modifiers: input.Modifiers, repeat: input.Kind === 'key-down' && input.Repeat };
        return toPage((session) => device.hold(session, turn, key, input.Kind === 'key-down', manner));
      }
      case 'text':
        return toPage((session) => device.insert(session, turn, input.Text));
      case 'compose':
        return toPage((session) => device.compose(session, turn, input.Text));
      case 'paste':
        return toPage(async (session) => {
          turn.Signal.throwIfAborted();
          if (!(await human.offerPaste(input.Text))) await device.insert(session, turn, input.Text);
        });
      case 'release':
        return () => {
          device.releaseAll();
          human.retell();
        };
      case 'dialog':
        return () => this.#answerDialog(input, human);
      case 'fit':
        return () => {
          prompts.dismissPopup();
          return human.fit(input.Viewport);
        };
      case 'dismiss':
        return () => prompts.current?.PromptID === input.PromptID && prompts.dismiss();
      case 'answer-list':
      case 'answer-picker':
      case 'answer-files':
      case 'answer-sign-in':
        prompts.check(input);
        return () => prompts.answer(input);
      default: {
        const carryOut = this.#planForWindow(input, human);
        return () => {
          prompts.dismiss();
          if (input.Kind === 'navigate' || input.Kind === 'reload') this.#unstick();
          return carryOut();
        };
      }
    }
  }

  /** The address bar, its buttons and the tabs. It throws at once for a refusal, and never waits for a site. */
  #planForWindow(
    input: HumanInputOf<'navigate' | 'back' | 'forward' | 'reload' | 'stop' | 'new-tab' | 'switch-tab' | 'close-tab'>,
    { steps, turn }: HumanTurn,
  ): Delivery {
    const { browser } = this;
    const { tabs } = browser;
    const leave = (summary: string, go: () => Promise<unknown>, url?: string) => {
      turn.Signal.throwIfAborted();
      steps.add(summary, url);
      go().catch(ignore);
    };
    const planOpening = (written: string) => {
      const url = parseWebAddress(written);
      const refusal = browser.policy.refusePage(url);
      const shown = browser.masks.mask(Object.assign(new URL(url), { username: '', password: '' }).href);
      if (!refusal) return () => leave(`Opened ${shortUrl(shown)}`, () => browser.navigate(url.href), shown);
      browser.onBlocked(url.hostname, refusal);
      throw new WheelhouseError('refused', `${shortUrl(url.href)} is blocked. ${refusal}`);
    };
    switch (input.Kind) {
      case 'navigate':
        return planOpening(input.Url);
      case 'back':
      case 'forward':
        return async () => {
          const entry = (await browser.history())[input.Kind];
          if (entry) leave(`Went ${input.Kind}`, () => browser.goTo(entry));
        };
      case 'reload':
        return () => leave('Reloaded the page', () => browser.reload());
      case 'stop':
        return () => tabs.active.session.send('Page.stopLoading');
      case 'new-tab': {
        browser.requireRoomForTab();
        const open = input.Url === undefined ? undefined : planOpening(input.Url);
        return () => {
          steps.add('Opened a new tab');
          return tabs.open().then(open);
        };
      }
      default: {
        const tab = tabs.all.find(({ number }) => number === input.Tab);
        if (!tab) throw new WheelhouseError('refused', `There is no tab ${input.Tab}. The session's Tabs lists them.`);
        const closes = input.Kind === 'close-tab';
        return () => {
          if (tab.closed || (!closes && tab === tabs.active)) return undefined;
          steps.add(
            `${closes ? 'Closed' : 'Switched to'} tab ${tab.number} ${quote(browser.masks.mask(tab.title), 80)}`,
          );
          return closes ? tabs.close(tab) : tabs.activate(tab);
        };
      }
    }
  }

  /** A page that is stuck in a loop would never make way for the next one from its site. */
  #unstick(): void {
    const { session, dialog, loads } = this.browser.tabs.active;
    if (this.#driving?.queue.isStalled && !dialog && !loads.navigating)
      session.send('Runtime.terminateExecution').catch(ignore);
  }

  #answerDialog({ Accept, Text }: HumanInputOf<'dialog'>, { steps }: HumanTurn): void {
    const { session, dialog } = this.browser.tabs.active;
    if (!dialog) return;
    const subject =
      dialog.Kind === 'beforeunload'
        ? 'leaving the page'
        : `the dialog ${quote(this.browser.masks.mask(dialog.Message), 80)}`;
    if (Accept) this.browser.masks.noteAnswer(this.browser.tabs.active, Text);
    steps.add(`${Accept ? 'Accepted' : 'Cancelled'} ${subject}`);
    session
      .send('Page.handleJavaScriptDialog', { accept: Accept, promptText: Text ?? dialog.DefaultText })
      .catch(ignore);
  }
}

const MAX_WAITING_INPUTS = 10_000;
/** A page that is busy, or behind a dialog, acknowledges nothing. */
const ACKNOWLEDGEMENT_WAIT_MS = 1000;

export type Delivery = () => unknown;

/** Delivers one person's input in order, until `signal` aborts. Moves and scrolls that pile up are merged. */
export class InputQueue {
  readonly #waiting: { input: RemoteBrowserHumanInput; deliver: Delivery }[] = [];
  #draining: Promise<void> | undefined;
  /** The page is late with an acknowledgement. Waiting for each later one would hold up the address bar too. */
  #stalledAt: Promise<unknown> | undefined;

  /** `plan` throws for input that cannot be delivered. */
  constructor(
    private readonly plan: (input: RemoteBrowserHumanInput) => Delivery,
    private readonly onFailure: (error: unknown) => void,
    private readonly signal: AbortSignal,
  ) {}

  add(given: RemoteBrowserHumanInput): void {
    if (this.#waiting.length >= MAX_WAITING_INPUTS)
      throw new WheelhouseError('too-many', 'The page is not keeping up with input. Wait a moment.');
    const last = this.#waiting.at(-1);
    const merged = last && mergeMotion(last.input, given);
    const input = merged ?? given;
    const deliver = this.plan(input);
    if (merged) this.#waiting.pop();
    this.#waiting.push({ input, deliver });
    this.#draining ??= this.#drain();
  }

  get isStalled(): boolean {
    return this.#stalledAt !== undefined;
  }

  /** Resolves once the page has taken all that was added, or has been too slow to. */
  async delivered(): Promise<void> {
    await this.#draining;
  }

  async #drain(): Promise<void> {
    for (let next; !this.signal.aborted && (next = this.#waiting.shift());) {
      const delivered = this.#deliver(next.deliver);
      const outcome = await (this.isStalled
        ? undefined
        : within(delivered, ACKNOWLEDGEMENT_WAIT_MS, this.signal).catch(ignore));
      if (outcome === TIMED_OUT) this.#stalledAt = delivered.then(() => (this.#stalledAt = undefined));
    }
    this.#draining = undefined;
  }

  async #deliver(deliver: Delivery): Promise<void> {
    try {
      await deliver();
    } catch (error) {
      this.onFailure(error);
    }
  }
}
