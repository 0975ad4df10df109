import { BY_AGENT, PRIVATE_LABEL, TIMED_OUT, ignore, maskStrings, within, type Secrets } from '@wheelhouse/base';
import { checksummedIn, kindAskedBy, type MaskState, type PageReport, type Reading } from '@wheelhouse/page';
import { afterHandover } from '../browser/connection.ts';
import type { OpenDialog } from '../browser/dialogs.ts';
import type { PageDocument } from '../browser/frames.ts';
import type { ScreenshotOptions, Tab } from '../browser/tab.ts';
import type { Tabs } from '../browser/tabs.ts';
import { destinationOf } from '../network/hosts.ts';
import { TypedValues, spare } from './typed-values.ts';

/** For a frame that hangs, which has been shown nothing of anyone's typing. */
const FRAME_TIMEOUT_MS = 1000;
/** For a frame that goes out of sight while it is being drawn, and so never finishes. */
const DRAW_TIMEOUT_MS = 5000;

/** Keeps every document told of the session's secrets, so that each masks them where it is read and painted. */
export class Masks {
  #state: MaskState = { version: 0, secrets: [], actor: BY_AGENT };
  readonly #typed: TypedValues;
  /** The version that each document was last sent, and how many of its reports have been heard. */
  readonly #sent = new WeakMap<PageDocument, number>();
  readonly #heard = new WeakMap<PageDocument, number>();
  /** The documents whose picture may still show something, each with the push that will mend it. */
  readonly #unpainted = new Map<PageDocument, Promise<unknown>>();
  readonly #unsubscribe: () => void;
  /** By the browser's clock: a frame that was captured sooner may still show something. */
  #maskedAt = 0;
  #isPushDue = false;
  /** Something that may be on screen has to be hidden. */
  #hides = false;
  /** Resolves once the active tab knows whose turn it is, which it must before it gets their input. */
  turnKnown: Promise<unknown> | undefined;
  /** Called when the active tab's picture may from now on show something that is being masked. */
  onUnpainted: (() => void) | undefined;

