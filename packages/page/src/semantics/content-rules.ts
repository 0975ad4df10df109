// Which elements CSS may draw text on. Asking each for the styles of its pseudo-elements is slow, so the style sheets
// are searched once for the few rules that could.
import { oncePerMoment } from '../dom/moment.ts';
import { shadowRootOf } from '../dom/tree.ts';

interface ContentRule {
  /** Of the elements, without their pseudo-elements. */
  selector: string;
  content: string;
}

interface ContentRules {
  rules: ContentRule[];
  selector: string;
  /** False if a sheet from another origin hides its rules. */
  complete: boolean;
}

/** Any other text is an icon font's glyph, a separator, a quotation mark or a bullet. */
export const MAY_MEAN = /[\p{L}\p{N}\p{Sc}\p{Emoji_Presentation}%°*+−×✕✖✗✘✓✔☐☑☒★☆⚠▲▼↑↓-]/u;
const PSEUDO_ELEMENT = /::(before|after|marker)/g;
const NO_TEXT = /^(none|normal|initial|inherit|unset|(no-)?(open|close)-quote|url\([^)]*\))$/;

const scanned = new WeakMap<CSSStyleSheet, { length: number; first: CSSRule | undefined; rules: ContentRule[] }>();

function rulesIn(list: CSSRuleList, outer?: string, found: ContentRule[] = []): ContentRule[] {
  for (let index = 0, { length } = list; index < length; index++) {
    const rule = list[index];
    if (rule instanceof CSSStyleRule) {
      const written = rule.selectorText;
      const selector = outer ? written.replaceAll('&', `:is(${outer})`) : written;
      const content = written.includes('::') ? rule.style.content : '';
      if (MAY_MEAN.test(content) && !NO_TEXT.test(content))
        found.push({
          selector: `:is(${selector.replace(PSEUDO_ELEMENT, ':is(*)').replace(/:scope|&/g, '')})`,
          content,
        });
      if (rule.cssRules.length > 0) rulesIn(rule.cssRules, selector, found);
    } else if (rule instanceof CSSGroupingRule) rulesIn(rule.cssRules, outer, found);
  }
  return found;
}

/** The rules of a sheet and of those that it imports, with undefined for each that cannot be read. */
function rulesOfSheet(sheet: CSSStyleSheet): (ContentRule | undefined)[] {
  let list: CSSRuleList;
  try {
    list = sheet.cssRules;
  } catch {
    return sheet.href?.includes('fonts.') ? [] : [undefined];
  }
  let known = scanned.get(sheet);
  if (known?.length !== list.length || known.first !== list[0])
    scanned.set(sheet, (known = { length: list.length, first: list[0], rules: rulesIn(list) }));
  const imported: CSSStyleSheet[] = [];
  for (const rule of list) {
    if (rule instanceof CSSImportRule && rule.styleSheet) imported.push(rule.styleSheet);
    else if (!(rule instanceof CSSLayerStatementRule || rule instanceof CSSImportRule)) break;
  }
  return [...known.rules, ...imported.flatMap(rulesOfSheet)];
}

export const contentRulesOf = oncePerMoment((root: Node): ContentRules => {
  const hasSheets = root instanceof Document || root instanceof ShadowRoot;
  const all = hasSheets ? [...root.styleSheets, ...root.adoptedStyleSheets].flatMap(rulesOfSheet) : [];
  const rules = all.filter((rule) => rule !== undefined);
  return { rules, selector: rules.map(({ selector }) => selector).join(), complete: rules.length === all.length };
});

const hasContent = (element: Element) =>
  ['::before', '::after'].some((pseudo) => {
    const { content } = getComputedStyle(element, pseudo);
    return content !== 'none' && (MAY_MEAN.test(content) || element.matches(':empty'));
  });

const answersByKind = oncePerMoment((_root: Node) => new Map<string, boolean>());

/** Where the rules are hidden, one element is asked on behalf of all that are built and placed like it. */
function kindHasContent(element: Element, root: Node): boolean {
  const parent = element.parentElement;
  const place = element instanceof HTMLTableCellElement ? element.cellIndex : element.nextElementSibling === null;
  let kind = `${element.localName} ${place} ${parent?.getAttribute('class')} ${parent?.parentElement?.getAttribute('class')}`;
  for (const name of element.getAttributeNames())
    kind += /^(class|id|data-|aria-)/.test(name) ? ` ${name}=${element.getAttribute(name)}` : ` ${name}`;
  const answers = answersByKind(root);
  if (!answers.has(kind)) answers.set(kind, hasContent(element));
  return answers.get(kind) === true;
}

export function mayHaveContent(element: Element): boolean {
  const root = element.getRootNode();
  const { selector, complete } = contentRulesOf(root);
  if (selector && element.matches(selector)) return true;
  const own = shadowRootOf(element);
  if (own && contentRulesOf(own).selector.includes(':host')) return true;
  return !complete && kindHasContent(element, root);
}
