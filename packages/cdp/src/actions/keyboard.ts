import { ActionError, countOf, hint, mention, quote, say, toolFor, type ActionOf } from '@wheelhouse/base';
import type { Focus } from '@wheelhouse/page';
import type { PageDocument } from '../browser/frames.ts';
import { afterPart, type ActionContext } from '../context/action-context.ts';
import { chordName, chordOf, keyFor, parseChord, type Chord } from '../input/keys.ts';
import { destinationOf } from '../network/hosts.ts';
import { admitKey, admitPoint } from './admission.ts';
import { clickElement, pointerTarget } from './pointer.ts';
import { askLast } from './settle.ts';
import { acquire, namesElement } from './targets.ts';
import { cancelChooser } from './upload.ts';

const PRESSED_ROLES = new Set(['button', 'link', 'checkbox', 'radio', 'switch', 'menuitem', 'tab', 'option']);

type FocusIn = Focus & { document: PageDocument };

export async function press(ctx: ActionContext, chord: Chord): Promise<void> {
  if (ctx.turn.Gate?.isWatching) await admitKey(ctx, chord);
  if (ctx.secretFor) await guardSecret(ctx);
  await ctx.input('press', chord);
}

export async function findFocus(ctx: ActionContext): Promise<FocusIn | undefined> {
  const [focused] = await ctx.askAll((document) => document.call('focus'));
  return focused?.answer && { ...focused.answer, document: focused.document };
}

export async function key(ctx: ActionContext, { Key, Count = 1, Hold }: ActionOf<'key'>): Promise<void> {
  const chord = parseChord(Key);
  if (Hold) return hold(ctx, chord, Hold === 'down');
  // A lone character may be part of a password.
  const isCharacter =
    chord.key.text !== undefined && /^\S$/u.test(chord.key.key) && chord.modifiers.every((name) => name === 'Shift');
  const name = isCharacter ? 'the key' : chordName(chord);
  const pressed = `Pressed ${name}${Count > 1 ? ` ${Count} times` : ''}.`;
  if (chord.key.key === 'Escape') await cancelChooser(ctx);
  const mayBeLiteral = ctx.browser.device.platform.seemsMac && chord.modifiers.includes('Control');
  const isLiteral = mayBeLiteral && (await findFocus(ctx))?.isTerminal;
  const { document, tab } = ctx;
  for (let count = 1; count <= Count; count++) {
    // The rest were meant for the page as it was.
    if (count > 1 && (document.gone || tab.loads.navigating || ctx.tab !== tab)) return;
    if (count === Count) ctx.succeed(pressed);
    else ctx.fail(`Pressed ${name} ${count} of ${Count} times, and then the page changed.`);
    await press(ctx, { ...chord, isLiteral }).catch((error: unknown) => {
      throw count > 1 ? afterPart(`Pressed ${name} ${count - 1} of ${Count} times.`, error) : error;
    });
  }
  if (chord.key.key !== 'Tab') return;
  const focus = await askLast(ctx, findFocus(ctx));
  if (focus) ctx.succeed(say`${pressed} The focus is on ${mention(focus)}.`);
}

async function hold(ctx: ActionContext, chord: Chord, down: boolean): Promise<void> {
  const { key: main, modifiers } = chord;
  if (down) await admitKey(ctx, chord);
  ctx.succeed(down ? 'The key is held down.' : 'The key was let up.');
  const keys = [...modifiers.map(keyFor), main];
  for (const held of down ? keys : keys.toReversed()) await ctx.input('hold', held, down);
}

