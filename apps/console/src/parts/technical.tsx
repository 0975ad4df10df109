import { useState } from 'preact/hooks';

/** Words that were written for a developer or a model. They are there only for someone who asks. */
export function Technical({ text }: { text: string | undefined }) {
  const [isOpen, setOpen] = useState(false);
  return text ? (
    <details class="technical" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>Technical details</summary>
      {isOpen && <p>{text}</p>}
    </details>
  ) : null;
}
