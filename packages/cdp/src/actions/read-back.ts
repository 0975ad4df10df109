// Whether a field holds what it was given.
import { countOf, quote, say, type Message } from '@wheelhouse/base';
import type { FieldValue, FillPlan } from '@wheelhouse/page';
import type { ActionContext } from '../context/action-context.ts';
import type { Located } from '../perception/refs.ts';
import { isSameChoice, showsChoice, wordsStartAlike } from './choose.ts';

export interface Planned extends Located {
  label: Message;
  isSecret: boolean;
  plan: Exclude<FillPlan, { method: 'refuse' }>;
  /** The names in the field's list that its value may have turned into. */
  offered?: string[];
  /** What to say of that list if nothing comes to be chosen from it. */
  unchosen?: Message;
}

/** `chosen` is a choice that the page shows in other words, or outside the field. */
type Verdict = 'same' | 'reformatted' | 'different' | { chosen: string };

export function verdictOn({ plan, offered = [] }: Planned, read: FieldValue): Verdict {
  const { value, choices, beside = [], caveat } = read;
  const { method, expected } = plan;
  if (method === 'pick') return read.showsDays ? 'same' : 'different';
  if (method === 'paste')
    return value === expected || (caveat && showsCode(value, expected, caveat)) ? 'same' : 'different';
  if (method === 'choose') {
    if (showsChoice(read, plan.options)) return 'same';
    const names = (option: string) => (plan.options.length === 1 ? [option, ...offered] : [option]);
    const isShown = (option: string) =>
      beside.some((text) => names(option).some((name) => isSameChoice(text, name, true)));
    // A field may show its option by a part of the name, such as a code.
    const held = choices?.length === 1 ? choices[0]?.name : choices ? undefined : value;
    const isPart = held && offered.some((name) => isSameChoice(name, held));
    if (isPart || (!choices && plan.options.length > 0 && plan.options.every(isShown))) return 'same';
    return compareValues(expected, heldBy(plan, read));
  }
  const verdict = compareValues(expected, value);
  if (verdict === 'different' && method === 'done' && beside.includes(expected)) return { chosen: expected };
  if (verdict !== 'different' || (method !== 'suggest' && method !== 'insert') || expected === '') return verdict;
  // The page made a choice of the text by itself, as many do when the field is left.
  const shown = value === '' ? [...(choices ?? []).map(({ name }) => name), ...beside] : [value];
  const chosen = shown.find(
    (text) =>
      (isSameChoice(text, expected, true) && value === '') ||
      offered.some((name) => isSameChoice(text, name, true)) ||
      (method === 'suggest' && value !== '' && wordsStartAlike(text, expected)),
  );
  return chosen ? { chosen } : 'different';
}

const heldBy = (plan: Planned['plan'], { choices, value }: FieldValue) =>
  plan.method === 'choose' && choices ? choices.map(({ name }) => name).join(', ') : value;

/** Notes any difference from what was asked for, and says whether the field is as good as filled. */
export function accepts(ctx: ActionContext, planned: Planned, read: FieldValue): boolean {
  const { label, isSecret, plan, unchosen } = planned;
  const verdict = verdictOn(planned, read);
  const shown = (value: string) =>
    isSecret ? 'something else' : read.secret ? countOf(value.length, 'character') : quote(ctx.masks.mask(value), 300);
  if (typeof verdict === 'object') {
    ctx.remarks.push(say`The page took it as a choice: ${label} shows ${shown(verdict.chosen)}.`);
    return true;
  }
  if (unchosen) ctx.warn(unchosen);
  if (verdict === 'same') return true;
  const holds = shown(heldBy(plan, read));
  ctx.warn(
    verdict === 'reformatted'
      ? say`The page changed the value: ${label} holds ${holds}.`
      : say`${label} holds ${holds} instead. The page changed or refused the value; check what it allows.`,
  );
  // A masked card number may be grouped in fours, but a password must stay as it is.
  return verdict === 'reformatted' && (!read.isPassword || (isSecret && /^[\d\s/-]+$/.test(plan.expected)));
}

const linesOf = (text: string) =>
  text
    .split('\n')
    .map((line) => line.replace(/\s+/g, ' ').trim())
    .filter(Boolean)
    .join('\n');
const lettersAndDigits = (text: string) => text.toLowerCase().replace(/[^\p{L}\p{N}\p{Extended_Pictographic}\n]/gu, '');

/** Whether a field holds what it was given, the same thing in the page's own format, or something else. */
function compareValues(given: string, held: string): 'same' | 'reformatted' | 'different' {
  if (given === held) return 'same';
  const isAmount = /^-?\d+(\.\d+)?$/.test(given.trim());
  if (isAmount && /\d/.test(held) && Number(held.replace(/[^\d.-]/g, '')) === Number(given) && !/^0\d/.test(given))
    return 'reformatted';
  // 12.5 is not 125 in another format, nor 1250 the same as 12.50.
  if (isAmount && (/[.-]/.test(given) || /^\D*[\d,]+\.\d{1,2}\D*$/.test(held))) return 'different';
  const bare = lettersAndDigits(linesOf(given));
  return bare !== '' && bare === lettersAndDigits(linesOf(held)) ? 'reformatted' : 'different';
}

/** As far as can be told from what a code editor draws. */
function showsCode(drawn: string, given: string, caveat: FieldValue['caveat']): boolean {
  const [shown = '', whole = ''] = [drawn, given].map((text) => text.replace(/[^\S\n]/g, ''));
  return caveat === 'only-lines-in-view' ? drawn.includes('\n') && whole.includes(shown) : shown === whole;
}
