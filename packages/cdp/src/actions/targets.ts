import { WheelhouseError, type ActionTarget } from '@wheelhouse/base';
import type { AimOptions, Aimed, Matches, Obstacle, Purpose, Query } from '@wheelhouse/page';
import type { PageDocument } from '../browser/frames.ts';
import { asRef, type Located } from '../perception/refs.ts';
import { nameElement, quote } from '../perception/wording.ts';
import { NotYet, type Step } from '../context/action-context.ts';

export type ElementTarget = Pick<ActionTarget, 'Ref' | 'Selector' | 'Text'> & { Label?: string; Option?: string };

/** An element that can be acted on now, and the point in the viewport that reaches it. */
export interface Acquired extends Aimed {
  document: PageDocument;
  /** As the reply names it. */
  label: string;
}

const LOOK_AGAIN = 'Use browser_Inspect to see what is there now.';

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

export function describeQuery(target: ElementTarget): string {
  const [[kind, text] = ['', '']] = Object.entries(queryOf(target));
  return `the ${kind} ${quote(text, 120)}`;
}

/** The matches of the best kind in every frame, and how many others are hidden. */
export async function search(
  step: Step,
  target: ElementTarget,
  includeHidden = false,
): Promise<{ best: { document: PageDocument; answer: Matches }[]; hidden: number }> {
  const query = queryOf(target);
  const all = await step.askAll((document) => document.call('locate', query, includeHidden));
  if (all.some(({ answer }) => answer.invalid)) {
    throw new WheelhouseError(
      'bad-input',
      `${quote(target.Selector ?? '', 120)} is not a valid CSS selector. Use plain CSS, a ref, or text=… for visible text.`,
    );
  }
  const tier = Math.min(...all.map(({ answer }) => answer.tier));
  const best = all.filter(({ answer }) => answer.tier === tier && answer.count > 0);
  return { best, hidden: all.reduce((sum, { answer }) => sum + answer.hidden, 0) };
}

/** The one element that a target names. Several are never guessed between. */
export async function locate(step: Step, target: ElementTarget, includeHidden = false): Promise<Located | NotYet> {
  const ref = refOf(target);
  if (ref) return resolveRef(step, ref);
  const { best, hidden } = await search(step, target, includeHidden);
  const count = best.reduce((sum, { answer }) => sum + answer.count, 0);
  const candidates = best.flatMap(({ document, answer }) => answer.found.map((element) => ({ document, element })));
  const [first] = candidates;
  if (!first) {
    const what = describeQuery(target);
    return new NotYet(
      hidden > 0
        ? `What matches ${what} is hidden. Open whatever holds it first.`
        : `Nothing visible matches ${what}. ${LOOK_AGAIN}`,
    );
  }
  if (count === 1 && target.Label && first.element.role === 'iframe')
    return editorIn(step, first.document, first.element.id);
  if (count === 1) return { document: first.document, id: first.element.id };
  const listed = candidates.slice(0, 8).map(({ document, element }) => {
    const mention = step.browser.refs.mention(document, element);
    return element.context ? `${mention} in ${quote(element.context)}` : mention;
  });
  const more = count > listed.length ? [`(${count - listed.length} more. browser_Inspect with find lists them.)`] : [];
  throw new WheelhouseError(
    'bad-input',
    [`${count} elements match ${describeQuery(target)}. Give the ref of one:`, ...listed, ...more].join('\n'),
  );
}

/** The field that a frame is there for. */
async function editorIn(step: Step, parent: PageDocument, id: number): Promise<Located | NotYet> {
  const document = await frameAt(step, parent, id);
  const selector = 'body:read-write,[contenteditable=true],textarea';
  const [editor] = document ? (await step.ask(document.call('locate', { selector }))).found : [];
  return document && editor
    ? { document, id: editor.id }
    : new NotYet(`That label's frame holds no field. ${LOOK_AGAIN}`);
}

