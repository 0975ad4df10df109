// Finds what a model made of a variable. Replayed as it is, that would give one person's details for the next.
import { CELL_BREAK, foldText, monthNamed } from '@wheelhouse/base';
import { decoded, partsOf, withParts } from './addresses.ts';
import { stoppingAt, typedBy, type DraftStep } from './draft.ts';
import type { ComputerUseTrace, TraceAction } from './trace.ts';
import { rewritten, withValues, withVariables } from './variables.ts';

/** What two ways of writing one phone number share, whatever their prefixes. */
const MIN_SHARED_DIGITS = 7;
const MIN_PIECE_LENGTH = 3;

const wordsOf = (text: string): string[] =>
  foldText(text)
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .match(/\p{L}+|\p{N}+/gu) ?? [];
const digitsOf = (text: string) => text.replace(/\D/g, '');

/** The numbers of a date or a time, with a month's name as its number. */
const numbersOf = (text: string) =>
  wordsOf(text).flatMap((word) => (/^\d+$/.test(word) ? Number(word) : (monthNamed(word) ?? [])));

function dateIn(value: string): number[] | undefined {
  const numbers = numbersOf(value.replace(/[T ]\d+:.*/, ''));
  const isDate = numbers.length === 3 && numbers.filter((number) => number >= 1 && number <= 31).length >= 2;
  return isDate ? numbers : undefined;
}

function minutesIn(text: string): number | undefined {
  const [, hours, minutes, half] = /^(\d{1,2})(?:[:.h](\d\d))?(?::\d\d)? ?([ap])?\.?m?\.?$/i.exec(text.trim()) ?? [];
  if (!minutes && !half) return undefined;
  const hour = half ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hours);
  return hour * 60 + Number(minutes ?? 0);
}

/** Equal for "1200", "1,200.00" and "€ 1.200". */
const amountIn = (text: string) =>
  /^\P{L}*\d\P{L}*$/u.test(text)
    ? digitsOf(text.replace(/[.,]00?(?!\d)|(?<=[.,]\d)0(?!\d)/, '')).replace(/^0+/, '')
    : '';

/** Whether the text has the whole of the value, however it is written. */
function restates(text: string, value: string): boolean {
  const [words, wanted] = [wordsOf(text), wordsOf(value)];
  const joined = wanted.join('');
  if (joined.length >= MIN_PIECE_LENGTH && wanted.every((word) => words.includes(word))) return true;
  if (joined.length > MIN_SHARED_DIGITS ? words.join('').includes(joined) : joined && words.join('') === joined)
    return true;
  const digits = digitsOf(value);
  if (digits.length >= MIN_SHARED_DIGITS && digitsOf(text).includes(digits.slice(-MIN_SHARED_DIGITS))) return true;
  const numbers = numbersOf(text).map((number) => number % 100);
  const date = dateIn(value);
  if (date && digitsOf(text).length === 8) numbers.push(...(digitsOf(text).match(/../g) ?? []).map(Number));
  if (date?.every((number) => numbers.includes(number % 100)) && numbers.length >= 3) return true;
  return minutesIn(value) !== undefined && minutesIn(value) === minutesIn(text);
}

/** Whether all of the text comes from the value, as a first name or a part of a phone number does. */
function isPieceOf(text: string, value: string, minLength: number): boolean {
  const [words, whole] = [wordsOf(text), wordsOf(value)];
  const joined = words.join('');
  if (joined.length < minLength) return false;
  if (words.every((word) => whole.includes(word)) || (amountIn(text) && amountIn(text) === amountIn(value)))
    return true;
  if (/^\d{3,}$/.test(joined) && digitsOf(value).length >= MIN_SHARED_DIGITS)
    return digitsOf(value).includes(joined.replace(/^0/, ''));
  const [numbers, date] = [numbersOf(text), dateIn(value)];
  return numbers.length > 0 && date !== undefined && numbers.every((number) => date.includes(number));
}

