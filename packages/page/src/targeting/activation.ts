import { modalLayers } from '../dom/layers.ts';
import { allRoots, childrenOf, elementAt, elementsInside, focusedElement, lineageOf } from '../dom/tree.ts';
import { isShown, paintsBackground } from '../dom/visibility.ts';
import { maskText, textOf } from '../masking/text.ts';
import type { Clues, Described, Point, Ring } from '../protocol.ts';
import { contentOf, describe, nameOf, tidy } from '../semantics/names.ts';
import { CONTROL_SELECTOR, roleOf, takesText } from '../semantics/roles.ts';
import { isMasked, sensitiveKindOf } from '../semantics/sensitive.ts';

// Which control a click or a key would set off, and what stands around it.

const MAX_TEXT_EACH_WAY = 4000;
/** An earlier neighbour is read this far, since a list's total is at its end. */
const MAX_NEIGHBOUR_LENGTH = 30_000;
const MAX_NEIGHBOURS = 300;
const MAX_FIELDS_IN_RING = 30;
const MAX_BUTTONS = 400;

const BUTTONS =
  'button,input:is([type=submit],[type=button],[type=image],[type=reset]),[role=button],[role=menuitem],[onclick]';
const SUBMITS = 'button:not([type=button i],[type=reset i]),input:is([type=submit],[type=image])';
const DIALOGS = 'dialog,[role=dialog],[role=alertdialog]';
const PAGE_BARS =
  ':is(header,footer):not(:is(main,article,section,aside,form,dialog,[role=dialog],[role=alertdialog]) *)';
const NAVIGATION = `nav,[role=navigation],[role=tablist],[role=contentinfo],${PAGE_BARS},h1,h2,h3,h4`;
const OPENERS = 'summary,[aria-expanded],[aria-pressed],[aria-haspopup]:not([aria-haspopup=false])';
const CARD_FRAME = /card|payment|checkout|cvc|cvv|iban|stripe|adyen|braintree|karte|carte|tarjeta/i;

const formOf = (element: Element) =>
  element instanceof HTMLInputElement || element instanceof HTMLButtonElement || element instanceof HTMLSelectElement
    ? element.form
    : element.closest('form');

/** A click on a control's text, icon or label is a click on the control. */
export function controlAt({ x, y }: Point): Described | undefined {
  const lineage = lineageOf(elementAt(x, y) ?? document);
  const label = lineage.find((element) => element instanceof HTMLLabelElement);
  const clickable = () => lineage.slice(0, 5).find((element) => describe(element).role === 'clickable');
  const control = lineage.find((element) => element.matches(CONTROL_SELECTOR));
  // A card or a row that takes clicks may hold a smaller thing that does too.
  const chosen = control?.matches(':not([onclick]),button,a,input') ? control : (label?.control ?? clickable());
  const element = chosen ?? lineage[0];
  return element && describe(element);
}

const buttonsIn = (holder: Element) =>
  elementsInside(holder).filter((element) => element.matches(BUTTONS) && isShown(element));

/** What the key may set off, the likeliest first. A field stands for a form that has no button. */
export function activatedBy(key: 'Enter' | ' ', withShortcut: boolean): Described[] {
  const focused = focusedElement();
  if (!focused || focused.matches('iframe,frame,embed,object') || !document.hasFocus()) return [];
  const isField = takesText(focused) || focused.matches(`select,input:not(${BUTTONS})`);
  const own = describe(focused);
  if (!isField && (focused.matches(CONTROL_SELECTOR) || own.role === 'clickable')) return [own];
  if (key === ' ' || (takesText(focused) && !focused.matches('input') && !withShortcut)) return [];
  return (isField ? enteredFrom(focused) : (modalLayers() ?? []).flatMap((layer) => buttonsIn(layer))).map((element) =>
    describe(element),
  );
}

/** The buttons that submit the field's form. The first is its default one. */
export function submitsOf(field: Element): Element[] {
  const form = formOf(field);
  return form
    ? [...(field.getRootNode() as Document).querySelectorAll(SUBMITS)].filter((button) => formOf(button) === form)
    : [];
}

