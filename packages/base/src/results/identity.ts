// What makes an element the same one on another visit, or after the page has drawn it again.
import {
  CELL_BREAK,
  CLOCK_TIME,
  RUN_TIME,
  foldText,
  steadyHeading,
  withoutAges,
  withoutCounts,
} from './steady-text.ts';

/** What an element is, and where a person would say that it is. */
export interface Meaning {
  Role?: string;
  Name?: string;
  /** Its name without what CSS draws, if that differs. A stored trace may know it by this one. */
  MarkupName?: string;
  /** Its name in the form of a row's text, if that has several blocks or a count. */
  Parts?: string;
  /** For an element without a name: a clue from its markup. */
  Hint?: string;
  /** The text of the row, card or small dialog that it is in. */
  Row?: string;
  /** The texts of what holds it, nearest first. Left out when the page shows for certain where its row ends. */
  Around?: string[];
  /** The heading that it, or its row, comes under. */
  Section?: string;
  /** The text of the larger row or card that holds its row. */
  Outer?: string;
}

/** A meaning, with what it took to tell the element from the others on its page. */
export interface ElementIdentity extends Meaning {
  /** The page had others of its role and name. */
  Repeated?: boolean;
  /** Another differed from it only in ages or counts, so those must be the same too. */
  Exact?: boolean;
  /** Nothing but their order told it from others. `Index` counts from 0. */
  Position?: { Index: number; Of: number };
}

/** These show or open a thing, and take their name from all the text inside them, ages and counts included. */
const NAMED_LIKE_ROWS = /^(row|link|tab|treeitem|clickable|draggable|element)$/;
/** Whether one of these is known to be `clickable` depends on the version that read the page. */
const MAY_TAKE_CLICKS = /^(clickable|element|row|listitem|menu|tablist)$/;
const MIN_WORDS_WITH_AN_AGE = 4;

/** A button's name is never loosened: "Delete 3 items" is not "Delete 300 items". */
function steadyName({ Role = '', Name = '', Parts }: Meaning): string {
  if (!NAMED_LIKE_ROWS.test(Role)) return foldText(Name);
  if (Parts !== undefined) return withoutCounts(Parts).replaceAll(CELL_BREAK, ' ');
  // Such as "3 open" and "Basket (2)".
  const isTally = /^(link|tab)$/.test(Role) && /^\d+ \S+$|^\S+ ?\(\d+\)$/.test(Name);
  if (isTally) return withoutCounts(Name.replace(/\(\d+\)$/, ''));
  return Name.split(' ').length >= MIN_WORDS_WITH_AN_AGE ? withoutAges(Name) : foldText(Name);
}

/** Whether it has the role and name. What `wanted` leaves out is not compared. */
export function isAlike(wanted: ElementIdentity, found: Meaning): boolean {
  const hasRole = wanted.Role === undefined || wanted.Role === found.Role;
  if (!hasRole && ![wanted, found].every(({ Role = '' }) => MAY_TAKE_CLICKS.test(Role))) return false;
  // The digits of `qty[0]` give only its position.
  const [hint, foundHint] = [wanted.Hint, found.Hint].map((clue) => clue?.replace(/\d+/g, ''));
  if (hint && foundHint && hint !== foundHint) return false;
  if (wanted.Name === undefined || foldText(wanted.Name) === foldText(found.Name)) return true;
  if (found.MarkupName !== undefined && foldText(wanted.Name) === foldText(found.MarkupName)) return true;
  return !wanted.Exact && steadyName(wanted) === steadyName(found);
}

const steadyFormFor = ({ Exact }: ElementIdentity) => (Exact ? foldText : withoutCounts);

/** With the mark of a run's own time in each cell where `wanted` has it. */
function withRunTimes(text: string | undefined, wanted: string | undefined): string | undefined {
  if (!wanted?.includes(RUN_TIME)) return text;
  const marks = wanted.split(CELL_BREAK);
  return text
    ?.split(CELL_BREAK)
    .map((cell, at) => (marks[at] === RUN_TIME && CLOCK_TIME.test(cell) ? RUN_TIME : cell))
    .join(CELL_BREAK);
}

function isInPlace(wanted: ElementIdentity, found: Meaning, hasRivals: boolean): boolean {
  const steady = steadyFormFor(wanted);
  const same = (a: string | undefined, b: string | undefined) => a === b || steady(a) === steady(withRunTimes(b, a));
  const heading = wanted.Exact ? foldText : steadyHeading;
  const sameSection = heading(wanted.Section) === heading(found.Section);
  if (wanted.Outer !== undefined && !same(wanted.Outer, found.Outer)) return false;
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
    const [fewer = [], more = []] = [wanted.Row, withRunTimes(found.Row, wanted.Row)]
      .map((text) => steady(text).split(CELL_BREAK))
      .sort((a, b) => a.length - b.length);
    return fewer.length > 1 && fewer.every((cell) => more.includes(cell));
  }
  // With no other row beside it, a page does not show where a row ends, so it may be any of what holds the element.
  const [row, layers] = isCertain(found) ? [found.Row, wanted.Around] : [wanted.Row, found.Around];
  const mayCompare = isCertain(found) || isCertain(wanted) || found.Row === undefined;
  return mayCompare && (layers ?? []).some((text) => (isCertain(found) ? same(text, row) : same(row, text)));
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
  const { Role, Name, Parts, Hint, Row, Around, Section, Outer } = element;
  const plain: ElementIdentity = { Role, Name, Parts, Hint, Row, Around, Section };
  if (elements.filter((found) => isAlike(plain, found)).length <= 1) return plain;
  const repeated = { ...plain, Repeated: true };
  const strictest = { ...repeated, Outer, Exact: true };
  // The further out a text is, the likelier it is to change.
  const nearest = Row === undefined ? (Around ?? []).map((_, at) => Around?.slice(0, at + 1)) : [];
  const telling = [
    ...nearest.map((layers) => ({ ...repeated, Around: layers })),
    repeated,
    { ...repeated, Outer },
    strictest,
  ].find((identity) => findSame(identity, elements) === element);
  if (telling) return telling;
  const twins = matchesOf(strictest, elements);
  return { ...strictest, Position: { Index: twins.indexOf(element), Of: twins.length } };
}
