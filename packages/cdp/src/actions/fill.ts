import {
  ActionError,
  LOST_DIGITS,
  WheelhouseError,
  countOf,
  ignore,
  joined,
  keepsDigits,
  partsOfError,
  quote,
  say,
  type ActionOf,
  type FillField,
  type Message,
} from '@wheelhouse/base';
import type { FieldValue } from '@wheelhouse/page';
import { NotYet, type ActionContext } from '../context/action-context.ts';
import { chordOf, parseChord, type Chord } from '../input/keys.ts';
import { type Located } from '../perception/refs.ts';
import { DrawnList, isSameChoice } from './choose.ts';
import { fillLabels, guardSecret, press } from './keyboard.ts';
import { DatePicker } from './pick-date.ts';
import { clickElement } from './pointer.ts';
import { accepts, verdictOn, type Planned } from './read-back.ts';
import { BUSY_TIMEOUT_MS, askLast, settle } from './settle.ts';
import { refOf, tryToAcquire } from './targets.ts';

/** Longer text is not worth typing a second time, key by key. */
const MAX_RETYPED_LENGTH = 200;
const MAX_SUGGESTIONS_LISTED = 8;

type OnSetting = (label: Message) => void;

/** Returns the last field, as the page has it drawn now. The outcome is a success only if every field holds its value. */
export async function fill(ctx: ActionContext, { Fields }: ActionOf<'fill'>): Promise<Located | undefined> {
  // A host's own action is not parsed, and the page would turn a number into text.
  if (!Fields.every(({ Value }) => [Value].flat().every(keepsDigits)))
    throw new WheelhouseError('bad-input', `Value: ${LOST_DIGITS}.`);
  const filled: Planned[] = [];
  const progress = () => `Filled ${filled.length} of ${countOf(Fields.length, 'field')}`;
  if (Fields.length > 1) noteRefs(ctx, Fields);
  for (const field of Fields) {
    if (filled.length > 0) ctx.fail(`${progress()} before the page interrupted.`);
    // A select may submit its form as soon as it is set.
    const onSetting = (label: Message) => {
      if (filled.length === Fields.length - 1)
        ctx.succeed(say`Filled ${Fields.length === 1 ? label : countOf(Fields.length, 'field')}.`);
      else ctx.fail(`Filled ${filled.length + 1} of ${countOf(Fields.length, 'field')} before the page interrupted.`);
    };
    try {
      filled.push(await fillField(ctx, field, field, onSetting, filled.length === Fields.length - 1));
    } catch (error) {
      throw stopped(ctx, error, `${progress()}, and stopped at field ${filled.length + 1}.`);
    }
  }
  let values = await readAll(ctx, filled);
  if (await refillLost(ctx, Fields, filled, values)) values = await readAll(ctx, filled);
  judge(ctx, filled, values);
  const last = filled.at(-1);
  return last && { document: last.document, id: values.at(-1)?.redrawnAs ?? last.id };
}

/** The cause may quote the value, and the first line is published as an event, so it goes in a remark. */
function stopped(ctx: ActionContext, error: unknown, progress: string): unknown {
  if (!(error instanceof WheelhouseError) || ctx.signal.aborted) return error;
  const { outcome, remarks } = ctx.secretFor
    ? { outcome: ctx.masks.mask(error.message), remarks: [] }
    : partsOfError(error);
  return new ActionError(error.Code, progress, [outcome, ...remarks]);
}

/** Has the page remember the fields that refs name, before an earlier field can redraw them. */
function noteRefs(ctx: ActionContext, fields: FillField[]): void {
  const located = fields.map((field) => refTarget(ctx, field));
  for (const document of new Set(located.flatMap((field) => field?.document ?? []))) {
    const ids = located.flatMap((field) => (field?.document === document ? field.id : []));
    if (!document.gone) document.call('noteFields', ids).catch(ignore);
  }
}

