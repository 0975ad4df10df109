import type { Line } from '../../protocol.ts';
import { hintOf } from '../semantics/hints.ts';
import { LONGEST_NAME, clip, contentOf } from '../semantics/names.ts';
import { isControlRole } from '../semantics/roles.ts';
import { fingerprintOf } from '../targeting/reported.ts';

const LONGEST_HOLDER_NAME = 60;

/** The lines for an element and what is inside it, with nothing said twice. */
export function withoutRepeats(element: Element, holder: Line, inside: Line[]): Line[] {
  if (inside.length === 0) return [holder];
  if (isControlRole(holder.role)) return asControl(holder, inside);
  const [first] = inside;
  const hasOwnText = inside.some((line) => !line.actionable && line.depth === holder.depth + 1);
  const isNamedByInside = holder.name === clip(contentOf(element), LONGEST_NAME);
  if (holder.role === 'clickable' && isNamedByInside && !hasOwnText)
    return inside.map((line) => ({ ...line, depth: line.depth - 1, glue: line === first ? holder.glue : line.glue }));
  const fingerprint = fingerprintOf(element);
  if (isNamedByInside && !hasOwnText)
    return [{ ...holder, name: '', hint: hintOf(element, holder.role), fingerprint }, ...inside];
  const title = inside.find((line) => line.name !== '');
  if (isNamedByInside && title?.role === 'text' && title.name.length <= LONGEST_NAME)
    return [{ ...holder, name: title.name, fingerprint }, ...inside.filter((line) => line !== title)];
  return [{ ...holder, name: clip(holder.name, LONGEST_HOLDER_NAME), inRow: true }, ...inside];
}

function asControl(control: Line, inside: Line[]): Line[] {
  const repeats = ({ role, name, states }: Line) =>
    (role === 'text' || role === 'clickable' || states?.includes('readonly') === true) &&
    (name === control.name || name === control.value);
  const kept = inside.filter((line) => !repeats(line));
  const isReadInside = kept.length === inside.length;
  return [{ ...control, name: clip(control.name, LONGEST_HOLDER_NAME), inRow: isReadInside || undefined }, ...kept];
}
