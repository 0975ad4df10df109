import {
  ActionError,
  WheelhouseError,
  hint,
  ignore,
  quote,
  say,
  type LiveControl,
  type RemoteBrowserAction,
  type Turn,
} from '@wheelhouse/base';
import type { Described, Point } from '@wheelhouse/page';
import { amountsFor } from '../approvals/amounts.ts';
import { commitKindOf, mayCommit } from '../approvals/commits.ts';
import { dialogControl, liveControl, marked, surroundingsOf } from '../approvals/live-control.ts';
import { Surroundings } from '../approvals/surroundings.ts';
import { BOOKINGS, MAY_PAY, PAYS, amountsIn, fold, says } from '../approvals/vocabulary.ts';
import { PageDocument } from '../browser/frames.ts';
import { ActionContext, NotYet } from '../context/action-context.ts';
import { Browser } from '../context/browser.ts';
import { parseChord, type Chord } from '../input/keys.ts';
import { isInterruption } from '../perception/listing.ts';
import type { Located } from '../perception/refs.ts';
import { BUSY_TIMEOUT_MS } from './settle.ts';
import { frameAt, namesElement, tryToAcquire } from './targets.ts';

// Each activation of a control passes the session's gate here, before its input is sent.

/** Of a page's controls, only those that fit a request's words best are looked at closely. */
const MAX_CANDIDATES = 12;
/** How long after an edit a page may still change its total. */
const REPRICING_MS = 1000;

type Candidate = Located & { element: Described };
type Found = Located & { around: Surroundings };

async function controlAt(ctx: ActionContext, point: Point, document = ctx.document): Promise<Candidate[]> {
  const element = await ctx.ask(document.call('controlAt', point));
  const frame = element?.role === 'iframe' && (await frameAt(ctx, document, element.id));
  if (frame) return controlAt(ctx, await ctx.ask(document.call('pointInFrame', element.id, point)), frame);
  return element ? [{ document, id: element.id, element }] : [];
}

const candidatesIn = (answers: { document: PageDocument; answer: Described[] }[]): Candidate[] =>
  answers.flatMap(({ document, answer }) => answer.map((element) => ({ document, id: element.id, element })));

async function controlsFor(ctx: ActionContext, { key: { key }, modifiers }: Chord): Promise<Candidate[]> {
  if (key !== 'Enter' && key !== ' ') return [];
  const withShortcut = modifiers.some((name) => name !== 'Shift') || ctx.browser.device.holds('Control');
  return candidatesIn(await ctx.askAll((document) => document.call('activatedBy', key, withShortcut)));
}

/** The first that commits, or with `orAny` else the first of all. */
async function choose(ctx: ActionContext, candidates: Candidate[], orAny: boolean): Promise<Found | undefined> {
  let first: Found | undefined;
  for (const { element, ...located } of candidates) {
    const isField = element.role === 'textbox' && candidates.at(-1)?.element === element;
    if (!orAny && !isField && !mayCommit(element)) continue;
    const around = await surroundingsOf(ctx, located);
    if (around && commitKindOf(around)) return { ...located, around };
    first ??= around && { ...located, around };
  }
  return orAny ? first : undefined;
}

/** Brings it into view, for the person who is asked about it. */
async function forQuestion(ctx: ActionContext, found: Found, control: LiveControl): Promise<LiveControl> {
  const aimed = await tryToAcquire(ctx, found, { purpose: 'hover', evenIfMoving: true });
  if (aimed instanceof NotYet || !aimed.around) return control;
  const { point, around } = aimed;
  return marked(control, ctx.tab, { ...around, X: point.x + around.X, Y: point.y + around.Y });
}

/** Lets the page catch up before a question quotes it. It may price a field only once that is left, or after a pause. */
async function steady(ctx: ActionContext): Promise<void> {
  await ctx.askAll((document) => document.call('commitField'));
  await ctx.until(() => ctx.tab.dialog, Math.max(0, ctx.document.inputAt + REPRICING_MS - performance.now()));
  await ctx.askAll((document) => document.call('settle', BUSY_TIMEOUT_MS));
}

/** `again` means that time has passed, so the action must aim anew. */
type Admission = 'free' | 'commits' | 'again';

async function admit(ctx: ActionContext, control: LiveControl, show: () => Promise<LiveControl>): Promise<Admission> {
  const { Gate } = ctx.turn;
  const stage = ctx.approval;
  ctx.approval = undefined;
  try {
    if (!Gate || Gate.admit(control)) return control.commits ? 'commits' : 'free';
  } catch (error) {
    ctx.fault = 'denied';
    throw error;
  }
  if (!stage && !control.isDialog) {
    await steady(ctx);
    ctx.approval = 'steadied';
    return 'again';
  }
  const answer = stage === 'given' ? undefined : await Gate.ask(await show());
  ctx.signal.throwIfAborted();
  const name = quote(control.shown.Name, 80);
  if (!answer || answer.Outdated)
    throw new ActionError(
      'refused',
      say`The page changed while a person was asked, so ${name} was not pressed. ${hint`Check it before you try again.`}`,
    );
  if (!answer.Approved) {
    ctx.fault = 'denied';
    throw new ActionError('refused', say`${name} needs a person's approval, and was not pressed. ${answer.Detail}`);
  }
  ctx.approval = 'given';
  for (const document of ctx.tab.frames.documents) document.call('beginAction').catch(ignore);
  return 'again';
}

