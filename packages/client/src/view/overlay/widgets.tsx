// The building blocks of what the view lays over the page: cards, popups and lists.
import type { ListOption, PagePrompt, Rectangle, SessionState, Viewport } from '@wheelhouse/base';
import { Fragment, type ComponentChildren } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { HolderControls } from '../input/holder-controls.ts';

interface FrameProps {
  label: string;
  /** Absent for someone who only watches, whose focus and clicks are left alone. */
  onDismiss?: () => void;
  children: ComponentChildren;
}

export const share = (length: number, whole: number): string => `${(length / whole) * 100}%`;

function useFrame(onDismiss: FrameProps['onDismiss']) {
  const ref = useRef<HTMLDivElement>(null);
  const answers = onDismiss !== undefined;
  useLayoutEffect(() => {
    const first = answers ? ref.current?.querySelector<HTMLElement>('[data-first]') : undefined;
    first?.focus({ preventScroll: true });
    if (first instanceof HTMLInputElement || first instanceof HTMLTextAreaElement) first.select();
  }, [answers]);
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === 'Escape' && !event.isComposing) onDismiss?.();
  };
  return { ref, onKeyDown, 'data-answers': answers };
}

/** A dialog in the middle of the page. */
export function Card({
  label,
  onDismiss,
  onSubmit,
  onKeyDown,
  children,
}: FrameProps & { onSubmit?: () => void; onKeyDown?: (event: KeyboardEvent) => void }) {
  const submit = (event: Event) => {
    event.preventDefault();
    onSubmit?.();
  };
  return (
    <div class="scrim" {...useFrame(onDismiss)}>
      <div class="card" part="card" role="dialog" aria-label={label} onKeyDown={onKeyDown}>
        <form onSubmit={submit}>
          <h2>{label}</h2>
          {children}
        </form>
      </div>
    </div>
  );
}

/** Places a popup at a box of the page, on the side with more room. */
export function placeBeside(box: Rectangle, { Width, Height }: Viewport): Record<string, string> {
  const within = (value: number, size: number) => Math.min(Math.max(value, 0), size);
  const [left, right] = [within(box.X, Width), Width - within(box.X + box.Width, Width)];
  const [above, below] = [within(box.Y, Height), Height - within(box.Y + box.Height, Height)];
  return {
    [left <= right ? '--left' : '--right']: share(Math.min(left, right), Width),
    [below >= above ? '--top' : '--bottom']: share(Height - Math.max(above, below), Height),
    '--room': share(Math.max(above, below), Height),
    '--width': share(Math.min(box.Width, Width / 2), Width),
  };
}

interface PopupProps extends FrameProps {
  box: Rectangle;
  viewport: Viewport;
  /** In place of `onDismiss`, when the person turns to anything else, also in the app around the view. */
  onLeave?: () => void;
}

/** Opens from a box of the page. A click beside it closes it and goes no further. */
export function Popup({ label, onDismiss, onLeave, box, viewport, children }: PopupProps) {
  const frame = useFrame(onDismiss);
  useLayoutEffect(() => {
    const element = frame.ref.current;
    if (!onLeave || !element) return undefined;
    const hear = (event: Event) => event.composedPath().includes(element) || onLeave();
    const heard = new AbortController();
    for (const type of ['pointerdown', 'focusin'])
      addEventListener(type, hear, { capture: true, signal: heard.signal });
    return () => heard.abort();
  });
  return (
    <div class="beside" {...frame} onContextMenu={(event) => event.preventDefault()}>
      <div class="outside" onMouseDown={(event) => event.preventDefault()} onClick={onLeave ?? onDismiss} />
      <div class="popup" part="popup" role="dialog" aria-label={label} style={placeBeside(box, viewport)}>
        {children}
      </div>
    </div>
  );
}

/** Not `scrollIntoView`, which would also scroll the app around the view. */
export function scrollToOption(list: HTMLElement | null, index: number): void {
  const option = list?.querySelector<HTMLElement>(`#option-${index}`);
  if (!list || !option) return;
  const lowest = option.offsetTop + option.offsetHeight - list.clientHeight;
  list.scrollTop = Math.min(Math.max(list.scrollTop, lowest), option.offsetTop);
}

const STEPS: Partial<Record<string, number>> = {
  ArrowDown: 1,
  ArrowUp: -1,
  PageDown: 10,
  PageUp: -10,
  End: Infinity,
  Home: -Infinity,
};
/** Letters that follow each other within this time spell the start of one option. */
const TYPEAHEAD_MS = 1000;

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
  const typeahead = useRef({ letters: '', at: -Infinity });
  const [active, setActive] = useState(selected);
  const enabled = options.flatMap(({ Disabled }, index) => (Disabled ? [] : [index]));

  function moveTo(index: number | undefined): void {
    if (index === undefined) return;
    setActive(index);
    scrollToOption(list.current, index);
  }
  useLayoutEffect(() => moveTo(selected), []);

  function spell(letter: string, at: number): void {
    const letters = (at - typeahead.current.at < TYPEAHEAD_MS ? typeahead.current.letters : '') + letter.toLowerCase();
    typeahead.current = { letters, at };
    const cycles = /^(.)\1*$/u.test(letters);
    const start = cycles ? letter.toLowerCase() : letters;
    const matching = enabled.filter((index) => options[index]?.Label.toLowerCase().startsWith(start));
    moveTo(matching.find((index) => (cycles ? index > active : index >= active)) ?? matching[0]);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const { key, timeStamp } = event;
    const step = STEPS[key];
    const isTyping = timeStamp - typeahead.current.at < TYPEAHEAD_MS;
    if (step) moveTo(enabled[Math.min(Math.max(enabled.indexOf(active) + step, 0), enabled.length - 1)]);
    else if (key === 'Enter' || key === 'Tab' || (key === ' ' && !isTyping)) {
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

/** `controls` is there for the person who may answer. */
export interface AnswerProps {
  state: SessionState;
  controls: HolderControls | undefined;
}

export type PromptProps<Kind extends PagePrompt['Kind']> = AnswerProps & {
  prompt: Extract<PagePrompt, { Kind: Kind }>;
};

export const dismissHandler = (
  { PromptID }: PagePrompt,
  controls: HolderControls | undefined,
): (() => void) | undefined => controls && (() => void controls.submit({ Kind: 'dismiss', PromptID }));

export function Waiting({ state }: Pick<AnswerProps, 'state'>) {
  return <p class="hint">Waiting for {state.Holder?.Name ?? 'the agent'} to answer.</p>;
}

export function Buttons({
  action,
  onCancel,
  first,
}: {
  action: string;
  onCancel?: () => void;
  first?: boolean | 'cancel';
}) {
  return (
    <div class="buttons">
      {onCancel && (
        <button type="button" onClick={onCancel} data-first={first === 'cancel' || undefined}>
          Cancel
        </button>
      )}
      <button class="primary" data-first={first === true || undefined}>
        {action}
      </button>
    </div>
  );
}