/** A ref that is unknown is refused when its field's turn comes. */
function refTarget(ctx: ActionContext, field: FillField): Located | undefined {
  const ref = refOf(field);
  try {
    return ref === undefined ? undefined : ctx.browser.refs.resolve(ref);
  } catch {
    return undefined;
  }
}

/** Fills a field, and once more if the page drew another in its place meanwhile. */
async function fillField(
  ctx: ActionContext,
  field: FillField,
  first: FillField | Located,
  onSetting: OnSetting,
  isLast: boolean,
): Promise<Planned> {
  let known = 'document' in first ? first : refTarget(ctx, first);
  const attempt = async (target: FillField | Located) => {
    const planned = await planField(ctx, field, target, onSetting);
    known = planned;
    await execute(ctx, planned, isLast);
    ctx.secretFor = undefined;
    return planned;
  };
  return attempt(first).catch(async (error: unknown) => {
    if (!(error instanceof WheelhouseError) || error.Code !== 'not-found' || !known || known.document.gone) throw error;
    const { document, id } = known;
    await ctx.ask(document.call('settle', BUSY_TIMEOUT_MS));
    const redrawn = await ctx.ask(document.call('idDrawnNow', id));
    if (redrawn === undefined || redrawn === id) throw error;
    return attempt({ document, id: redrawn });
  });
}

const isSuperseded = (filled: Planned[], index: number) =>
  filled.slice(index + 1).some(({ document, id }) => document === filled[index]?.document && id === filled[index].id);

/** Fills again what the page lost by redrawing its form, or emptied on a choice elsewhere. Says whether it did. */
async function refillLost(
  ctx: ActionContext,
  fields: FillField[],
  filled: Planned[],
  values: (FieldValue | undefined)[],
): Promise<boolean> {
  const outcome = ctx.outcome;
  const isChoice = ({ plan }: Planned) => ['done', 'click', 'choose'].includes(plan.method);
  let didRefill = false;
  for (const [index, planned] of filled.entries()) {
    const [read, field] = [values[index], fields[index]];
    if (!read || !field || isSuperseded(filled, index) || verdictOn(planned, read) !== 'different') continue;
    const wasEmptied = read.value === '' && filled.some((other) => other !== planned && isChoice(other));
    // These may have been sent as soon as they were set, and then drawn afresh for the next time.
    const mayBeSent = index === filled.length - 1 && (isChoice(planned) || planned.isSecret || read.secret);
    if (!(read.redrawnAs ?? wasEmptied) || mayBeSent || planned.plan.method === 'boxes') continue;
    didRefill = true;
    ctx.settled = false;
    ctx.previews.clear();
    ctx.fail(say`The page emptied ${planned.label}, and interrupted when it was filled again.`);
    const target = { document: planned.document, id: read.redrawnAs ?? planned.id };
    filled[index] = await fillField(ctx, field, target, ignore, false).catch((error: unknown) => {
      throw stopped(ctx, error, `The page emptied field ${index + 1}, and it could not be filled again.`);
    });
  }
  ctx.outcome = outcome;
  return didRefill;
}

