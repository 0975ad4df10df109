import {
  ActionError,
  WheelhouseError,
  hint,
  mention,
  nameElement,
  quote,
  quoteEcho,
  say,
  toolFor,
  withoutMarks,
  type ActionTarget,
  type Meaning,
  type Message,
} from '@wheelhouse/base';
import type { AimOptions, Aimed, Described, Matches, Obstacle, Query } from '@wheelhouse/page';
import { mayCommit } from '../approvals/commits.ts';
import { BOOKS, CANCELS, CONFIRMS, DELETES, MAY_PAY, PAYS, SUBSCRIBES, says } from '../approvals/vocabulary.ts';
import type { PageDocument } from '../browser/frames.ts';
import { NotYet, type ActionContext } from '../context/action-context.ts';
import { asDrawnNow, findRedrawn, findReuse, isInSameRow } from '../perception/look-alikes.ts';
import { asRef, type Located } from '../perception/refs.ts';

export type ElementTarget = Pick<ActionTarget, 'Ref' | 'Selector' | 'Text'> & { Label?: string; Option?: string };

/** An element that can be acted on now, and the point in the viewport that reaches it. */
interface Acquired extends Aimed, Located {
  /** As the reply names it. */
  label: Message;
}

/** How many of an ambiguous target's matches are remembered, to tell the listed ones from after a redraw. */
const MAX_RIVALS = 50;
const LOOK_AGAIN = hint`Use ${toolFor('inspect')} to see what is there now.`;

export const namesElement = ({ Ref, Selector, Text }: ElementTarget): boolean => Boolean(Ref || Selector || Text);

export const refOf = ({ Ref, Selector }: ElementTarget): string | undefined =>
  Ref || (Selector ? asRef(Selector) : undefined);

