import {
  ignore,
  mention,
  quote,
  say,
  within,
  type HolderMessage,
  type Message,
  type Turn,
  type Viewport,
} from '@wheelhouse/base';
import type { HumanStep, PageReport } from '@wheelhouse/page';
import type { PageDocument } from '../browser/frames.ts';
import type { Tab } from '../browser/tab.ts';
import type { Browser } from '../context/browser.ts';
import type { Departure } from './departure.ts';
import { Finder } from './finder.ts';
import { Prompts } from './prompts.ts';

/** A frame that hangs holds up a person's input no longer than this. */
const START_TIMEOUT_MS = 300;

let lastTurnNumber = 0;

/**
 * The state of one person's turn: their prompts, reported steps and viewport. It does not exist while the agent drives.
 */
export class HumanTurn {
  readonly steps: StepReporter;
  readonly prompts: Prompts;
  readonly finder: Finder;

  /** Set while new documents are being given the script, which must hear the next press. */
  preparing: Promise<unknown> | undefined;
  /** The documents that are listening to this person. */
  readonly #entered = new Set<PageDocument>();
  readonly #number = ++lastTurnNumber;

  /**
   * The last message of each kind that is state, such as the cursor, to skip repeats and resend after a reconnection.
   */
  readonly #lastSent = new Map<HolderMessage['Kind'], HolderMessage>();
  #focused: PageDocument | undefined;
  #place = '';
  #hasCopied = false;
  /** The size that the agent left, while the person has another. */
  #agentViewport: Viewport | undefined;

