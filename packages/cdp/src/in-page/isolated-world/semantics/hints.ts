import { FIELD_ROLES, TOGGLE_ROLES } from './roles.ts';

const LONGEST_HINT = 40;
/** Made up by a framework or a bundler: `:r1:`, `ember412`, `css-8mmkcg`, `sc-bdVaJa`. */
const GENERATED = /^[:«_].*[:»_]$|\d{3}|^(css|sc|jss|svelte|ng|jsx)-|^[a-f\d-]{16,}$/i;
/** Spacing, colour and layout classes, such as `px-2`, `hover:bg-red` and `text-sm`. */
const UTILITY =
  /[:[/]|^-?([mp][xytblrse]?|[whzd]|size|gap|text|bg|border|rounded|shadow|font|items|justify|cursor|float|col)(-|$)/;
/** Words of a class that say how a thing looks or is built, and nothing of what it does. */
const SAYS_NOTHING = new Set(
  `fa fas far fab bi mdi ui mui material lucide glyphicon icon icons svg btn button link form control input field root
  base wrapper container inner outer item box flex inline block grid row relative absolute default primary secondary
  light dark outline outlined solid regular color size small medium large xs sm md lg xl fw active focus`.split(/\s+/),
);

const wordsOf = (name: string) => name.split(/[\W_]+|(?<=[a-z])(?=[A-Z])/).filter(Boolean);
const meaningOf = (name: string) => wordsOf(name).filter((word) => !SAYS_NOTHING.has(word.toLowerCase())).length;

function tellingClass(element: Element | null): string | undefined {
  const names = [...(element?.classList ?? [])].filter(
    (name) => !GENERATED.test(name) && !UTILITY.test(name) && meaningOf(name) > 0,
  );
  return names.sort((a, b) => meaningOf(b) - meaningOf(a))[0];
}

/** What the markup gives away about the purpose of an element that has no name. */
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
      : [!picture?.startsWith('data:') && picture?.split('/').pop(), tellingClass(icon), tellingClass(element)];
  const hint = [...own, element.getAttribute('href'), ...looks].find((text) => text && text.length > 1);
  return hint ? hint.trim().slice(0, LONGEST_HINT).toWellFormed() : undefined;
}
