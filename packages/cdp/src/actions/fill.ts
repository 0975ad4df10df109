import {
  ActionError,
  LOST_DIGITS,
  WheelhouseError,
  countOf,
  joined,
  keepsDigits,
  partsOfError,
  quote,
  say,
  type ActionOf,
  type FillField,
  type Message,
} from '@wheelhouse/base';
import type { FieldValue, FillPlan } from '@wheelhouse/page';
import { NotYet, type ActionContext } from '../context/action-context.ts';
import { chordOf, parseChord } from '../input/keys.ts';
import type { Located } from '../perception/refs.ts';
import { DrawnList, showsChoice } from './choose.ts';
import { fillLabels, guardSecret, press } from './keyboard.ts';
import { clickElement } from './pointer.ts';
import { BUSY_TIMEOUT_MS, askLast, settle } from './settle.ts';
import { tryToAcquire } from './targets.ts';

/** Longer text is not worth typing a second time, key by key. */
const MAX_RETYPED_LENGTH = 200;

interface Planned extends Located {
  label: Message;
  isSecret: boolean;
  plan: Exclude<FillPlan, { method: 'refuse' }>;
}

export async function fill(ctx: ActionContext, { Fields }: ActionOf<'fill'>): Promise<void> {
  // A host's own action is not parsed, and the page would turn a number into text.
  if (!Fields.every(({ Value }) => [Value].flat().every(keepsDigits)))
    throw new WheelhouseError('bad-input', `Value: ${LOST_DIGITS}.`);
  const filled: Planned[] = [];
  const progress = () => `Filled ${filled.length} of ${countOf(Fields.length, 'field')}`;
  for (const field of Fields) {
    if (filled.length > 0) ctx.fail(`${progress()} before the page interrupted.`);
    // A select may submit its form as soon as it is set.
    const onSetting = (label: Message) => {
      if (filled.length === Fields.length - 1)
        ctx.succeed(say`Filled ${Fields.length === 1 ? label : countOf(Fields.length, 'field')}.`);
      else ctx.fail(`Filled ${filled.length + 1} of ${countOf(Fields.length, 'field')} before the page interrupted.`);
    };
    try {
      const planned = await planField(ctx, field, onSetting);
      await execute(ctx, planned, filled.length === Fields.length - 1);
      ctx.secretFor = undefined;
      filled.push(planned);
    } catch (error) {
      if (!(error instanceof WheelhouseError) || ctx.signal.aborted) throw error;
      // The cause may quote the value, and the first line is published as an event, so it goes in a remark.
      const { outcome, remarks } = ctx.secretFor
        ? { outcome: ctx.masks.mask(error.message), remarks: [] }
        : partsOfError(error);
      throw new ActionError(error.Code, `${progress()}, and stopped at field ${filled.length + 1}.`, [
        outcome,
        ...remarks,
      ]);
    }
  }
  await settle(ctx);
  await readBack(ctx, filled);
}

function planField(ctx: ActionContext, field: FillField, onSetting: (label: Message) => void): Promise<Planned> {
  const before = ctx.outcome;
  return ctx.retry(async (isLast) => {
    const { Value } = field;
    // A secret is not sent to the page until its field has been found and masked.
    const isPlain = typeof Value === 'string' && !ctx.browser.context.Secrets.IsLabelled(Value);
    const prepare = isPlain ? { value: Value } : undefined;
    const acquired = await tryToAcquire(ctx, field, { purpose: 'fill', evenIfMoving: isLast, prepare });
    if (acquired instanceof NotYet) return acquired;
    const { document, id, label } = acquired;
    const value = Array.isArray(Value)
      ? Value.map((item) => fillLabels(ctx, document, item))
      : fillLabels(ctx, document, Value);
    const isSecret = ctx.secretFor !== undefined;
    if (isSecret) await ctx.ask(document.call('maskField', id));
    // Planning sets selects and dates itself, so it counts as input.
    ctx.signal.throwIfAborted();
    onSetting(label);
    const planned = acquired.plan ?? (await ctx.ask(document.call('planFill', id, value)));
    if (planned.method !== 'refuse') return { document, id, label, isSecret, plan: planned };
    ctx.outcome = before;
    const failure = say`${label} ${planned.reason}.`;
    if (planned.mayChange) return new NotYet(failure);
    throw new ActionError('bad-input', failure);
  });
}

