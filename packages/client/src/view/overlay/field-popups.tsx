import type { PickerType } from '@wheelhouse/base';
import { useEffect, useRef } from 'preact/hooks';
import { Buttons, Waiting, dismisser, type PromptProps } from './answering.tsx';
import { Choices } from './choices.tsx';
import { Popup } from './frames.tsx';

const PICKER_NAMES: Record<PickerType, string> = {
  date: 'Date',
  time: 'Time',
  'datetime-local': 'Date and time',
  month: 'Month',
  week: 'Week',
  color: 'Colour',
};

export function ListPopup({ prompt, state, steering }: PromptProps<'list'>) {
  const { PromptID, Options, Selected, Omitted } = prompt;
  const label = prompt.Label || 'Options';
  const choose = steering && ((Index: number) => void steering.submit({ Kind: 'answer-list', PromptID, Index }));
  return (
    <Popup label={label} box={prompt.Box} viewport={state.Viewport} onDismiss={dismisser(prompt, steering)}>
      <Choices kind="listbox" label={label} options={Options} selected={Selected} onChoose={choose} />
      {Omitted > 0 && <p class="hint">{Omitted} more. To reach one, close this list and type its first letters.</p>}
    </Popup>
  );
}

/** A field of the same type in the person's own browser, which brings its own calendar, clock or palette. */
export function PickerPopup({ prompt, state, steering }: PromptProps<'picker'>) {
  const { PromptID, Type, Value, Min, Max, Step } = prompt;
  const field = useRef<HTMLInputElement>(null);
  const label = prompt.Label || PICKER_NAMES[Type];
  const dismiss = dismisser(prompt, steering);
  useEffect(() => {
    try {
      field.current?.showPicker();
    } catch {
      // The person's press was too long ago. The field's own icon still opens it.
    }
  }, []);
  const submit = (event: Event) => {
    event.preventDefault();
    void steering?.submit({ Kind: 'answer-picker', PromptID, Value: field.current?.value ?? '' });
  };
  const limits = { min: Min || undefined, max: Max || undefined, step: Step || undefined };
  return (
    <Popup label={label} box={prompt.Box} viewport={state.Viewport} onDismiss={dismiss}>
      <form onSubmit={submit}>
        <h2>{label}</h2>
        {steering && <input ref={field} type={Type} aria-label={label} defaultValue={Value} {...limits} data-first />}
        {steering ? <Buttons action="Set" onCancel={dismiss} /> : <Waiting state={state} />}
      </form>
    </Popup>
  );
}
