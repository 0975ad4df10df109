import type { ListOption } from '@wheelhouse/base';
import { Fragment } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';

const STEPS: Partial<Record<string, number>> = {
  ArrowDown: 1,
  ArrowUp: -1,
  PageDown: 10,
  PageUp: -10,
  End: Infinity,
  Home: -Infinity,
};
/** Letters that follow each other within this time spell the start of one option. */
const SPELLING_MS = 1000;

interface Props {
  kind: 'listbox' | 'menu';
  label: string;
  options: ListOption[];
  selected?: number;
  /** Absent for someone who only watches. */
  onChoose?: (index: number) => void;
}

/** Options to choose among as in a native list: by pointer, arrow keys or their first letters. */
export function Choices({ kind, label, options, selected = -1, onChoose }: Props) {
  const list = useRef<HTMLDivElement>(null);
  const spelling = useRef({ letters: '', at: -Infinity });
  const [active, setActive] = useState(selected);
  const enabled = options.flatMap(({ Disabled }, index) => (Disabled ? [] : [index]));

  function moveTo(index: number | undefined): void {
    if (index === undefined) return;
    setActive(index);
    const box = list.current;
    const option = box?.querySelector<HTMLElement>(`#option-${index}`);
    if (!box || !option) return;
    // Not `scrollIntoView`, which would also scroll the app around the view.
    const lowest = option.offsetTop + option.offsetHeight - box.clientHeight;
    box.scrollTop = Math.min(Math.max(box.scrollTop, lowest), option.offsetTop);
  }
  useLayoutEffect(() => moveTo(selected), []);

  function spell(letter: string, at: number): void {
    const letters = (at - spelling.current.at < SPELLING_MS ? spelling.current.letters : '') + letter.toLowerCase();
    spelling.current = { letters, at };
    const cycles = /^(.)\1*$/u.test(letters);
    const start = cycles ? letter.toLowerCase() : letters;
    const matching = enabled.filter((index) => options[index]?.Label.toLowerCase().startsWith(start));
    moveTo(matching.find((index) => (cycles ? index > active : index >= active)) ?? matching[0]);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const { key, timeStamp } = event;
    const step = STEPS[key];
    const isSpelling = timeStamp - spelling.current.at < SPELLING_MS;
    if (step) moveTo(enabled[Math.min(Math.max(enabled.indexOf(active) + step, 0), enabled.length - 1)]);
    else if (key === 'Enter' || key === 'Tab' || (key === ' ' && !isSpelling)) {
      if (enabled.includes(active) && !event.repeat) onChoose?.(active);
    } else if (Array.from(key).length === 1 && !event.ctrlKey && !event.metaKey) spell(key, timeStamp);
    else return;
    event.preventDefault();
  }

  return (
    <div
      ref={list}
      class="choices"
      role={kind}
      aria-label={label}
      aria-activedescendant={active >= 0 ? `option-${active}` : undefined}
      tabIndex={0}
      data-first
      onKeyDown={onChoose && onKeyDown}
    >
      {options.map(({ Label, Group, Disabled }, index) => (
        <Fragment key={index}>
          {Group && Group !== options[index - 1]?.Group && (
            <div class="group" aria-hidden="true">
              {Group}
            </div>
          )}
          <div
            id={`option-${index}`}
            role={kind === 'menu' ? 'menuitem' : 'option'}
            aria-selected={kind === 'menu' ? undefined : index === selected}
            aria-disabled={Disabled}
            aria-description={Group}
            data-active={index === active}
            onMouseMove={() => onChoose && !Disabled && setActive(index)}
            onClick={() => !Disabled && onChoose?.(index)}
          >
            {Label || '\u00a0'}
          </div>
        </Fragment>
      ))}
    </div>
  );
}
