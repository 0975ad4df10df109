import { quote, type OutlineLine } from '@wheelhouse/base';
import { RunBrowser, type PageView } from './run-browser.ts';

// A long page is searched for the goal's own words before the model is asked, which often saves it a step.

const MAX_WORDS = 3;
const MIN_WORD_LENGTH = 5;
/** A word on more lines than this does not lead anywhere. */
const MAX_LINES_FOR_A_WORD = 12;
const MAX_LINE_LENGTH = 400;
const MAX_LENGTH = 1500;

/** The longest words are the likeliest to be rare. Scripts without spaces say more in fewer characters. */
function tellingWords(goal: string): string[] {
  const weigh = (word: string) => word.length * (/[\p{sc=Han}\p{sc=Katakana}\p{sc=Hangul}]/u.test(word) ? 3 : 1);
  const segments = new Intl.Segmenter(undefined, { granularity: 'word' }).segment(
    goal.replace(/\{\{.*?\}\}|\S+:\/\/\S+/g, ' '),
  );
  const words = new Set([...segments].flatMap(({ segment, isWordLike }) => (isWordLike ? segment.toLowerCase() : [])));
  return [...words]
    .filter((word) => weigh(word) >= MIN_WORD_LENGTH)
    .sort((a, b) => weigh(b) - weigh(a))
    .slice(0, MAX_WORDS);
}

/** The lines out of view that hold a rare word of the goal. */
export async function lookAhead(browser: RunBrowser, view: PageView, goal: string): Promise<OutlineLine[]> {
  const known = new Set(view.Lines.map(({ name }) => name));
  const found: OutlineLine[][] = [];
  for (const Find of view.IsPartial ? tellingWords(goal) : []) {
    const { lines = [] } = (await browser.act({ Kind: 'inspect', Find })).view ?? {};
    const matches = lines.filter(({ name }) => name.toLowerCase().includes(Find));
    if (matches.length <= MAX_LINES_FOR_A_WORD) found.push(matches);
  }
  let room = MAX_LENGTH;
  return found
    .sort((a, b) => a.length - b.length)
    .flat()
    .filter(({ name }) => !known.has(name) && known.add(name) && (room -= Math.min(name.length, MAX_LINE_LENGTH)) >= 0);
}

export const describeFound = ({ role, name, ref }: OutlineLine): string =>
  [role, quote(name, MAX_LINE_LENGTH), ref && `[${ref}]`].filter(Boolean).join(' ');