function planField(
  ctx: ActionContext,
  { Value }: FillField,
  target: FillField | Located,
  onSetting: OnSetting,
): Promise<Planned> {
  const before = ctx.outcome;
  return ctx.retry(async (isLast) => {
    // A secret is not sent to the page until its field has been found and masked.
    const isPlain = typeof Value === 'string' && !ctx.browser.context.Secrets.IsLabelled(Value);
    const prepare = isPlain ? { value: Value } : undefined;
    const acquired = await tryToAcquire(ctx, target, { purpose: 'fill', evenIfMoving: isLast, prepare });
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
  const { document, plan: how } = planned;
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
      return fillCodeEditor(ctx, planned);
    case 'suggest':
      await replaceSelection(ctx, how.expected);
      return takeSuggestion(ctx, planned);
    case 'pick':
      if (await new DatePicker(ctx, planned).pick(how.days)) return;
      return replan(ctx, planned, isLastField);
    case 'boxes':
      for (const [index, character] of Array.from(how.expected).entries()) {
        await ctx.ask(document.call('focusField', how.ids[index] ?? 0, 'all'));
        await press(ctx, chordOf(character));
      }
      return;
    case 'choose':
      return chooseOptions(ctx, planned, how);
    case 'slide':
      return slide(ctx, planned, Number(how.expected));
  }
}

async function replan(ctx: ActionContext, planned: Planned, isLastField: boolean): Promise<void> {
  const plan = await ctx.ask(planned.document.call('planFill', planned.id, planned.plan.expected));
  if (plan.method === 'refuse') throw new ActionError('bad-input', say`${planned.label} ${plan.reason}.`);
  planned.plan = plan;
  if (plan.method !== 'pick') await execute(ctx, planned, isLastField);
}

async function chooseOptions(ctx: ActionContext, planned: Planned, plan: { options: string[] }): Promise<void> {
  const list = new DrawnList(ctx, { document: planned.document, id: planned.id });
  plan.options = await list.replace(plan.options);
  planned.offered = list.clicked;
}

async function takeSuggestion(ctx: ActionContext, planned: Planned): Promise<void> {
  const { document, id, label, isSecret, plan } = planned;
  if (isSecret) return;
  const { chosen, offered } = await new DrawnList(ctx, { document, id }).takeSuggestion(
    plan.expected,
    plan.method === 'suggest',
  );
  if (chosen !== undefined) {
    planned.plan = { method: 'choose', expected: chosen, options: [chosen] };
    planned.offered = [chosen];
    if (!isSameChoice(chosen, plan.expected, true))
      ctx.remarks.push(say`Chose the suggestion ${quote(chosen, 150)} for ${label}.`);
    return;
  }
  if (offered.length === 0) return;
  planned.offered = offered.flatMap(({ name, title }) => [name, title]);
  const names = offered.slice(0, MAX_SUGGESTIONS_LISTED).map(({ name }) => quote(name, 80));
  const more = offered.length > names.length ? ` and ${offered.length - names.length} more` : '';
  planned.unchosen = say`${label} offered ${names.join(', ')}${more}, and none was chosen. Fill in one of them if it needs a choice.`;
}

async function selectAll(ctx: ActionContext, { document }: Located, chord = parseChord('Control+A')): Promise<void> {
  await press(ctx, chord);
  await ctx.ask(document.call('painted'));
}

/** An editor may be told of another platform than the browser is, by a script or a vendor's disguise. */
const otherSelectAll = ({ browser }: ActionContext): Chord => ({
  ...parseChord(browser.device.platform.seemsMac ? 'Control+A' : 'Meta+A'),
  isLiteral: true,
});

/** The text went in beside what was there, so nothing had been selected. */
const keepsOldText = ({ plan: { expected } }: Planned, { value = '' }: Partial<FieldValue> = {}) =>
  value.includes(expected) && value.trim() !== expected.trim();

async function fillCodeEditor(ctx: ActionContext, planned: Planned): Promise<void> {
  const { document, plan } = planned;
  for (const chord of [undefined, otherSelectAll(ctx)]) {
    if (chord && !keepsOldText(planned, await readField(ctx, planned))) return;
    await selectAll(ctx, planned, chord);
    ctx.signal.throwIfAborted();
    if (!plan.expected || planned.isSecret || !(await ctx.ask(document.call('paste', plan.expected))))
      await replaceSelection(ctx, plan.expected);
    await ctx.ask(document.call('painted'));
  }
}

async function replaceSelection(ctx: ActionContext, text: string): Promise<void> {
  if (!text) return press(ctx, chordOf('Backspace'));
  if (ctx.secretFor) await guardSecret(ctx);
  await ctx.input('insert', text);
}

const readField = (ctx: ActionContext, { document, id }: Located) => ctx.ask(document.call('readField', id));

async function holdsExpected(ctx: ActionContext, planned: Planned): Promise<boolean> {
  const read = await readField(ctx, planned);
  return !read || verdictOn(planned, read) !== 'different';
}

async function fillTextField(ctx: ActionContext, planned: Planned, isLastField: boolean): Promise<void> {
  const { document, id } = planned;
  const { expected } = planned.plan;
  await replaceSelection(ctx, expected);
  ctx.signal.throwIfAborted();
  const committed = document.call('commitIfHolds', id, expected, isLastField);
  const state = await (isLastField ? askLast(ctx, committed, (answer) => answer === 'done') : ctx.ask(committed));
  if (state === 'done') return;
  // A field with a mask may listen only to keys.
  if (
    state === 'differs' &&
    expected.length <= MAX_RETYPED_LENGTH &&
    !/[\n\t]/.test(expected) &&
    !(await holdsExpected(ctx, planned))
  ) {
    if (!(await ctx.ask(document.call('focusField', id, 'all')))) return;
    await replaceSelection(ctx, '');
    for (const character of expected) await press(ctx, chordOf(character));
  }
  // Leaving the field would cancel suggestions that come after a pause.
  if (isLastField || state === 'busy') await ctx.ask(document.call('settle', BUSY_TIMEOUT_MS));
  ctx.signal.throwIfAborted();
  if ((await ctx.ask(document.call('commitField', id))) === 'offers') await takeSuggestion(ctx, planned);
}

/** An editor keeps its own model, which follows real keys but not always a selection made by script. */
async function fillEditor(ctx: ActionContext, planned: Planned): Promise<void> {
  const { document, plan } = planned;
  await selectAll(ctx, planned);
  await replaceSelection(ctx, plan.expected);
  await ctx.ask(document.call('painted'));
  const held = (await readField(ctx, planned))?.value ?? plan.expected;
  const [bare, wanted] = [held, plan.expected].map((text) => text.replace(/\s/g, ''));
  if (held === plan.expected || (bare !== wanted && (await holdsExpected(ctx, planned)))) return;
  const linesIn = (text: string) => text.split('\n').length;
  if (bare === wanted && linesIn(held) === linesIn(plan.expected)) {
    ctx.signal.throwIfAborted();
    if (!planned.isSecret) await ctx.ask(document.call('keepSpaces', planned.id, plan.expected));
    return;
  }
  await selectAll(ctx, planned, keepsOldText(planned, { value: held }) ? otherSelectAll(ctx) : undefined);
  await replaceSelection(ctx, '');
  for (const [index, line] of plan.expected.split('\n').entries()) {
    // In a chat box, Enter alone would send the message.
    if (index > 0) await press(ctx, parseChord('Shift+Enter'));
    if (line) await replaceSelection(ctx, line);
  }
}

async function readAll(ctx: ActionContext, filled: Planned[]): Promise<(FieldValue | undefined)[]> {
  await settle(ctx);
  const valueOf = async ({ document, id }: Planned) =>
    ctx.previews.get(document)?.fields[id] ?? ctx.askFrame(document, () => document.call('readField', id));
  return ctx.ask(Promise.all(filled.map(valueOf)));
}

function judge(ctx: ActionContext, filled: Planned[], values: (FieldValue | undefined)[]): void {
  const wrong = filled.filter((planned, index) => {
    const read = values[index];
    // Where the last field has gone too, the page has moved on.
    if (!read && values.at(-1)) ctx.warn(say`${planned.label} is no longer on the page.`);
    return !isSuperseded(filled, index) && read !== undefined && !accepts(ctx, planned, read);
  });
  const labels = wrong.map(({ label }) => label);
  if (labels.length > 0) ctx.fail(say`The page did not keep the value of ${joined(labels, ', ')}.`);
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
