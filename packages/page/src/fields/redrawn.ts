// A page may draw a form afresh while it is being filled, as when a country changes the address fields.
import { allRoots, elementOf, idOf, lineageOf } from '../dom/tree.ts';
import { isShown } from '../dom/visibility.ts';
import { labelsOf, loosely } from '../semantics/names.ts';

const FIELDS = 'input,select,textarea,[contenteditable],[role=combobox],[role=checkbox],[role=switch]';

interface Likeness {
  /** What it may be known by, the surest first. */
  names: string[];
  /** The next step of a wizard, or another row, may have a field of the same name. */
  place: string;
}

const noted = new Map<number, Likeness & { around: WeakRef<Element>[]; rivals: WeakSet<Element> }>();
const MAX_NOTED = 1000;

function likenessOf(field: Element): Likeness {
  const attribute = (name: string) => field.getAttribute(name) ?? '';
  const label = attribute('aria-label') || (labelsOf(field)[0]?.textContent ?? attribute('placeholder'));
  const heading = field.closest('form,dialog,section,main,body')?.querySelector('h1,h2,h3');
  const choice =
    field.matches('[type=checkbox],[type=radio],[role=checkbox],[role=switch]') && attribute('value') + label;
  return {
    names: [attribute('name'), attribute('id'), loosely(label)],
    place: [
      location.pathname,
      location.hash,
      heading?.textContent,
      choice,
      choice !== false && field.closest('tr,li')?.textContent,
    ].join('\n'),
  };
}

export function noteField(field: Element): void {
  if (noted.size > MAX_NOTED) noted.clear();
  const name = CSS.escape(field.getAttribute('name') ?? '');
  const rivals = name ? (field.getRootNode() as Document).querySelectorAll(`[name="${name}"]`) : [];
  const around = lineageOf(field).map((outer) => new WeakRef(outer));
  noted.set(idOf(field), { ...likenessOf(field), around, rivals: new WeakSet(rivals) });
}

export function noteFields(ids: number[]): void {
  for (const field of ids.flatMap((id) => elementOf(id) ?? [])) noteField(field);
}

/** The field itself while it is in the page, and then the one that is like it in the same place. */
export function drawnNow(id: number): Element | undefined {
  const [field, was] = [elementOf(id), noted.get(id)];
  if (field || !was) return field;
  const holder = was.around.map((outer) => outer.deref()).find((outer) => outer?.isConnected);
  const candidates = (holder ? [holder, ...allRoots(holder)] : [])
    .flatMap((root) => [...root.querySelectorAll(FIELDS)])
    .filter((other) => !was.rivals.has(other) && isShown(other))
    .map((other) => ({ other, ...likenessOf(other) }))
    .filter(({ place }) => place === was.place);
  const alike = was.names.map((name, index) => candidates.filter(({ names }) => name && names[index] === name));
  return alike.find(({ length }) => length === 1)?.[0]?.other;
}

export function idDrawnNow(id: number): number | undefined {
  const field = drawnNow(id);
  return field && idOf(field);
}
