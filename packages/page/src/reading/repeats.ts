import type { Line } from '../protocol.ts';
import { MAX_NAME_LENGTH, clip, contentOf, fingerprintOf, hintOf } from '../semantics/names.ts';

const MAX_PARENT_NAME_LENGTH = 60;

/** The lines for an element and what is inside it, with nothing said twice. */
export function withoutRepeats(element: Element, holder: Line, inside: Line[]): Line[] {
  if (inside.length === 0) return [holder];
  const [first] = inside;
  const hasOwnText = inside.some((line) => !line.actionable && line.depth === holder.depth + 1);
  const isNamedByInside = holder.name === clip(contentOf(element), MAX_NAME_LENGTH);
  if (holder.role === 'clickable' && isNamedByInside && !hasOwnText)
    return inside.map((line) => ({ ...line, depth: line.depth - 1, glue: line === first ? holder.glue : line.glue }));
  const fingerprint = fingerprintOf(element);
  if (isNamedByInside && !hasOwnText)
    return [{ ...holder, name: '', hint: hintOf(element, holder.role), fingerprint }, ...inside];
  const title = inside.find((line) => line.name !== '');
  if (isNamedByInside && title?.role === 'text' && title.name.length <= MAX_NAME_LENGTH)
    return [{ ...holder, name: title.name, fingerprint }, ...inside.filter((line) => line !== title)];
  return [{ ...holder, name: clip(holder.name, MAX_PARENT_NAME_LENGTH), inRow: true }, ...inside];
}

export function asControl(control: Line, inside: Line[]): Line[] {
  if (inside.length === 0) return [control];
  const repeats = ({ role, name, value, states }: Line) =>
    (role === 'text' || role === 'clickable' || states?.includes('readonly') === true) &&
    (name === control.name || (name || value) === control.value);
  const kept = inside.filter((line) => !repeats(line));
  const isReadInside = kept.length === inside.length;
  return [{ ...control, name: clip(control.name, MAX_PARENT_NAME_LENGTH), inRow: isReadInside || undefined }, ...kept];
}