export async function type(ctx: ActionContext, action: ActionOf<'type'>): Promise<void> {
  const field = await focusTarget(ctx, action);
  if (!field?.takesText) {
    const holder = field ? say`${mention(field)} has the focus, and takes no text` : 'No field has the focus';
    throw new ActionError(
      'refused',
      say`${holder}. ${hint`Give a field's ref, or use ${toolFor('key')} for a shortcut.`}`,
    );
  }
  const label = mention(field);
  if (field.readOnly) throw new ActionError('refused', say`${label} is read-only. If it opens a picker, click it.`);
  const text = fillLabels(ctx, field.document, action.Text);
  const isSecret = text !== action.Text;
  const characters = Array.from(text.replace(/\r\n?/g, '\n'));
  const amount = (count: number) => (isSecret ? 'secret text' : countOf(count, 'character'));
  const typed = say`Typed ${amount(characters.length)} into ${label}`;
  // One key at a time, however slow the link, so that none is on its way when the floor changes hands.
  for (const [index, character] of characters.entries()) {
    if (index === characters.length - 1 && !action.Submit) ctx.succeed(say`${typed}.`);
    else ctx.fail(say`Typing into ${label} was cut short after ${amount(index + 1)}.`);
    await press(ctx, chordOf(character));
  }
  ctx.succeed(say`${typed}.`);
  ctx.secretFor = undefined;
  if (!isSecret && !/[\n\r\t]/.test(text))
    checkTyping(ctx, field, await (action.Submit ? findFocus(ctx) : askLast(ctx, findFocus(ctx))), text);
  if (!action.Submit || !ctx.outcome.success) return;
  ctx.succeed(say`${typed} and pressed Enter.`);
  await press(ctx, chordOf('Enter'));
}

/** Puts the focus on the action's target, if it has one, and says where it is. */
async function focusTarget(ctx: ActionContext, action: ActionOf<'type'>): Promise<FocusIn | undefined> {
  const target = { Ref: action.Ref, Selector: action.Selector };
  if (!namesElement(target)) {
    if (action.X !== undefined) {
      const { point } = await pointerTarget(ctx, { X: action.X, Y: action.Y });
      await admitPoint(ctx, point);
      await ctx.input('click', point);
    }
    return findFocus(ctx);
  }
  const { document, target: element, label, focus } = await acquire(ctx, target, { purpose: 'fill', prepare: {} });
  if (focus) return { ...focus, document };
  // A field that has the focus keeps its caret and selection.
  if (await ctx.ask(document.call('hasFocus', element.id))) return findFocus(ctx);
  if (await ctx.ask(document.call('focusField', element.id, 'end'))) {
    const field = await findFocus(ctx);
    if (field?.role === 'textbox' && field.handlesKeysItself) await press(ctx, parseChord('Control+End'));
    return field;
  }
  if (PRESSED_ROLES.has(element.role))
    throw new ActionError(
      'refused',
      say`${label} takes no text. ${hint`Use ${toolFor('click')}, or give a field's ref.`}`,
    );
  // Some fields appear, or take the focus, only after a click on their placeholder.
  const earlier = await findFocus(ctx);
  await clickElement(ctx, target);
  const now = await findFocus(ctx);
  if (now && now.id === earlier?.id && !(await ctx.ask(document.call('hasFocus', element.id)))) {
    throw new ActionError('refused', say`${label} takes no text. Give a field's ref.`);
  }
  return now;
}

function checkTyping(ctx: ActionContext, before: Focus, after: Focus | undefined, text: string): void {
  if (after?.id !== before.id || after.value === undefined || after.value.includes(text.trim().slice(-1000))) return;
  if (after.value === before.value && after.length === before.length && !after.handlesKeysItself) {
    ctx.fail(say`${mention(before)} did not take what was typed. It may be full, or take only certain characters.`);
  } else if (!after.handlesKeysItself)
    ctx.warn(`The page changed what was typed. The field holds ${quote(after.value, 300)}.`);
}

/** The text to enter in a document. If it holds a secret, the step's input is bound to that document. */
export function fillLabels(ctx: ActionContext, document: PageDocument, text: string): string {
  const { context } = ctx.browser;
  if (!context.Secrets.IsLabelled(text)) return text;
  const filled = context.Secrets.Fill(text, destinationOf(ctx.tab.frames.originOf(document.frameId)));
  ctx.secretFor = document;

  return filled;
}

/** Call before each input event. Keys go wherever the focus is, and another site's frame can take it. */
export async function guardSecret(ctx: ActionContext): Promise<void> {
  const document = ctx.secretFor;
  if (!document) return;
  if (ctx.tab.frames.documentOf(document.frameId) === document && (await ctx.ask(document.call('maskFocused')))) return;
  throw new ActionError(
    'refused',
    say`The focus left the field, so the rest of the secret was not typed. ${hint`Use ${toolFor('fill')} to try again.`}`,
  );
}