async function execute(ctx: ActionContext, planned: Planned, isLastField: boolean): Promise<void> {
  const { document, id, plan: how } = planned;
  switch (how.method) {
    case 'done':
      return;
    case 'click':
      return clickElement(ctx, { document, id: how.id });
    case 'insert':
      return fillTextField(ctx, planned, isLastField);
    case 'edit':
      return fillEditor(ctx, planned);
    case 'paste':
      await selectAll(ctx, planned);
      ctx.signal.throwIfAborted();
      if (!how.expected || planned.isSecret || !(await ctx.ask(document.call('paste', how.expected))))
        await replaceSelection(ctx, how.expected);
      await ctx.ask(document.call('painted'));
      return;
    case 'suggest':
      await replaceSelection(ctx, how.expected);
      if (!planned.isSecret && (await new DrawnList(ctx, planned).takeSuggestion(how.expected)))
        planned.plan = { method: 'choose', expected: how.expected, options: [how.expected] };
      return;
    case 'boxes':
      for (const [index, character] of Array.from(how.expected).entries()) {
        await ctx.ask(document.call('focusField', how.ids[index] ?? 0, 'all'));
        await press(ctx, chordOf(character));
      }
      return;
    case 'choose':
      how.options = await new DrawnList(ctx, { document, id }).replace(how.options);
      return;
    case 'slide':
      return slide(ctx, planned, Number(how.expected));
  }
}

async function selectAll(ctx: ActionContext, { document }: Located): Promise<void> {
  await press(ctx, parseChord('Control+A'));
  await ctx.ask(document.call('painted'));
}

async function replaceSelection(ctx: ActionContext, text: string): Promise<void> {
  if (!text) return press(ctx, chordOf('Backspace'));
  if (ctx.secretFor) await guardSecret(ctx);
  await ctx.input('insert', text);
}

async function holdsExpected(ctx: ActionContext, { document, id, plan }: Planned): Promise<boolean> {
  const read = await ctx.ask(document.call('readField', id));
  return !read || compareValues(plan.expected, read.value, plan.method === 'edit') !== 'different';
}

async function fillTextField(ctx: ActionContext, planned: Planned, isLastField: boolean): Promise<void> {
  const { document, id } = planned;
  const { expected } = planned.plan;
  await replaceSelection(ctx, expected);
  ctx.signal.throwIfAborted();
  const committed = document.call('commitIfHolds', id, expected, isLastField);
  if (await (isLastField ? askLast(ctx, committed, Boolean) : ctx.ask(committed))) return;
  // A field with a mask may listen only to keys.
  if (expected.length <= MAX_RETYPED_LENGTH && !/[\n\t]/.test(expected) && !(await holdsExpected(ctx, planned))) {
    if (!(await ctx.ask(document.call('focusField', id, 'all')))) return;
    await replaceSelection(ctx, '');
    for (const character of expected) await press(ctx, chordOf(character));
  }
  // Leaving the field would cancel suggestions that come after a pause.
  if (isLastField) await ctx.ask(document.call('settle', BUSY_TIMEOUT_MS));
  ctx.signal.throwIfAborted();
  await ctx.ask(document.call('commitField'));
}

/** An editor keeps its own model, which follows real keys but not always a selection made by script. */
async function fillEditor(ctx: ActionContext, planned: Planned): Promise<void> {
  await selectAll(ctx, planned);
  await replaceSelection(ctx, planned.plan.expected);
  await ctx.ask(planned.document.call('painted'));
  if (await holdsExpected(ctx, planned)) return;
  await selectAll(ctx, planned);
  await replaceSelection(ctx, '');
  for (const [index, line] of planned.plan.expected.split('\n').entries()) {
    // In a chat box, Enter alone would send the message.
    if (index > 0) await press(ctx, parseChord('Shift+Enter'));
    if (line) await replaceSelection(ctx, line);
  }
}

async function readBack(ctx: ActionContext, filled: Planned[]): Promise<void> {
  const valueOf = async ({ document, id }: Planned) =>
    ctx.previews.get(document)?.fields[id] ?? ctx.askFrame(document, () => document.call('readField', id));
  const values = await ctx.ask(Promise.all(filled.map(valueOf)));
  const wrong = filled.filter((planned, index) => {
    const isSuperseded = filled
      .slice(index + 1)
      .some(({ document, id }) => document === planned.document && id === planned.id);
    const read = values[index];
    return !isSuperseded && read !== undefined && !accepts(ctx, planned, read);
  });
  const labels = wrong.map(({ label }) => label);
  if (labels.length > 0) ctx.fail(say`The page did not keep the value of ${joined(labels, ', ')}.`);
}