export const follows = (button: Element, field: Element): boolean =>
  Boolean(field.compareDocumentPosition(button) & Node.DOCUMENT_POSITION_FOLLOWING);

export const buttonsAfter = (field: Element): Element[] =>
  lineageOf(field)
    .slice(1, 6)
    .map((holder) => buttonsIn(holder).filter((button) => follows(button, field)))
    .find(({ length }) => length > 0) ?? [];

function enteredFrom(field: Element): Element[] {
  const [byDefault] = submitsOf(field);
  if (byDefault) return [byDefault];
  // A script decides, and it usually does what the next button does.
  return roleOf(field) === 'searchbox' ? [] : [...buttonsAfter(field).slice(0, 2), field];
}

/** What can be pressed now, on the whole page or in its modal. */
export function pressables(): Described[] {
  const roots = modalLayers()?.flatMap((layer) => [layer, ...allRoots(layer)]) ?? allRoots();
  const all = roots.flatMap((root) => [...root.querySelectorAll(`${BUTTONS},a[href]`)]);
  const buttonsFirst = [...all.filter((one) => one.matches(BUTTONS)), ...all.filter((one) => !one.matches(BUTTONS))];
  return buttonsFirst
    .slice(0, MAX_BUTTONS)
    .filter(isShown)
    .map((element) => describe(element));
}

function actsOf(element: Element): Clues['acts'] {
  if (element.matches('input') && !element.matches(BUTTONS)) return 'submit';
  if (element.matches(SUBMITS) && formOf(element)) return 'submit';
  if (element.matches(OPENERS)) return 'opener';
  const isDressed = () =>
    element.matches('[role=button],[onclick],[data-method],[data-turbo-method],[class*=btn i],[class*=button i]') ||
    paintsBackground(getComputedStyle(element));
  return element.matches('a') && !isDressed() ? 'link' : 'button';
}

/** Other buttons, banners and old prices say nothing of this control. */
const BESIDE_THE_POINT = `button,[role=button],s,del,marquee,[role=marquee],[role=banner],nav,[role=navigation],header${PAGE_BARS}`;

const AS_SURROUNDINGS = {
  betweenBlocks: ' ',
  takesLabel: (element: Element) => !element.closest(BESIDE_THE_POINT),
  written({ parentElement: holder }: Text, text: string) {
    if (!holder || !/\S/.test(text)) return text;
    const isStruck = /\d/.test(text) && getComputedStyle(holder).textDecorationLine.includes('line-through');
    if (isStruck || holder.closest(BESIDE_THE_POINT)) return ' ';
    return holder.localName === 'sup' && /^\d\d$/.test(text) ? `.${text}` : text;
  },
};

function textOfNeighbour(node: Node, limit: number): string {
  if (node instanceof Text) return tidy(textOf(node));
  const isSilent = !(node instanceof Element) || node.matches('script,style,select,textarea');
  return isSilent || !isShown(node) ? '' : contentOf(node, limit, AS_SURROUNDINGS);
}

/** The neighbours come nearest first. */
function readNeighbours(nodes: Node[], room: number, limit = room): { texts: string[]; read: Element[] } {
  const texts: string[] = [];
  const read: Element[] = [];
  for (const node of nodes.slice(0, MAX_NEIGHBOURS)) {
    if (room <= 0) break;
    const text = textOfNeighbour(node, limit);
    if (text) texts.push(text);
    if (node instanceof Element) read.push(node);
    room -= text.length;
  }
  return { texts, read };
}