/** The document inside a frame element. */
export async function frameAt(step: Step, parent: PageDocument, id: number): Promise<PageDocument | undefined> {
  const { frames } = step.tab;
  for (const child of frames.documents.filter((other) => frames.parentOf(other) === parent))
    if ((await step.ask(frames.ownerOf(child)))?.id === id) return child;
  return undefined;
}

function resolveRef(step: Step, ref: string): Located {
  const located = step.browser.refs.resolve(ref);
  const { document } = located;
  if (document.gone)
    throw new WheelhouseError(
      'not-found',
      `${ref} belongs to a page that has since been left or reloaded. ${LOOK_AGAIN}`,
    );
  const owner = step.browser.tabs.all.find(({ frames }) => frames.documentOf(document.frameId) === document);
  if (owner && owner !== step.tab)
    throw new WheelhouseError('refused', `${ref} is in tab ${owner.number}. Switch to it with browser_Tabs first.`);
  return located;
}

/** Waits briefly until the target is visible, enabled, still and uncovered. */
export function acquire(
  step: Step,
  target: ElementTarget,
  purpose: Purpose,
  prepare?: AimOptions['prepare'],
): Promise<Acquired> {
  return step.retry((isLast) => tryToAcquire(step, target, purpose, isLast, prepare));
}

export async function tryToAcquire(
  step: Step,
  target: ElementTarget,
  purpose: Purpose,
  isLast: boolean,
  prepare?: AimOptions['prepare'],
): Promise<Acquired | NotYet> {
  const located = await locate(step, target);
  return located instanceof NotYet ? located : aimAt(step, located, purpose, isLast, prepare);
}

export async function aimAt(
  step: Step,
  { document, id, reported }: Located,
  purpose: Purpose,
  evenIfMoving: boolean,
  prepare?: AimOptions['prepare'],
): Promise<Acquired | NotYet> {
  const { frames } = step.tab;
  // A field in a frame is left alone until its parents have said that nothing covers it.
  const options = { purpose, reported, evenIfMoving, prepare: document === frames.main ? prepare : undefined };
  step.turn.Signal.throwIfAborted();
  const own = await step.ask(document.call('aim', id, options));
  if ('obstacle' in own) return explain(step, own, document, document, reported !== undefined);
  let { point, scrolled } = own;
  for (let inner = document; inner !== frames.main;) {
    const owner = await step.ask(frames.ownerOf(inner));
    if (!owner) return new NotYet(`The frame that holds it has gone. ${LOOK_AGAIN}`);
    // Scrolling inside a frame scrolls its parents too, a moment later if they are in another process.
    if (scrolled) await step.ask(owner.parent.call('painted'));
    const outer = await step.ask(owner.parent.call('aimThroughFrame', owner.id, point, own.target, purpose));
    if ('obstacle' in outer) return explain(step, outer, document, owner.parent, false);
    point = outer.point;
    scrolled ||= outer.scrolled;
    inner = owner.parent;
  }
  const label = nameElement(own.target);
  if (purpose !== 'reveal') step.showAim(label, point, own.around);
  return { ...own, point, scrolled, document, label };
}

function explain(
  step: Step,
  found: Obstacle,
  document: PageDocument,
  coverDocument: PageDocument,
  byRef: boolean,
): NotYet {
  const { refs } = step.browser;
  if (found.obstacle === 'gone') {
    const failure = `That element is no longer on the page. ${LOOK_AGAIN}`;
    if (byRef) throw new WheelhouseError('not-found', failure);
    return new NotYet(failure);
  }
  const label = nameElement(found.target);
  switch (found.obstacle) {
    case 'renamed':
      throw new WheelhouseError(
        'refused',
        `That ref's element has changed, so nothing was done. It is now ${refs.mention(document, found.target)}; use it again if that is what you mean.`,
      );
    case 'covered':
      return new NotYet(
        `${label} is covered by ${refs.mention(coverDocument, found.cover)}, so nothing was done. Close or answer that first.`,
      );
    case 'disabled':
      return new NotYet(`${label} is disabled, so nothing was done. The page may need something else first.`);
    case 'hidden':
    case 'moving':
      return new NotYet(`${label} is not visible, so nothing was done. Open whatever holds it first.`);
  }
}
