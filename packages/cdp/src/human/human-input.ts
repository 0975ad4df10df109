import {
  TIMED_OUT,
  WheelhouseError,
  ignore,
  mergeMotion,
  plainWordsOf,
  quote,
  shortUrl,
  within,
  type HumanInputOf,
  type PageDialog,
  type RemoteBrowserHumanInput,
} from '@wheelhouse/base';
import type { CDPSession } from '../browser/connection.ts';
import { chordOf, parseChord, physicalKey } from '../input/keys.ts';
import { parseWebAddress } from '../network/hosts.ts';
import { Departure } from './departure.ts';
import { HumanTurn } from './human-turn.ts';
import { steerNewTabs } from './new-tabs.ts';
import { Drops } from './own-files.ts';

const POINTER_METHODS = { 'pointer-click': 'click', 'pointer-down': 'down', 'pointer-up': 'up' } as const;

const LEAVING: Partial<Record<PageDialog['Kind'], string>> = {
  beforeunload: 'leaving the page',
  resubmit: 'sending the form again',
};

const MAX_WAITING_INPUTS = 10_000;
/** A page that is busy, or behind a dialog, acknowledges nothing. */
const ACK_TIMEOUT_MS = 1000;

type Delivery = () => unknown;
type WindowInput = HumanInputOf<
  'navigate' | 'back' | 'forward' | 'reload' | 'stop' | 'new-tab' | 'switch-tab' | 'close-tab'
>;

/** Delivers one person's input in order, until their turn ends. Moves and scrolls that pile up are merged. */
export class HumanInput extends HumanTurn {
  /** Resolves once the page has taken all input so far, or has been too slow to. */
  draining: Promise<void> | undefined;
  readonly #waiting: { input: RemoteBrowserHumanInput; deliver: Delivery }[] = [];
  readonly #drops = new Drops(this.browser, this.turn, this.steps);
  /** The page is late with an acknowledgement. Waiting for each later one would hold up the address bar too. */
  #stalled: Promise<unknown> | undefined;

