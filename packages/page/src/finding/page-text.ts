// The document's text as a person sees it, in one string that can be searched. What the picture masks is not in it.
import { childrenOf, documentRoots } from '../dom/tree.ts';
import { isTextLayerWord } from '../dom/visibility.ts';
import { hidesSecretIn, textInPicture } from '../masking/text.ts';

/** No match runs across it. It ends a block, and stands for each character of a secret. */
const BARRIER = '\0';
/** What these hold is not drawn as text of this document. */
const OPAQUE = new Set('audio canvas defs desc iframe noscript object select title video'.split(' '));
const SEARCHED_INPUTS = /^(text|search|url|tel|email|number|button|submit|reset)$/;
/** Accents, soft hyphens and characters without width. */
const IGNORED = '[\\u0300-\\u036f\\u00ad\\u200b-\\u200d\\u2060]';
const ACCENTED = /^(.)[\u0300-\u036f]+$/;
const PLAIN_FORMS: Partial<Record<string, string>> = { '‘': "'", '’': "'", '“': '"', '”': '"', ς: 'σ' };

/** A text node, or a field with its value. */
export type Source = Text | HTMLInputElement | HTMLTextAreaElement;

export interface PageText {
  text: string;
  parts: { source: Source; start: number; end: number }[];
  roots: Node[];
}

const folded = new Map<string, string>();

function foldCharacter(character: string): string {
  let plain = folded.get(character);
  if (plain === undefined) {
    const bare = ACCENTED.exec(character.normalize('NFD'))?.[1] ?? character;
    folded.set(character, (plain = /\s/.test(bare) ? ' ' : (PLAIN_FORMS[bare] ?? bare)));
  }
  return plain;
}

/** Without accents, and with one kind of space. Each character stays at its offset. */
const fold = (text: string) => text.replace(/[\t\n\r\u0080-\uffff]/g, foldCharacter);

/** Undefined if there is nothing to look for. */
export function patternFor(query: string): RegExp | undefined {
  const plain = fold(query.normalize())
    .replace(new RegExp(IGNORED, 'g'), '')
    .replaceAll(BARRIER, '')
    .replace(/ +/g, ' ');
  if (plain.trim() === '') return undefined;
  const steps = Array.from(plain, (character) =>
    character === ' ' ? ' +' : character.replace(/[\\^$.*+?()[\]{}|]/, '\\$&'),
  );
  return new RegExp((plain.startsWith(' ') ? '(?<! )' : '') + steps.join(`${IGNORED}*`), 'gi');
}

const isField = (element: Element): element is HTMLInputElement | HTMLTextAreaElement =>
  element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement;

function valueShownBy(field: HTMLInputElement | HTMLTextAreaElement): string {
  const isSearched = field instanceof HTMLTextAreaElement || SEARCHED_INPUTS.test(field.type);
  return isSearched && !hidesSecretIn(field.value) ? field.value : '';
}

/** As in Chrome, it includes what a closed `<details>` or `hidden="until-found"` would show. */
export function readPageText(): PageText {
  const pieces: string[] = [];
  const page: PageText = { text: '', parts: [], roots: [document] };
  let length = 0;
  const add = (text: string, source?: Source) => {
    if (source) page.parts.push({ source, start: length, end: length + text.length });
    pieces.push(text);
    length += text.length;
  };
  // A stack, since a page may be nested more deeply than calls can be.
  const pending: (Node | typeof BARRIER)[] = documentRoots();
  for (let node; (node = pending.pop());) {
    if (node === BARRIER) add(BARRIER);
    else if (node instanceof Text) add(textInPicture(node, BARRIER), node);
    if (!(node instanceof Element)) continue;
    const style = getComputedStyle(node);
    const { display } = style;
    const isCollapsed = style.contentVisibility === 'hidden' && node.getAttribute('hidden') !== 'until-found';
    if (display === 'none' || isCollapsed) continue;
    const isLegible = style.visibility === 'visible' && style.getPropertyValue('-webkit-text-security') === 'none';
    if (
      isField(node) ||
      OPAQUE.has(node.localName) ||
      !(/^(inline|contents|ruby)/.test(display) || isTextLayerWord(node, style))
    ) {
      add(BARRIER);
      pending.push(BARRIER);
    }
    if (node.localName === 'br') add(' ');
    if (isField(node) && isLegible) add(valueShownBy(node), node);
    if (isField(node) || OPAQUE.has(node.localName)) continue;
    const children = childrenOf(node);
    if (children[0]?.parentNode instanceof ShadowRoot) page.roots.push(children[0].parentNode);
    for (const child of children.reverse()) if (isLegible || child instanceof Element) pending.push(child);
  }
  page.text = fold(pieces.join(''));
  return page;
}