async function admitOneOf(ctx: ActionContext, find: () => Promise<Candidate[]>): Promise<Admission> {
  const { Gate } = ctx.turn;
  const found = Gate?.isWatching ? await choose(ctx, await find(), Gate.remembers) : undefined;
  if (!found) return 'free';
  const control = await liveControl(ctx, found, found.around);
  return admit(ctx, control, () => forQuestion(ctx, found, control));
}

/** `aimed` is the control that is known to be at the point, which may save a look. */
export function admitClick(ctx: ActionContext, point: Point, aimed?: Described): Promise<Admission> {
  const isHarmless = aimed && /^(button|link|checkbox|radio|option)$/.test(aimed.role) && !mayCommit(aimed);
  return admitOneOf(ctx, async () =>
    isHarmless && !ctx.turn.Gate?.remembers
      ? []
      : (await controlAt(ctx, point)).filter(({ element }) => element.role !== 'textbox'),
  );
}

/** A row or a card may show its buttons only under the pointer, so that goes there first, which takes a frame. */
export async function admitPoint(ctx: ActionContext, point: Point): Promise<Admission> {
  if (!ctx.turn.Gate?.isWatching) return 'free';
  const [there] = await controlAt(ctx, point);
  if (there?.element.role !== 'button' && there?.element.role !== 'textbox') await ctx.input('move', point);
  const admission = await admitClick(ctx, point);
  return admission === 'again' ? admitPoint(ctx, point) : admission;
}

export async function admitKey(ctx: ActionContext, chord: Chord): Promise<void> {
  const { outcome } = ctx;
  if (outcome.success) ctx.fail('The key was not pressed, because the page changed first.');
  while ((await admitOneOf(ctx, () => controlsFor(ctx, chord))) === 'again');
  ctx.outcome = outcome;
}

export async function admitDialog(ctx: ActionContext): Promise<void> {
  const control = ctx.turn.Gate?.isWatching ? dialogControl(ctx) : undefined;
  if (control && (await admit(ctx, control, () => Promise.resolve(control))) === 'again') await admitDialog(ctx);
}

/** What the action would activate on the page as it is now. */
async function targetsOf(ctx: ActionContext, next: RemoteBrowserAction | undefined): Promise<Candidate[]> {
  if (next?.Kind === 'key') return controlsFor(ctx, parseChord(next.Key));
  if (next?.Kind !== 'click') return [];
  if (!namesElement(next)) return controlAt(ctx, { x: next.X ?? 0, y: next.Y ?? 0 });
  const aimed = await tryToAcquire(ctx, next, { purpose: 'hover', evenIfMoving: true });
  return aimed instanceof NotYet ? [] : controlAt(ctx, aimed.point);
}

/** The one that commits and fits the words best, unless others fit as well. */
async function namedBy(ctx: ActionContext, words: string): Promise<Found | undefined> {
  const wordsOf = (text: string) => new Set(fold(text).match(/[\p{L}\p{N}]{2,}/gu));
  const wanted = wordsOf(words);
  const fit = (text: string) => [...wordsOf(text)].filter((word) => wanted.has(word)).length;
  const candidates = candidatesIn(await ctx.askAll((document) => document.call('pressables')))
    .filter(({ element }) => mayCommit(element))
    .sort((a, b) => fit(b.element.name) - fit(a.element.name));
  const committing: (Found & { score: number })[] = [];
  for (const candidate of candidates.slice(0, MAX_CANDIDATES)) {
    const found = await choose(ctx, [candidate], false);
    if (found) committing.push({ ...found, score: fit(`${candidate.element.name} ${found.around.subject}`) });
  }
  const [best, second] = committing.sort((a, b) => b.score - a.score);
  const isTied =
    second &&
    second.score === best?.score &&
    second.around.subject + amountsFor(second.around).join() !== best.around.subject + amountsFor(best.around).join();
  const isAboutIt =
    best &&
    (best.score > 0 || [PAYS, MAY_PAY, BOOKINGS].some((known) => says(words, known)) || amountsIn(words).length > 0);
  return isTied || !isAboutIt ? undefined : best;
}

/** The control that the agent's own request for approval is about. */
export async function findControl(
  browser: Browser,
  words: string,
  next: RemoteBrowserAction | undefined,
  turn: Turn,
): Promise<LiveControl | undefined> {
  const ctx = new ActionContext(browser, turn);
  try {
    if (ctx.tab.dialog) return dialogControl(ctx);
    await steady(ctx);
    const targets = await targetsOf(ctx, next).catch(() => []);
    const aimedAt = await choose(
      ctx,
      targets.filter(({ element }) => element.role === 'textbox' || mayCommit(element)),
      true,
    );
    const found = aimedAt && commitKindOf(aimedAt.around) ? aimedAt : ((await namedBy(ctx, words)) ?? aimedAt);
    return found && (await forQuestion(ctx, found, await liveControl(ctx, found, found.around)));
  } catch (error) {
    // A page that cannot be read leaves the question to its words, and the gate still guards the click.
    turn.Signal.throwIfAborted();
    if (isInterruption(error) || error instanceof WheelhouseError) return undefined;
    throw error;
  } finally {
    ctx.end();
  }
}
