import { modalLayers } from '../dom/layers.ts';
import { isShown } from '../dom/visibility.ts';
import { allRoots, idOf } from '../dom/tree.ts';
import { contentOf, describe } from '../semantics/names.ts';

const MAX_WARNINGS = 50;
const MAX_WARNING_LENGTH = 300;
const INVALID = '[aria-invalid=true]';
const WARNS =
  ':is([role=alert],[class*=error i],[class*=invalid-feedback],.alert-danger,.alert-warning):not(html,body,[class*=success i],[class*=no-error],[class*=boundary i])';

/** Enough of a document to tell whether an action has gone wrong, at far less cost than a reading. */
export function glance(): { warnings: string[]; modal: number | undefined } {
  const found = allRoots().flatMap((root) => [...root.querySelectorAll(`${INVALID},${WARNS}`)]);
  const warnings = found
    .filter((element) => !element.querySelector(WARNS) && isShown(element))
    .slice(0, MAX_WARNINGS)
    .map((element) => (element.matches(INVALID) ? describe(element).name : contentOf(element, MAX_WARNING_LENGTH)));
  const [modal] = modalLayers() ?? [];
  return { warnings: warnings.filter((text) => /\S/.test(text)), modal: modal && idOf(modal) };
}
