import { focusedElement, lineageOf } from '../dom/tree.ts';
import { isShown, showsText } from '../dom/visibility.ts';
import { isMarkedEditor } from '../masking/fields.ts';
import { maskText, secretsIn, textOf } from '../masking/text.ts';
import { clip, tidy } from '../semantics/names.ts';
import { codeEditorAround } from '../semantics/roles.ts';
import { isMasked } from '../semantics/sensitive.ts';

const MAX_SELECTION_LENGTH = 200;
const MAX_NODES_READ = 500;

function selectedInField(field: HTMLInputElement | HTMLTextAreaElement): string {
  const { value, selectionStart, selectionEnd } = field;
  const [from, to] = [selectionStart ?? 0, selectionEnd ?? 0];
  if (from === to || isMasked(field) || codeEditorAround(field)) return '';
  // A part of a secret would not be recognised, so the selection grows to the whole of it.
  const cut = secretsIn(value).filter((match) => match.from < to && match.to > from);
  return maskText(value.slice(Math.min(from, cut[0]?.from ?? from), Math.max(to, cut.at(-1)?.to ?? to)));
}

function selectedIn({ startContainer, startOffset, endContainer, endOffset }: AbstractRange): string {
  const range = new Range();
  range.setStart(startContainer, startOffset);
  range.setEnd(endContainer, endOffset);
  const walker = document.createTreeWalker(range.commonAncestorContainer, NodeFilter.SHOW_TEXT);
  walker.currentNode = startContainer.childNodes[startOffset] ?? startContainer;
  let [text, block]: [string, Element | undefined] = ['', undefined];
  let node: Node | null = walker.currentNode;
  for (let count = 0; node && count < MAX_NODES_READ && text.length <= MAX_SELECTION_LENGTH; count++) {
    const lineage = node instanceof Text && range.intersectsNode(node) ? lineageOf(node) : [];
    const [holder] = lineage;
    if (
      holder &&
      !holder.matches('textarea') &&
      isShown(holder) &&
      showsText(holder, getComputedStyle(holder), '') &&
      !lineage.some(isMarkedEditor)
    ) {
      const own = lineage.find((outer) => getComputedStyle(outer).display !== 'inline');
      const [from, to] = [node === startContainer ? startOffset : 0, node === endContainer ? endOffset : Infinity];
      text += (own === block ? '' : ' ') + textOf(node as Text, from, to).replace(/\s+/g, ' ');
      block = own;
    }
    node = walker.nextNode();
  }
  // A live range slows every later change to the nodes that it touches.
  range.selectNodeContents(document);
  return text;
}

/** The start of the selected text, masked. */
export function selectionIn(shadowRoots: ShadowRoot[]): string | undefined {
  const selection = getSelection();
  if (selection?.type !== 'Range' || (window !== top && !document.hasFocus())) return undefined;
  const focused = focusedElement();
  if (focused?.matches('iframe,frame')) return undefined;
  // A remote browser may be older than this method.
  const { getComposedRanges } = selection as Partial<Selection>;
  const [range] = getComposedRanges?.call(selection, { shadowRoots }) ?? [selection.getRangeAt(0)];
  const isField = focused instanceof HTMLInputElement || focused instanceof HTMLTextAreaElement;
  const text = isField && focused.selectionStart !== null ? selectedInField(focused) : range ? selectedIn(range) : '';
  return clip(tidy(text), MAX_SELECTION_LENGTH) || undefined;
}
