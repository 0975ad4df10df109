// Whether an action changed how the page looks, for when the outline shows no change.
import { isInView } from '../dom/in-view.ts';
import { allRoots, elementsInside, parentOf } from '../dom/tree.ts';
import { isShown, paintsBackground } from '../dom/visibility.ts';
import { effects, type Effect } from './effects.ts';

const MAX_ELEMENTS_IN_A_SHAPE = 30;
const PICTURE = 'img,svg,svg *,canvas,video,picture,embed,object,iframe,hr,progress,meter';
const NEVER_DRAWN = 'script,style,meta,link,template,input[type=hidden],[hidden]';
const PICTURE_SOURCE = /^(src|srcset|poster|data|width|height|value)$/;
const NOT_A_SHAPE = /^(class|id|style|tabindex|role|aria-.*|data-.*)$/;
/** Classes and attributes by which scripts mirror the pointer and the focus. */
const INCIDENTAL = /focus|hover|ripple|waves|touched|dirty|pristine|whatin/i;
const UNSEEN_PROPERTY =
  /^(cursor|outline.*|pointer-events|(-webkit-)?user-select|touch-action|will-change|transition.*)$/;

/** The canvases that were drawn on, and the videos that started or stopped. */
export const redrawn = new Set<Element>();

export const mayHaveRepainted = (): boolean =>
  redrawn.size > 0 ||
  [...effects.values()].some(({ before, added, removed }) => before.size + added.size + removed.size > 0);

/** Undefined if a style sheet is from another site, and so cannot be read. */
function allSelectors(): string | undefined {
  const selectorsIn = (rules: CSSRuleList): string[] =>
    [...rules].flatMap((rule) => [
      rule instanceof CSSStyleRule ? rule.selectorText : '',
      ...(rule instanceof CSSImportRule && rule.styleSheet ? selectorsIn(rule.styleSheet.cssRules) : []),
      ...('cssRules' in rule ? selectorsIn(rule.cssRules as CSSRuleList) : []),
    ]);
  try {
    const sheets = allRoots().flatMap((root) => [...root.styleSheets, ...root.adoptedStyleSheets]);
    return `${sheets.flatMap(({ cssRules }) => selectorsIn(cssRules)).join()},`;
  } catch {
    return undefined;
  }
}

function differences(before: string[], after: string[]): string[] {
  return [...before.filter((item) => !after.includes(item)), ...after.filter((item) => !before.includes(item))];
}

const classesIn = (value: string | null) => value?.match(/\S+/g) ?? [];

function declarationsIn(value: string | null): string[] {
  const { style } = document.createElement('p');
  style.cssText = value ?? '';
  return [...style]
    .filter((name) => !UNSEEN_PROPERTY.test(name))
    .map((name) => `${name}:${style.getPropertyValue(name)}`);
}

function paints(element: Element): boolean {
  const style = getComputedStyle(element);
  const hasInk = paintsBackground(style) || style.backgroundImage !== 'none' || parseFloat(style.borderTopWidth) > 0;
  return (
    (hasInk || element.matches(PICTURE) || getComputedStyle(element, '::before').content !== 'none') &&
    isInView(element)
  );
}

function hasOtherShapes(holder: Element, { added, removed }: Effect): boolean {
  const shapes = (nodes: Set<Node>) =>
    [...nodes].filter(
      (node): node is Element =>
        node instanceof Element && !node.matches(NEVER_DRAWN) && !INCIDENTAL.test(node.getAttribute('class') ?? ''),
    );
  const [come, gone] = [shapes(added), shapes(removed)];
  // A page that draws itself afresh looks as it did.
  const markupOf = (elements: Element[]) => elements.map(({ outerHTML }) => outerHTML).join('');
  if (markupOf(come) === markupOf(gone)) return false;
  if (come.some((shape) => [shape, ...elementsInside(shape, MAX_ELEMENTS_IN_A_SHAPE)].some(paints))) return true;
  return gone.length > come.length && isInView(holder);
}

export function hasRepainted(): boolean {
  if ([...redrawn].some(isInView)) return true;
  let selectors: { text: string | undefined } | undefined;
  const isStyled = (part: string) => {
    const { text } = (selectors ??= { text: allSelectors() });
    return (
      text
        ?.split(part)
        .slice(1)
        .some((rest) => !/^[\w-]/.test(rest)) ?? part.startsWith('.')
    );
  };
  const restyles = (element: Element, name: string, before: string | null) => {
    const after = element.getAttribute(name);
    if (after === before || INCIDENTAL.test(name)) return false;
    if (name === 'style') return differences(declarationsIn(before), declarationsIn(after)).length > 0;
    if (name === 'class')
      return differences(classesIn(before), classesIn(after)).some(
        (token) => !INCIDENTAL.test(token) && isStyled(`.${CSS.escape(token)}`),
      );
    if (element instanceof SVGElement ? !NOT_A_SHAPE.test(name) : element.matches(PICTURE) && PICTURE_SOURCE.test(name))
      return true;
    return name === 'hidden' || /theme|scheme/.test(name) || isStyled(`[${name}`);
  };
  return [...effects].some(([element, effect]) => {
    if (!element.isConnected) return false;
    if (element.matches('link[rel~=stylesheet]')) return effect.before.size > 0;
    const isRestyled = () => [...effect.before].some(([name, before]) => restyles(element, name, before));
    return wasOrIsInView(element, effect) && (isRestyled() || hasOtherShapes(element, effect));
  });
}

/** One that may just have been hidden is judged by what holds it. */
function wasOrIsInView(element: Element, { before }: Effect): boolean {
  if (element.matches('html,body') || isInView(element)) return true;
  const wasHidden = before.has('hidden') ? before.get('hidden') !== null : element.hasAttribute('hidden');
  const holder = before.size > 0 && !wasHidden && !isShown(element) ? parentOf(element) : undefined;
  return holder !== undefined && isInView(holder);
}
