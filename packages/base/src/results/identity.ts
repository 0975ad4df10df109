// What makes an element the same one on another visit, or after the page has drawn it again.
import { CELL_BREAK, foldText, withoutAges, withoutCounts, withoutNamedCounts } from './steady-text.ts';

/** What an element is, and where a person would say that it is. */
export interface Meaning {
  Role?: string;
  Name?: string;
  /** For an element without a name: a clue from its markup. */
  Hint?: string;
  /** The text of the row, card or small dialog that it is in. */
  Row?: string;
  /** The texts of what holds it, nearest first. Left out when the page shows for certain where its row ends. */
  Around?: string[];
  /** The heading that it, or its row, comes under. */
  Section?: string;
}

/** A meaning, with what it took to tell the element from the others on its page. */
export interface ElementIdentity extends Meaning {
  /** The page had others of its role and name. */
  Repeated?: boolean;
  /** Another row differed from its own only in bare numbers, so those are not counts. */
  Exact?: boolean;
  /** Nothing but their order told it from others. `Index` counts from 0. */
  Position?: { Index: number; Of: number };
}

/** These take their name from all the text inside them, counts included. */
const NAMED_LIKE_ROWS = new Set(['row', 'clickable', 'draggable', 'element']);

/** Whether it has the role and name. What `wanted` leaves out is not compared. */
export function isAlike(wanted: ElementIdentity, found: Meaning): boolean {
  if (wanted.Role !== undefined && wanted.Role !== found.Role) return false;
  // The digits of `qty[0]` give only its position.
  const [hint, foundHint] = [wanted.Hint, found.Hint].map((clue) => clue?.replace(/\d+/g, ''));
  if (hint && foundHint && hint !== foundHint) return false;
  if (wanted.Name === undefined || wanted.Name === found.Name) return true;
  const steady = NAMED_LIKE_ROWS.has(wanted.Role ?? '') ? steadyFormFor(wanted) : withoutAges;
  return steady(wanted.Name) === steady(found.Name);
}

const steadyFormFor = ({ Exact, Position }: ElementIdentity) =>
  Position ? foldText : Exact ? withoutNamedCounts : withoutCounts;

function isInPlace(wanted: ElementIdentity, found: Meaning, hasRivals: boolean): boolean {
  const steady = steadyFormFor(wanted);
  const same = (a: string | undefined, b: string | undefined) => a === b || steady(a) === steady(b);
  const sameSection = withoutCounts(wanted.Section) === withoutCounts(found.Section);
  const isCertain = ({ Row, Around }: Meaning) => Row !== undefined && !Around;
  if (wanted.Row === undefined && !isCertain(found)) {
    if (!wanted.Repeated && !hasRivals) return true;
    const layers = wanted.Around ?? [];
    return (
      sameSection && (layers.length > 0 ? layers : [undefined]).every((text, at) => same(text, found.Around?.[at]))
    );
  }
  if (wanted.Section !== undefined && found.Section !== undefined ? !sameSection : wanted.Repeated && wanted.Section)
    return false;
  if (wanted.Row !== undefined && same(wanted.Row, found.Row)) return true;
  if (!isCertain(wanted) && !isCertain(found) && !wanted.Repeated && !hasRivals && found.Row !== undefined) {
    // A card with none beside it may be a whole form, which gains and loses messages.
    const [fewer = [], more = []] = [wanted.Row, found.Row]
      .map((text) => steady(text).split(CELL_BREAK))
      .sort((a, b) => a.length - b.length);
    return fewer.length > 1 && fewer.every((cell) => more.includes(cell));
  }
  // With no other row beside it, a page does not show where a row ends, so it may be any of what holds the element.
  const [row, layers] = isCertain(found) ? [found.Row, wanted.Around] : [wanted.Row, found.Around];
  const mayCompare = isCertain(found) || isCertain(wanted) || found.Row === undefined;
  return mayCompare && (layers ?? []).some((text) => same(text, row));
}

function matchesOf<T extends Meaning>(wanted: ElementIdentity, elements: T[]): T[] {
  const alike = elements.filter((found) => isAlike(wanted, found));
  return alike.filter((found) => isInPlace(wanted, found, alike.length > 1));
}

/** The one element that is the wanted one. Several are never guessed between. */
export function findSame<T extends Meaning>(wanted: ElementIdentity, elements: T[]): T | undefined {
  const matches = matchesOf(wanted, elements);
  const { Index, Of } = wanted.Position ?? { Index: 0, Of: 1 };
  return matches.length === Of ? matches[Index] : undefined;
}

/** The loosest identity that tells an element from the others, among which it must be. */
export function identityOf(element: Meaning, elements: Meaning[]): ElementIdentity {
  const { Role, Name, Hint, Row, Around, Section } = element;
  const plain: ElementIdentity = { Role, Name, Hint, Row, Around, Section };
  if (elements.filter((found) => isAlike(plain, found)).length <= 1) return plain;
  const repeated = { ...plain, Repeated: true };
  const telling = [repeated, { ...repeated, Exact: true }].find((identity) => findSame(identity, elements) === element);
  if (telling) return telling;
  const twins = matchesOf({ ...repeated, Position: { Index: 0, Of: 1 } }, elements);
  return { ...repeated, Position: { Index: twins.indexOf(element), Of: twins.length } };
}
