// Text that CSS draws before and after an element, and as a list's markers.
import { oncePerMoment } from '../dom/moment.ts';
import { hidesSubtree, isUnreadable } from '../dom/visibility.ts';
import { maskText } from '../masking/text.ts';
import { MAY_MEAN, contentRulesOf, mayHaveContent } from './content-rules.ts';
import { counterAt, formatCounter, ordinalOf } from './counters.ts';

const STRING = String.raw`"(?:[^"\\]|\\.)*"`;
/** A string, a function such as `counter(step)` or `url("…")`, or the slash before the alternative text. */
const TOKEN = new RegExp(String.raw`${STRING}|[\w-]+\((?:${STRING}|[^()"]|\((?:${STRING}|[^()"])*\))*\)|/`, 'g');
const ICON_FONT = /^[^,]*(icon|awesome|symbols|glyph|icomoon|fontello|entypo|dings)/i;
const PRESSED = 'a,button,summary,[role=button],[role=treeitem],[aria-expanded]';

const unquoted = (text: string) =>
  text
    .slice(1, -1)
    .replace(/\\(?:([\da-f]{1,6}) ?|(.))/gi, (_all, code?: string, plain?: string) =>
      code ? String.fromCodePoint(parseInt(code, 16)) : (plain ?? ''),
    );

function textOfToken(token: string, element: Element, pseudo: string): string {
  if (token.startsWith('"')) return unquoted(token);
  const [, name = '', joiner, style] = /^counters?\(([^,)]+)(?:, (".*"))?(?:, ([\w-]+))?\)$/.exec(token) ?? [];
  if (!name) return element.getAttribute(/^attr\(([\w-]+)/.exec(token)?.[1] ?? '') ?? '';
  const values = counterAt(element, pseudo, name).map((value) => formatCounter(value, style));
  return joiner ? values.join(unquoted(joiner)) : (values.at(-1) ?? '');
}

/** The same mark is a bullet, a separator or a caret in one place, and a sign or a trend in another. */
function isDecoration(mark: string, element: Element, pseudo: string): boolean {
  if (!MAY_MEAN.test(mark) || /^[*-]{2,}$/.test(mark.replaceAll(' ', ''))) return true;
  if (!/^[*+−▲▼↑↓-]$/.test(mark)) return false;
  if (/\p{L}/u.test(element.closest(PRESSED)?.textContent ?? '')) return true;
  if (/[▲▼↑↓]/.test(mark)) return !/\d/.test(element.parentElement?.textContent ?? '') && !element.closest('th');
  if (pseudo === '::after') return mark !== '*' && /\S/.test(element.textContent);
  if (mark === '+' || mark === '−') return false;
  const { localName, className, previousElementSibling: before, parentElement: list } = element;
  if (localName === 'li') return list !== null && hasUniformItems(list);
  const isInline = getComputedStyle(element).display === 'inline';
  return isInline && before?.localName === localName && before.className === className && element.hasChildNodes();
}

const hasUniformItems = oncePerMoment(
  (list: Element) =>
    new Set([...list.querySelectorAll(':scope > li')].slice(1, 50).map((item) => item.getAttribute('class'))).add(
      list.firstElementChild?.getAttribute('class') ?? null,
    ).size === 1,
);

function isDrawn(style: CSSStyleDeclaration): boolean {
  const isSqueezed = style.overflow !== 'visible' && [style.width, style.height].some((size) => parseFloat(size) <= 1);
  return (
    style.display !== 'none' &&
    style.visibility === 'visible' &&
    !isSqueezed &&
    !style.transform.startsWith('matrix(0, 0, 0, 0') &&
    !hidesSubtree(style, style.position) &&
    !isUnreadable(style)
  );
}

function textOfPseudo(element: Element, pseudo: string): string {
  const style = getComputedStyle(element, pseudo);
  const tokens: string[] = style.content.match(TOKEN) ?? [];
  if (tokens.length === 0) return '';
  const slash = tokens.indexOf('/');
  const text = tokens
    .slice(slash + 1)
    .map((token) => textOfToken(token, element, pseudo))
    .join('')
    .replace(/\p{Co}/gu, '')
    .replace(/\s+/g, ' ');
  const bare = text.trim();
  if (isDecoration(bare, element, pseudo) || !isDrawn(style)) return '';
  if (slash < 0 && ICON_FONT.test(style.fontFamily)) return '';
  // A shadow or a glow repeats the text, and a tooltip comes and goes with the pointer.
  const isTooltip = () =>
    element.matches(':hover') &&
    [...element.attributes].some(({ name, value }) => value === bare && /tip|title|label|hint|balloon/.test(name));
  if (style.position === 'absolute' && (bare === element.textContent.trim() || isTooltip())) return '';
  const gap = pseudo === '::before' ? style.marginRight + style.paddingRight : style.marginLeft + style.paddingLeft;
  return maskText(style.display === 'inline' && slash < 0 && gap === '0px0px' ? text : ` ${text} `);
}

interface CssText {
  before: string;
  after: string;
}

const drawnOn = oncePerMoment((element: Element): CssText | undefined => {
  if (element instanceof SVGElement || element.matches('input,select,textarea,img')) return undefined;
  const [before, after] = [textOfPseudo(element, '::before'), textOfPseudo(element, '::after')];
  return before || after ? { before, after } : undefined;
});

/** Masked, and without decoration. */
export const cssTextOf = (element: Element): CssText | undefined =>
  mayHaveContent(element) ? drawnOn(element) : undefined;

/** A list item's number, letter or sign. A bullet says nothing. */
export function markerOf(item: Element, { listStyleType: type }: CSSStyleDeclaration): string {
  const own = mayHaveContent(item) ? textOfPseudo(item, '::marker').trim() : '';
  if (own) return own;
  if (type.startsWith('"'))
    return isDecoration(unquoted(type).trim(), item, '::marker') ? '' : maskText(unquoted(type));
  const ordinal = formatCounter(1, type) ? ordinalOf(item) : undefined;
  return ordinal === undefined ? '' : `${formatCounter(ordinal, type)}.`;
}

/** The elements whose CSS text passes the test, as far as the rules that can be read tell. */
export function drawnMentions(root: Document | ShadowRoot, says: (text: string | null) => boolean): Element[] {
  return contentRulesOf(root).rules.flatMap(({ selector, content }) => {
    if (says(content.match(new RegExp(STRING, 'g'))?.join('') ?? null)) return [...root.querySelectorAll(selector)];
    if (content.includes('var(')) return [...root.querySelectorAll(selector)].filter(draws(says));
    const names = [...content.matchAll(/attr\(([\w-]+)/g)].map(([, name = '']) => name);
    const all = names.length > 0 ? [...root.querySelectorAll(selector)] : [];
    return all.filter((element) => names.some((name) => says(element.getAttribute(name))));
  });
}

/** The same where some rules cannot be read. This visits every element. */
export const hiddenRuleMentions = (root: Document | ShadowRoot, says: (text: string) => boolean): Element[] =>
  contentRulesOf(root).complete ? [] : [...root.querySelectorAll('*')].filter(draws(says));

const draws = (says: (text: string) => boolean) => (element: Element) => {
  const drawn = cssTextOf(element);
  return drawn !== undefined && says(`${drawn.before} ${drawn.after}`);
};