function queryOf({ Selector, Text, Label, Option }: ElementTarget): Query {
  const text = Selector ? /^text=(["']?)(.+)\1$/s.exec(Selector)?.[2] : Text;
  if (text) return { text };
  if (Selector) return { selector: Selector.replace(/^(css|xpath)=/, '') };
  if (Label) return { label: Label };
  if (Option !== undefined) return { option: Option };
  throw new WheelhouseError('bad-input', 'No target was given. Give a ref or a selector.');
}

export function describeQuery(target: ElementTarget): Message {
  const [[kind, text] = ['', '']] = Object.entries(queryOf(target));
  return say`the ${kind} ${quoteEcho(text)}`;
}

/** The matches of the best kind in every frame, and how many others are hidden. */
export async function search(
  ctx: ActionContext,
  target: ElementTarget,
  includeHidden = false,
): Promise<{ best: { document: PageDocument; answer: Matches }[]; hidden: number }> {
  const query = queryOf(target);
  const all = await ctx.askAll((document) => document.call('locate', query, includeHidden));
  if (all.some(({ answer }) => answer.invalid)) {
    throw new ActionError(
      'bad-input',
      say`${quoteEcho(target.Selector ?? '')} is not a valid CSS selector. Use plain CSS, a ref, or text=… for visible text.`,
    );
  }
  const tier = Math.min(...all.map(({ answer }) => answer.tier));
  const best = all.filter(({ answer }) => answer.tier === tier && answer.count > 0);
  return { best, hidden: all.reduce((sum, { answer }) => sum + answer.hidden, 0) };
}

/** The one element that a target names. Several are never guessed between. */
export async function locate(
  ctx: ActionContext,
  target: ElementTarget,
  includeHidden = false,
): Promise<Located | NotYet> {
  const ref = refOf(target);
  if (ref) return asDrawnNow(ctx, resolveRef(ctx, ref));
  const { best, hidden } = await search(ctx, target, includeHidden);
  const count = best.reduce((sum, { answer }) => sum + answer.count, 0);
  const candidates = best.flatMap(({ document, answer }) => answer.found.map((element) => ({ document, element })));
  const [first] = candidates;
  if (!first) {
    const what = describeQuery(target);
    return new NotYet(
      hidden > 0
        ? say`What matches ${what} is hidden. Open whatever holds it first.`
        : say`Nothing visible matches ${what}. ${LOOK_AGAIN}`,
    );
  }
  if (count === 1 && target.Label && first.element.role === 'iframe')
    return editorIn(ctx, first.document, first.element.id);
  if (count === 1) return { document: first.document, id: first.element.id };
  const seen = new Map(
    best.map(({ document, answer }) => [document, ctx.browser.refs.witness(document, answer.ids.slice(0, MAX_RIVALS))]),
  );
  const listed = candidates.slice(0, 8).map(({ document, element }) => {
    const named = ctx.browser.refs.mention(document, element, seen.get(document));
    return element.context ? say`${named} in ${quote(element.context)}` : named;
  });
  const more =
    count > listed.length ? [say`(${count - listed.length} more. ${toolFor('inspect')} with find lists them.)`] : [];
  throw new ActionError(
    'bad-input',
    say`${count} elements match ${describeQuery(target)}. ${hint`Give the ref of one:`}`,
    [...listed, ...more],
  );
}

/** The editable element inside a frame that a label names, as rich-text editors have. */
async function editorIn(ctx: ActionContext, parent: PageDocument, id: number): Promise<Located | NotYet> {
  const document = await frameAt(ctx, parent, id);
  const selector = 'body:read-write,[contenteditable=true],textarea';
  const [editor] = document ? (await ctx.ask(document.call('locate', { selector }))).found : [];
  return document && editor
    ? { document, id: editor.id }
    : new NotYet(say`That label's frame holds no field. ${LOOK_AGAIN}`);
}

/** The document inside a frame element. */
export function frameAt(ctx: ActionContext, parent: PageDocument, id: number): Promise<PageDocument | undefined> {
  return ctx.ask(ctx.tab.frames.childIn(parent, id));
}

function resolveRef(ctx: ActionContext, ref: string): Located {
  const located = ctx.browser.refs.resolve(ref);
  const { document } = located;
  if (document.gone)
    throw new ActionError(
      'not-found',
      say`${ref} belongs to a page that has since been left or reloaded. ${LOOK_AGAIN}`,
    );
  const owner = ctx.tabs.all.find(({ frames }) => frames.documentOf(document.frameId) === document);
  if (owner && owner !== ctx.tab)
    throw new ActionError(
      'refused',
      say`${ref} is in tab ${owner.number}. ${hint`Switch to it with ${toolFor('tabs')} first.`}`,
    );
  return located;
}

type Intent = Pick<AimOptions, 'purpose' | 'prepare'>;

/** Waits briefly until the target is visible, enabled, still and uncovered. */
export function acquire(ctx: ActionContext, target: ElementTarget | Located, intent: Intent): Promise<Acquired> {
  return ctx.retry((isLast) => tryToAcquire(ctx, target, { ...intent, evenIfMoving: isLast }));
}

export async function tryToAcquire(
  ctx: ActionContext,
  target: ElementTarget | Located,
  { purpose, prepare, evenIfMoving }: AimOptions,
): Promise<Acquired | NotYet> {
  // Aiming tells whether a ref's element is still there, which saves asking first.
  const ref = 'document' in target ? undefined : refOf(target);
  const located = 'document' in target ? target : ref ? resolveRef(ctx, ref) : await locate(ctx, target);
  if (located instanceof NotYet) return located;
  const { document, id, reported } = located;
  const { frames } = ctx.tab;
  // A field in a frame is not focused until its parent documents have confirmed that nothing covers it.
  const options = { purpose, reported, evenIfMoving, prepare: document === frames.main ? prepare : undefined };
  ctx.signal.throwIfAborted();
  const [reuse, own] = await Promise.all([findReuse(ctx, located), ctx.ask(document.call('aim', id, options))]);
  if (reuse && 'target' in own) throw reusedError(ctx, document, own.target, reuse);
  const redrawn = 'obstacle' in own && own.obstacle === 'gone' ? await findRedrawn(ctx, located) : undefined;
  if (redrawn) return tryToAcquire(ctx, redrawn, { purpose, prepare, evenIfMoving });
  if ('obstacle' in own && own.obstacle === 'renamed' && own.slightly && (await isStillMeant(ctx, located, own.target)))
    return tryToAcquire(ctx, { document, id, reported: { name: own.target.name } }, { purpose, prepare, evenIfMoving });
  if ('obstacle' in own && own.obstacle === 'hidden' && own.shownByHovering && purpose !== 'reveal') {
    const holder = await tryToAcquire(ctx, { document, id: own.shownByHovering }, { purpose: 'hover', evenIfMoving });
    if (holder instanceof NotYet) return holder;
    await ctx.input('move', holder.point);
  }
  if ('obstacle' in own) return explain(ctx, own, located, document);
  let { point, scrolled } = own;
  for (let inner = document; inner !== frames.main;) {
    const owner = await ctx.ask(frames.ownerOf(inner));
    if (!owner) return new NotYet(say`The frame that holds it has gone. ${LOOK_AGAIN}`);
    // Scrolling inside a frame scrolls its parents too, a moment later if they are in another process.
    if (scrolled) await ctx.ask(owner.parent.call('painted'));
    const outer = await ctx.ask(owner.parent.call('aimThroughFrame', owner.id, point, own.target, purpose));
    if ('obstacle' in outer) return explain(ctx, outer, located, owner.parent);
    point = outer.point;
    scrolled ||= outer.scrolled;
    inner = owner.parent;
  }
  const label = mention(own.target);
  if (purpose !== 'reveal') ctx.showAim(nameElement(own.target), point, own.around);
  return { ...own, point, scrolled, document, id, label };
}

/** On a control that commits, a count is a part of what it does: "Delete (3)" is not "Delete (300)". */
async function isStillMeant(ctx: ActionContext, located: Located, now: Described): Promise<boolean> {
  const verbs = [BOOKS, CANCELS, CONFIRMS, DELETES, MAY_PAY, PAYS, SUBSCRIBES];
  return !(mayCommit(now) && verbs.some((verb) => says(now.name, verb))) && isInSameRow(ctx, located);
}

function reusedError(ctx: ActionContext, document: PageDocument, element: Described, { Row = '' }: Meaning): Error {
  const { refs } = ctx.browser;
  const named = refs.mention(document, element, refs.witness(document, [element.id]));
  return new ActionError(
    'refused',
    say`That ref's element is in another row now, so nothing was done. It is ${named} in ${quote(withoutMarks(Row))}; use it again if that is what you mean. ${LOOK_AGAIN}`,
  );
}

function explain(ctx: ActionContext, found: Obstacle, located: Located, coverDocument: PageDocument): NotYet {
  const { refs } = ctx.browser;
  if (found.obstacle === 'gone') {
    const failure = say`That element is no longer on the page. ${LOOK_AGAIN}`;
    if (located.reported) throw new ActionError('not-found', failure);
    return new NotYet(failure);
  }
  const label = mention(found.target);
  switch (found.obstacle) {
    case 'renamed':
      throw new ActionError(
        'refused',
        say`That ref's element has changed, so nothing was done. It is now ${refs.mention(located.document, found.target)}; use it again if that is what you mean.`,
      );
    case 'covered':
      return new NotYet(
        say`${label} is covered by ${refs.mention(coverDocument, found.cover)}, so nothing was done. Close or answer that first.`,
      );
    case 'disabled':
      return new NotYet(say`${label} is disabled, so nothing was done. The page may need something else first.`);
    case 'hidden':
    case 'moving':
      return new NotYet(say`${label} is not visible, so nothing was done. Open whatever holds it first.`);
  }
}
