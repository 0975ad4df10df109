import { WheelhouseError, type ActionOf } from '@wheelhouse/base';
import type { Focus } from '@wheelhouse/page';
import type { PageDocument } from '../browser/frames.ts';
import { chordName, chordOf, keyFor, parseChord, type Chord } from '../input/keys.ts';
import { countOf, nameElement, quote } from '../perception/wording.ts';
import { fillLabels, guardSecret } from '../secrets/labels.ts';
import { askLast } from '../settling/settle.ts';
import { clickElement, spotOf } from './pointer.ts';
import type { Step } from '../context/action-context.ts';
import { acquire, namesElement, tryToAcquire } from './targets.ts';

const PRESSED_ROLES = new Set(['button', 'link', 'checkbox', 'radio', 'switch', 'menuitem', 'tab', 'option']);

type FocusIn = Focus & { document: PageDocument };

export async function press(step: Step, chord: Chord): Promise<void> {
  if (step.secretFor) await guardSecret(step);
  await step.ask(step.browser.device.press(step.tab.session, step.turn, chord));
}

export async function findFocus(step: Step): Promise<FocusIn | undefined> {
  const [focused] = await step.askAll((document) => document.call('focus'));
  return focused?.answer && { ...focused.answer, document: focused.document };
}

export async function key(step: Step, { Key, Hold }: ActionOf<'key'>): Promise<void> {
  const chord = parseChord(Key);
  if (Hold) return hold(step, chord, Hold === 'down');
  // A lone character may be part of a password.
  const isCharacter =
    chord.key.text !== undefined && /^\S$/u.test(chord.key.key) && chord.modifiers.every((name) => name === 'Shift');
  step.succeed(isCharacter ? 'Pressed the key.' : `Pressed ${chordName(chord)}.`);
  await press(step, chord);
  if (chord.key.key !== 'Tab') return;
  const focus = await askLast(step, findFocus(step));
  if (focus) step.notes.push(`The focus is on ${nameElement(focus)}.`);
}

async function hold(step: Step, { key: main, modifiers }: Chord, down: boolean): Promise<void> {
  step.succeed(down ? 'The key is held down.' : 'The key was let up.');
  const keys = [...modifiers.map(keyFor), main];
  for (const held of down ? keys : keys.toReversed())
    await step.ask(step.browser.device.hold(step.tab.session, step.turn, held, down));
}

export async function type(step: Step, action: ActionOf<'type'>): Promise<void> {
  const field = await focusTarget(step, action);
  if (!field?.takesText) {
    const holder = field ? `${nameElement(field)} has the focus, and takes no text` : 'No field has the focus';
    throw new WheelhouseError('refused', `${holder}. Give a field's ref, or use browser_Key for a shortcut.`);
  }
  const label = nameElement(field);
  if (field.readOnly) throw new WheelhouseError('refused', `${label} is read-only. If it opens a picker, click it.`);
  const text = fillLabels(step, field.document, action.Text);
  const isSecret = text !== action.Text;
  const characters = Array.from(text.replace(/\r\n?/g, '\n'));
  const amount = (count: number) => (isSecret ? 'secret text' : countOf(count, 'character'));
  const typed = `Typed ${amount(characters.length)} into ${label}`;
  // One key at a time, however slow the link, so that none is on its way when the floor changes hands.
  for (const [index, character] of characters.entries()) {
    if (index === characters.length - 1 && !action.Submit) step.succeed(`${typed}.`);
    else step.fail(`Typing into ${label} was cut short after ${amount(index + 1)}.`);
    await press(step, chordOf(character));
  }
  step.succeed(`${typed}.`);
  step.secretFor = undefined;
  if (!isSecret && !/[\n\r\t]/.test(text))
    checkTyping(step, field, await (action.Submit ? findFocus(step) : askLast(step, findFocus(step))), text);
  if (!action.Submit || !step.outcome.success) return;
  step.succeed(`${typed} and pressed Enter.`);
  await press(step, chordOf('Enter'));
}

/** Puts the focus on the action's target, if it has one, and says where it is. */
async function focusTarget(step: Step, action: ActionOf<'type'>): Promise<FocusIn | undefined> {
  const target = { Ref: action.Ref, Selector: action.Selector };
  if (!namesElement(target)) {
    if (action.X !== undefined) {
      const { point } = await spotOf(step, { X: action.X, Y: action.Y });
      await step.ask(step.browser.device.click(step.tab.session, step.turn, point));
    }
    return findFocus(step);
  }
  const { document, target: element, label, focus } = await acquire(step, target, 'fill', {});
  if (focus) return { ...focus, document };
  // A field that has the focus keeps its caret and selection.
  if (await step.ask(document.call('hasFocus', element.id))) return findFocus(step);
  if (await step.ask(document.call('focusField', element.id, 'end'))) {
    const field = await findFocus(step);
    if (field?.role === 'textbox' && field.handlesKeysItself) await press(step, parseChord('Control+End'));
    return field;
  }
  if (PRESSED_ROLES.has(element.role))
    throw new WheelhouseError('refused', `${label} takes no text. Use browser_Click, or give a field's ref.`);
  // Some fields appear, or take the focus, only when what stands in for them is clicked.
  const earlier = await findFocus(step);
  await clickElement(step, (isLast) => tryToAcquire(step, target, 'click', isLast));
  const now = await findFocus(step);
  if (now && now.id === earlier?.id && !(await step.ask(document.call('hasFocus', element.id)))) {
    throw new WheelhouseError('refused', `${label} takes no text. Give a field's ref.`);
  }
  return now;
}

function checkTyping(step: Step, before: Focus, after: Focus | undefined, text: string): void {
  if (after?.id !== before.id || after.value === undefined || after.value.includes(text.trim().slice(-1000))) return;
  if (after.value === before.value && after.length === before.length && !after.handlesKeysItself) {
    step.fail(`${nameElement(before)} did not take what was typed. It may be full, or take only certain characters.`);
  } else if (!after.handlesKeysItself)
    step.notes.push(`The page changed what was typed. The field holds ${quote(after.value, 300)}.`);
}
