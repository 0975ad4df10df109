// Takes a run's false starts out of its trace, so that a replay enters only what the page accepted.
import { stoppingAt, typedBy, type DraftStep } from './draft.ts';
import { isSameTarget } from './matching.ts';

const TEXT_FIELD = /^(textbox|searchbox|spinbutton)$/;
const TOGGLE = /^(checkbox|switch)$/;
const FIELD = /^(textbox|searchbox|spinbutton|combobox|checkbox|switch|radio|option)$/;
const EDITING_KEY = /^((control|ctrl|meta)\+a|backspace|delete|home|end|tab)$/i;

const roleOf = ({ Action }: DraftStep) => Action.Target?.Role ?? '';
const isEntry = ({ Action }: DraftStep) => Action.Method === 'fill' || Action.Method === 'type';
/** Whether the field's earlier value no longer matters. */
const replaces = ({ Action, Observed }: DraftStep) => Action.Method === 'fill' || Observed?.Replaced === true;
const onSame = (one: DraftStep, other: DraftStep) => isSameTarget(one.Action.Target, other.Action.Target);
const pressesEnter = ({ Action }: DraftStep) =>
  Action.Method === 'type' ? Action.PressEnter === true : Action.Method === 'keypress' && /^enter$/i.test(Action.Key);
export const submits = (step: DraftStep): boolean =>
  pressesEnter(step) || (step.Action.Method === 'click' && !FIELD.test(roleOf(step)));
const ledTo = ({ Precondition, Postcondition }: DraftStep) => (Postcondition ?? Precondition)?.UrlPattern;
const pathOf = (address = '') => address.replace(/\?[^#]*/, '');

/** A step that only moves the caret, clears a field or gets back to the form. */
const isIncidental = (step: DraftStep) => {
  const { Action } = step;
  if (Action.Method === 'keypress') return EDITING_KEY.test(Action.Key);
  return Action.Method === 'click'
    ? TEXT_FIELD.test(roleOf(step))
    : /^(dialog|goBack|scroll|wait)$/.test(Action.Method);
};

export function withoutFalseStarts(recorded: DraftStep[]): DraftStep[] {
  // A click on nothing that changed nothing matters only to a key, which it takes away from the focused field.
  let steps = recorded.filter(
    ({ Action, Observed }, at) =>
      !(Action.Target?.Blank && Observed?.Idle) || recorded[at + 1]?.Action.Method.startsWith('key'),
  );
  for (let at = 0; at < steps.length; at++) {
    const corrected = withCorrection(steps, at);
    if (corrected) [steps, at] = [corrected, -1];
  }
  return steps.filter((step, at) => !isOverwritten(step, steps.slice(at + 1)));
}

function isOverwritten(step: DraftStep, later: DraftStep[]): boolean {
  if (!isEntry(step) || submits(step) || step.Postcondition || !TEXT_FIELD.test(roleOf(step))) return false;
  const end = later.findIndex(({ Action, Postcondition }) => Action.Method !== 'fill' || Postcondition);
  return later.slice(0, end < 0 ? undefined : end).some((next) => onSame(step, next));
}

/** If the step at `at` sent a form that was refused, corrected and sent again: the steps with one sending. */
function withCorrection(steps: DraftStep[], at: number): DraftStep[] | undefined {
  const first = steps[at];
  if (!first || !submits(first)) return undefined;
  const again = steps.findIndex((step, index) => index > at && submits(step));
  const second = steps[again];
  if (!second || !(pressesEnter(first) || pressesEnter(second) || onSame(first, second))) return undefined;
  const start =
    steps.findLastIndex((step, index) => index < at && (submits(step) || step.Action.Method === 'navigate')) + 1;
  // Typing that ends with Enter is an entry and then a sending.
  const entryOf = (step: DraftStep): DraftStep[] =>
    step.Action.Method === 'type'
      ? [{ ...step, Action: { ...step.Action, PressEnter: undefined }, Postcondition: undefined }]
      : [];
  const entered = [...steps.slice(start, at), ...entryOf(first)];
  const between = [...steps.slice(at + 1, again), ...entryOf(second)];
  const corrections = between.filter((step) => !isIncidental(step) && step.Action.Method !== 'confirm');
  const earlierOf = (step: DraftStep) => entered.filter((earlier) => isEntry(earlier) && onSame(earlier, step));
  const redone = corrections.filter((step) => isEntry(step) && earlierOf(step).length > 0);
  // Two items that are added one after the other look the same, but both lead to the same place.
  const wentFurther = first.Observed?.KeptValues && redone.length > 0 && pathOf(ledTo(first)) !== pathOf(ledTo(second));
  const isSameForm = redone.length > 0 || (corrections.length > 0 && onSame(first, second));
  if (!(first.Observed?.Refused && isSameForm) && !wentFurther) return undefined;

  const isMergeable = (step: DraftStep) => {
    if (step.Postcondition) return false;
    if (isEntry(step)) return replaces(step) || earlierOf(step).length === 0;
    return FIELD.test(roleOf(step)) && !(TOGGLE.test(roleOf(step)) && entered.some((earlier) => onSame(earlier, step)));
  };
  if (!corrections.every(isMergeable)) {
    const wrong = entered.findIndex((step) => redone.some((later) => isEntry(step) && onSame(step, later)));
    const reason = 'The form was refused and then corrected in a way that only a model can repeat';
    return stoppingAt(steps, wrong < 0 ? at : start + wrong, reason);
  }

  // The refusal may have had an address of its own, and its words may be in the later targets' rows.
  const { Precondition } = first;
  const asksAgain = between.filter(({ Action }) => Action.Method === 'confirm');
  const kept = entered.flatMap((step): DraftStep[] => {
    if (step.Action.Method === 'confirm' && asksAgain.length > 0) return [];
    const last = isEntry(step) ? redone.findLast((later) => onSame(step, later)) : undefined;
    if (!last) return [step];
    if (earlierOf(last).at(-1) !== step) return [];
    return [{ ...step, MayFail: last.MayFail, Action: asFill(last, step) }];
  });
  const added = [...corrections.filter((step) => !redone.includes(step)), ...asksAgain];
  const sending: DraftStep['Action'] = !pressesEnter(second)
    ? (pressesEnter(first) ? second : first).Action
    : {
        Method: 'type',
        Target: (entryOf(second)[0] ?? corrections.findLast(isEntry))?.Action.Target,
        Text: '',
        PressEnter: true,
      };
  const sent = ledTo(second);
  const Postcondition = sent === Precondition?.UrlPattern ? undefined : { UrlPattern: sent };
  return [
    ...steps.slice(0, start),
    ...kept,
    ...added.map((step) => ({ ...step, Precondition })),
    { ...second, Action: sending, Precondition, Postcondition },
    ...steps.slice(again + 1),
  ];
}

/** The later step's value for the earlier one's field, whatever that holds when the page opens. */
function asFill({ Action }: DraftStep, { Action: { Target = {} } }: DraftStep): DraftStep['Action'] {
  return { Method: 'fill', Target, Value: Action.Method === 'fill' ? Action.Value : typedBy(Action).join('') };
}
