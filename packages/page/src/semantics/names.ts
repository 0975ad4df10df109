import { oncePerMoment } from '../dom/moment.ts';
import { childrenOf, idOf, lineageOf, parentOf } from '../dom/tree.ts';
import { isUnreadable } from '../dom/visibility.ts';
import { isMarkedEditor } from '../masking/fields.ts';
import { maskText, textOf } from '../masking/text.ts';
import type { Described } from '../protocol.ts';
import { cssTextOf } from './css-text.ts';
import { closerOf, tabClosedBy } from './items.ts';
import { FIELD_ROLES, TOGGLE_ROLES, behaviourOf, codeEditorOf, isControlRole, roleOf } from './roles.ts';

export const MAX_NAME_LENGTH = 150;

/** Collapses white space, and drops the private-use glyphs of icon fonts and characters without width. */
export const tidy = (text: string): string =>
  text
    .replace(/[\ue000-\uf8ff\u200b\ufeff\u00ad]/g, '')
    .replace(/\s+/g, ' ')
    .trim();
/** Equal for text that a person would call the same: "E-mail address *" and "e-mail address:". */
export const loosely = (text: string): string =>
  tidy(text)
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/(?<=\S)[\s:*.…]+$/, '');

export const clip = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length).toWellFormed()}…` : text;

// `element.labels` searches the whole document for each element, which is quadratic on a page of checkboxes.
const labelIndexOf = oncePerMoment((root: Document | ShadowRoot) => {
  const index = new Map<Element, HTMLLabelElement[]>();
  for (const label of root.querySelectorAll('label')) {
    const { control } = label;
    if (control) index.set(control, [...(index.get(control) ?? []), label]);
  }
  return index;
});

export const labelsOf = (element: Element): HTMLLabelElement[] =>
  labelIndexOf(element.getRootNode() as Document | ShadowRoot).get(element) ?? [];

/** How an element's content is put into one text. */
export interface ContentStyle {
  betweenBlocks: string;
  written: (node: Text, text: string) => string;
  /** Whether an element's `aria-label` stands in for what it holds. */
  takesLabel: (element: Element) => boolean;
  /** With the text that CSS draws, and without a menu that has opened inside or the cross on a tab. */
  asSeen?: boolean;
  /** The content of elements that have been read whole, for a reader that goes on to what holds them. */
  known?: Map<Element, string>;
}
const AS_MARKED_UP: ContentStyle = { betweenBlocks: ' ', written: (_node, text) => text, takesLabel: () => true };
const AS_A_NAME: ContentStyle = { ...AS_MARKED_UP, asSeen: true };

const OPENERS = '[aria-haspopup],[aria-expanded],[role=menu],[role=combobox]';
const POPUPS = '[role=menu],[role=listbox],[role=tooltip],[role=dialog]';
const MIN_POPUP_HEIGHT = 16;

function isPopupOf(root: Element, part: Element, { position }: CSSStyleDeclaration): boolean {
  const isList =
    part.role === null
      ? part.getAttribute('id') === (root.getAttribute('aria-controls') ?? undefined)
      : part.matches(`${POPUPS},[role^=menuitem]`);
  // A closed list may show its choices as a list.
  if (isList && root.matches(OPENERS)) return root.ariaExpanded !== 'false';
  if ((position !== 'absolute' && position !== 'fixed') || !part.firstElementChild) return false;
  const [own, { top, bottom, height }] = [root.getBoundingClientRect(), part.getBoundingClientRect()];
  return own.height > 1 && height > MIN_POPUP_HEIGHT && (top >= own.bottom - 4 || bottom <= own.top + 4);
}

/** The text inside an element, with images by their alternatives. The values of fields never become part of a name. */
export function contentOf(
  root: Element,
  limit = MAX_NAME_LENGTH * 2,
  { betweenBlocks, written, takesLabel, asSeen, known } = AS_A_NAME,
): string {
  let text = '';
  const gather = (element: Element, style: CSSStyleDeclaration) => {
    const [start, before] = [text.length, known?.get(element)];
    if (before !== undefined && element !== root && start + before.length <= limit) return void (text += before);
    let readable: boolean | undefined;
    const isReadable = () => (readable ??= style.visibility === 'visible' && !isUnreadable(style));
    const drawn = asSeen ? cssTextOf(element) : undefined;
    text += drawn?.before ?? '';
    for (const node of childrenOf(element)) {
      if (text.length > limit) return;
      if (node instanceof Text && (element === root || !/\S/.test(node.data) || isReadable()))
        text += written(node, textOf(node).replace(/\s+/g, ' '));
      if (
        !(node instanceof Element) ||
        node.matches('input,select,textarea,style,script,noscript,[role=menu],[role=group]')
      )
        continue;
      if (isMarkedEditor(node)) continue;
      const inner = getComputedStyle(node);
      if (inner.display === 'none' || inner.opacity === '0') continue;
      if (asSeen && (tabClosedBy(node) === root || isPopupOf(root, node, inner))) continue;
      const decorative = node.getAttribute('aria-hidden') === 'true';
      const label = node.getAttribute('aria-label');
      const alternative =
        (label !== null && takesLabel(node) ? label : null) ?? node.getAttribute('alt') ?? svgTitle(node);
      const isInline = inner.display.startsWith('inline') && node.localName !== 'br';
      const gap = isInline ? (alternative ? ' ' : '') : betweenBlocks;
      text += gap;
      if (!decorative && alternative) text += maskText(alternative);
      else if (!decorative) gather(node, inner);
      text += gap;
    }
    text += drawn?.after ?? '';
    if (known && text.length <= limit && (element !== root || isReadable())) known.set(element, text.slice(start));
  };
  if (!isMarkedEditor(root)) gather(root, getComputedStyle(root));
  return tidy(text);
}

export const blocksOf = (element: Element): string[] =>
  contentOf(element, undefined, { ...AS_A_NAME, betweenBlocks: '\0' })
    .split('\0')
    .map(tidy)
    .filter(Boolean);

const attributeOf = (element: Element, name: string) => maskText(element.getAttribute(name) ?? '');

const svgTitle = (element: Element) =>
  element instanceof SVGSVGElement ? element.querySelector('title')?.textContent : undefined;

export function labelSourcesOf(element: Element): Element[] {
  const root = element.getRootNode() as Document | ShadowRoot;
  return (element.getAttribute('aria-labelledby') ?? '')
    .split(/\s+/)
    .flatMap((id) => (id && root.getElementById(id)) || []);
}

export function labelledBy(element: Element, style = AS_MARKED_UP): string {
  return labelSourcesOf(element)
    .map((source) => attributeOf(source, 'aria-label') || contentOf(source, undefined, style))
    .join(' ');
}

/** Whether a label that HTML ties to nothing is a control's name through ARIA. */
export function namesAControl(label: HTMLLabelElement): boolean {
  const root = label.getRootNode() as Document | ShadowRoot;
  const named = label.id ? root.querySelector(`[aria-labelledby~="${CSS.escape(label.id)}"]`) : null;
  const role = named?.checkVisibility({ visibilityProperty: true }) ? roleOf(named) : '';
  return isControlRole(role) || role === 'radiogroup';
}

function nativeName(element: Element, style: ContentStyle): string {
  const codeEditor = codeEditorOf(element);
  // Some put the caret's position in the name, which would void the ref at every key.
  if (codeEditor) return /^\D+$/.exec(nameOf(codeEditor.input, 'textbox'))?.[0] ?? 'Code editor';
  if (element instanceof HTMLInputElement && ['button', 'submit', 'reset'].includes(element.type)) {
    return maskText(element.value) || (element.type === 'submit' ? 'Submit' : element.type === 'reset' ? 'Reset' : '');
  }
  if (element.matches('input,select,textarea,progress,meter,button[role]')) {
    return (
      labelsOf(element)
        .map((label) => contentOf(label, undefined, style))
        .join(' ') || attributeOf(element, 'alt')
    );
  }
  const caption = element.matches('fieldset,table') ? element.querySelector(':scope > :is(legend,caption)') : undefined;
  return caption
    ? contentOf(caption, undefined, style)
    : maskText(element.getAttribute('alt') ?? svgTitle(element) ?? '');
}

export const isNamedByContent = (role: string): boolean =>
  (isControlRole(role) && !FIELD_ROLES.has(role)) || ['', 'clickable', 'draggable', 'heading', 'row'].includes(role);

export const nameOf = (element: Element, role: string): string => nameIn(AS_A_NAME, element, role);

/** The name that the markup alone gives, by which a stored trace may know the element. */
export const markupNameOf = (element: Element, role: string): string => nameIn(AS_MARKED_UP, element, role);

function nameIn(style: ContentStyle, element: Element, role: string): string {
  const content = () => {
    const text = contentOf(element, undefined, style);
    // A title says more than a symbol that CSS draws.
    return /[\p{L}\p{N}]/u.test(text) || /\S/.test(element.textContent) ? text : attribute('title') || text;
  };
  const attribute = (name: string) => tidy(attributeOf(element, name));
  const name =
    tidy(labelledBy(element, style)) ||
    attribute('aria-label') ||
    tidy(nativeName(element, style)) ||
    (isNamedByContent(role) ? content() : '') ||
    attribute('title') ||
    attribute('placeholder') ||
    attribute('aria-placeholder') ||
    attribute('data-placeholder') ||
    // What a person reads on a control whose only text is hidden from screen readers, such as "×".
    (isNamedByContent(role) && element instanceof HTMLElement && isControlRole(role)
      ? tidy(maskText(element.innerText))
      : '');
  return clip(name, MAX_NAME_LENGTH);
}

export function describe(element: Element, knownRole?: string): Described {
  let role = knownRole ?? roleOf(element);
  if (knownRole === undefined && !isControlRole(role)) {
    const parent = parentOf(element);
    role =
      behaviourOf(element, getComputedStyle(element).cursor, parent ? getComputedStyle(parent).cursor : '') ?? role;
  }
  closerOf(element, role);
  const tab = tabClosedBy(element);
  const name = nameOf(element, role) || (tab ? `Close ${nameOf(tab, 'tab')}` : '');
  return { id: idOf(element), role: role || 'element', name, hint: name ? undefined : hintOf(element, role) };
}

const MAX_HINT_LENGTH = 40;
/** Made up by a framework or a bundler: `:r1:`, `ember412`, `css-8mmkcg`, `sc-bdVaJa`. */
const GENERATED = /^[:«_].*[:»_]$|\d{3}|^(css|sc|jss|svelte|ng|jsx)-|^[a-f\d-]{16,}$/i;
/** Spacing, colour and layout classes, such as `px-2`, `hover:bg-red` and `text-sm`. */
const UTILITY =
  /[:[/]|^-?([mp][xytblrse]?|[whzd]|size|gap|text|bg|border|rounded|shadow|font|items|justify|cursor|float|col)(-|$)/;
/** Words of a class that say how a thing looks or is built, and nothing of what it does. */
const GENERIC_WORDS = new Set(
  `fa fas far fab bi mdi ui mui material lucide glyphicon icon icons svg btn button link form control input field root
  base wrapper container inner outer item box flex inline block grid row relative absolute default primary secondary
  light dark outline outlined solid regular color size small medium large xs sm md lg xl fw active focus`.split(/\s+/),
);

const wordsOf = (name: string) => name.split(/[\W_]+|(?<=[a-z])(?=[A-Z])/).filter(Boolean);
const meaningOf = (name: string) => wordsOf(name).filter((word) => !GENERIC_WORDS.has(word.toLowerCase())).length;

function meaningfulClass(element: Element | null): string | undefined {
  const names = [...(element?.classList ?? [])].filter(
    (name) => !GENERATED.test(name) && !UTILITY.test(name) && meaningOf(name) > 0,
  );
  return names.sort((a, b) => meaningOf(b) - meaningOf(a))[0];
}

/** A clue from the markup, such as an id or an icon's class, to the purpose of an element that has no name. */
export function hintOf(element: Element, role: string): string | undefined {
  const own = ['name', 'data-testid', 'id']
    .map((name) => element.getAttribute(name))
    .filter((value) => !GENERATED.test(value ?? ''));
  // The icons in a drop area belong to what lies in it.
  const icon = role === 'droparea' ? null : element.querySelector('svg[class],i[class],img[src],use');
  const picture = icon?.getAttribute('data-testid') ?? icon?.getAttribute('href') ?? icon?.getAttribute('src');
  // A field's classes only style it.
  const looks =
    FIELD_ROLES.has(role) || TOGGLE_ROLES.has(role)
      ? []
      : [
          !picture?.startsWith('data:') && picture && maskText(picture).split('/').pop(),
          meaningfulClass(icon),
          meaningfulClass(element),
        ];
  const hint = [...own, element.getAttribute('href'), ...looks].find((text) => text && text.length > 1);
  return hint ? maskText(hint).trim().slice(0, MAX_HINT_LENGTH).toWellFormed() : undefined;
}

const MAX_FINGERPRINT_LENGTH = 500;

/** Text and rows have no accessible name, so a ref to one stands for the text that it had. */
export function fingerprintOf(element: Element | undefined): string {
  let text = '';
  const gather = (holder: Element) => {
    for (let node = holder.firstChild; node && text.length < MAX_FINGERPRINT_LENGTH; node = node.nextSibling) {
      if (node instanceof Text) text += `${node.data} `;
      else if (node instanceof Element && !node.matches(POPUPS)) gather(node);
    }
  };
  if (element) gather(element);
  return text.slice(0, MAX_FINGERPRINT_LENGTH);
}

/** Where a link leads, for an element that is one or lies in one. */
export function addressOf(element: Element): string | undefined {
  const link = lineageOf(element).find((outer) => outer.matches(':any-link'));
  const written = link?.getAttribute('href') ?? link?.getAttribute('xlink:href') ?? '#';
  // A secret is recognised as the page wrote it, which resolving may change.
  if (maskText(written) !== written) return maskText(written);
  const leadsNowhere = /^(#$|javascript:|data:)/i.test(written.trim()) || !URL.canParse(written, document.baseURI);
  return leadsNowhere ? undefined : maskText(new URL(written, document.baseURI).href);
}
