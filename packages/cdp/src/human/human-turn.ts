import { ignore, within, type HolderMessage, type Turn } from '@wheelhouse/base';
import type { HumanStep, Report } from '@wheelhouse/page';
import type { PageDocument } from '../browser/frames.ts';
import type { Browser } from '../context/browser.ts';
import { nameElement, quote } from '../perception/wording.ts';
import { HolderWorld } from './holder-world.ts';
import { Prompts, Questions } from './prompts.ts';
import { TypedPasswords } from './typed-passwords.ts';
import { WindowControls, historyAround } from './window-controls.ts';

/** A frame that hangs holds up a person's input no longer than this. */
const ENTRY_WAIT_MS = 300;

/** All that serves one person's time at the wheel. None of it exists while the agent drives. */
export class HumanTurn {
  readonly steps: Steps;
  readonly prompts: Prompts;
  readonly window: WindowControls;
  /** Set while new documents are being given the script, which must hear the next press. */
  preparing: Promise<unknown> | undefined;
  readonly #world: HolderWorld;
  readonly #questions: Questions;
  readonly #passwords: TypedPasswords;
  /** What the holder was last told of each lasting kind. */
  readonly #told = new Map<HolderMessage['Kind'], HolderMessage>();
  #focused: PageDocument | undefined;
  #place = '';
  #hasCopied = false;

  constructor(
    private readonly browser: Browser,
    readonly turn: Turn,
  ) {
    this.steps = new Steps((Summary) => browser.report({ Type: 'human-step', Summary }));
    this.prompts = new Prompts(browser);
    this.window = new WindowControls(browser, turn, this.steps);
    this.#passwords = new TypedPasswords(browser);
    this.#world = new HolderWorld((report, document) => this.#hear(report, document), turn.Signal);
    this.#questions = new Questions(browser, turn, this.#world, this.prompts, this.steps);
    browser.gate.askForPassword = (site) => this.#questions.askToSignIn(site);
    browser.changes.follow(() => this.#follow(), turn.Signal);
    this.#follow();
  }

  end(): void {
    this.finishEditing();
    this.#forgetCopy();
    this.prompts.dismiss();
    this.window.fit().catch(ignore);
    this.browser.gate.askForPassword = undefined;
  }

  finishEditing(): void {
    this.#passwords.finishEditing();
    this.steps.finishEditing();
  }

  tell(Message: HolderMessage): void {
    if (this.turn.Signal.aborted) return;
    const lasts = Message.Kind === 'cursor' || Message.Kind === 'focus' || Message.Kind === 'history';
    if (lasts && JSON.stringify(Message) === JSON.stringify(this.#told.get(Message.Kind))) return;
    if (lasts) this.#told.set(Message.Kind, Message);
    this.browser.report({ Type: 'holder', Message });
  }

  /** For a holder who has just connected again. */
  retell(): void {
    for (const Message of this.#told.values()) this.browser.report({ Type: 'holder', Message });
  }

  /** Says whether the page's own paste handlers have dealt with the text. */
  async offerPaste(text: string): Promise<boolean> {
    const { frames } = this.browser.tabs.active;
    const document = frames.documents.find((known) => known === this.#focused) ?? frames.main;
    return document !== undefined && (await this.#world.call(document, 'offerPaste', text)) === true;
  }

  /** What a person copies is also on Chrome's own clipboard, from where whoever drives next could paste it. */
  #forgetCopy(): void {
    if (!this.#hasCopied) return;
    this.#hasCopied = false;
    for (const { frames } of this.browser.tabs.all) if (frames.main) void this.#world.emptyClipboard(frames.main);
  }

  #follow(): void {
    const tab = this.browser.tabs.active;
    const entering = this.#world.enter(tab.frames.documents);
    if (entering) {
      const preparing = within(Promise.all([this.preparing, entering]), ENTRY_WAIT_MS).then(() => {
        if (this.preparing === preparing) this.preparing = undefined;
      });
      this.preparing = preparing;
    }
    this.prompts.dismissIfMoot();
    if (tab.chooser)
      Promise.resolve(this.preparing)
        .then(() => this.#questions.askForFiles())
        .catch(ignore);
    const place = `${tab.number} ${tab.loads.commits} ${tab.url}`;
    if (place === this.#place) return;
    this.#place = place;
    historyAround(tab).then(({ back, forward }) => {
      if (place === this.#place) this.tell({ Kind: 'history', CanGoBack: !!back, CanGoForward: !!forward });
    }, ignore);
  }

  #hear(report: Exclude<Report, { kind: 'host' }>, document: PageDocument): void {
    if (report.kind === 'password') return this.#passwords.edit(document, report.field, report.value);
    this.#hasCopied ||= report.kind === 'tell' && report.message.Kind === 'clipboard';
    if (this.turn.Signal.aborted) {
      this.#forgetCopy();
      return this.#passwords.finishEditing();
    }
    switch (report.kind) {
      case 'tell':
        if (report.message.Kind === 'focus') this.#focused = document;
        return this.tell(report.message);
      case 'step':
        if (report.step.verb === 'entered') this.#passwords.finishEditing();
        return this.steps.addReported(report.step, document.serial);
      case 'title':
        for (const tab of this.browser.tabs.all) if (tab.frames.main === document) tab.title = report.title;
        return this.browser.changes.announce();
      case 'edited':
        return this.finishEditing();
      case 'question':
        if (report.question) this.#questions.askAboutField(report.question, document).catch(ignore);
        else this.prompts.dismissPopup();
    }
  }
}

function inWords(step: HumanStep): string {
  const target = nameElement({ ...step.target, hint: undefined });
  switch (step.verb) {
    case 'clicked':
      // The keys of an on-screen keypad would spell out a PIN.
      return /^[\p{L}\p{N}]$/u.test(step.target.name) ? `Clicked a ${step.target.role}` : `Clicked ${target}`;
    case 'checked':
      return `Checked ${target}`;
    case 'unchecked':
      return `Unchecked ${target}`;
    case 'dragged':
      return `Dragged ${target}${step.onto?.name ? ` to ${nameElement(step.onto)}` : ''}`;
    case 'entered':
      return `Pressed Enter in ${target}`;
    default:
      if (step.value === undefined) return `Filled in ${target}`;
      if (step.value === '') return `Cleared ${target}`;
      return `${step.verb === 'typed' ? 'Typed' : 'Chose'} ${quote(step.value)} in ${target}`;
  }
}

/** Tells what a person does, in words. All the edits of one field in a row make one step. */
export class Steps {
  #editing: { field: string; summary: string } | undefined;

  constructor(private readonly tell: (summary: string) => void) {}

  add(summary: string): void {
    this.finishEditing();
    this.tell(summary);
  }

  addReported(step: HumanStep, documentSerial: number): void {
    if (step.verb !== 'typed' && step.verb !== 'chose') return this.add(inWords(step));
    const field = `${documentSerial} ${step.target.id}`;
    if (this.#editing?.field !== field) this.finishEditing();
    this.#editing = { field, summary: inWords(step) };
  }

  finishEditing(): void {
    const summary = this.#editing?.summary;
    this.#editing = undefined;
    if (summary) this.tell(summary);
  }
}
