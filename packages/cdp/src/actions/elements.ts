import type { ActionOf, PageElement } from '@wheelhouse/base';
import type { PageDocument } from '../browser/frames.ts';
import type { Located } from '../perception/refs.ts';
import { countOf } from '../perception/wording.ts';
import type { Step } from '../context/action-context.ts';
import { frameAt, namesElement, refOf, search } from './targets.ts';

const MAX_ELEMENTS = 5000;

/** Describes elements in terms that another run can find them by. */
export async function elements(step: Step, action: ActionOf<'elements'>): Promise<void> {
  const chosen = (await choose(step, action)).slice(0, MAX_ELEMENTS);
  const described = [...new Set(chosen.map(({ document }) => document))].map(
    async (document): Promise<PageElement[]> => {
      const ids = chosen.filter((located) => located.document === document).map(({ id }) => id);
      const answers = (await step.askFrame(document, () => document.call('identify', ids))) ?? [];
      return answers.map(({ id, role, name, selector, context, box, sensitive }) => ({
        Ref: step.browser.refs.lend(document, id, { name }),
        Role: role,
        Name: name,
        Selector: selector,
        Context: context,
        Sensitive: sensitive || undefined,
        Box: { X: box.left, Y: box.top, Width: box.right - box.left, Height: box.bottom - box.top },
      }));
    },
  );
  step.extras.Elements = (await step.ask(Promise.all(described))).flat();
  step.body = [];
  step.succeed(`Found ${countOf(step.extras.Elements.length, 'element')}.`);
}

async function choose(step: Step, action: ActionOf<'elements'>): Promise<Located[]> {
  const ref = refOf(action);
  if (ref) return [step.browser.refs.resolve(ref)];
  if (namesElement(action)) {
    const { best } = await search(step, action);
    return best.flatMap(({ document, answer }) => answer.found.map(({ id }) => ({ document, id })));
  }
  if (action.Focused) {
    const focused = await step.askAll((document) => document.call('focus'));
    return focused.flatMap(({ document, answer }) => (answer ? { document, id: answer.id } : []));
  }
  if (action.X !== undefined && action.Y !== undefined)
    return atPoint(step, step.document, { x: action.X, y: action.Y });
  const { items } = await step.browser.observer.wholePage(step, false);
  return items.filter(({ actionable }) => actionable);
}

/** Follows the point into any frames that it lies in. */
async function atPoint(step: Step, document: PageDocument, point: { x: number; y: number }): Promise<Located[]> {
  const there = await step.ask(document.call('describeAt', point));
  if (there?.role !== 'iframe') return there ? [{ document, id: there.id }] : [];
  const child = await frameAt(step, document, there.id);
  if (!child) return [{ document, id: there.id }];
  return atPoint(step, child, await step.ask(document.call('pointInFrame', there.id, point)));
}