/** Notes any difference from what was asked for, and says whether the field is as good as filled. */
function accepts(ctx: ActionContext, { label, isSecret, plan: how }: Planned, read: FieldValue): boolean {
  const { secret, choices } = read;
  const value = how.method === 'choose' && choices ? choices.map(({ name }) => name).join(', ') : read.value;
  const { method: kind, expected } = how;
  if (how.method === 'choose' && showsChoice(read, how.options)) return true;
  if (kind === 'paste' && showsCode(value, expected)) return true;
  const verdict = compareValues(expected, value, kind === 'edit');
  if (verdict === 'same') return true;
  const holds = isSecret
    ? 'something else'
    : secret
      ? countOf(value.length, 'character')
      : quote(ctx.masks.mask(value), 300);
  ctx.remarks.push(
    verdict === 'reformatted'
      ? say`The page changed the value: ${label} holds ${holds}.`
      : say`${label} holds ${holds} instead. The page changed or refused the value; check what it allows.`,
  );
  // A masked card number may be grouped in fours, but a password must stay as it is.
  return verdict === 'reformatted' && (!read.isPassword || (isSecret && /^[\d\s/-]+$/.test(expected)));
}

const MAX_PRESSES = 300;
/** Page Up and Page Down are tried only when at least this many arrow presses remain. */
const MIN_STEPS_FOR_PAGE_KEY = 12;

/** Brings the focused slider as near to a value as its keys can. */
async function slide(ctx: ActionContext, { document, id }: Located, wanted: number): Promise<void> {
  const read = async () => Number((await ctx.ask(document.call('readField', id)))?.value);
  let now = await read();
  /** How far each key has been seen to move it. */
  const strides: { arrow?: number; page?: number } = {};
  for (let presses = 0; presses < MAX_PRESSES; presses++) {
    const distance = Math.abs(wanted - now);
    if (!(distance > (strides.arrow ?? 0) / 2)) return;
    const { arrow = Infinity, page = arrow * MIN_STEPS_FOR_PAGE_KEY } = strides;
    const size = page > 0 && distance >= page ? 'page' : 'arrow';
    await press(ctx, chordOf(`${size === 'page' ? 'Page' : 'Arrow'}${wanted > now ? 'Up' : 'Down'}`));
    const before = now;
    now = await read();
    if (now === before) now = await ctx.ask(document.call('painted')).then(read);
    if (now === before && size === 'arrow') return;
    strides[size] = Math.abs(now - before);
  }
}

const linesOf = (text: string) =>
  text
    .split('\n')
    .map((line) => line.replace(/\s+/g, ' ').trim())
    .filter(Boolean)
    .join('\n');
const lettersAndDigits = (text: string) => text.toLowerCase().replace(/[^\p{L}\p{N}\p{Extended_Pictographic}\n]/gu, '');

/** Whether a field holds what it was given, the same thing in the page's own format, or something else. */
function compareValues(given: string, held: string, inEditor: boolean): 'same' | 'reformatted' | 'different' {
  if (inEditor ? linesOf(given) === linesOf(held) : given === held) return 'same';
  const isAmount = /^-?\d+(\.\d+)?$/.test(given.trim());
  if (isAmount && /\d/.test(held) && Number(held.replace(/[^\d.-]/g, '')) === Number(given) && !/^0\d/.test(given))
    return 'reformatted';
  // 12.5 is not 125 in another format, nor 1250 the same as 12.50.
  if (isAmount && (/[.-]/.test(given) || /^\D*[\d,]+\.\d{1,2}\D*$/.test(held))) return 'different';
  const bare = lettersAndDigits(linesOf(given));
  return bare !== '' && bare === lettersAndDigits(linesOf(held)) ? 'reformatted' : 'different';
}

/** A code editor wraps lines, and draws only those in view. */
function showsCode(drawn: string, given: string): boolean {
  const [shown = '', whole = ''] = [drawn, given].map((text) => text.replace(/\s/g, ''));
  const isLong = given.split('\n').length > drawn.split('\n').length && drawn.includes('\n');
  return shown === whole || (isLong && whole.includes(shown));
}
