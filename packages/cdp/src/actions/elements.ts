import { countOf, type ActionOf, type PageElement } from '@wheelhouse/base';
import type { Point } from '@wheelhouse/page';
import type { PageDocument } from '../browser/frames.ts';
import type { ActionContext } from '../context/action-context.ts';
import type { Located } from '../perception/refs.ts';
import { frameAt, namesElement, refOf, search } from './targets.ts';

const MAX_ELEMENTS = 5000;

/** Describes elements in terms that another run can find them by. */
export async function elements(ctx: ActionContext, action: ActionOf<'elements'>): Promise<void> {
  const chosen = (await choose(ctx, action)).slice(0, MAX_ELEMENTS);
  const identifyIn = async (document: PageDocument): Promise<PageElement[]> => {
    const ids = chosen.filter((located) => located.document === document).map(({ id }) => id);
    const answers = (await ctx.askFrame(document, () => document.call('identify', ids))) ?? [];
    return answers.map(({ id, ...rest }) => ({
      Ref: ctx.browser.refs.lend(document, id, { name: rest.Name }),
      ...rest,
    }));
  };
  const documents = new Set(chosen.map(({ document }) => document));
  const found = (await ctx.ask(Promise.all(Array.from(documents, identifyIn)))).flat();
  ctx.reading = { elements: found };
  ctx.succeed(`Found ${countOf(found.length, 'element')}.`);
}

async function choose(ctx: ActionContext, action: ActionOf<'elements'>): Promise<Located[]> {
  const ref = refOf(action);
  if (ref) return [ctx.browser.refs.resolve(ref)];
  if (namesElement(action)) {
    const { best } = await search(ctx, action);
    return best.flatMap(({ document, answer }) => answer.found.map(({ id }) => ({ document, id })));
  }
  if (action.Focused) {
    const focused = await ctx.askAll((document) => document.call('focus'));
    return focused.flatMap(({ document, answer }) => (answer ? { document, id: answer.id } : []));
  }
  if (action.X !== undefined && action.Y !== undefined) return atPoint(ctx, ctx.document, { x: action.X, y: action.Y });
  const { items } = await ctx.browser.observer.wholePage(ctx, false);
  return items.filter(({ actionable }) => actionable);
}

/** Follows the point into any frames that it lies in. */
async function atPoint(ctx: ActionContext, document: PageDocument, point: Point): Promise<Located[]> {
  const there = await ctx.ask(document.call('describeAt', point));
  if (there?.role !== 'iframe') return there ? [{ document, id: there.id }] : [];
  const child = await frameAt(ctx, document, there.id);
  if (!child) return [{ document, id: there.id }];
  return atPoint(ctx, child, await ctx.ask(document.call('pointInFrame', there.id, point)));
}