function enteredBy(action: TraceAction): string[] {
  if ('Url' in action) return partsOf(action.Url ?? '').map(({ value }) => decoded(value));
  if (action.Method !== 'tool') return typedBy(action);
  const texts: string[] = [];
  rewritten({ Input: action.Input }, (text) => (texts.push(text), text));
  return texts;
}

type Recorded = Pick<ComputerUseTrace, 'Goal' | 'GoalPostconditions'> & { Steps: DraftStep[] };

/** The trace as far as its first step that rests on a reworded variable, and without the page's rewordings of one. */
export function withoutDerived<T extends Recorded>(trace: T, values: Record<string, string>): T {
  const variables = Object.entries(values).filter(([, value]) => value !== '');
  if (variables.length === 0) return trace;
  const blanks = Object.fromEntries(variables.map(([name]) => [name, '\n']));
  const actions = withVariables({ actions: trace.Steps.map(({ Action }) => Action) }, values);
  /** What is left of each action besides the variables that a replay can fill in. */
  const rests = withValues(actions.actions, blanks);
  const unused = variables.filter(([name]) => !actions.Variables.includes(name));

  const sourcesOf = (action: TraceAction) =>
    variables.filter(([name, value]) => {
      // A lone "9" is the day of a date only if the date went nowhere else.
      const isUnused = !actions.Variables.includes(name);
      const isEntered = (text: string) =>
        restates(text, value) ||
        (('Url' in action ? isUnused : true) && isPieceOf(text, value, isUnused ? 1 : MIN_PIECE_LENGTH));
      const { Name = '', Row = '' } = action.Target ?? {};
      const isPicked = isUnused && action.Method === 'click' && isPieceOf(Name, value, 1);
      return enteredBy(action).some(isEntered) || isPicked || restates(Name, value) || cellsRestate(Row, value);
    });
  const sources = rests.map(sourcesOf);
  // The goal gave a value that went in under no form known here, so any text that the goal did not give may be it.
  const goal = foldText(trace.Goal);
  const lost = unused.filter((variable) => goal.includes(foldText(variable[1])) && !sources.flat().includes(variable));
  const isInvented = (text: string) => wordsOf(text).some((word) => !wordsOf(goal).includes(word));
  const suspects = rests.map((action, at) => [
    ...(sources[at] ?? []),
    ...(typedBy(action).some(isInvented) ? lost : []),
  ]);
  const index = suspects.findIndex(({ length }) => length > 0);
  const names = suspects[index]?.map(([name]) => name).join(', ');
  const Steps = names
    ? stoppingAt(
        trace.Steps,
        index,
        `It takes a model to put this run's value in the form that the page needs: ${names}`,
      )
    : trace.Steps;

  const isEcho = (text = '') => {
    const { Text: rest } = withValues(withVariables({ Text: text }, values), blanks);
    return variables.some(([, value]) => cellsRestate(rest, value));
  };
  const loosened = (UrlPattern: string) =>
    withParts(UrlPattern, ({ value, inQuery }) => (inQuery && isEcho(decoded(value)) ? '*' : value));
  return {
    ...trace,
    Steps: Steps.map((step) => {
      const { Action, Precondition, Postcondition } = step;
      const Around = Action.Target?.Around;
      const echoAt = Around?.findIndex((text) => isEcho(text)) ?? -1;
      return {
        ...step,
        Action: echoAt < 0 ? Action : { ...Action, Target: { ...Action.Target, Around: Around?.slice(0, echoAt) } },
        ...rewritten({ Precondition, Postcondition }, loosened),
      };
    }),
    GoalPostconditions: trace.GoalPostconditions.flatMap((condition) => {
      if (condition.Kind === 'url') return rewritten(condition, loosened);
      return isEcho(condition.Target.Name) ? [] : condition;
    }),
  };
}

/** Numbers from different cells do not make one date. */
const cellsRestate = (text: string, value: string) => text.split(CELL_BREAK).some((cell) => restates(cell, value));
