// A selector can ask about a part of any text or attribute. Where a root holds a secret, it is asked of a masked copy.
import { lineageOf } from '../dom/tree.ts';
import { hasMasks, markOf } from './fields.ts';
import { maskText, textOf } from './text.ts';

type Root = Document | ShadowRoot;

/** Some frameworks copy a field's value into its attribute. */
const maskedAttribute = (element: Element, name: string, value: string) =>
  name === 'value' && markOf(element) ? '' : maskText(value);

function hidesSomething(root: Root, attributes: string[] | 'all'): boolean {
  const query = attributes === 'all' ? '*' : attributes.map((name) => `[${name}]`).join();
  return [...root.querySelectorAll(query)].some((element) =>
    (attributes === 'all' ? element.getAttributeNames() : attributes).some((name) => {
      const value = element.getAttribute(name) ?? '';
      return maskedAttribute(element, name, value) !== value;
    }),
  );
}

/** Runs a query on a copy in which nothing loads or runs, and gives the elements that its matches stand for. */
function inMaskedCopy(root: Root, query: (copy: Document | DocumentFragment) => Iterable<Node>): Element[] {
  const inert = document.implementation.createHTMLDocument();
  const copy = root instanceof Document ? inert : inert.createDocumentFragment();
  inert.documentElement.remove();
  copy.append(
    ...[...root.childNodes]
      .filter((node) => !(node instanceof DocumentType))
      .map((node) => inert.importNode(node, true)),
  );
  const show = NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT | NodeFilter.SHOW_COMMENT;
  const [originals, copies] = [document.createTreeWalker(root, show), inert.createTreeWalker(copy, show)];
  const sources = new Map<Node, Element>();
  for (let original, twin; (original = originals.nextNode()) && (twin = copies.nextNode());) {
    if (original instanceof Element && twin instanceof Element) {
      sources.set(twin, original);
      for (const attribute of twin.attributes)
        attribute.value = maskedAttribute(original, attribute.name, attribute.value);
    } else {
      const isSource = !(original instanceof Text) || original.parentElement?.matches('script,style,textarea');
      const isMarked = lineageOf(original).some(markOf);
      twin.nodeValue = isMarked ? '' : isSource ? maskText(original.nodeValue ?? '') : textOf(original as Text);
    }
  }
  return [...query(copy)].flatMap((match) => sources.get(match) ?? []);
}

export function selectAll(root: Root, selector: string): Element[] {
  const compared = [...selector.matchAll(/([\w-]+)\s*[~|^$*]?=/g)].map(([, name = '']) => CSS.escape(name));
  // An escape or a comment could hide the name of the attribute that is compared.
  const attributes = /\\|\/\*/.test(selector) ? 'all' : compared;
  const isProbing = selector.includes('=') && attributes.length > 0 && hasMasks() && hidesSomething(root, attributes);
  return isProbing
    ? inMaskedCopy(root, (copy) => copy.querySelectorAll(selector))
    : [...root.querySelectorAll(selector)];
}

export function selectByXPath(path: string): Element[] {
  const evaluate = (within: Document) => {
    const result = within.evaluate(path, within, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
    return Array.from({ length: result.snapshotLength }, (_, index) => result.snapshotItem(index)).filter(
      (node) => node instanceof Element,
    );
  };
  return hasMasks() ? inMaskedCopy(document, (copy) => evaluate(copy as Document)) : evaluate(document);
}
