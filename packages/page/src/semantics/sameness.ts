// Whether an element is still what a reply said that it was.
import { withoutCounts } from '@wheelhouse/base/steady-text';
import { nodesInside } from '../dom/tree.ts';
import type { Described, Reported } from '../protocol.ts';
import { isCount } from './counts.ts';
import { blocksOf, describe, fingerprintOf, tidy } from './names.ts';

const MAX_SIBLINGS_COMPARED = 100;
const STATES = 'modified|unsaved( changes)?|edited|dirty|selected|current|active|expanded|collapsed|unread|new';
const STATE = new RegExp(String.raw`\s*(\((${STATES})\)|[,:–—-] (${STATES})$)`, 'gi');
/** A dirty mark, a tick, a caret or a sort arrow. */
const MARKS = /[*•●○◉✓✔▲▼△▽▴▾▸▶►↑↓]/g;
const BRACKETED_COUNT = /^[([]\d{1,3}\+?[)\]]|[([]\d{1,3}\+?( \p{L}+)?[)\]]$|,? \d+ (unread|new)( \p{L}+)?$/gu;
const BARE_COUNT = /^\d{1,3}\+?(?= \p{L})|(?<=\p{L}[:,]? ?)\d{1,3}\+?$/u;
/** Beside any other word, a number may be what tells one thing from the next: "Seat 12". */
const COUNTS =
  /^(inbox|drafts|spam|cart|basket|bag|like|star|(notification|message|alert|issue|comment|like|star|request)s)$/;

const steady = (text: string) =>
  withoutCounts(tidy(tidy(text.replace(STATE, '').replace(MARKS, '')).replace(BRACKETED_COUNT, ''))).replace(
    /:? #$/,
    '',
  );

const isBadge = (node: Node) =>
  node instanceof Text &&
  (isCount(node) || (/^\s*\d+\+?\s*$/.test(node.data) && node.parentElement?.matches('sup,[class*=badge i]') === true));

function saysTheSame(element: Element, now: string, before: string): boolean {
  const [present, earlier] = [steady(now), steady(before)];
  const words = (text: string) => text.replace(BARE_COUNT, '').replace(/[\s:,]+$|^\s+/g, '');
  // In "Send 3 messages", the number is what is done.
  const [, verb] = /^(\p{L}+)( all| the)? \d[\d,]* \p{L}/u.exec(now.toLowerCase()) ?? [];
  if (verb && !COUNTS.test(verb) && element.matches('button,[role=button],[role=menuitem]')) return false;
  if (!/\p{L}/u.test(present) || words(present) !== words(earlier)) return false;
  if (present === earlier || present === words(present) || COUNTS.test(words(present))) return true;
  const number = BARE_COUNT.exec(present)?.[0];
  return [...nodesInside(element)].some((node) => isBadge(node) && node.textContent?.trim() === number);
}

/** Among "Copy (1)" and "Copy (2)", the number is the name. */
function hasNamesake(element: Element, name: string): boolean {
  const siblings = [...(element.parentElement?.querySelectorAll(':scope > *') ?? [])].slice(0, MAX_SIBLINGS_COMPARED);
  return siblings.some((other) => other !== element && steady(describe(other).name) === steady(name));
}

/** `slightly` is by a count, an age, a mark of its state, or something that has opened inside it. */
export function howChanged(
  element: Element,
  { role, name }: Described,
  reported: Reported,
): 'not' | 'slightly' | 'wholly' {
  const [now, before] = 'name' in reported ? [name, reported.name] : [fingerprintOf(element), reported.fingerprint];
  // A long name is reported cut short.
  if (now === before || (before.length > 50 && before.endsWith('…') && now.startsWith(before.slice(0, -1))))
    return 'not';
  const mayUnfold = role === 'clickable' || role === 'treeitem' || element.hasAttribute('aria-expanded');
  const hasUnfolded = mayUnfold && before !== '' && blocksOf(element)[0] === before;
  return hasUnfolded || (saysTheSame(element, now, before) && !hasNamesake(element, name)) ? 'slightly' : 'wholly';
}
