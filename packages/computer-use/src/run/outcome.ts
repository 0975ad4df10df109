import type { OutlineLine } from '@wheelhouse/base';
import type { PageView } from '../browser/run-browser.ts';
import { truncate } from '../models/templates.ts';
import { textsOf } from '../traces/answers.ts';

// What a page says of the work that was done on it, for a caller who cannot wait for the judge.

const MAX_OUTCOME_LENGTH = 400;
const MAX_OUTCOME_LINES = 3;

/** The lines of text that the page did not show before. */
export function newsBetween(before: PageView, now: PageView): OutlineLine[] {
  const known = new Set(textsOf(before.Lines));
  return now.Lines.filter((line) => textsOf([line]).some((text) => text && !known.has(text)));
}

/** Its announcement, or else its new heading with what follows, or else its new text. */
export function outcomeIn(news: OutlineLine[]): string | undefined {
  const announced = news.filter(({ role }) => role === 'status' || role === 'alert');
  const heading = Math.max(
    0,
    news.findIndex(({ role }) => role === 'heading'),
  );
  const lines = (announced.length > 0 ? announced : news.slice(heading)).slice(0, MAX_OUTCOME_LINES);
  const sentences = textsOf(lines).map((text) => (/[\p{L}\p{N}]$/u.test(text) ? `${text}.` : text));
  return truncate(sentences.join(' '), MAX_OUTCOME_LENGTH) || undefined;
}

/** Whether the page has plainly turned down what was sent. */
export function isTurnedDown(before: PageView, now: PageView): boolean {
  const invalid = ({ Lines }: PageView) => Lines.filter(({ states }) => states?.includes('invalid')).length;
  return invalid(now) > invalid(before);
}

/** An alert over a form that is still there is as often a complaint as a thank-you. */
export const isInDoubt = (news: OutlineLine[], now: PageView): boolean =>
  news.some(({ role }) => role === 'alert') && now.Lines.some(({ role }) => role === 'textbox');
