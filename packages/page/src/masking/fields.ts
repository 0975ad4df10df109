// Which fields are masked. Such a field reads as `filled`, and shows dots in the picture.
import { hasSecrets, hidesSecretIn, isHidden } from './text.ts';

const FIELDS = 'input,textarea,select';
const DOTS = '-webkit-text-security';

export interface Mark {
  label: string;
  /** Empty once a second party has edited it, after which it is shown to neither. */
  typedBy: string;
}

const marks = new WeakMap<Element, Mark>();
/** Few, and kept so that a change of turn can repaint them. */
const covered = new Set<HTMLElement>();
/** A page that draws a field again may rewrite its style. */
const styleGuard = new MutationObserver((records) => records.forEach(({ target }) => coverField(target as Element)));

export const hasMasks = (): boolean => hasSecrets() || covered.size > 0;
export const showsDots = (field: Element): boolean =>
  field instanceof HTMLElement && field.style.getPropertyPriority(DOTS) !== '';
export const markOf = (field: Element): Mark | undefined => marks.get(field);

export function setMark(field: Element, mark: Mark | undefined): void {
  if (mark) marks.set(field, mark);
  else marks.delete(field);
  coverField(field);
}

/** All that a field holds, whatever is drawn in its place. */
export function rawValueOf(field: Element): string {
  if (field instanceof HTMLSelectElement) return field.selectedOptions[0]?.label ?? '';
  return field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement ? field.value : field.textContent;
}

/** Shows dots in the field, or no longer does, as its mark and its value demand. */
export function coverField(field: Element): void {
  if (!(field instanceof HTMLElement) || field.matches('[type=hidden],[type=checkbox],[type=radio]')) return;
  const mark = marks.get(field);
  const holdsSecret = () => field.matches(FIELDS) && hidesSecretIn(rawValueOf(field));
  const needsDots = (mark !== undefined && isHidden(mark.typedBy)) || holdsSecret();
  if (needsDots && !showsDots(field)) field.style.setProperty(DOTS, 'disc', 'important');
  if (!needsDots && covered.has(field) && showsDots(field)) field.style.removeProperty(DOTS);
  if ((needsDots || mark) && !covered.has(field)) {
    covered.add(field);
    styleGuard.observe(field, { attributeFilter: ['style'] });
  }
}

export function fieldsIn(scope: ParentNode): Element[] {
  return [...(scope instanceof Element && scope.matches(FIELDS) ? [scope] : []), ...scope.querySelectorAll(FIELDS)];
}

export function coverKnownFields(): void {
  for (const field of covered) {
    coverField(field);
    if (!field.isConnected) covered.delete(field);
  }
}

/** Its text must not leave as part of a name either. */
export const isMarkedEditor = (element: Element): boolean => marks.has(element) && !element.matches(FIELDS);