function fieldsIn(neighbours: Element[]): Pick<Ring, 'takesCard' | 'fields' | 'choices'> {
  const all = neighbours.flatMap((holder) => [holder, ...elementsInside(holder, 2000)]);
  const chosen = all.filter((element) =>
    element.matches('select,[type=radio]:checked,[role=radio][aria-checked=true],[aria-pressed=true]'),
  );
  const inputs = all
    .filter((element) => element.matches('input,iframe') && isShown(element))
    .slice(-MAX_FIELDS_IN_RING);
  const kinds = inputs.map((input) => (input.matches('input') ? sensitiveKindOf(input) : undefined));
  const isCardFrame = (frame: Element) =>
    frame.matches('iframe') &&
    ['title', 'name', 'id', 'src'].some((name) => CARD_FRAME.test(frame.getAttribute(name) ?? ''));
  return {
    takesCard: kinds.some((kind) => kind === 'card' || kind === 'security-code') || inputs.some(isCardFrame),
    choices: chosen
      .slice(-MAX_FIELDS_IN_RING)
      .map((element) =>
        element instanceof HTMLSelectElement
          ? maskText(element.selectedOptions[0]?.label ?? '')
          : describe(element).name,
      ),

    fields: inputs.flatMap((input, at) =>
      input instanceof HTMLInputElement && takesText(input) && !kinds[at] && !isMasked(input)
        ? { name: nameOf(input, 'textbox') || input.name, value: maskText(input.value).slice(0, 100) }
        : [],
    ),
  };
}

export function cluesOfControl(element: Element): Clues {
  const lineage = lineageOf(element);
  const floats = lineage.some((holder) => /fixed|absolute/.test(getComputedStyle(holder).position));
  const layers = (floats && modalLayers()) || [];
  const room = { before: MAX_TEXT_EACH_WAY, after: MAX_TEXT_EACH_WAY };
  const rings: Ring[] = [];
  for (const [depth, holder] of lineage.entries()) {
    const inner = lineage[depth - 1];
    if (!inner || holder === document.documentElement) continue;
    const children = childrenOf(holder);
    const at = children.indexOf(inner);
    const earlier = readNeighbours(children.slice(0, at).reverse(), room.before, MAX_NEIGHBOUR_LENGTH);
    const later = readNeighbours(children.slice(at + 1), room.after);
    const before = room.before > 0 ? earlier.texts.reverse().join('\n').slice(-room.before) : '';
    const after = later.texts.join('\n').slice(0, Math.max(room.after, 0));
    room.before -= before.length;
    room.after -= after.length;
    const isDialog = holder.matches(DIALOGS) || layers.includes(holder);
    const isRow = holder.matches('tr,li,article,[role=row],[role=listitem]');
    const kind = isDialog ? 'dialog' : holder.matches('form') ? 'form' : isRow ? 'row' : undefined;
    const own = depth === 1 && takesText(element) ? [element] : [];
    rings.push({ before, after, holder: kind, ...fieldsIn([...earlier.read, ...own, ...later.read]) });
    if (isDialog) break;
  }
  const inNavigation = lineage.some((holder) => holder.matches(NAVIGATION));
  return { ...describe(element), acts: actsOf(element), inNavigation, rings };
}

const STATEFUL =
  'input,select,textarea,[contenteditable],[aria-checked],[aria-pressed],[aria-valuenow],[role=combobox]';
/** A page renews these by itself. */
const RENEWED = /token|csrf|xsrf|nonce|captcha|turnstile|fingerprint|timestamp|signature/i;
const LOOKS_RANDOM = /^(?=.*\d)[\w+/=.-]{10,}$/;

function valueOf(field: Element): unknown {
  if (field instanceof HTMLSelectElement) return [...field.selectedOptions].map(({ value }) => value);
  if (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) {
    if ((RENEWED.test(field.name) || LOOKS_RANDOM.test(field.value)) && !isShown(field)) return undefined;
    return field.matches('[type=checkbox],[type=radio]') ? field.matches(':checked') : field.value;
  }
  return field.ariaChecked ?? field.ariaPressed ?? field.ariaValueNow ?? field.textContent;
}

/** What every field holds, secrets too, so that the server can tell whether any has changed. */
export const fieldValues = (): unknown[] =>
  allRoots()
    .flatMap((root) => [...root.querySelectorAll(STATEFUL)].map(valueOf))
    .filter((value) => value !== undefined);
