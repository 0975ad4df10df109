// A copy of the document as it is at this moment, for the server to print. `print()` cannot be made to wait, and a page
// often undoes its print layout, or closes, in the next statement.
import { shadowRootOf } from '../dom/tree.ts';
import { isHidden, maskText, refreshMasks, secretsIn, textOf } from '../masking/text.ts';
import { SECRET_HIGHLIGHT } from '../protocol.ts';

const LEFT_OUT = 'script,noscript,template,base,meta,embed,object,link:not([rel~=stylesheet i])';
const MASK = '••••';

/** What the picture hides, the copy does not hold. */
const shown = (text: string) =>
  secretsIn(text).some(({ secret }) => isHidden(secret.typedBy)) ? maskText(text) : text;

const showsDots = (field: Element) => getComputedStyle(field).getPropertyValue('-webkit-text-security') !== 'none';

export function printCopy(): string {
  refreshMasks();
  return new Copier(document).html;
}

class Copier {
  /** Nothing loads or runs in it. */
  readonly #inert = document.implementation.createHTMLDocument();
  readonly #barred: Set<Node>;

  constructor(private readonly source: Document) {
    const ranges = source.defaultView?.CSS.highlights.get(SECRET_HIGHLIGHT) ?? [];
    this.#barred = new Set([...ranges].map(({ startContainer }) => startContainer));
  }

  get html(): string {
    const { source } = this;
    const root = this.#inert.createElement('div');
    this.#copyChildren(source, root);
    const base = Object.assign(this.#inert.createElement('base'), { href: source.baseURI });
    (root.querySelector('head') ?? root).prepend(base);
    return `${source.compatMode === 'CSS1Compat' ? '<!doctype html>' : ''}${root.innerHTML}`;
  }

  #copyChildren(from: Node, to: ParentNode): void {
    for (const node of from.childNodes) {
      if (node.nodeType === Node.TEXT_NODE) to.append(this.#textOf(node as Text));
      else if (node.nodeType === Node.ELEMENT_NODE && !(node as Element).matches(LEFT_OUT))
        to.append(this.#copy(node as Element));
    }
    for (const sheet of (from as Partial<DocumentOrShadowRoot>).adoptedStyleSheets ?? [])
      to.append(Object.assign(this.#inert.createElement('style'), { textContent: rulesOf(sheet) }));
  }

  /** Only a frame's own world knows what its masked text stands for. */
  #textOf(node: Text): string {
    if (!this.#barred.has(node)) return shown(node.data);
    return this.source === document ? textOf(node) : MASK;
  }

  #copy(element: Element): Element {
    const copy = this.#inert.importNode(element, false);
    for (const attribute of Array.from(copy.attributes)) {
      if (attribute.name.startsWith('on')) copy.removeAttributeNode(attribute);
      else if (shown(attribute.value) !== attribute.value) attribute.value = shown(attribute.value);
    }
    const root = shadowRootOf(element);
    if (root) {
      const template = copy.appendChild(this.#inert.createElement('template'));
      template.setAttribute('shadowrootmode', 'open');
      this.#copyChildren(root, template.content);
    }
    this.#copyChildren(element, copy);
    this.#copyState(element, copy);
    return element.localName === 'canvas' ? this.#pictureOf(element as HTMLCanvasElement, copy) : copy;
  }

  /** What an element shows that its markup does not say. */
  #copyState(element: Element, copy: Element): void {
    const field = element as HTMLInputElement;
    const value = () => (field.value && showsDots(field) ? MASK : shown(field.value));
    switch (element.localName) {
      case 'input':
        copy.setAttribute('value', value());
        return void copy.toggleAttribute('checked', field.checked);
      case 'textarea':
        return copy.replaceChildren(value());
      case 'option':
        return void copy.toggleAttribute('selected', (element as HTMLOptionElement).selected);
      case 'img':
        return copy.removeAttribute('loading');
      case 'style': {
        // Some libraries add their rules to an empty element's sheet.
        const { sheet, textContent } = element as HTMLStyleElement;
        return copy.replaceChildren(sheet && textContent.trim() === '' ? rulesOf(sheet) : cssOf(textContent));
      }
      case 'iframe':
      case 'frame': {
        // Another site's frame stays empty, since loading it again could repeat a request or show a secret.
        const inner = (element as HTMLIFrameElement).contentDocument;
        for (const name of ['src', 'srcdoc']) copy.removeAttribute(name);
        if (inner)
          copy.setAttribute(
            'src',
            `data:text/html;charset=utf-8,${encodeURIComponent(new Copier(inner).html.toWellFormed())}`,
          );
      }
    }
    if (element.matches('select,[contenteditable]') && showsDots(element))
      copy.replaceChildren(Object.assign(this.#inert.createElement('option'), { text: MASK }));
  }

  /** Where scripts are off, a canvas shows its content in place of its picture. */
  #pictureOf(canvas: HTMLCanvasElement, copy: Element): Element {
    const picture = this.#inert.createElement('img');
    for (const attribute of copy.attributes) picture.setAttributeNode(attribute.cloneNode() as Attr);
    try {
      // A text layer's mask lies over the canvas, and would not be in its picture.
      if (![...this.#barred].some((node) => isOver(node.parentElement, canvas))) picture.src = canvas.toDataURL();
    } catch {
      // It holds another site's picture.
    }
    return picture;
  }
}

function isOver(element: Element | null, canvas: Element): boolean {
  const [a, b] = [element?.getBoundingClientRect(), canvas.getBoundingClientRect()];
  return a !== undefined && a.left < b.right && a.right > b.left && a.top < b.bottom && a.bottom > b.top;
}

/** No script defines the copy's custom elements. */
const cssOf = (text: string) => shown(text).replaceAll(':defined', ':is(*)');
const rulesOf = (sheet: CSSStyleSheet) => cssOf([...sheet.cssRules].map(({ cssText }) => cssText).join('\n'));
