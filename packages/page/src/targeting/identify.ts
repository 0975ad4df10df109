import { rectangleOf } from '../dom/geometry.ts';
import { elementOf } from '../dom/tree.ts';
import { fieldOf } from '../fields/fill.ts';
import { maskText } from '../masking/text.ts';
import type { Identified } from '../protocol.ts';
import { describe } from '../semantics/names.ts';
import { sensitiveKindOf } from '../semantics/sensitive.ts';
import { contextOf } from './locate.ts';

const NAMING_ATTRIBUTES = ['data-testid', 'id', 'name'];
/** Frameworks make up ids such as `:r1:` and `ember412` anew on each load. */
const LOOKS_GENERATED = /^[:«_].*[:»_]$|\d{3}|^[a-f\d-]{16,}$/i;

export function identify(ids: number[]): Identified[] {
  const selectors = new Selectors();
  return ids.flatMap((id) => {
    const element = elementOf(id);
    if (!element) return [];
    const { role: Role, name: Name } = describe(element);
    const Sensitive = sensitiveKindOf(fieldOf(element)) ? true : undefined;
    const Selector = selectors.of(element);
    return { id, Role, Name, Selector, Context: contextOf(element), Sensitive, Box: rectangleOf(element) };
  });
}

/** Remembers paths and positions, so that describing every control of a page is not quadratic. */
class Selectors {
  readonly #paths = new Map<Element, string>();
  readonly #positions = new Map<Element, number>();
  readonly #counts = new Map<Node, Map<string, number>>();

  of(element: Element): string {
    const path = this.#paths.get(element) ?? this.#byAttribute(element) ?? this.#byPosition(element);
    this.#paths.set(element, path);
    return path;
  }

  #byAttribute(element: Element): string | undefined {
    for (const name of NAMING_ATTRIBUTES) {
      const value = element.getAttribute(name);
      if (
        !value ||
        maskText(value) !== value ||
        LOOKS_GENERATED.test(value) ||
        this.#countsIn(element).get(`${name} ${value}`) !== 1
      )
        continue;
      return name === 'id' ? `#${CSS.escape(value)}` : `[${name}=${CSS.escape(value)}]`;
    }
    return undefined;
  }

  #byPosition(element: Element): string {
    const tag = CSS.escape(element.localName);
    if (element === document.body || element === document.documentElement) return tag;
    if (!this.#positions.has(element)) {
      const seen = new Map<string, number>();
      for (let sibling = element.parentNode?.firstElementChild; sibling; sibling = sibling.nextElementSibling) {
        seen.set(sibling.localName, (seen.get(sibling.localName) ?? 0) + 1);
        this.#positions.set(sibling, seen.get(sibling.localName) ?? 1);
      }
    }
    const own = `${tag}:nth-of-type(${this.#positions.get(element) ?? 1})`;
    return `${element.parentElement ? this.of(element.parentElement) : ':host'} > ${own}`;
  }

  #countsIn(element: Element): Map<string, number> {
    const root = element.getRootNode() as Document | ShadowRoot;
    let counts = this.#counts.get(root);
    if (counts) return counts;
    this.#counts.set(root, (counts = new Map<string, number>()));
    for (const name of NAMING_ATTRIBUTES) {
      for (const named of root.querySelectorAll(`[${name}]`)) {
        const key = `${name} ${named.getAttribute(name)}`;
        counts.set(key, (counts.get(key) ?? 0) + 1);
      }
    }
    return counts;
  }
}