  constructor(
    protected readonly browser: Browser,
    readonly turn: Turn,
  ) {
    this.steps = new StepReporter((Summary, Url) => browser.report({ Type: 'human-step', Summary, Url, Turn: turn }));
    this.prompts = new Prompts(browser, turn, this.steps);
    this.finder = new Finder(browser, turn, (message) => this.tell(message));

    browser.tabs.reportListeners.add(this.#onReport);
    browser.gate.askForPassword = (site) => this.prompts.askToSignIn(site);
    browser.tabs.changes.follow(() => this.#follow(), turn.Signal);
    this.#follow();
  }

  end(): void {
    this.steps.finishEditing();
    this.steps.followDeparture(true);
    this.#clearClipboard();
    this.prompts.dismiss();
    void this.finder.end();
    this.fit().catch(ignore);
    this.browser.gate.askForPassword = undefined;
    this.browser.tabs.opensBehindUntil = 0;

    // Keys that were sent just before the end may not have landed yet.
    const stopped = Array.from(this.#entered, (document) => document.call('stopHolder'));
    void Promise.allSettled(stopped).then(() => {
      this.browser.tabs.reportListeners.delete(this.#onReport);
      this.steps.finishEditing();
    });
  }

  /** Suggestions and marked matches tell what was typed for them, which must not outlast a private turn. */
  hideTraces(): void {
    this.prompts.dismissPopup();
    void this.finder.end();
  }

  /** Chrome may acknowledge an input before the page's report of it has come. A call is answered after the report. */
  async hearReports(): Promise<void> {
    if (this.browser.tabs.active.dialog) return;
    await within(Promise.allSettled(Array.from(this.#entered, (document) => document.call('now'))), START_TIMEOUT_MS);
  }

  tell(Message: HolderMessage): void {
    if (this.turn.Signal.aborted) return;
    const lasts = ['cursor', 'focus', 'found', 'history', 'masked'].includes(Message.Kind);
    if (lasts && JSON.stringify(Message) === JSON.stringify(this.#lastSent.get(Message.Kind))) return;
    if (lasts) this.#lastSent.set(Message.Kind, Message);
    this.browser.report({ Type: 'holder', Message });
  }

  /** Resizes the viewport. Without a size, restores the agent's. */
  async fit(wanted?: Viewport): Promise<void> {
    const viewport = wanted ?? this.#agentViewport;
    this.#agentViewport = wanted && (this.#agentViewport ?? this.browser.tabs.viewport);
    if (viewport) await this.browser.resize(viewport);
  }

  /** For a holder who has just connected again. */
  resendState(): void {
    for (const Message of this.#lastSent.values()) this.browser.report({ Type: 'holder', Message });
  }

  /** Says whether the page's own paste handlers have dealt with the text. */
  async offerPaste(text: string): Promise<boolean> {
    const { frames } = this.browser.tabs.active;
    const document = frames.documents.find((known) => known === this.#focused) ?? frames.main;
    return (await document?.call('offerPaste', text).catch(ignore)) === true;
  }

  /** What a person copies is also on Chrome's own clipboard, from where whoever drives next could paste it. */
  #clearClipboard(): void {
    if (!this.#hasCopied) return;
    this.#hasCopied = false;
    for (const { frames } of this.browser.tabs.all) frames.main?.emptyClipboard().catch(ignore);
  }

  /** The frames around a field note their text, to tell later what they showed before anything was typed. */
  #focusOn(document: PageDocument): void {
    if (document !== this.#focused)
      for (const other of this.#entered) if (other !== document) other.call('noteText').catch(ignore);
    this.#focused = document;
  }

  #follow(): void {
    this.steps.followDeparture();
    const tab = this.browser.tabs.active;
    for (const known of this.#entered) if (known.gone) this.#entered.delete(known);
    const entering = tab.frames.documents
      .filter((document) => !this.#entered.has(document))
      .map((document) => this.#entered.add(document) && document.call('startHolder', this.#number));
    if (entering.length > 0) {
      const preparing = within(Promise.allSettled([this.preparing, ...entering]), START_TIMEOUT_MS).then(() => {
        if (this.preparing === preparing) this.preparing = undefined;
      });
      this.preparing = preparing;
    }
    this.prompts.dismissIfStale();
    this.finder.endIfStale();
    if (tab.chooser)
      Promise.resolve(this.preparing)
        .then(() => this.prompts.askForFiles())
        .catch(ignore);
    const place = `${tab.number} ${tab.loads.commits} ${tab.url}`;
    if (place === this.#place) return;
    this.#place = place;
    if (this.#lastSent.has('masked')) this.tell({ Kind: 'masked', Label: '', Text: '' });
    this.browser.history().then(({ back, forward }) => {
      if (place === this.#place) this.tell({ Kind: 'history', CanGoBack: !!back, CanGoForward: !!forward });
    }, ignore);
  }

  readonly #onReport = (report: PageReport, document: PageDocument): void => {
    this.#hasCopied ||= report.kind === 'tell' && report.message.Kind === 'clipboard';
    // A busy page reports a step after the turn in which it was made.
    if (report.kind === 'step' && report.turnNumber === this.#number)
      return this.steps.addReported(report.step, document.serial);
    if (this.turn.Signal.aborted) return this.#clearClipboard();
    switch (report.kind) {
      case 'tell':
        // What the last holder typed or copied may still be on its way.
        if (report.turnNumber !== this.#number) return;
        if (report.message.Kind === 'focus') this.#focusOn(document);
        return this.tell(report.message);
      case 'host':
        return void document
          .openShadowRoot(report.id)
          .then((opened) => (opened ? document.call('refreshHolder').catch(ignore) : undefined));
      case 'edited':
        return this.steps.finishEditing();
      case 'question':
        return void this.prompts.askAboutField(report, document).catch(ignore);
      case 'reading-clipboard':
        return this.prompts.askForClipboard(document, report.isRich);
      default:
    }
  };
}

function describeStep(step: HumanStep): Message {
  const target = mention({ ...step.target, hint: undefined });
  switch (step.verb) {
    case 'clicked':
    case 'middle-clicked': {
      const verb = step.verb === 'clicked' ? 'Clicked' : 'Middle-clicked';
      // The keys of an on-screen keypad would spell out a PIN.
      return /^[\p{L}\p{N}]$/u.test(step.target.name) ? `${verb} a ${step.target.role}` : say`${verb} ${target}`;
    }
    case 'checked':
      return say`Checked ${target}`;
    case 'unchecked':
      return say`Unchecked ${target}`;
    case 'dragged':
      return say`Dragged ${target}${step.onto?.name ? say` to ${mention(step.onto)}` : ''}`;
    case 'entered':
      return say`Pressed Enter in ${target}`;
    default:
      if (step.value === undefined) return say`Filled in ${target}`;
      if (step.value === '') return say`Cleared ${target}`;
      return say`${step.verb === 'typed' ? 'Typed' : 'Chose'} ${quote(step.value)} in ${target}`;
  }
}

/** Tells what a person does, in words. All the edits of one field in a row make one step. */
class StepReporter {
  #editing: { field: string; summary: Message } | undefined;
  readonly #departures = new Map<Tab, Departure>();

  constructor(private readonly tell: (summary: Message, url?: string) => void) {}

  add(summary: Message, url?: string): void {
    this.finishEditing();
    this.tell(summary, url);
  }

  /** It takes the place of one in its tab that has not come about. */
  depart(departure: Departure): void {
    this.finishEditing();
    this.#departures.set(departure.tab, departure);
  }

  stay(tab: Tab): void {
    this.finishEditing();
    this.#departures.delete(tab);
  }

  followDeparture(isLastChance = false): void {
    for (const [tab, departure] of this.#departures) {
      const step = departure.step ?? (isLastChance ? departure.stepSoFar : undefined);
      if (step || departure.isAbandoned) this.#departures.delete(tab);
      if (step) this.add(step, departure.url);
    }
  }

  addReported(step: HumanStep, documentSerial: number): void {
    if (step.verb !== 'typed' && step.verb !== 'chose') return this.add(describeStep(step));
    const field = `${documentSerial} ${step.target.id}`;
    if (this.#editing?.field !== field) this.finishEditing();
    this.#editing = { field, summary: describeStep(step) };
  }

  finishEditing(): void {
    const summary = this.#editing?.summary;
    this.#editing = undefined;
    if (summary) this.tell(summary);
  }
}