  constructor(
    private readonly tabs: Tabs,
    private readonly secrets: Secrets,
  ) {
    this.#typed = new TypedValues(secrets);
    this.#unsubscribe = secrets.Subscribe((added) => {
      const isShownAnyway = added?.typedBy !== undefined && added.typedBy === this.#state.privateTo;
      this.#pushSoon(added !== undefined && !isShownAnyway);
    });
    tabs.reportListeners.add((report, document) => this.#hear(report, document));
    if (secrets.Fingerprints.length > 0) void this.#push();
  }

  get version(): number {
    return this.#state.version;
  }

  /** The server's own mask, for text that does not come from a document. */
  readonly mask = (text: string): string => this.secrets.Redact(text);

  setTurn(turn: Partial<Pick<MaskState, 'actor' | 'privateTo'>>): void {
    const before = this.#state;
    const after = { ...before, ...turn };
    if (after.actor === before.actor && after.privateTo === before.privateTo) return;
    this.#state = after;
    this.#hides ||= before.privateTo !== undefined && after.privateTo !== before.privateTo;
    const known = (this.turnKnown = within(this.#push(), FRAME_TIMEOUT_MS).then(() => {
      if (this.turnKnown !== known) return;
      // Not sooner, or the last key's echo could arrive after its draft had been withdrawn.
      this.#typed.finish();
      this.turnKnown = undefined;
    }));
  }

  /** The action that was typing is over, even if a dialog kept its document from saying so. */
  finishTyping(): void {
    if (this.#state.actor === BY_AGENT) this.#typed.finish();
  }

  /** A dialog's field is in no document, so its answer is judged here. */
  noteAnswer({ shown: dialog, source }: OpenDialog, answer: string | undefined): void {
    if (dialog.Kind !== 'prompt' || !answer || answer === dialog.DefaultText) return;
    this.noteGiven(answer, source, kindAskedBy(dialog.Message));
  }

  /** For text that the page at `source` is given by way of no field. */
  noteGiven(text: string, source: string, kindAsked?: string): void {
    const { actor, privateTo } = this.#state;
    const asked = kindAsked ?? (privateTo && PRIVATE_LABEL);
    for (const { kind, value } of asked ? [{ kind: asked, value: text }] : checksummedIn(text)) {
      if (this.secrets.Known(value)) continue;
      const label = actor === BY_AGENT ? this.secrets.LabelForRetyping(kind, value, destinationOf(source).host) : kind;
      this.secrets.Protect(label, value, { typedBy: actor, since: Date.now() });
    }
  }

  /** Call when there may be a new document. It has the secrets from its start, unless they changed just then. */
  follow(): void {
    if (this.#state.version === 0) return;
    for (const document of this.#documents)
      if (this.#sent.get(document) !== this.#state.version) void this.#send(document);
  }

  /** Whether the tab's picture may show what it should not. Another frame may echo the agent's first keys as its own text. */
  isBehind(tab: Tab, capturedAt: number): boolean {
    const isAgentTyping = this.#typed.isTyping && this.#state.actor === BY_AGENT;
    return capturedAt < this.#maskedAt || this.#isUnpainted(tab) || (isAgentTyping && tab.frames.documents.length > 1);
  }

  /** A tab that comes to the front first shows what it drew last, which may be from before a mask. */
  awaitRepaint(tab: Tab): void {
    if (this.#state.secrets.length > 0)
      for (const document of tab.frames.documents) this.#awaitPaint(document, Promise.resolve());
  }

  /** A screenshot with every mask in it. Chrome answers only once it has drawn the page, which no page can tell. */
  async screenshot(tab: Tab, options?: ScreenshotOptions): Promise<string> {
    while (this.#isUnpainted(tab))
      await Promise.all(tab.frames.documents.flatMap((document) => this.#unpainted.get(document) ?? []));
    const maskedAt = this.#maskedAt;
    const taken = await afterHandover(() => tab.screenshot(options));
    return this.#isUnpainted(tab) || this.#maskedAt !== maskedAt ? this.screenshot(tab, options) : taken;
  }

  /** A document that was read just before it learnt of a secret has its lines masked here. */
  catchUp(document: PageDocument, reading: Reading): Reading {
    const isCurrent = reading.maskVersion === this.#state.version && !this.#isPushDue;
    if (isCurrent || document === this.#typed.document) return reading;
    return maskStrings(reading, this.mask, /^(role|key|glue|fingerprint|id)$/);
  }

  close(): void {
    this.#unsubscribe();
    this.#typed.finish();
  }

  get #documents(): PageDocument[] {
    return this.tabs.everyTab.flatMap(({ frames }) => frames.documents);
  }

  #isUnpainted(tab: Tab): boolean {
    return this.#hides || tab.frames.documents.some((document) => this.#unpainted.has(document));
  }

  #hear(report: PageReport, document: PageDocument): void {
    if (report.kind !== 'typed' && report.kind !== 'typing-ended') return;
    this.tabs.titlesComeFromPage = true;
    this.#heard.set(document, (this.#heard.get(document) ?? 0) + 1);
    const tab = this.#tabOf(document);
    if (report.kind === 'typing-ended') this.#typed.finish(document, report.pairs);
    else if (tab) this.#typed.add(report, document, tab);
    // The document keeps what it has reported until it hears that the server has it.
    this.#pushSoon(report.kind === 'typing-ended' && this.#state.actor === BY_AGENT);
  }

  #pushSoon(hides: boolean): void {
    this.#hides ||= hides;
    if (!this.#isPushDue) queueMicrotask(() => this.#isPushDue && void this.#push());
    this.#isPushDue = true;
  }

  /** Resolves once the active tab has it. */
  #push(): Promise<unknown> {
    const hides = this.#hides;
    this.#isPushDue = this.#hides = false;
    const state = (this.#state = {
      ...this.#state,
      version: this.#state.version + 1,
      secrets: this.secrets.Fingerprints,
    });
    // A page that has yet to load can echo only the latest draft, and an earlier one may be one of its words.
    const secrets = state.secrets.filter((secret) => !secret.draft || secret === this.#typed.latest);
    this.tabs.runInNewDocuments(`wheelhouse('setMasks', ${JSON.stringify({ ...state, secrets })})`);
    const active = this.tabs.active.frames.documents;
    return Promise.all(
      this.#documents.flatMap((document) => {
        const sent = this.#send(document);
        // The document that is being typed in has masked its own draft already.
        if (hides && !(this.#typed.isTyping && document === this.#typed.document)) this.#awaitPaint(document, sent);
        return active.includes(document) ? sent : [];
      }),
    );
  }

  async #send(document: PageDocument): Promise<void> {
    const state = this.#state;
    this.#sent.set(document, state.version);
    const spared = await document.call('setMasks', state, this.#heard.get(document)).catch(ignore);
    // The next page may have the same words in the same places.
    for (const secret of state.secrets)
      if (spare(secret, spared?.[secret.id] ?? []) && !secret.draft) this.#pushSoon(false);
  }

  #tabOf(document: PageDocument): Tab | undefined {
    return this.tabs.everyTab.find(({ frames }) => frames.documents.includes(document));
  }

  #awaitPaint(document: PageDocument, sent: Promise<unknown>): void {
    const done: Promise<unknown> = this.#readyForScreenshot(document, sent)
      .catch(ignore)
      .then(() => this.#unpainted.get(document) === done && this.#unpainted.delete(document));
    this.#unpainted.set(document, done);
    if (this.tabs.active.frames.documents.includes(document)) this.onUnpainted?.();
  }

  /** A screenshot redraws the tab's own process alone, and takes another site's frame as it was last drawn. */
  async #readyForScreenshot(document: PageDocument, sent: Promise<unknown>): Promise<void> {
    const tab = this.#tabOf(document);
    if (!tab) return;
    const isApart = document.session !== tab.session;
    const isInSight = () => tab.frames.isInSight(document).catch(() => true);
    if (isApart && !(await within(isInSight(), FRAME_TIMEOUT_MS))) return;
    const isTrusted = this.#heard.has(document) || document === tab.frames.main;
    const answered = sent.then(() => document.call('now'));
    const at = await within(answered, isTrusted ? Infinity : FRAME_TIMEOUT_MS);
    if (at === TIMED_OUT) return;
    this.#maskedAt = Math.max(at, this.#maskedAt);
    if (isApart) await within(document.call('drawn'), DRAW_TIMEOUT_MS);
  }
}
