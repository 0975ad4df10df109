import {
  WheelhouseError,
  ignore,
  type HumanInputOf,
  type Message,
  type PagePrompt,
  type PageQuestion,
  type Rectangle,
  type Turn,
} from '@wheelhouse/base';
import { MAX_REPLACED_LISTS, type PageReport } from '@wheelhouse/page';
import type { PageDocument } from '../browser/frames.ts';
import { MAX_RAW_LENGTH, type FileChooser, type Tab } from '../browser/tab.ts';
import type { Browser } from '../context/browser.ts';
import type { SignIn } from '../network/request-gate.ts';
import { namesOf, whyTooLarge } from './own-files.ts';

type PromptAnswer = HumanInputOf<`answer-${PageQuestion['Kind']}`>;
type FieldReport = Extract<PageReport, { kind: 'question' }>;

/** Handles one prompt. Exactly one of `answered` and `dismissed` is called. */
interface PromptHandler<Kind extends PageQuestion['Kind'] = PageQuestion['Kind']> {
  answered(answer: HumanInputOf<`answer-${Kind}`>): Promise<unknown> | void;
  dismissed?(): void;
  /** The question is dismissed as soon as this is true. */
  isStale(): boolean;
}

interface Asked {
  prompt: PagePrompt;
  handler: PromptHandler;
}

const suggests = (question: PageQuestion) => question.Kind === 'list' && question.Suggests;

/** Shows the browser's own popups to the person who drives as prompts, one at a time, and applies their answers. */
export class Prompts {
  static #count = 0;
  #open: Asked | undefined;
  /** The suggestions that led up to the open ones. The person may click one before the newest reach their screen. */
  #replaced: Asked[] = [];

  /** The last list or picker that a document asked for. It may still be on its way to being shown. */
  #field: { document: PageDocument; serial: number } | undefined;
  #chooser: FileChooser | undefined;
  #signIn: { site: string; given: Promise<SignIn | undefined> } | undefined;

  constructor(
    private readonly browser: Browser,
    private readonly turn: Turn,
    private readonly steps: { add(summary: Message): void },
  ) {}

