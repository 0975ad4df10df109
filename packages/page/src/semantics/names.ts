import { childrenOf, idOf, parentOf } from '../dom/tree.ts';
import { isUnreadable } from '../dom/visibility.ts';
import { isMarkedEditor } from '../masking/fields.ts';
import { maskText, textOf } from '../masking/text.ts';
import type { Described, Reported } from '../protocol.ts';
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
let labelIndex = new WeakMap<Node, Map<Element, HTMLLabelElement[]>>();
export const forgetLabels = (): void => void (labelIndex = new WeakMap());

export function labelsOf(element: Element): HTMLLabelElement[] {
  const root = element.getRootNode() as Document | ShadowRoot;
  let index = labelIndex.get(root);
  if (!index) {
    labelIndex.set(root, (index = new Map<Element, HTMLLabelElement[]>()));
    for (const label of root.querySelectorAll('label')) {
      const { control } = label;
      if (control) index.set(control, [...(index.get(control) ?? []), label]);
    }
  }
  return index.get(element) ?? [];
}

/** How an element's content is put into one text. */
export interface ContentStyle {
  betweenBlocks: string;
  written: (node: Text, text: string) => string;
  /** Whether an element's `aria-label` stands in for what it holds. */
  takesLabel: (element: Element) => boolean;
}
const AS_A_NAME: ContentStyle = { betweenBlocks: ' ', written: (_node, text) => text, takesLabel: () => true };

/** The text inside an element, with images by their alternatives. The values of fields never become part of a name. */
export function contentOf(
  root: Element,
  limit = MAX_NAME_LENGTH * 2,
  { betweenBlocks, written, takesLabel } = AS_A_NAME,
): string {
  let text = '';
  const gather = (element: Element, style: CSSStyleDeclaration) => {
    const readable = element === root || (style.visibility === 'visible' && !isUnreadable(style));
    for (const node of childrenOf(element)) {
      if (text.length > limit) return;
      if (node instanceof Text && readable) text += written(node, textOf(node).replace(/\s+/g, ' '));
      if (
        !(node instanceof Element) ||
        node.matches('input,select,textarea,style,script,noscript,[role=menu],[role=group]')
      )
        continue;
      if (isMarkedEditor(node)) continue;
      const inner = getComputedStyle(node);
      if (inner.display === 'none' || inner.opacity === '0') continue;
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
  };
  if (!isMarkedEditor(root)) gather(root, getComputedStyle(root));
  return tidy(text);
}

const attributeOf = (element: Element, name: string) => maskText(element.getAttribute(name) ?? '');

const svgTitle = (element: Element) =>
  element instanceof SVGSVGElement ? element.querySelector('title')?.textContent : undefined;

export function labelledBy(element: Element): string {
  const root = element.getRootNode() as Document | ShadowRoot;
  const sources = (element.getAttribute('aria-labelledby') ?? '')
    .split(/\s+/)
    .flatMap((id) => (id && root.getElementById(id)) || []);
  return sources.map((source) => attributeOf(source, 'aria-label') || contentOf(source)).join(' ');
}

/** Whether a label that HTML ties to nothing is a control's name through ARIA. */
export function namesAControl(label: HTMLLabelElement): boolean {
  const root = label.getRootNode() as Document | ShadowRoot;
  const named = label.id ? root.querySelector(`[aria-labelledby~="${CSS.escape(label.id)}"]`) : null;
  const role = named?.checkVisibility({ visibilityProperty: true }) ? roleOf(named) : '';
  return isControlRole(role) || role === 'radiogroup';
}

function nativeName(element: Element): string {
  const codeEditor = codeEditorOf(element);
  // Some put the caret's position in the name, which would void the ref at every key.
  if (codeEditor) return /^\D+$/.exec(nameOf(codeEditor.input, 'textbox'))?.[0] ?? 'Code editor';
  if (element instanceof HTMLInputElement && ['button', 'submit', 'reset'].includes(element.type)) {
    return maskText(element.value) || (element.type === 'submit' ? 'Submit' : element.type === 'reset' ? 'Reset' : '');
  }
  if (element.matches('input,select,textarea,progress,meter,button[role]')) {
    return (
      labelsOf(element)
        .map((label) => contentOf(label))
        .join(' ') || attributeOf(element, 'alt')
    );
  }
  const caption = element.matches('fieldset,table') ? element.querySelector(':scope > :is(legend,caption)') : undefined;
  return caption ? contentOf(caption) : maskText(element.getAttribute('alt') ?? svgTitle(element) ?? '');
}

export const isNamedByContent = (role: string): boolean =>
  (isControlRole(role) && !FIELD_ROLES.has(role)) || ['', 'clickable', 'draggable', 'heading', 'row'].includes(role);

export function nameOf(element: Element, role: string): string {
  const attribute = (name: string) => tidy(attributeOf(element, name));
  const name =
    tidy(labelledBy(element)) ||
    attribute('aria-label') ||
    tidy(nativeName(element)) ||
    (isNamedByContent(role) ? contentOf(element) : '') ||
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
  const name = nameOf(element, role);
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

/** Text and rows have no accessible name, so a ref to one stands for the text that it had. */
export const fingerprintOf = (element: Element | undefined): string => element?.textContent.slice(0, 500) ?? '';

export function isAsReported(element: Element, name: string, reported: Reported): boolean {
  if ('fingerprint' in reported) return fingerprintOf(element) === reported.fingerprint;
  // A long name is reported cut short.
  return (
    name === reported.name ||
    (reported.name.length > 50 && reported.name.endsWith('…') && name.startsWith(reported.name.slice(0, -1)))
  );
}
