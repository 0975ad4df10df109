import { shorten } from '@wheelhouse/base';
import { useState } from 'preact/hooks';

const MAX_FOLDED_LENGTH = 240;
const MAX_FOLDED_LINES = 5;

export function LongText({ text, class: className }: { text: string; class?: string }) {
  const [isOpen, setOpen] = useState(false);
  const start = text.slice(0, MAX_FOLDED_LENGTH).split('\n', MAX_FOLDED_LINES).join('\n');
  const folded = shorten(text, start.length);
  return (
    <div class="long-text">
      <p class={className} dir="auto">
        {isOpen ? text : folded}
      </p>
      {folded !== text && (
        <button aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          {isOpen ? 'Show less' : 'Show all'}
        </button>
      )}
    </div>
  );
}