  #ask<Question extends PageQuestion>(question: Question, handler: PromptHandler<Question['Kind']>): void {
    const before = this.#open;
    const continues = before && suggests(before.prompt) && suggests(question);
    this.#replaced = continues ? [...this.#replaced, before].slice(-MAX_REPLACED_LISTS) : [];
    before?.handler.dismissed?.();
    this.#open = { prompt: { ...question, PromptID: ++Prompts.#count }, handler };
    this.browser.report({ Type: 'prompt', Prompt: this.#open.prompt });
  }

  /** Throws, and leaves the question open, unless the answer fits it. */
  check(answer: PromptAnswer): PromptHandler {
    const asked =
      this.#open && [this.#open, ...this.#replaced].find(({ prompt }) => prompt.PromptID === answer.PromptID);
    if (!asked)
      throw new WheelhouseError(
        'refused',
        "The page is no longer asking that. The session's Prompt says what it asks.",
        { forPeople: 'The page is no longer asking that.' },
      );
    const fault = whyInvalid(answer, asked.prompt);
    if (fault) throw new WheelhouseError('bad-input', fault, { forPeople: true });
    return asked.handler;
  }

  async answer(answer: PromptAnswer): Promise<void> {
    const handler = this.check(answer);
    this.#close();
    await handler.answered(answer);
  }

  /** Default: whichever is open. */
  dismiss(promptID = this.#open?.prompt.PromptID): void {
    if (promptID === this.#open?.prompt.PromptID) this.#close()?.dismissed?.();
  }

  /** A list or a picker, unlike a dialog, closes when the person turns to something else. */
  dismissPopup(): void {
    this.#field = undefined;
    const kind = this.#open?.prompt.Kind;
    if (kind === 'list' || kind === 'picker') this.dismiss();
  }

  dismissIfStale(): void {
    if (this.#open?.handler.isStale()) this.dismiss();
  }

  /** A report without a question closes the one that it names. */
  async askAboutField({ question, serial }: FieldReport, document: PageDocument): Promise<void> {
    if (!question) {
      if (this.#field?.document === document && this.#field.serial === serial) this.dismissPopup();
      return;
    }
    const field = (this.#field = { document, serial });
    const tab = this.browser.tabs.active;
    const Box = await inViewport(tab, document, question.Box);
    const isStale = () => document.gone || this.#hasLeft(tab);
    const dismissed = () => void document.call('forgetQuestion', serial).catch(ignore);
    if (isStale() || this.#field !== field) return dismissed();
    const answered = async (answer: HumanInputOf<'answer-list' | 'answer-picker'>) => {
      const choice = answer.Kind === 'answer-list' ? answer.Index : answer.Value;
      if ((await document.call('answer', serial, choice)) === false)
        throw new WheelhouseError('refused', 'The page has changed that field meanwhile. Open it again.', {
          forPeople: true,
        });
    };
    this.#ask({ ...question, Box }, { answered, dismissed, isStale });
  }

  /** A yes holds for one reading. */
  askForClipboard(document: PageDocument, Rich: boolean): void {
    const tab = this.browser.tabs.active;
    const origin = tab.frames.originOf(document.frameId) ?? '';
    const Origin = /^https?:/.test(origin) ? origin : '';
    const isStale = () => document.gone || this.#hasLeft(tab) || !tab.frames.has(document.frameId);
    const dismissed = () => void document.call('giveClipboard').catch(ignore);
    if (isStale()) return dismissed();
    const answered = ({ Text, Html, Png }: HumanInputOf<'answer-clipboard'>) => {
      if (Text.trim()) this.browser.masks.noteGiven(Text.slice(0, MAX_RAW_LENGTH), Origin);
      this.steps.add('Let the page read their clipboard');
      return document.call('giveClipboard', { Text, Html, Png });
    };
    this.#ask({ Kind: 'clipboard', Origin, Rich }, { answered, dismissed, isStale });
  }

  /** Asks once for each file chooser that the active tab opens. */
  async askForFiles(): Promise<void> {
    const tab = this.browser.tabs.active;
    const { chooser } = tab;
    const document = chooser && tab.frames.documentOf(chooser.frameId);
    if (!document || chooser === this.#chooser) return;
    this.#chooser = chooser;
    const { backendNodeId, multiple: Multiple } = chooser;
    const Accept = (await document.callWithNode('acceptOf', backendNodeId)) ?? '';
    const isStale = () => tab.chooser !== chooser || document.gone || this.#hasLeft(tab);
    if (isStale()) return;
    const answered = async (answer: HumanInputOf<'answer-files'>) => {
      tab.chooser = undefined;
      const files = await Promise.all(answer.Files.map((file) => this.browser.uploads.pathOf(file)));
      this.turn.Signal.throwIfAborted();
      this.steps.add(`Uploaded ${namesOf(answer.Files, this.browser)}`);
      await this.browser.uploads.give(document, { backendNodeId }, files);
    };
    const dismissed = () => {
      if (tab.chooser !== chooser) return;
      tab.chooser = undefined;
      document.callWithNode('cancelChooser', backendNodeId).catch(ignore);
    };
    this.#ask({ Kind: 'files', Multiple, Accept }, { answered, dismissed, isStale });
  }

  /** Requests that a site challenges together share one prompt. */
  askToSignIn({ origin, realm }: { origin: string; realm: string }): Promise<SignIn | undefined> {
    const site = `${origin} ${realm}`;
    if (this.#signIn?.site === site && this.#open?.prompt.Kind === 'sign-in') return this.#signIn.given;
    const tab = this.browser.tabs.active;
    const { commits } = tab.loads;
    const given = new Promise<SignIn | undefined>((resolve) => {
      const answered = (answer: HumanInputOf<'answer-sign-in'>) => {
        this.browser.context.Secrets.Protect('password', answer.Password, { typedBy: '' });
        this.browser.context.Secrets.Protect('password', `${answer.Username}:${answer.Password}`, { typedBy: '' });
        this.steps.add(`Gave ${this.browser.masks.mask(origin)} a name and password`);
        resolve({ username: answer.Username, password: answer.Password });
      };
      const isStale = () => tab.loads.commits !== commits || this.#hasLeft(tab);
      const dismissed = () => resolve(undefined);
      this.#ask({ Kind: 'sign-in', Origin: origin, Realm: realm.slice(0, 200) }, { answered, dismissed, isStale });
    });
    this.#signIn = { site, given };
    return given;
  }

  #hasLeft(tab: Tab): boolean {
    return tab !== this.browser.tabs.active || this.turn.Signal.aborted;
  }

  #close(): PromptHandler | undefined {
    const handler = this.#open?.handler;
    this.#open = undefined;
    if (handler) this.browser.report({ Type: 'prompt', Prompt: null });
    return handler;
  }
}

function whyInvalid(answer: PromptAnswer, prompt: PagePrompt): string | undefined {
  if (answer.Kind !== `answer-${prompt.Kind}`) return `This prompt takes answer-${prompt.Kind}, or dismiss.`;
  if (answer.Kind === 'answer-list' && prompt.Kind === 'list') {
    const option = prompt.Options[answer.Index];
    if (!option || option.Disabled) return `Option ${answer.Index} cannot be chosen. Give the index of an enabled one.`;
  }
  if (answer.Kind === 'answer-files' && prompt.Kind === 'files') {
    if (answer.Files.length > 1 && !prompt.Multiple) return 'The page takes one file. Choose one.';
    return whyTooLarge(answer.Files);
  }
  return undefined;
}

/** A box of one frame in the coordinates of the tab, through each frame around it. */
async function inViewport(tab: Tab, document: PageDocument, box: Rectangle): Promise<Rectangle> {
  const owner = await tab.frames.ownerOf(document);
  if (!owner) return box;
  const inFrame = (at: number) => owner.parent.call('pointInFrame', owner.id, { x: at, y: at });
  const [origin, unit] = await Promise.all([inFrame(0), inFrame(1)]);
  const scale = 1 / (unit.x - origin.x);
  return inViewport(tab, owner.parent, {
    X: (box.X - origin.x) * scale,
    Y: (box.Y - origin.y) * scale,
    Width: box.Width * scale,
    Height: box.Height * scale,
  });
}
