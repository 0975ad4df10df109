import { MAX_FIND_LENGTH, type FoundMatches, type Rectangle, type Viewport } from '@wheelhouse/base';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { Icon, type IconName } from '../../ui/icon.tsx';
import type { Finding } from '../input/finding.ts';
import { inputsForKey } from '../input/keyboard.ts';
import { pagePoint } from '../input/pointer.ts';

const tally = ({ Current, Count, More }: FoundMatches) =>
  Count === 0 ? 'No matches' : `${Current} of ${Count}${More ? '+' : ''}`;

/** Moves the bar to its other place if it hides the match, and only then, since its buttons are pressed again and again. */
function dodge(bar: HTMLElement, { X, Y, Width, Height }: Rectangle, viewport: Viewport): void {
  const view = (bar.getRootNode() as ShadowRoot).host.getBoundingClientRect();
  const { left, top, right, bottom } = bar.getBoundingClientRect();
  const from = pagePoint({ clientX: left, clientY: top }, view, viewport);
  const to = pagePoint({ clientX: right, clientY: bottom }, view, viewport);
  if (X + Width > from.X && X < to.X && Y + Height > from.Y && Y < to.Y) bar.classList.toggle('low');
}

export function FindBar({ finding, viewport }: { finding: Finding; viewport: Viewport }) {
  const bar = useRef<HTMLDivElement>(null);
  const field = useRef<HTMLInputElement>(null);
  const { text, matches, summons } = finding;
  useLayoutEffect(() => {
    field.current?.focus({ preventScroll: true });
    field.current?.select();
  }, [summons]);
  // What was typed before the bar had opened is selected no longer, also where it spells the last text.
  useLayoutEffect(() => {
    const input = field.current;
    if (!finding.isSelected && input?.selectionStart === 0 && input.selectionEnd === text.length)
      input.setSelectionRange(text.length, text.length);
  }, [finding.isSelected]);

  useLayoutEffect(() => {
    if (bar.current && matches?.Box) dodge(bar.current, matches.Box, viewport);
  }, [matches]);

  function onKeyDown(event: KeyboardEvent): void {
    const pressesButton = event.key === 'Enter' && event.target !== field.current;
    const [input] = (!event.isComposing && !pressesButton && inputsForKey(event)) || [];
    if (input && finding.command(input)) event.preventDefault();
    // No key here is for the shortcuts of the app around the view, but for those that the view leaves to it.
    if (input) event.stopPropagation();
  }

  const button = (label: string, icon: IconName, onClick: () => void) => (
    <button aria-label={label} title={label} onMouseDown={(event) => event.preventDefault()} onClick={onClick}>
      <Icon name={icon} />
    </button>
  );
  return (
    <div ref={bar} class="find" part="find" role="search" onKeyDown={onKeyDown}>
      <input
        ref={field}
        aria-label="Find in page"
        placeholder="Find in page"
        value={text}
        maxLength={MAX_FIND_LENGTH}
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        enterkeyhint="search"
        onInput={({ currentTarget }) => finding.search(currentTarget.value)}
      />
      <span class="hint" role="status">
        {text && matches && tally(matches)}
      </span>
      {button('Previous match', 'up', () => finding.step('previous'))}
      {button('Next match', 'down', () => finding.step('next'))}
      {button('Close the find bar', 'close', () => finding.close())}
    </div>
  );
}
