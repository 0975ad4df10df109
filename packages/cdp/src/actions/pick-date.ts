// Sets a read-only date as a person does, through its picker.
import { ActionError, hint, quoteEcho, say, toolFor, type Message } from '@wheelhouse/base';
import type { PickerStep } from '@wheelhouse/page';
import type { ActionContext } from '../context/action-context.ts';
import { chordOf } from '../input/keys.ts';
import type { Located } from '../perception/refs.ts';
import { press } from './keyboard.ts';
import { clickElement } from './pointer.ts';
import { BUSY_TIMEOUT_MS } from './settle.ts';

const MAX_STEPS = 240;

export class DatePicker {
  constructor(
    private readonly ctx: ActionContext,
    private readonly field: Located & { label: Message },
  ) {}

  /** Says false if the field has turned out to take text, as some do once they are clicked. */
  async pick(days: string[]): Promise<boolean> {
    const [first = ''] = days;
    const opened = await this.#open(first);
    if (opened.step === 'closed' && opened.isEditable) return false;
    for (const day of days) await this.#clickDay(day, day === first ? opened : undefined);
    await this.#close(true);
    return true;
  }

  #settle(): Promise<unknown> {
    return this.ctx.ask(this.field.document.call('settle', BUSY_TIMEOUT_MS));
  }

  #click(id: number): Promise<void> {
    return clickElement(this.ctx, { document: this.field.document, id });
  }

  async #look(day: string, tried: ('set' | 'zoom')[] = []): Promise<PickerStep> {
    const { document, id, label } = this.field;
    await this.#settle();
    // Looking may set the picker's month or year.
    this.ctx.signal.throwIfAborted();
    const step = await this.ctx.ask(document.call('stepTowards', id, day, tried));
    if (!step) throw new ActionError('not-found', say`${label} is no longer on the page.`);
    return step;
  }

  /** A click on the field may close a picker that was open already. */
  async #open(day: string): Promise<PickerStep> {
    await this.#click(this.field.id);
    const step = await this.#look(day);
    if (step.step !== 'closed' || step.isEditable) return step;
    await this.#click(step.opener ?? this.field.id);
    return this.#look(day);
  }

  async #clickDay(day: string, known?: PickerStep): Promise<void> {
    const tried: ('set' | 'zoom')[] = [];
    const seen = new Set<string>();
    let step = known ?? (await this.#look(day));
    for (let count = 0; count < MAX_STEPS; count++) {
      if (step.step === 'day') return this.#click(step.id);
      if (step.step === 'closed')
        throw new ActionError(
          'refused',
          say`${this.field.label} is read-only, and no calendar opened. ${hint`Use ${toolFor('click')} to see what it offers.`}`,
        );
      if (step.step === 'disabled') {
        const others = step.nearest?.map((date) => day.slice(0, -2) + String(date).padStart(2, '0')).join(' or ');
        return this.#refuse(
          day,
          say`has that day disabled${others ? say`. The nearest that it takes is ${quoteEcho(others)}` : ''}`,
        );
      }
      const isRepeat = seen.has(`${step.step} ${step.view}`);
      seen.add(`${step.step} ${step.view}`);
      if (step.step === 'end' || (isRepeat && step.step === 'move'))
        return this.#refuse(
          day,
          step.view
            ? 'does not go to that month'
            : say`does not say which month it shows. ${hint`Use ${toolFor('click')}`}`,
        );
      if (isRepeat && (step.step === 'set' || step.step === 'zoom')) tried.push(step.step);
      else if ('id' in step) await this.#click(step.id);
      const { view } = step;
      step = await this.#look(day, tried);
      // Some pickers turn the page only in a later frame.
      if (step.step === 'move' && step.view === view) {
        await this.ctx.ask(this.field.document.call('painted'));
        step = await this.#look(day, tried);
      }
    }
    throw new ActionError(
      'refused',
      say`${this.field.label} is still not at ${quoteEcho(day)} after ${MAX_STEPS} steps of its calendar. Fill it again to go on.`,
    );
  }

  /** An open picker would cover the next field. */
  async #close(confirms: boolean): Promise<void> {
    const { ctx } = this;
    const { document, id } = this.field;
    await this.#settle();
    const open = await ctx.ask(document.call('openPickerOf', id));
    if (confirms && open?.confirm !== undefined) return this.#click(open.confirm);
    if (!open?.floats) return;
    const isInDialog = await ctx.ask(document.call('isInDialog', id));
    // Escape would close the dialog too.
    await press(ctx, chordOf(isInDialog ? 'Tab' : 'Escape'));
  }

  async #refuse(day: string, reason: Message): Promise<never> {
    await this.#close(false);
    throw new ActionError('refused', say`${this.field.label} does not take ${quoteEcho(day)}: its calendar ${reason}.`);
  }
}