  /** Throws at once for input that cannot be delivered. */
  route(given: RemoteBrowserHumanInput): void {
    if (given.Kind !== 'release' && given.Kind !== 'pointer-move') this.browser.privateTurn.expire();
    if (given.Kind === 'release') this.steps.finishEditing();
    // Not queued, since the input ahead of it may be blocked by this dialog.
    if (given.Kind === 'dialog') return void this.#plan(given)();
    if (this.#waiting.length >= MAX_WAITING_INPUTS)
      throw new WheelhouseError('too-many', 'The page is not keeping up with input. Wait a moment.', {
        forPeople: true,
      });
    const last = this.#waiting.at(-1);
    const merged = last && mergeMotion(last.input, given);
    const input = merged ?? given;
    const deliver = this.#plan(input);
    if (merged) this.#waiting.pop();
    this.#waiting.push({ input, deliver });
    this.draining ??= this.#drain();
  }

  async #drain(): Promise<void> {
    const signal = this.turn.Signal;
    for (let next; !signal.aborted && (next = this.#waiting.shift());) {
      const delivered = this.#deliver(next.deliver);
      const outcome = await (this.#stalled ? undefined : within(delivered, ACK_TIMEOUT_MS, signal).catch(ignore));
      if (outcome === TIMED_OUT) this.#stalled = delivered.then(() => (this.#stalled = undefined));
    }
    this.draining = undefined;
  }

  async #deliver(deliver: Delivery): Promise<void> {
    try {
      await deliver();
    } catch (error) {
      // Any other failure is of a page that has gone meanwhile, which the person can see.
      if (error instanceof WheelhouseError) this.tell({ Kind: 'failure', Reason: plainWordsOf(error) });
    }
  }

  #plan(input: RemoteBrowserHumanInput): Delivery {
    const { device, tabs } = this.browser;
    const { turn, prompts } = this;
    const toPage = (send: (session: CDPSession) => Promise<unknown>) => () => {
      const deliver = () => {
        steerNewTabs(this.browser, input);
        return send(tabs.active.session);
      };
      const waits = [this.preparing, this.browser.masks.turnKnown].filter((wait) => wait !== undefined);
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
          if (!(await this.offerPaste(input.Text))) await device.insert(session, turn, input.Text);
        });
      case 'drop':
        return toPage(this.#drops.plan(input));
      case 'find-key': {
        const chord = chordOf(input.Key, input.Modifiers);
        return toPage((session) => this.finder.offerKey(device.press(session, turn, chord)));
      }
      case 'find':
        return () => this.finder.find(input);
      case 'end-find':
        return () => this.finder.end({ selects: true });
      case 'release':
        return () => {
          device.releaseAll();
          this.resendState();
        };
      case 'dialog':
        return () => this.#answerDialog(input);
      case 'fit':
        return () => {
          prompts.dismissPopup();
          return this.fit(input.Viewport);
        };
      case 'dismiss':
        return () => prompts.dismiss(input.PromptID);
      case 'answer-list':
      case 'answer-picker':
      case 'answer-files':
      case 'answer-clipboard':
      case 'answer-sign-in':
        prompts.check(input);
        return () => prompts.answer(input);
      default: {
        const execute = this.#planForWindow(input);
        return () => {
          prompts.dismiss();
          if (!input.Kind.endsWith('-tab')) tabs.active.dialogs.declineResubmit();
          if (input.Kind === 'navigate' || input.Kind === 'reload') this.#stopStuckScript();
          return execute();
        };
      }
    }
  }

  /** The address bar, its buttons and the tabs. It throws at once for a refusal, and never waits for a site. */
  #planForWindow(input: WindowInput): Delivery {
    const { browser, steps, turn } = this;
    const { tabs } = browser;
    const leave = (summary: string, go: () => Promise<unknown>, url?: string) => {
      turn.Signal.throwIfAborted();
      steps.depart(new Departure(tabs.active, summary, { url }));
      go().catch(ignore);
    };
    const planOpening = (written: string) => {
      const url = parseWebAddress(written);
      const refusal = browser.policy.refusePage(url);
      const shown = browser.masks.mask(Object.assign(new URL(url), { username: '', password: '' }).href);
      if (!refusal) return () => leave(`Opened ${shortUrl(shown)}`, () => browser.navigate(url.href), shown);
      browser.onBlocked(url.hostname, refusal);
      throw new WheelhouseError('refused', `${shortUrl(url.href)} is blocked. ${refusal}`, {
        forPeople: `${url.host} is blocked in this session.`,
      });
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
        return () => {
          steps.stay(tabs.active);
          return tabs.active.session.send('Page.stopLoading');
        };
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
          const name = `tab ${tab.number} ${quote(browser.masks.mask(tab.title), 80)}`;
          if (!closes) {
            steps.add(`Switched to ${name}`);
            return tabs.activate(tab);
          }
          steps.depart(new Departure(tab, `Closed ${name}`, { closes }));
          return tabs.askToClose(tab);
        };
      }
    }
  }

  /** A script in an endless loop would block a navigation within the same site, which shares its process. */
  #stopStuckScript(): void {
    const { session, dialog, loads } = this.browser.tabs.active;
    if (this.#stalled && !dialog && !loads.navigating) session.send('Runtime.terminateExecution').catch(ignore);
  }

  #answerDialog({ Accept, Text }: HumanInputOf<'dialog'>): void {
    const { masks, tabs } = this.browser;
    const dialog = tabs.active.dialogs.open;
    if (!dialog) return;
    const { Kind, Message, Tab } = dialog.shown;
    const leaving = LEAVING[Kind];
    if (Accept) masks.noteAnswer(dialog, Text);
    if (!Accept && leaving) this.steps.stay(tabs.all.find(({ number }) => number === Tab) ?? tabs.active);
    this.steps.add(`${Accept ? 'Accepted' : 'Cancelled'} ${leaving ?? `the dialog ${quote(masks.mask(Message), 80)}`}`);
    dialog.answer(Accept, Text).catch(ignore);
  }
}
