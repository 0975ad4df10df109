import { MAX_FIND_LENGTH, type FoundMatches } from '@wheelhouse/base';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { Icon, type IconName } from '../../ui/icon.tsx';
import type { Finding } from '../input/finding.ts';
import { inputsForKey } from '../input/keyboard.ts';

const tally = ({ Current, Count, More }: FoundMatches) =>
  Count === 0 ? 'No matches' : `${Current} of ${Count}${More ? '+' : ''}`;

export function FindBar({ finding }: { finding: Finding }) {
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
    <div class="find" part="find" role="search" onKeyDown={onKeyDown}>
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
